/* Nanoseconds, from the processor's time-stamp counter where Linux trusts it, since that is twice as quick to read. */
#pragma once

#include <stdint.h>

/* The counter's rate is measured between these two. */
void clock_prepare(void);
void clock_calibrate(void);
int64_t clock_now(void);
