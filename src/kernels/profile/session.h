/* From MPI_Init to MPI_Finalize. */
#pragma once

#include <stdbool.h>

void session_before_init(void);
int session_after_init(int status);
void session_control(int level);
void session_finish(void);
bool session_is_active(void);
