#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/json.h"
#include "counters.h"
#include "gather.h"
#include "layout.h"
#include "writing.h"

enum { FORMAT = 1 };

static const char *const spread_names[] = {
    "seconds", "mpi_seconds", "outside_seconds", "on_node_messages", "on_node_bytes", "off_node_messages",
    "off_node_bytes", "peers", "off_node_peers", "node_off_node_messages", "node_off_node_bytes",
};
static const char *const gap_texts[GAP_COUNT] = {
    [GAP_MEMORY] = "a rank ran out of memory, so some calls are missing",
    [GAP_OUTSIDERS] = "processes outside MPI_COMM_WORLD count as off the node, and not as peers or nodes",
    [GAP_UNKNOWN_REQUEST] = "requests of an unknown kind were started, and their traffic is missing",
    [GAP_UNFINISHED_CALL] = "a call never returned, so later calls are missing and the time in MPI is wrong",
    [GAP_EARLIER_TOOL] = "another MPI tool gets the calls first, and its own count as the program's: "
                         "put seatrial-profile.so first in LD_PRELOAD",
};

static char destination[2 * PATH_MAX];
static FILE *stream;
static uint64_t records;

void report_prepare(void)
{
    const char *name = getenv("SEATRIAL_PROFILE_FILE");
    char folder[PATH_MAX];
    if (name && *name && *name != '/' && getcwd(folder, sizeof folder))
        snprintf(destination, sizeof destination, "%s/%s", folder, name);
    else if (name)
        snprintf(destination, sizeof destination, "%s", name);
}

static struct json_line begin(const char *record)
{
    records++;
    fputs("@profile {", stream);
    struct json_line line = {stream, false};
    json_text(&line, "record", record);
    return line;
}

/* Never a line's first field. */
static void add_null(const char *key)
{
    fprintf(stream, ",\"%s\":null", key);
}

static void print_job(const struct spreads *spreads)
{
    const double *least = spreads->least, *most = spreads->most;
    struct json_line line = begin("job");
    json_count(&line, "format", FORMAT);
    json_text(&line, "program", program_invocation_short_name);
    json_text(&line, "mpi", mpi.version);
    if (*cpu_name() && least[CPU_DIGEST] == most[CPU_DIGEST])
        json_text(&line, "cpu", cpu_name());
    else
        add_null("cpu");
    json_count(&line, "ranks", (uint64_t)layout.ranks);
    json_count(&line, "nodes", (uint64_t)layout.nodes);
    json_count(&line, "least_ppn", (uint64_t)least[PPN]);
    json_count(&line, "most_ppn", (uint64_t)most[PPN]);
    json_text(&line, "window", most[STEPS] > 0 ? "steps" : most[WAS_SWITCHED] > 0 ? "switched" : "whole");
    if (most[STEPS] > 0 && least[STEPS] == most[STEPS])
        json_count(&line, "steps", (uint64_t)most[STEPS]);
    else
        add_null("steps");
    json_boolean(&line, "concurrent", most[IS_CONCURRENT] > 0);
    json_end(&line);
}

static void print_spread(const struct spreads *spreads, enum quantity quantity)
{
    struct json_line line = begin("spread");
    json_text(&line, "of", spread_names[quantity]);
    if (quantity <= OUTSIDE_SECONDS) {
        json_number(&line, "min", spreads->least[quantity]);
        json_number(&line, "mean", spreads->mean[quantity]);
        json_number(&line, "max", spreads->most[quantity]);
    } else {
        json_count(&line, "min", (uint64_t)spreads->least[quantity]);
        fprintf(stream, ",\"mean\":%.17g", spreads->mean[quantity]);
        json_count(&line, "max", (uint64_t)spreads->most[quantity]);
    }
    json_end(&line);
}

static void add_function(struct json_line *line, uint64_t key)
{
    char name[64];
    snprintf(name, sizeof name, "%s", function_name((enum function)key_part(key, KEY_FUNCTION, KEY_KIND)));
    name[0] = (char)tolower(name[0]);
    json_text(line, "function", name);
}

static void print_row(const struct row *row)
{
    static const struct {
        const char *record, *count, *amount;
        bool has_function, has_seconds;
    } forms[] = {
        [ROW_FUNCTION] = {"function", "calls", "bytes", true, true},
        [ROW_MESSAGES] = {"messages", "count", "bytes", true, false},
        [ROW_COLLECTIVE] = {"collective", "calls", "bytes", true, true},
        [ROW_INTERVAL] = {"interval", "count", NULL, false, true},
        [ROW_BURST] = {"burst", "count", "messages", false, false},
    };
    static const char *const paths[] = {[PATH_SELF] = "self", [PATH_ON_NODE] = "on_node", [PATH_OFF_NODE] = "off_node"};
    uint64_t key = row->entry.key, kind = key >> KEY_KIND, bin = key_part(key, KEY_BIN, KEY_NODES);
    struct json_line line = begin(forms[kind].record);
    if (forms[kind].has_function)
        add_function(&line, key);
    if (kind == ROW_MESSAGES)
        json_text(&line, "path", paths[key_part(key, KEY_NODES, KEY_RANKS)]);
    if (kind == ROW_COLLECTIVE) {
        json_count(&line, "ranks", key_part(key, KEY_RANKS, KEY_FUNCTION));
        json_count(&line, "nodes", key_part(key, KEY_NODES, KEY_RANKS));
    }
    if (kind != ROW_FUNCTION)
        json_count(&line, "bin", bin ? (uint64_t)1 << (bin - 1) : 0);
    json_count(&line, forms[kind].count, row->sums.count);
    if (forms[kind].amount)
        json_count(&line, forms[kind].amount, row->sums.amount);
    if (forms[kind].has_seconds)
        json_number(&line, "seconds", row->sums.ns / 1e9);
    if (kind == ROW_FUNCTION)
        json_number(&line, "max_seconds", row->sums.most_ns / 1e9);
    json_end(&line);
}

static int by_key(const void *left, const void *right)
{
    uint64_t a = ((const struct row *)left)->entry.key, b = ((const struct row *)right)->entry.key;
    return (a > b) - (a < b);
}

static bool print_rows(void)
{
    struct row *rows = calloc(tally.rows.count + 1, sizeof *rows);
    if (!rows)
        return false;
    size_t count = 0;
    for (struct entry *row = table_take_all(&tally.rows), *next; row; row = next) {
        next = row->next;
        rows[count++] = *(struct row *)row;
        free(row);
    }
    qsort(rows, count, sizeof *rows, by_key);
    for (size_t i = 0; i < count; i++)
        print_row(&rows[i]);
    free(rows);
    return true;
}

static void print_counter(const struct counter_total *total)
{
    struct json_line line = begin("counter");
    json_text(&line, "name", total->event->name);
    json_text(&line, "event", total->event->code);
    if (total->reason) {
        add_null("count");
        json_text(&line, "reason", total->reason);
    } else {
        json_count(&line, "count", total->count);
        json_number(&line, "running", total->running);
    }
    json_end(&line);
}

static void print_warning(const char *text)
{
    struct json_line line = begin("warning");
    json_text(&line, "text", text);
    json_end(&line);
    warn("%s", text);
}

static bool print_all(const struct spreads *spreads, const struct counter_totals *counted)
{
    /* The program may have left a line open. */
    fputc('\n', stream);
    print_job(spreads);
    for (enum quantity quantity = 0; quantity < PPN; quantity++)
        print_spread(spreads, quantity);
    if (!print_rows())
        return false;
    for (int i = 0; i < counted->count; i++)
        print_counter(&counted->each[i]);
    if (counted->warning)
        print_warning(counted->warning);
    if (spreads->least[STEPS] < spreads->most[STEPS])
        print_warning("the ranks marked different numbers of steps");
    for (int gap = 0; gap < GAP_COUNT; gap++)
        if (spreads->most[FIRST_GAP + gap] > 0)
            print_warning(gap_texts[gap]);
    struct json_line line = begin("end");
    json_count(&line, "records", records);
    json_end(&line);
    return !ferror(stream);
}

static void deliver(const char *text, size_t length)
{
    if (*destination) {
        int file = open(destination, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        bool is_written = file >= 0 && write_all(file, text, length);
        if ((file < 0 || close(file) == 0) && is_written)
            return;
        warn("cannot write %s: %s. The report goes to standard output.", destination, strerror(errno));
    }
    if (!write_all(STDOUT_FILENO, text, length))
        warn("cannot write the report: %s", strerror(errno));
}

void report_write(void)
{
    struct spreads spreads;
    struct counter_totals counted;
    gather(&spreads);
    counters_gather(&counted);
    if (layout.rank != 0)
        return;

    /* The program's locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), programs = uselocale(plain);
    char *text = NULL;
    size_t length;
    bool is_whole = (stream = open_memstream(&text, &length)) && print_all(&spreads, &counted);
    if (stream && fclose(stream) == 0 && is_whole)
        deliver(text, length);
    else
        warn("no profile: out of memory");
    free(text);
    uselocale(programs);
    if (plain)
        freelocale(plain);
}
