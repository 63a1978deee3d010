/* Output that cannot harm the program: past its streams, and without the signals that a failed write raises. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool write_all(int descriptor, const char *text, size_t length); /* sets errno if false */
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);
