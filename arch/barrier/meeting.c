#include "arch/barrier/team_impl.h"

void arch_call_begin(arch_team *team, arch_call *call)
{
    arch_thread *self = arch_enter(team->node);
    if (team->call)
        ARCH_MISUSE("%s was called while this node is still in %s of the same team", call->name,
                    team->call->name);
    call->site = self->site;
    call->node = team->node->id;
    team->call = call;
    team->sequence++;
    arch_settle(team->node);
    /* In a loop this is the same address each time, and not writing it spares the cache line. */
    if (team->roster->calls[team->index] != call)
        team->roster->calls[team->index] = call;
}

/* Counts the caller in. True if it is the last of its island. */
static inline bool count_in(arch_team *team)
{
    arch_crew *crew = team->crew;
    arch_island *island = team->island;
    team->ticket = crew->meetings;
    if (crew->arrived++)
        arch_call_compare(team, team->call, crew->first);
    else if (crew->first != team->call)
        crew->first = team->call;
    if (crew->arrived < crew->size)
        return false;
    crew->arrived = 0;
    if (island->crew_count == 1)
        return true;
    if (atomic_fetch_add(&island->arrived, 1) + 1 < island->crew_count)
        return false;
    atomic_store_explicit(&island->arrived, 0, memory_order_relaxed);
    return true;
}

static void preside(arch_team *team, arch_act *act)
{
    arch_crew *crews = team->island->crews;
    arch_crew *end = crews + team->island->crew_count;
    for (arch_crew *crew = crews; crew < end; crew++)
        if (crew != team->crew)
            arch_call_compare(team, team->call, crew->first);
    if (act)
        act(team);
    for (arch_crew *crew = crews; crew < end; crew++)
        if (crew != team->crew)
            arch_post(crew->worker, &crew->release);
    team->crew->release.handle(&team->crew->release);
}

void arch_meeting_arrive(arch_team *team, arch_act *act)
{
    if (!count_in(team))
        return;
    if (team->roster->island_count == 1)
        preside(team, act);
    else
        arch_post(team->island->crews->worker, &team->island->summons);
}

void arch_meeting_await(arch_team *team)
{
    while (team->crew->meetings == team->ticket)
        arch_block_among(&team->crew->waiting, arch_describe_call, team);
}

static void lead(arch_team *team, arch_act *act)
{
    arch_island *island = team->island;
    island->leader = arch_running;
    island->summoned = count_in(team);
    while (!island->summoned)
        arch_block(arch_describe_call, team);
    preside(team, act);
}

void arch_meet(arch_team *team, arch_act *act)
{
    if (arch_is_leader(team)) {
        lead(team, act);
    } else {
        arch_meeting_arrive(team, act);
        arch_meeting_await(team);
    }
}
