/* Levels of MPI_Pcontrol, by which a program shows the profile library its timed steps. Without it they do nothing. */
#pragma once

enum { PROFILE_OFF = 0, PROFILE_ON = 1, PROFILE_STEP = 100 };
