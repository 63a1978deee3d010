#include "counters.h"

#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "digest.h"
#include "layout.h"

/* These continue errno's values. Over the ranks, the greatest is reported. */
enum { NEVER_RAN = 10000, NOT_UNDERSTOOD, OTHER_CPU };
/* Most of the files that a process may open are left to the program. */
enum { SHARE_OF_FILES = 4 };

/* In the kernel's order. */
struct reading {
    uint64_t count, enabled_ns, running_ns;
};

static struct counter {
    struct event event;
    int problem;
    int *files; /* one for each thread that existed at the start; later ones inherit */
    size_t file_count;
    struct reading at_resume, sum;
} counters[MOST_EVENTS];
static int counter_count, list_digest;
static bool has_too_many;

static int open_on_thread(struct counter *counter, pid_t thread)
{
    static rlim_t opened;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && opened >= limit.rlim_cur / SHARE_OF_FILES)
        return EMFILE;
    int *files = realloc(counter->files, (counter->file_count + 1) * sizeof *files);
    if (!files)
        return ENOMEM;
    counter->files = files;
    struct perf_event_attr request = {
        .size = sizeof request,
        .type = counter->event.type,
        .config = counter->event.config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long file = syscall(SYS_perf_event_open, &request, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return errno == ESRCH ? 0 : errno;
    opened++;
    files[counter->file_count++] = (int)file;
    return 0;
}

static void close_files(struct counter *counter)
{
    while (counter->file_count > 0)
        close(counter->files[--counter->file_count]);
}

static void open_on_threads(struct counter *counter)
{
    /* Listed before any is opened, or a thread that is born meanwhile would count twice. */
    struct dirent **threads = NULL;
    int count = scandir("/proc/self/task", &threads, NULL, NULL);
    counter->problem = count < 0 ? errno : 0;
    for (int i = 0; i < count; i++) {
        pid_t thread = atoi(threads[i]->d_name);
        if (thread > 0 && !counter->problem)
            counter->problem = open_on_thread(counter, thread);
        free(threads[i]);
    }
    free(threads);
    if (counter->problem)
        close_files(counter);
}

void counters_open(void)
{
    static char *list;
    const char *variable = getenv("SEATRIAL_PROFILE_EVENTS");
    if (!variable || !*variable || !(list = strdup(variable)))
        return;
    list_digest = digest_of(list);
    for (char *rest, *text = strtok_r(list, ", ", &rest); text; text = strtok_r(NULL, ", ", &rest)) {
        if ((has_too_many = counter_count == MOST_EVENTS))
            break;
        struct counter *counter = &counters[counter_count++];
        counter->event = event_parse(text);
        counter->problem = !counter->event.is_for_this_cpu ? OTHER_CPU : !counter->event.is_understood * NOT_UNDERSTOOD;
        if (!counter->problem)
            open_on_threads(counter);
    }
}

static struct reading read_counter(struct counter *counter)
{
    struct reading all = {0}, one;
    for (size_t i = 0; i < counter->file_count; i++) {
        if (read(counter->files[i], &one, sizeof one) != sizeof one) {
            counter->problem = EIO;
            break;
        }
        all.count += one.count;
        all.enabled_ns += one.enabled_ns;
        all.running_ns += one.running_ns;
    }
    return all;
}

void counters_resume(void)
{
    for (int i = 0; i < counter_count; i++)
        counters[i].at_resume = read_counter(&counters[i]);
}

void counters_pause(void)
{
    for (struct counter *counter = counters; counter < counters + counter_count; counter++) {
        struct reading now = read_counter(counter);
        counter->sum.count += now.count - counter->at_resume.count;
        counter->sum.enabled_ns += now.enabled_ns - counter->at_resume.enabled_ns;
        counter->sum.running_ns += now.running_ns - counter->at_resume.running_ns;
    }
}

void counters_discard(void)
{
    for (int i = 0; i < counter_count; i++)
        counters[i].sum = (struct reading){0};
}

static const char *in_words(int problem)
{
    switch (problem) {
    case 0: return NULL;
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP: return "this machine has no such counter";
    case EINVAL: return "the kernel does not accept this event";
    case EACCES:
    case EPERM: return "not permitted: see kernel.perf_event_paranoid, and a container's rules";
    case ENOSYS: return "the kernel has no perf_event_open";
    case EMFILE: return "too many threads and events for the limit on open files";
    case NEVER_RAN: return "the event never got its turn on a counter";
    case NOT_UNDERSTOOD: return "not an event that the library knows";
    case OTHER_CPU: return "some ranks ran on another processor";
    default: return strerror(problem);
    }
}

static bool is_same_list_everywhere(void)
{
    int own[2] = {list_digest, -list_digest}, most[2];
    mpi.Allreduce(own, most, 2, MPI_INT, MPI_MAX, layout.all);
    return most[0] == -most[1];
}

static void gather_one(const struct counter *counter, struct counter_totals *totals)
{
    struct reading sum = counter->sum;
    bool took_turns = sum.running_ns < sum.enabled_ns;
    double running = took_turns ? (double)sum.running_ns / (double)sum.enabled_ns : 1;
    uint64_t count = took_turns && running > 0 ? (uint64_t)((double)sum.count / running + 0.5) : sum.count;
    int own[2] = {counter->problem ? counter->problem : running > 0 ? 0 : NEVER_RAN, counter->event.is_for_this_cpu};
    int most[2] = {0};
    struct counter_total total = {.event = &counter->event};
    mpi.Reduce(own, most, 2, MPI_INT, MPI_MAX, 0, layout.all);
    mpi.Reduce(&count, &total.count, 1, MPI_UINT64_T, MPI_SUM, 0, layout.all);
    mpi.Reduce(&running, &total.running, 1, MPI_DOUBLE, MPI_MIN, 0, layout.all);
    total.reason = in_words(most[0]);
    if (most[1])
        totals->each[totals->count++] = total;
}

void counters_gather(struct counter_totals *totals)
{
    bool is_same = is_same_list_everywhere();
    totals->count = 0;
    totals->warning = !is_same       ? "no counters: SEATRIAL_PROFILE_EVENTS differs between the ranks"
                      : has_too_many ? "only the first 32 events of SEATRIAL_PROFILE_EVENTS were counted"
                                     : NULL;
    for (int i = 0; i < counter_count; i++) {
        close_files(&counters[i]);
        if (is_same)
            gather_one(&counters[i], totals);
    }
}
