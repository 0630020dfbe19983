/* The default collectives that only move data. Within an island they copy from buffer to buffer,
 * and between islands the leaders send one message for all their members. */
#include "arch/collective/collective_impl.h"

static const arch_island *island_of(const arch_team *team, int member)
{
    return &team->roster->islands[team->roster->island_of[member]];
}

/* ---- Broadcast, which also ends an all-gather ---- */

static size_t broadcast_bytes(const arch_team *team)
{
    return team->call->root == ARCH_NONE ? arch_piece_offset(team->call, team->size)
                                         : team->call->bytes;
}

/* The buffer in this island that gets the data first. */
static char *first_copy(const arch_team *team)
{
    int source = arch_hub_of(team->call);
    int holder = island_of(team, source) == team->island ? source : team->island->first;
    return team->roster->calls[holder]->out;
}

static bool delegate_copies(const arch_team *team)
{
    size_t others = (size_t)arch_island_size(team) - 1;
    return broadcast_bytes(team) * others <= ARCH_SMALL_COLLECTIVE;
}

static void copy_if_short(const arch_team *team)
{
    for (int i = team->island->first; delegate_copies(team) && i < team->island->end; i++)
        arch_copy(team->roster->calls[i]->out, first_copy(team), broadcast_bytes(team));
}

static void spread_within_island(arch_team *team)
{
    if (delegate_copies(team))
        return;
    arch_copy(team->call->out, first_copy(team), broadcast_bytes(team));
    arch_meet(team, NULL);
}

/* Down a tree the source would send all the data once for each level. */
static void broadcast_islands(arch_team *team)
{
    size_t bytes = team->call->bytes;
    int source = team->roster->island_of[team->call->root];
    arch_islands_confirm(team);
    if (team->roster->island_count > 2 && arch_slices_pay(team, bytes))
        arch_slices_broadcast(team, source, first_copy(team), bytes);
    else
        arch_islands_broadcast(team, source, first_copy(team), bytes);
    copy_if_short(team);
}

void arch_hierarchical_broadcast(arch_team *team)
{
    arch_meet(team, broadcast_islands);
    spread_within_island(team);
}

/* ---- Gather and scatter ---- */

/* Copies the pieces of this island's members into a buffer that starts with the first of them. */
static void collect_pieces(const arch_team *team, char *pieces)
{
    int first = team->island->first;
    for (int i = first; i < team->island->end; i++)
        arch_copy(arch_offset(pieces, arch_pieces_bytes(team->call, first, i)),
                  team->roster->calls[i]->in, arch_pieces_bytes(team->call, i, i + 1));
}

static void deal_pieces(const arch_team *team, const char *pieces)
{
    int first = team->island->first;
    for (int i = first; i < team->island->end; i++)
        arch_copy(team->roster->calls[i]->out,
                  arch_offset(pieces, arch_pieces_bytes(team->call, first, i)),
                  arch_pieces_bytes(team->call, i, i + 1));
}

static size_t island_bytes(const arch_team *team, const arch_island *island)
{
    return arch_pieces_bytes(team->call, island->first, island->end);
}

static char *place_of(const arch_team *team, const arch_island *island, const char *all)
{
    return arch_offset(all, arch_piece_offset(team->call, island->first));
}

/* Room for the island's pieces side by side, for arch_free. One member needs none. */
static char *room_for_pieces(const arch_team *team)
{
    if (arch_island_size(team) == 1)
        return NULL;
    return arch_alloc_or_abort(team->node, island_bytes(team, team->island), 1);
}

static void gather_islands(arch_team *team)
{
    const arch_island *own = team->island;
    const arch_island *target = island_of(team, team->call->root);
    arch_islands_confirm(team);
    if (own != target) {
        char *pieces = room_for_pieces(team);
        if (pieces)
            collect_pieces(team, pieces);
        arch_team_lend(team, target->first, pieces ? pieces : team->call->in,
                       island_bytes(team, own));
        arch_team_reclaim(team);
        arch_free(pieces);
        return;
    }
    char *all = first_copy(team);
    collect_pieces(team, place_of(team, own, all));
    for (int others = team->roster->island_count - 1; others > 0; others--) {
        arch_packet *packet = arch_team_take(team, ARCH_ANY);
        const arch_island *from = island_of(team, arch_team_index_of(team, packet->header.from));
        arch_team_accept(team, packet, place_of(team, from, all), island_bytes(team, from));
    }
}

void arch_hierarchical_gather(arch_team *team)
{
    arch_meet(team, gather_islands);
}

static void allgather_islands(arch_team *team)
{
    arch_islands_confirm(team);
    collect_pieces(team, place_of(team, team->island, first_copy(team)));
    arch_slices_allgather(team, first_copy(team));
    copy_if_short(team);
}

void arch_hierarchical_allgather(arch_team *team)
{
    arch_meet(team, allgather_islands);
    spread_within_island(team);
}

static void scatter_islands(arch_team *team)
{
    const arch_call *call = team->call;
    const arch_island *source = island_of(team, call->root);
    arch_islands_confirm(team);
    if (team->island != source) {
        char *pieces = room_for_pieces(team);
        arch_team_receive(team, source->first, pieces ? pieces : call->out,
                          island_bytes(team, team->island));
        if (pieces)
            deal_pieces(team, pieces);
        arch_free(pieces);
        return;
    }
    const char *all = team->roster->calls[call->root]->in;
    for (int i = 0; i < team->roster->island_count; i++) {
        const arch_island *island = &team->roster->islands[i];
        if (island != source)
            arch_team_lend(team, island->first, place_of(team, island, all),
                           island_bytes(team, island));
    }
    deal_pieces(team, place_of(team, source, all));
    arch_team_reclaim(team);
}

void arch_hierarchical_scatter(arch_team *team)
{
    arch_meet(team, scatter_islands);
}

/* ---- All-to-all ---- */

static void require_size(const arch_team *team, int from, size_t sent, size_t expected)
{
    if (sent != expected)
        ARCH_MISUSE(
            "mismatched collectives of %s: in %s node %d sends %zu bytes, but %zu are expected",
            team->title, team->call->name, team->roster->members[from], sent, expected);
}

void arch_hierarchical_alltoall(arch_team *team, const size_t *out_offsets)
{
    const arch_call *call = team->call;
    const arch_call layout = {.bytes = call->bytes, .offsets = out_offsets};
    const arch_island *island = team->island;
    int own = team->index;
    arch_meet(team, arch_islands_confirm);

    int strangers = team->size - arch_island_size(team);
    for (int i = 0; i < strangers; i++) {
        int to = (island->end + i) % team->size;
        arch_team_lend(team, to, arch_offset(call->in, arch_piece_offset(call, to)),
                       arch_pieces_bytes(call, to, to + 1));
    }
    for (int from = island->first; from < island->end; from++) {
        const arch_call *theirs = team->roster->calls[from];
        size_t bytes = arch_pieces_bytes(theirs, own, own + 1);
        arch_account_transfer(team->node, ARCH_TRANSFER_READ, theirs->node, bytes);
        require_size(team, from, bytes, arch_pieces_bytes(&layout, from, from + 1));
        arch_copy(arch_offset(call->out, arch_piece_offset(&layout, from)),
                  arch_offset(theirs->in, arch_piece_offset(theirs, own)), bytes);
    }
    for (int i = 0; i < strangers; i++) {
        arch_packet *packet = arch_team_take(team, ARCH_ANY);
        int from = arch_team_index_of(team, packet->header.from);
        size_t expected = arch_pieces_bytes(&layout, from, from + 1);
        char *place = arch_offset(call->out, arch_piece_offset(&layout, from));
        require_size(team, from, arch_team_accept(team, packet, place, expected), expected);
    }
    arch_team_reclaim(team);
    arch_meet(team, NULL);
}
