/* The default reductions and scans. Within an island the members' buffers are read in place. */
#include "arch/collective/collective_impl.h"

/* Sums are formed strip by strip, so that the partial ones stay in the first-level cache. */
enum { STRIP = 4096 };

/* A range of bytes within the members' buffers. */
typedef struct {
    size_t offset, bytes;
} range;

/* So many bytes, rounded down to whole elements, but at least one. */
static size_t whole_elements(const arch_call *call, size_t bytes)
{
    size_t size = call->op->size;
    return bytes < size ? size : bytes - bytes % size;
}

/* Leaves a strip of the subtree's value at stack, and spoils the strips that follow it there. */
static void fold(const arch_team *team, int first, int span, range strip, char *stack)
{
    const arch_call *const *calls = team->roster->calls;
    if (span == 1) {
        memcpy(stack, calls[first]->in + strip.offset, strip.bytes);
        return;
    }
    int middle = first + span / 2;
    fold(team, first, span / 2, strip, stack);
    if (middle >= team->size)
        return;
    const char *right = calls[middle]->in + strip.offset;
    if (span > 2) {
        right = stack + strip.bytes;
        fold(team, middle, span / 2, strip, stack + strip.bytes);
    }
    arch_combine(team, stack, right, strip.bytes);
}

/* Copies part of the result to the members of this island that want it. */
static void hand_out(const arch_team *team, const char *result, range part)
{
    int root = team->call->root;
    for (int i = team->island->first; i < team->island->end; i++)
        if (root == ARCH_NONE || root == i)
            memcpy(team->roster->calls[i]->out + part.offset, result, part.bytes);
}

/* Reduces a share of the round over the island. With one island that is the result. With several,
 * each of its largest subtrees gets a part of the workspace, as long as the round. */
static void reduce_share(arch_team *team, range round, range share)
{
    const arch_island *island = team->island;
    size_t longest = arch_least(share.bytes, whole_elements(team->call, STRIP));
    char *stack = arch_scratch(team->node, ARCH_TREE_LEVELS * longest);
    for (size_t done = 0; done < share.bytes; done += longest) {
        range strip = {share.offset + done, arch_least(longest, share.bytes - done)};
        size_t at = strip.offset - round.offset;
        for (int first = island->first, span; first < island->end; first += span) {
            span = arch_subtree_span(team, first, island->end);
            fold(team, first, span, strip, stack);
            if (team->roster->island_count == 1)
                hand_out(team, stack, strip);
            else
                memcpy(island->workspace + at, stack, strip.bytes);
            at += round.bytes;
        }
    }
}

/* The round that begins at team->progress. Among many islands it is long enough for their slices to
 * be lent. */
static range current_round(const arch_team *team)
{
    size_t left = team->call->bytes - team->progress;
    size_t islands = (size_t)team->roster->island_count;
    size_t longest = islands * 4 * ARCH_LEAST_LOAN;
    if (islands > 1)
        left = arch_least(left,
                          whole_elements(team->call, longest > ARCH_ROUND ? longest : ARCH_ROUND));
    return (range){team->progress, left};
}

/* An act: makes room for the first round, which is the longest. */
static void reserve_parts(arch_team *team)
{
    size_t parts = (size_t)arch_island_parts(team, team->island);
    team->island->workspace =
        arch_buffer_reserve(team->node, &team->workspace, parts * current_round(team).bytes);
}

static bool wants_result(const arch_team *team)
{
    int root = team->call->root;
    return root == ARCH_NONE || (root >= team->island->first && root < team->island->end);
}

typedef enum { BY_TREE, BY_HALVING, BY_SLICES } route;

/* The same on every island. Halving has fewer messages than slices, but copies them. */
static route route_for(const arch_team *team, size_t bytes)
{
    bool slices_are_lent = bytes / (size_t)team->roster->island_count >= ARCH_LEAST_LOAN;
    if (!slices_are_lent && team->call->root == ARCH_NONE && arch_halving_applies(team, bytes))
        return BY_HALVING;
    return arch_slices_pay(team, bytes) ? BY_SLICES : BY_TREE;
}

/* An act: turns the parts into the round's result, on the islands that want it. */
static void combine_parts(arch_team *team)
{
    char *parts = team->island->workspace;
    size_t bytes = current_round(team).bytes;
    int root = team->call->root;
    route way = route_for(team, bytes);
    if (way != BY_TREE && team->progress == 0)
        arch_islands_confirm(team);
    if (way == BY_SLICES)
        arch_slices_reduce(team, parts, parts, bytes);
    else if (way == BY_HALVING)
        arch_halving_allreduce(team, parts, bytes);
    else if (root == ARCH_NONE)
        arch_islands_allcombine(team, parts, bytes);
    else
        arch_islands_combine_at(team, team->roster->island_of[root], parts, bytes);
}

/* An act: a round by slices on an island of one member, whose buffer is its one part as it lies. */
static void slice_in_place(arch_team *team)
{
    const arch_call *call = team->call;
    range round = current_round(team);
    if (round.offset == 0)
        arch_islands_confirm(team);
    char *result = wants_result(team) ? call->out + round.offset : team->island->workspace;
    arch_slices_reduce(team, call->in + round.offset, result, round.bytes);
}

/* An act: the whole of a reduction that takes one round. */
static void reduce_alone(arch_team *team)
{
    range all = {0, team->call->bytes};
    if (team->roster->island_count == 1) {
        reduce_share(team, all, all);
        return;
    }
    reserve_parts(team);
    reduce_share(team, all, all);
    combine_parts(team);
    if (all.bytes)
        hand_out(team, team->island->workspace, all);
}

static range own_share(const arch_team *team, range round)
{
    size_t members = (size_t)arch_island_size(team);
    size_t own = (size_t)(team->index - team->island->first);
    size_t size = team->call->op->size;
    size_t elements = round.bytes / size;
    size_t first = elements * own / members;
    return (range){round.offset + first * size, (elements * (own + 1) / members - first) * size};
}

/* An act: the fixed tree over the operands on the board. */
static void fold_words(arch_team *team)
{
    arch_board *board = team->island->board;
    for (int span = 1; span < team->size; span *= 2)
        for (int i = 0; i + span < team->size; i += 2 * span)
            arch_combine(team, &board->operands[i], &board->operands[i + span], team->call->bytes);
    board->result = board->operands[0];
}

/* The commonest reduction, of one number within one island, needs no member's buffers. */
static void reduce_word(arch_team *team)
{
    const arch_call *call = team->call;
    arch_board *board = team->island->board;
    uint64_t word = 0;
    memcpy(&word, call->in, call->bytes);
    board->operands[team->index] = word;
    arch_meet(team, fold_words);
    if (call->root == ARCH_NONE || call->root == team->index)
        memcpy(call->out, &board->result, call->bytes);
}

void arch_hierarchical_reduce(arch_team *team)
{
    size_t bytes = team->call->bytes;
    bool alone = team->roster->island_count == 1;
    if (alone && bytes > 0 && bytes <= sizeof(uint64_t)) {
        reduce_word(team);
        return;
    }
    team->progress = 0;
    if (bytes * (size_t)arch_island_size(team) <= ARCH_SMALL_COLLECTIVE) {
        arch_meet(team, reduce_alone);
        return;
    }
    arch_meet(team, alone ? NULL : reserve_parts);
    for (range round; team->progress < bytes; team->progress += round.bytes) {
        round = current_round(team);
        if (!alone && arch_island_size(team) == 1 && route_for(team, round.bytes) == BY_SLICES) {
            arch_meet(team, slice_in_place);
            continue;
        }
        range share = own_share(team, round);
        reduce_share(team, round, share);
        if (!alone) {
            arch_meet(team, combine_parts);
            if (wants_result(team))
                hand_out(team, team->island->workspace + (share.offset - round.offset), share);
        }
        arch_meet(team, NULL);
    }
}

/* An act: takes the running value from the island before, and passes it to the one after. */
static void scan_island(arch_team *team)
{
    const arch_call *own = team->call;
    const arch_island *island = team->island;
    size_t bytes = own->bytes;
    arch_islands_confirm(team);
    if (!bytes)
        return;
    char *running = arch_buffer_reserve(team->node, &team->workspace, 2 * bytes);
    char *before = running + bytes;
    if (island->first > 0)
        arch_team_receive(team, island[-1].first, running, bytes);
    for (int i = island->first; i < island->end; i++) {
        const arch_call *call = team->roster->calls[i];
        if (i == 0) {
            memcpy(running, call->in, bytes);
        } else {
            memcpy(before, running, bytes);
            arch_combine(team, running, call->in, bytes);
        }
        if (i > 0 || !own->exclusive)
            memcpy(call->out, own->exclusive ? before : running, bytes);
    }
    if (island->end < team->size)
        arch_team_send(team, island->end, running, bytes);
}

void arch_hierarchical_scan(arch_team *team)
{
    arch_meet(team, scan_island);
}
