/* Passes a call on to the MPI, and records it. */
#pragma once

#include "call.h"

/* The names by which a function is reached. */
enum variant { BY_PMPI = 1, WITH_LARGE_COUNTS = 2, VARIANT_COUNT = 4 };

int intercept(enum function function, unsigned variant, const word *arguments);

/* Makes lists such as "f(0), f(1), f(2)". */
#define LIST_1(f) f(0)
#define LIST_2(f) LIST_1(f), f(1)
#define LIST_3(f) LIST_2(f), f(2)
#define LIST_4(f) LIST_3(f), f(3)
#define LIST_5(f) LIST_4(f), f(4)
#define LIST_6(f) LIST_5(f), f(5)
#define LIST_7(f) LIST_6(f), f(6)
#define LIST_8(f) LIST_7(f), f(7)
#define LIST_9(f) LIST_8(f), f(8)
#define LIST_10(f) LIST_9(f), f(9)
#define LIST_11(f) LIST_10(f), f(10)
#define LIST_12(f) LIST_11(f), f(11)
#define LIST_13(f) LIST_12(f), f(12)
#define AS_PARAMETER(i) word argument_##i
#define AS_ARGUMENT(i) argument_##i
