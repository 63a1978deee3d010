#include "session.h"

#include <stdio.h>
#include <unistd.h>

#include "../common/steps.h"
#include "call.h"
#include "clock.h"
#include "counters.h"
#include "report.h"
#include "writing.h"

static _Atomic enum { UNSTARTED, STARTING, ACTIVE, IDLE } state;
static atomic_flag has_warned = ATOMIC_FLAG_INIT;
static pid_t process;

bool session_is_active(void)
{
    if (state == UNSTARTED && !atomic_flag_test_and_set(&has_warned))
        warn("calls before MPI_Init, as in MPI sessions, are not recorded");
    return state == ACTIVE;
}

void session_before_init(void)
{
    /* One way to start may call another. */
    if (call_depth++ > 0 || state != UNSTARTED)
        return;
    state = binding_open() ? STARTING : IDLE;
    if (state == STARTING) {
        clock_prepare();
        counters_open();
    }
}

static bool start(void)
{
    if (!layout_open()) {
        warn("no profile: a rank is out of memory");
        return false;
    }
    process = getpid();
    members_open();
    report_prepare();
    clock_calibrate();
    if (binding_earlier_tool())
        tally_note(GAP_EARLIER_TOOL);
    /* So that the ranks' windows begin together. */
    mpi.Barrier(layout.all);
    tally_open();
    return true;
}

int session_after_init(int status)
{
    if (call_depth == 1 && state == STARTING)
        state = status == MPI_SUCCESS && start() ? ACTIVE : IDLE;
    call_depth--;
    return status;
}

void session_control(int level)
{
    if (state != ACTIVE)
        return;
    if (level == PROFILE_STEP)
        tally_step();
    else if (level == PROFILE_OFF || level == PROFILE_ON)
        tally_switch(level == PROFILE_ON);
}

void session_finish(void)
{
    if (state != ACTIVE)
        return;
    state = IDLE;
    tally_close();
    /* The program's output so far comes first, and none follows until the report is out, so that no line is cut. */
    fflush(stdout);
    report_write();
    mpi.Barrier(layout.all);
    layout_close();
}

__attribute__((destructor)) static void explain_absence(void)
{
    if (state == ACTIVE && layout.rank == 0 && getpid() == process)
        warn("no profile: the program ended without MPI_Finalize");
}
