/* The report, as docs/profile-format.md describes it. */
#pragma once

void report_prepare(void); /* before the program can change its folder or environment */
void report_write(void);   /* collective */
