/* The tree between the islands of a team. Islands pass on only complete subtrees of the fixed tree,
 * so a reduction has the same bits however the members are divided among them. */
#include "arch/barrier/team_impl.h"
#include "arch/core/model/model.h"

#include <stdlib.h>

static bool is_pair(const arch_team *team)
{
    return team->roster->island_count == 2;
}

static int leader_of(const arch_team *team, int member)
{
    return team->roster->islands[team->roster->island_of[member]].first;
}

int arch_subtree_span(const arch_team *team, int first, int end)
{
    int span = 1;
    while (first % (2 * span) == 0 && first + span < team->size &&
           (first + 2 * span <= end || end == team->size))
        span *= 2;
    return span;
}

int arch_island_parts(const arch_team *team, const arch_island *island)
{
    int parts = 0;
    for (int i = island->first; i < island->end; i += arch_subtree_span(team, i, island->end))
        parts++;
    return parts;
}

static bool is_part(const arch_team *team, int first, int span)
{
    int end = team->roster->islands[team->roster->island_of[first]].end;
    return first + span <= end || end == team->size;
}

static char *fold(const arch_team *team, char *const **next, int first, int span, size_t bytes)
{
    if (is_part(team, first, span))
        return *(*next)++;
    int middle = first + span / 2;
    char *left = fold(team, next, first, span / 2, bytes);
    if (middle < team->size)
        arch_combine(team, left, fold(team, next, middle, span / 2, bytes), bytes);
    return left;
}

char *arch_parts_fold(const arch_team *team, char *const *parts, size_t bytes)
{
    return fold(team, &parts, 0, arch_subtree_span(team, 0, team->size), bytes);
}

/* ---- Two islands ----
 *
 * They swap their parts and both fold them, which takes one hop instead of two. Only a digest of
 * the call goes along, so that a number and its header fit into a cache line. */

typedef struct {
    alignas(16) uint64_t digest;
} brief_note;

static void fold_with(arch_team *team, const arch_island *other, char *theirs, char *own,
                      size_t bytes)
{
    const arch_island *islands = team->roster->islands;
    char *all[4 * ARCH_TREE_LEVELS] = {0};
    char **next = all;
    for (const arch_island *island = islands; island < islands + 2; island++) {
        char *part = island == other ? theirs : own;
        for (int left = arch_island_parts(team, island); left > 0; left--, part += bytes)
            *next++ = part;
    }
    arch_copy(own, arch_parts_fold(team, all, bytes), bytes);
}

ARCH_NORETURN static void report_mismatch(arch_team *team, int partner)
{
    arch_call_note notes[2];
    arch_call_take_note(team->call, &notes[0]);
    arch_team_send(team, partner, &notes[0], sizeof notes[0]);
    arch_team_receive(team, partner, &notes[1], sizeof notes[1]);
    arch_call_compare_notes(team, &notes[0], &notes[1]);
    ARCH_MISUSE("mismatched collectives of %s", team->title);
}

static void swap_parts(arch_team *team, char *parts, size_t bytes)
{
    const arch_island *islands = team->roster->islands;
    const arch_island *other = team->island == islands ? &islands[1] : &islands[0];
    brief_note note;
    memset(&note, 0, sizeof note);
    note.digest = arch_call_digest(team->call);
    size_t own_bytes = bytes ? (size_t)arch_island_parts(team, team->island) * bytes : 0;
    arch_team_send_after(team, other->first, (arch_bytes){&note, sizeof note}, parts, own_bytes);
    arch_packet *packet = arch_team_take(team, other->first);
    brief_note *theirs = (brief_note *)(void *)arch_packet_data(packet);
    bool match = theirs->digest == note.digest;
    if (match && bytes)
        fold_with(team, other, (char *)(theirs + 1), parts, bytes);
    free(packet);
    if (!match)
        report_mismatch(team, other->first);
}

/* ---- Any number of islands ---- */

/* A leader's progress through its island's parts. */
typedef struct {
    arch_team *team;
    arch_call_note note;
    char *next_part;
    size_t bytes;
} climb;

/* Combines into left the subtree that starts at member first of a later island. */
static void absorb_from(const climb *state, char *left, int first)
{
    arch_packet *packet = arch_team_take(state->team, leader_of(state->team, first));
    arch_call_note note;
    memcpy(&note, arch_packet_data(packet), sizeof note);
    if (packet->header.bytes == sizeof note + state->bytes)
        arch_combine(state->team, left, arch_packet_data(packet) + sizeof note, state->bytes);
    free(packet);
    arch_call_compare_notes(state->team, &state->note, &note);
}

/* The value of a subtree that starts within this island. */
static char *evaluate(climb *state, int first, int span)
{
    const arch_team *team = state->team;
    int end = team->island->end;
    if (is_part(team, first, span)) {
        char *part = state->next_part;
        state->next_part += state->bytes;
        return part;
    }
    int middle = first + span / 2;
    char *left = evaluate(state, first, span / 2);
    if (middle < end)
        arch_combine(team, left, evaluate(state, middle, span / 2), state->bytes);
    else if (middle < team->size)
        absorb_from(state, left, middle);
    return left;
}

void arch_islands_combine(arch_team *team, char *parts, size_t bytes)
{
    if (is_pair(team)) {
        swap_parts(team, parts, bytes);
        return;
    }
    climb state = {.team = team, .bytes = bytes};
    state.next_part = parts;
    arch_call_take_note(team->call, &state.note);
    int first = team->island->first;
    if (first == 0) {
        evaluate(&state, 0, arch_subtree_span(team, 0, team->size));
        return;
    }
    /* Each subtree that starts here goes to the island with the start of its left sibling. */
    for (int span; first < team->island->end; first += span) {
        span = first & -first;
        char *value = evaluate(&state, first, span);
        arch_team_send_after(team, leader_of(team, first - span),
                             (arch_bytes){&state.note, sizeof state.note}, value, bytes);
    }
}

void arch_islands_broadcast(arch_team *team, int source, void *data, size_t bytes)
{
    const arch_island *islands = team->roster->islands;
    int count = team->roster->island_count;
    int own = ((int)(team->island - islands) - source + count) % count;
    for (int bit = 1; bit < count; bit *= 2) {
        int partner = islands[((own ^ bit) + source) % count].first;
        if (own < bit && own + bit < count)
            arch_team_lend(team, partner, data, bytes);
        else if (own >= bit && own < 2 * bit)
            arch_team_receive(team, partner, data, bytes);
    }
    arch_team_reclaim(team);
}

void arch_islands_allcombine(arch_team *team, char *parts, size_t bytes)
{
    arch_islands_combine(team, parts, bytes);
    if (!is_pair(team))
        arch_islands_broadcast(team, 0, parts, bytes);
}

void arch_islands_combine_at(arch_team *team, int target, char *parts, size_t bytes)
{
    arch_islands_combine(team, parts, bytes);
    if (is_pair(team))
        return;
    team->transfer = ARCH_TRANSFER_CHECK;
    arch_islands_broadcast(team, 0, NULL, 0);
    team->transfer = ARCH_TRANSFER_MESSAGE;
    int leader = team->roster->islands[target].first;
    if (target != 0 && team->index == 0)
        arch_team_send(team, leader, parts, bytes);
    else if (target != 0 && team->index == leader)
        arch_team_receive(team, 0, parts, bytes);
}

static void up_and_down(arch_team *team, arch_transfer transfer)
{
    char nothing = 0;
    team->transfer = transfer;
    arch_islands_allcombine(team, &nothing, 0);
    team->transfer = ARCH_TRANSFER_MESSAGE;
}

void arch_islands_barrier(arch_team *team)
{
    if (team->roster->island_count == 1)
        return;
    const arch_model *model = arch_node_model(team->node);
    bool has_network = model && model->barrier_time > 0;
    up_and_down(team, has_network ? ARCH_TRANSFER_INSTANT : ARCH_TRANSFER_MESSAGE);
    if (has_network)
        arch_account_barrier(team->node);
}

void arch_islands_confirm(arch_team *team)
{
    if (team->roster->island_count > 1)
        up_and_down(team, ARCH_TRANSFER_CHECK);
}
