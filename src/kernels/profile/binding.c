#include "binding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "writing.h"

#if defined OPEN_MPI && !defined MPI_ABI_VERSION
#define BUILT_FOR "Open MPI"
#elif defined MPICH_VERSION && !defined MPI_ABI_VERSION
#define BUILT_FOR "MPICH"
#else
#define BUILT_FOR "another MPI"
#endif

struct mpi mpi;

static Dl_info file_of(const void *address)
{
    Dl_info file;
    return address && dladdr(address, &file) ? file : (Dl_info){0};
}

static bool is_ours(const void *address)
{
    return file_of(address).dli_fbase == file_of(&mpi).dli_fbase;
}

struct nth_file {
    int skip;
    const char *name;
};

static int pick_file(struct dl_phdr_info *file, size_t size, void *data)
{
    (void)size;
    struct nth_file *wanted = data;
    wanted->name = file->dlpi_name;
    return wanted->skip-- == 0;
}

static void *symbol_in(const char *file, const char *name)
{
    void *handle = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return symbol;
}

static void *next_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    /* An MPI that came with a plug-in, as in Python, is outside the usual search. */
    struct nth_file file;
    for (int i = 1; !symbol && (file.skip = i, dl_iterate_phdr(pick_file, &file)); i++) {
        symbol = symbol_in(file.name, name);
        if (is_ours(symbol))
            symbol = NULL;
    }
    return symbol;
}

static any_function as_function(void *symbol)
{
    any_function function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

any_function binding_next(const char *name)
{
    void *symbol = next_symbol(name);
    if (!symbol) {
        warn("the program calls %s, which none of its libraries has", name);
        /* As the loader would have done. */
        _Exit(127);
    }
    return as_function(symbol);
}

void *binding_object(const char *name)
{
    /* The program may hold the copy that counts. */
    void *object = dlsym(RTLD_DEFAULT, name);
    return object ? object : next_symbol(name);
}

const char *binding_earlier_tool(void)
{
    void *first = dlsym(RTLD_DEFAULT, "MPI_Init");
    return is_ours(first) ? NULL : file_of(first).dli_fname;
}

/* Each kind's header refers to one of these names, so all MPIs that can stand in for it have that too. */
static const char *running_kind(void)
{
    const char *file = file_of(next_symbol("PMPI_Init")).dli_fname;
    if (symbol_in(file, "ompi_mpi_comm_world"))
        return "Open MPI";
    return symbol_in(file, "MPIR_Dup_fn") ? "MPICH" : "another MPI";
}

static void read_version(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING + 8192];
    int length;
    mpi.Get_library_version(text, &length);
    size_t kept = 0;
    for (const char *c = text; *c && *c != '\n' && *c != ',' && kept + 1 < sizeof mpi.version; c++) {
        bool is_blank = *c == ' ' || *c == '\t';
        if (!is_blank || (kept > 0 && mpi.version[kept - 1] != ' '))
            mpi.version[kept++] = is_blank ? ' ' : *c;
    }
}

bool binding_open(void)
{
    const char *missing = NULL;
#define LOOK_UP(Name)                                                                                                  \
    if (!(mpi.Name = (__typeof__(mpi.Name))as_function(next_symbol("PMPI_" #Name))))                                   \
        missing = "PMPI_" #Name;
    NEEDED_FUNCTIONS(LOOK_UP)
    if (missing) {
        warn("no profile: the program's MPI lacks %s", missing);
        return false;
    }
    read_version();
    if (strcmp(running_kind(), BUILT_FOR) != 0) {
        warn("no profile: the library was built for " BUILT_FOR ", but the program uses %s (%s). "
             "Build it with the program's MPI.", running_kind(), mpi.version);
        return false;
    }
    mpi.world = MPI_COMM_WORLD;
    return true;
}
