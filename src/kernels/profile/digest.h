#pragma once

#include <stdint.h>

/* FNV-1a, cut to fit an int, so that ranks can compare texts without sending them. */
static inline int digest_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3u;
    return (int)((hash ^ hash >> 32) & INT32_MAX);
}
