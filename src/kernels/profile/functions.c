#include "functions.h"

const char *function_name(enum function function)
{
#define AS_NAME(Name, ...) #Name,
    static const char *const names[] = {FUNCTIONS(AS_NAME)};
    return names[function];
}
