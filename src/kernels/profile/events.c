#include "events.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static const struct named {
    const char *name;
    uint64_t config;
} hardware[] = {
    {"cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES},
    {"ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES},
    {"stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {0},
}, software[] = {
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK},
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {0},
}, caches[] = {
    {"L1-dcache-", PERF_COUNT_HW_CACHE_L1D},
    {"L1-icache-", PERF_COUNT_HW_CACHE_L1I},
    {"LLC-", PERF_COUNT_HW_CACHE_LL},
    {"dTLB-", PERF_COUNT_HW_CACHE_DTLB},
    {"iTLB-", PERF_COUNT_HW_CACHE_ITLB},
    {"node-", PERF_COUNT_HW_CACHE_NODE},
    {0},
}, accesses[] = {
    {"loads", PERF_COUNT_HW_CACHE_OP_READ << 8},
    {"stores", PERF_COUNT_HW_CACHE_OP_WRITE << 8},
    {"prefetches", PERF_COUNT_HW_CACHE_OP_PREFETCH << 8},
    {"load-misses", PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16},
    {"store-misses", PERF_COUNT_HW_CACHE_OP_WRITE << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16},
    {"prefetch-misses", PERF_COUNT_HW_CACHE_OP_PREFETCH << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16},
    {0},
};

static bool look_up(const struct named *list, const char *name, uint32_t type, struct event *event)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    event->type = type;
    event->config = list->config;
    return list->name != NULL;
}

/* What follows the number, or NULL if there is none. */
static const char *read_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && end > text && !errno ? end : NULL;
}

static bool decode(const char *code, struct event *event)
{
    if (look_up(hardware, code, PERF_TYPE_HARDWARE, event) || look_up(software, code, PERF_TYPE_SOFTWARE, event))
        return true;
    for (const struct named *cache = caches; cache->name; cache++) {
        size_t length = strlen(cache->name);
        if (strncmp(code, cache->name, length) == 0 && look_up(accesses, code + length, PERF_TYPE_HW_CACHE, event)) {
            event->config |= cache->config;
            return true;
        }
    }
    uint64_t type = PERF_TYPE_RAW;
    const char *rest;
    if (*code == 'r')
        rest = read_number(code + 1, 16, &event->config);
    else if ((rest = read_number(code, 0, &type)))
        rest = *rest == ':' ? read_number(rest + 1, 0, &event->config) : NULL;
    event->type = (uint32_t)type;
    return rest && !*rest && type <= UINT32_MAX;
}

struct event event_parse(char *text)
{
    char *pattern = strchr(text, '@');
    if (pattern)
        *pattern++ = '\0';
    char *code = strchr(text, '=');
    if (code)
        *code++ = '\0';
    struct event event = {.name = text, .code = code ? code : text};
    event.is_for_this_cpu = !pattern || fnmatch(pattern, cpu_name(), 0) == 0;
    event.is_understood = decode(event.code, &event);
    return event;
}

const char *cpu_name(void)
{
    static const char *const fields[] = {"vendor_id", "cpu family", "model", "CPU implementer", "CPU part"};
    static char name[128];
    FILE *file = *name ? NULL : fopen("/proc/cpuinfo", "re");
    if (!file)
        return name;
    /* The first processor's lines end at an empty one. */
    char line[4096], field[64], value[32];
    while (fgets(line, sizeof line, file) && *line != '\n') {
        if (sscanf(line, "%63[^\t:] : %31s", field, value) != 2)
            continue;
        for (size_t i = 0, length = strlen(name); i < LENGTH(fields); i++)
            if (strcmp(field, fields[i]) == 0)
                snprintf(name + length, sizeof name - length, "%s%s", length ? "-" : "", value);
    }
    fclose(file);
    return name;
}
