/* The algorithms of Mak and Egecioglu's hypercube paper, as messages between members whatever
 * memory they share. They cross the dimensions from the lowest up, which is the order of the fixed
 * tree, so all give the same bits. */
#include "arch/collective/collective_impl.h"

#include <stdlib.h>

static void confirm(arch_team *team)
{
    arch_meet(team, arch_islands_confirm);
}

/* Combines into left what a member sends. */
static void absorb(arch_team *team, void *left, int from)
{
    arch_packet *packet = arch_team_take(team, from);
    arch_combine(team, left, arch_packet_data(packet), team->call->bytes);
    free(packet);
}

/* ---- Broadcasts ---- */

static void down_the_tree(arch_team *team, void *data, size_t bytes, int root)
{
    int size = team->size;
    int own = (team->index - root + size) % size;
    for (int bit = 1; bit < size; bit *= 2) {
        int partner = ((own ^ bit) + root) % size;
        if (own < bit && own + bit < size)
            arch_team_send(team, partner, data, bytes);
        else if (own >= bit && own < 2 * bit)
            arch_team_receive(team, partner, data, bytes);
    }
}

static void one_by_one(arch_team *team, void *data, size_t bytes, int root)
{
    if (team->index != root) {
        arch_team_receive(team, root, data, bytes);
        return;
    }
    for (int i = 1; i < team->size; i++)
        arch_team_send(team, (root + i) % team->size, data, bytes);
}

static void tree_broadcast(arch_team *team)
{
    confirm(team);
    down_the_tree(team, team->call->out, team->call->bytes, team->call->root);
}

static void sequential_broadcast(arch_team *team)
{
    confirm(team);
    one_by_one(team, team->call->out, team->call->bytes, team->call->root);
}

const arch_algorithm_ops arch_spanning_tree = {
    .kind = ARCH_ALGORITHM_SPANNING_TREE,
    .methods = {[ARCH_BROADCAST] = tree_broadcast},
};

const arch_algorithm_ops arch_sequential = {
    .kind = ARCH_ALGORITHM_SEQUENTIAL,
    .methods = {[ARCH_BROADCAST] = sequential_broadcast},
};

/* ---- Hypercube gathering ---- */

/* Takes a result from member 0 to the call's root, or to all. */
static void deliver(arch_team *team, const void *result, size_t bytes)
{
    const arch_call *call = team->call;
    if (team->index == 0 && call->root > 0)
        arch_team_send(team, call->root, result, bytes);
    else if (team->index == 0)
        arch_copy(call->out, result, bytes);
    else if (team->index == call->root)
        arch_team_receive(team, 0, call->out, bytes);
    if (call->root == ARCH_NONE)
        down_the_tree(team, call->out, bytes, 0);
}

/* The end of the members that gather to first. */
static int subtree_end(const arch_team *team, int first)
{
    int end = first + (first & -first);
    return first == 0 || end > team->size ? team->size : end;
}

static int parent_of(int member)
{
    return member & (member - 1);
}

static void gathering_reduce(arch_team *team)
{
    const arch_call *call = team->call;
    int own = team->index;
    confirm(team);
    char *sum = arch_buffer_reserve(team->node, &team->workspace, call->bytes);
    arch_copy(sum, call->in, call->bytes);
    for (int bit = 1; own + bit < subtree_end(team, own); bit *= 2)
        absorb(team, sum, own + bit);
    if (own)
        arch_team_send(team, parent_of(own), sum, call->bytes);
    deliver(team, sum, call->bytes);
}

static void gathering_gather(arch_team *team)
{
    const arch_call *call = team->call;
    int own = team->index;
    size_t bytes = arch_pieces_bytes(call, own, subtree_end(team, own));
    confirm(team);
    char *pieces = arch_buffer_reserve(team->node, &team->workspace, bytes);
    arch_copy(pieces, call->in, arch_pieces_bytes(call, own, own + 1));
    for (int bit = 1; own + bit < subtree_end(team, own); bit *= 2) {
        int child = own + bit;
        arch_team_receive(team, child, pieces + arch_pieces_bytes(call, own, child),
                          arch_pieces_bytes(call, child, subtree_end(team, child)));
    }
    if (own)
        arch_team_send(team, parent_of(own), pieces, bytes);
    deliver(team, pieces, arch_piece_offset(call, team->size));
}

const arch_algorithm_ops arch_hypercube_gathering = {
    .kind = ARCH_ALGORITHM_HYPERCUBE_GATHERING,
    .methods = {[ARCH_REDUCE] = gathering_reduce,
                [ARCH_ALLREDUCE] = gathering_reduce,
                [ARCH_GATHER] = gathering_gather,
                [ARCH_ALLGATHER] = gathering_gather},
};

/* ---- Alternate-direction exchange ---- */

static void exchange_reduce(arch_team *team)
{
    const arch_call *call = team->call;
    confirm(team);
    arch_copy(call->out, call->in, call->bytes);
    for (int bit = 1; bit < team->size; bit *= 2) {
        int partner = team->index ^ bit;
        arch_team_send(team, partner, call->out, call->bytes);
        if (team->index < partner) {
            absorb(team, call->out, partner);
            continue;
        }
        arch_packet *packet = arch_team_take(team, partner);
        arch_combine(team, arch_packet_data(packet), call->out, call->bytes);
        arch_copy(call->out, arch_packet_data(packet), call->bytes);
        free(packet);
    }
}

static void exchange_gather(arch_team *team)
{
    const arch_call *call = team->call;
    int own = team->index;
    confirm(team);
    arch_copy(arch_offset(call->out, arch_piece_offset(call, own)), call->in,
              arch_pieces_bytes(call, own, own + 1));
    for (int bit = 1; bit < team->size; bit *= 2) {
        int ours = own & -bit;
        int theirs = ours ^ bit;
        arch_team_send(team, own ^ bit, arch_offset(call->out, arch_piece_offset(call, ours)),
                       arch_pieces_bytes(call, ours, ours + bit));
        arch_team_receive(team, own ^ bit, arch_offset(call->out, arch_piece_offset(call, theirs)),
                          arch_pieces_bytes(call, theirs, theirs + bit));
    }
}

const arch_algorithm_ops arch_alternate_direction = {
    .kind = ARCH_ALGORITHM_ALTERNATE_DIRECTION,
    .needs_cube = true,
    .methods = {[ARCH_ALLREDUCE] = exchange_reduce, [ARCH_ALLGATHER] = exchange_gather},
};

/* ---- Direct collecting ---- */

static void collect_one(arch_team *team, int from, void *to, size_t bytes)
{
    if (from == team->index)
        arch_copy(to, team->call->in, bytes);
    else
        arch_team_receive(team, from, to, bytes);
}

/* Leaves the value of a subtree at stack, and spoils a buffer after it for each level below. */
static void collect_subtree(arch_team *team, int first, int span, char *stack)
{
    size_t bytes = team->call->bytes;
    if (span == 1) {
        collect_one(team, first, stack, bytes);
        return;
    }
    collect_subtree(team, first, span / 2, stack);
    if (first + span / 2 < team->size) {
        collect_subtree(team, first + span / 2, span / 2, stack + bytes);
        arch_combine(team, stack, stack + bytes, bytes);
    }
}

static void collecting_reduce(arch_team *team)
{
    const arch_call *call = team->call;
    confirm(team);
    if (team->index == arch_hub_of(call)) {
        int span = arch_subtree_span(team, 0, team->size);
        size_t levels = (size_t)__builtin_ctz((unsigned)span) + 1;
        char *stack = arch_buffer_reserve(team->node, &team->workspace, levels * call->bytes);
        collect_subtree(team, 0, span, stack);
        arch_copy(call->out, stack, call->bytes);
    } else {
        arch_team_send(team, arch_hub_of(call), call->in, call->bytes);
    }
    if (call->root == ARCH_NONE)
        down_the_tree(team, call->out, call->bytes, 0);
}

static void collecting_gather(arch_team *team)
{
    const arch_call *call = team->call;
    confirm(team);
    if (team->index == arch_hub_of(call))
        for (int i = 0; i < team->size; i++)
            collect_one(team, i, arch_offset(call->out, arch_piece_offset(call, i)),
                        arch_pieces_bytes(call, i, i + 1));
    else
        arch_team_send(team, arch_hub_of(call), call->in,
                       arch_pieces_bytes(call, team->index, team->index + 1));
    if (call->root == ARCH_NONE)
        down_the_tree(team, call->out, arch_piece_offset(call, team->size), 0);
}

const arch_algorithm_ops arch_direct_collecting = {
    .kind = ARCH_ALGORITHM_DIRECT_COLLECTING,
    .methods = {[ARCH_REDUCE] = collecting_reduce,
                [ARCH_ALLREDUCE] = collecting_reduce,
                [ARCH_GATHER] = collecting_gather,
                [ARCH_ALLGATHER] = collecting_gather},
};

/* ---- Nearest neighbours ---- */

void arch_cube_neighbors(arch_team *team)
{
    const arch_call *call = team->call;
    confirm(team);
    for (int bit = 1; bit < team->size; bit *= 2)
        arch_team_send(team, team->index ^ bit, call->in, call->bytes);
    for (int k = 0; 1 << k < team->size; k++)
        arch_team_receive(team, team->index ^ 1 << k,
                          arch_offset(call->out, arch_piece_offset(call, k)), call->bytes);
}
