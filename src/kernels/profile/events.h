/* The syntax of SEATRIAL_PROFILE_EVENTS. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct event {
    const char *name, *code;
    bool is_understood, is_for_this_cpu;
    uint32_t type;
    uint64_t config;
};

/* Cuts up `text`, which is [NAME=]EVENT[@CPU], and points into it. */
struct event event_parse(char *text);
const char *cpu_name(void); /* empty if unknown */
