/* Linux's performance counters, over the window and all of the program's threads. */
#pragma once

#include "events.h"

enum { MOST_EVENTS = 32 };

struct counter_total {
    const struct event *event;
    uint64_t count;
    double running;
    const char *reason; /* NULL if the count holds */
};

struct counter_totals {
    int count;
    struct counter_total each[MOST_EVENTS];
    const char *warning;
};

void counters_open(void);
void counters_resume(void);
void counters_pause(void);
void counters_discard(void);
void counters_gather(struct counter_totals *totals); /* collective; closes them */
