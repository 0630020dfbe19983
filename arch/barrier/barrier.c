#include "arch/barrier/team_impl.h"

#include "arch/core/model/model.h"

#include <limits.h>

/* One address for both forms, so that comparing them is quick. */
static const char BARRIER[] = "arch_barrier";

void arch_barrier_as(const char *caller, arch_team *team, uint64_t digest)
{
    arch_call call = {.name = caller, .root = ARCH_NONE, .digest = digest};
    arch_call_begin(team, &call);
    arch_meet(team, arch_islands_barrier);
    arch_call_end(team);
}

void(arch_barrier)(arch_team *team)
{
    ARCH_REQUIRE(team);
    arch_barrier_as(BARRIER, team, 0);
}

/* An act. Island 0 reads the clock while every member is held, so only one host's clock counts. */
static void read_clock(arch_team *team)
{
    const arch_island *island = team->island;
    char nothing = 0;
    arch_islands_combine(team, &nothing, 0);
    double now = arch_clock(team->node);
    arch_islands_broadcast(team, 0, &now, sizeof now);
    for (int member = island->first; member < island->end; member++)
        memcpy(team->roster->calls[member]->out, &now, sizeof now);
}

double(arch_team_time)(arch_team *team)
{
    ARCH_REQUIRE(team);
    double now = 0;
    arch_call call = {.name = __func__, .root = ARCH_NONE, .out = (char *)&now};
    arch_call_begin(team, &call);
    arch_meet(team, read_clock);
    arch_call_end(team);
    return now;
}

static arch_status stand_in(arch_node *node, void *team)
{
    (void)node;
    arch_meet(team, arch_islands_barrier);
    return ARCH_OK;
}

void(arch_barrier_arrive)(arch_team *team)
{
    ARCH_REQUIRE(team);
    if (team->call != &team->split_barrier)
        team->split_barrier = (arch_call){.name = BARRIER, .root = ARCH_NONE};
    arch_call_begin(team, &team->split_barrier);
    if (!arch_is_leader(team)) {
        arch_meeting_arrive(team, arch_islands_barrier);
        return;
    }
    /* A leader has messages to pass on, and the others must not have to wait for its wait. */
    arch_thread_options options = {.name = "of a split barrier", .priority = INT_MAX};
    if (arch_thread_create(team->node, stand_in, team, &options, &team->stand_in) != ARCH_OK)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    arch_yield(team->node);
}

void(arch_barrier_wait)(arch_team *team)
{
    ARCH_REQUIRE(team);
    arch_enter(team->node);
    if (team->call != &team->split_barrier)
        ARCH_MISUSE("arch_barrier_wait was called without arch_barrier_arrive");
    arch_meeting_await(team);
    if (arch_is_leader(team))
        arch_thread_join(team->stand_in);
    arch_call_end(team);
}
