#include "arch/barrier/team_impl.h"

enum { COUNT_BITS = 16, POLLS = 100 };
_Static_assert(ARCH_MAX_NODES < 1 << COUNT_BITS, "a count of crews fits");

void arch_call_begin(arch_team *team, arch_call *call)
{
    arch_thread *self = arch_enter(team->node);
    if (team->call)
        ARCH_MISUSE("%s was called while this node is still in %s of the same team%s", call->name,
                    team->call->name,
                    team->call == &team->split_barrier ? ", having arrived but not waited" : "");
    call->site = self->site;
    call->node = team->node->id;
    if (team == team->node->teams[ARCH_WORLD])
        call->sameness = team->node->sameness.digest;
    team->call = call;
    team->sequence++;
    arch_settle(team->node);
    /* In a loop this is the same address each time, and not writing it spares the cache line. */
    if (team->roster->calls[team->index] != call)
        team->roster->calls[team->index] = call;
}

/* Equal for calls that match trivially, which is the rule within a process. */
static uint64_t mark_of(const arch_call *call)
{
    uint64_t objects = (uintptr_t)call->name + 0x9E3779B97F4A7C15U * (uintptr_t)call->op +
                       0xBF58476D1CE4E5B9U * (uintptr_t)call->algorithm;
    uint64_t numbers =
        (call->digest ^ call->sameness) + (call->bytes << COUNT_BITS) + (uint64_t)call->root;
    return arch_mix(objects, numbers) << COUNT_BITS | 1;
}

typedef enum { NOT_LAST, LAST_OF_CREW, LAST_OF_ISLAND } arrival;

static inline arrival count_in(arch_team *team)
{
    arch_crew *crew = team->crew;
    const arch_island *island = team->island;
    team->ticket = crew->meetings;
    if (team->node->core && island->arrived < team->node->clock)
        team->island->arrived = team->node->clock;
    if (crew->arrived++)
        arch_call_compare(team, team->call, crew->first);
    else if (crew->first != team->call)
        crew->first = team->call;
    if (crew->arrived < crew->size)
        return NOT_LAST;
    crew->arrived = 0;
    if (island->crew_count == 1)
        return LAST_OF_ISLAND;

    uint64_t mark = mark_of(team->call);
    uint64_t sum = atomic_fetch_add(&island->board->arrivals, mark) + mark;
    if (sum % (1 << COUNT_BITS) < (uint64_t)island->crew_count)
        return LAST_OF_CREW;
    atomic_store_explicit(&island->board->arrivals, 0, memory_order_relaxed);
    if (sum != mark * (uint64_t)island->crew_count)
        for (int i = 0; i < island->crew_count; i++)
            arch_call_compare(team, team->call, island->crews[i].first);
    return LAST_OF_ISLAND;
}

/* Never zero, and different for one meeting and the next. */
static unsigned token_of(const arch_team *team)
{
    return 2 * team->ticket + 1;
}

static bool is_over(const arch_team *team)
{
    return atomic_load(&team->island->board->meetings) != team->ticket;
}

static void release_if_asked(const arch_team *team, arch_crew *crew)
{
    unsigned token = token_of(team);
    if (atomic_load(&crew->asks) == token && atomic_compare_exchange_strong(&crew->asks, &token, 0))
        arch_post(crew->worker, &crew->release);
}

/* The crew asks and then looks at the board; the delegate writes the board and then looks at who
 * asks. So at least one of them sees the other. */
static void ask_for_release(arch_team *team)
{
    atomic_store(&team->crew->asks, token_of(team));
    if (is_over(team))
        release_if_asked(team, team->crew);
}

static void release_own_crew(arch_team *team)
{
    team->crew->release.handle(&team->crew->release);
}

/* With nothing else to run, watching the board for a moment is quicker than being sent an event. */
static void watch_for_release(arch_team *team)
{
    arch_worker *worker = team->node->worker;
    bool may_spin = team->roster->island_count == 1 && worker->machine->may_spin;
    for (int i = 0; may_spin && i < POLLS && !arch_worker_is_wanted(worker); i++) {
        if (is_over(team)) {
            release_own_crew(team);
            return;
        }
        arch_relax();
    }
    ask_for_release(team);
}

static void preside(arch_team *team, arch_act *act)
{
    arch_island *island = team->island;
    if (team->node->core && island->end - island->first > 1)
        arch_account_meeting(team->node, island->arrived);
    if (atomic_load_explicit(&island->board->check_due, memory_order_relaxed))
        arch_buffers_check(team);
    if (act)
        act(team);
    if (team->node->core)
        island->released = team->node->clock;
    if (island->crew_count > 1) {
        atomic_store(&island->board->meetings, team->ticket + 1);
        for (int i = 0; i < island->crew_count; i++)
            if (&island->crews[i] != team->crew)
                release_if_asked(team, &island->crews[i]);
    }
    release_own_crew(team);
}

/* Returns whether the caller has yet to see to its crew's release. */
static inline bool arrive(arch_team *team, arch_act *act)
{
    arrival order = count_in(team);
    if (team->roster->island_count == 1) {
        if (order == LAST_OF_ISLAND)
            preside(team, act);
        return order == LAST_OF_CREW;
    }
    if (order == LAST_OF_ISLAND)
        arch_post(team->island->crews->worker, &team->island->summons);
    return order != NOT_LAST && team->crew != team->island->crews;
}

void arch_meeting_arrive(arch_team *team, arch_act *act)
{
    if (arrive(team, act))
        ask_for_release(team);
}

void arch_meeting_await(arch_team *team)
{
    while (team->crew->meetings == team->ticket)
        arch_block_among(&team->crew->waiting, arch_describe_call, team);
    if (team->node->core)
        arch_account_receipt(team->node, (arch_timing){team->island->released, 0});
}

static void lead(arch_team *team, arch_act *act)
{
    arch_island *island = team->island;
    island->leader = arch_running;
    island->summoned = count_in(team) == LAST_OF_ISLAND;
    while (!island->summoned)
        arch_block(arch_describe_call, team);
    preside(team, act);
}

void arch_meet(arch_team *team, arch_act *act)
{
    if (arch_is_leader(team)) {
        lead(team, act);
        return;
    }
    if (arrive(team, act))
        watch_for_release(team);
    arch_meeting_await(team);
}
