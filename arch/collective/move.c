/* The default collectives that only move data. Within an island they copy from buffer to buffer,
 * and between islands the leaders send one message for all their members. */
#include "arch/collective/collective_impl.h"

#include <stdlib.h>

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
    size_t others = (size_t)(team->island->end - team->island->first - 1);
    return broadcast_bytes(team) * others <= ARCH_SMALL_COLLECTIVE;
}

static void spread_to_islands(arch_team *team)
{
    char *data = first_copy(team);
    size_t bytes = broadcast_bytes(team);
    int source = team->roster->island_of[arch_hub_of(team->call)];
    size_t done = 0;
    do {
        size_t round = bytes - done < ARCH_ROUND ? bytes - done : ARCH_ROUND;
        arch_islands_broadcast(team, source, arch_offset(data, done), round);
        done += round;
    } while (done < bytes);
    if (delegate_copies(team))
        for (int i = team->island->first; i < team->island->end; i++)
            if (team->roster->calls[i]->out)
                arch_copy(team->roster->calls[i]->out, data, bytes);
}

static void spread_within_island(arch_team *team)
{
    if (delegate_copies(team))
        return;
    if (team->call->out)
        arch_copy(team->call->out, first_copy(team), broadcast_bytes(team));
    arch_meet(team, NULL);
}

static void confirm_and_spread(arch_team *team)
{
    arch_islands_confirm(team);
    spread_to_islands(team);
}

void arch_hierarchical_broadcast(arch_team *team)
{
    arch_meet(team, confirm_and_spread);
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

static void gather_islands(arch_team *team)
{
    const arch_call *call = team->call;
    const arch_island *own = team->island;
    const arch_island *target = island_of(team, arch_hub_of(call));
    arch_islands_confirm(team);
    if (own != target) {
        size_t bytes = arch_pieces_bytes(call, own->first, own->end);
        char *pieces = arch_alloc_or_abort(team->node, bytes, 1);
        collect_pieces(team, pieces);
        arch_team_send(team, target->first, pieces, bytes);
        arch_free(pieces);
        return;
    }
    char *all = first_copy(team);
    collect_pieces(team, arch_offset(all, arch_piece_offset(call, own->first)));
    for (int others = team->roster->island_count - 1; others > 0; others--) {
        arch_packet *packet = arch_team_take(team, ARCH_ANY);
        size_t offset = arch_piece_offset(call, arch_team_index_of(team, packet->header.from));
        arch_copy(arch_offset(all, offset), arch_packet_data(packet), packet->header.bytes);
        free(packet);
    }
}

void arch_hierarchical_gather(arch_team *team)
{
    arch_meet(team, gather_islands);
}

static void gather_and_spread(arch_team *team)
{
    gather_islands(team);
    spread_to_islands(team);
}

void arch_hierarchical_allgather(arch_team *team)
{
    arch_meet(team, gather_and_spread);
    spread_within_island(team);
}

static void scatter_islands(arch_team *team)
{
    const arch_call *call = team->call;
    const arch_island *source = island_of(team, call->root);
    arch_islands_confirm(team);
    if (team->island != source) {
        arch_packet *packet = arch_team_take(team, source->first);
        deal_pieces(team, arch_packet_data(packet));
        free(packet);
        return;
    }
    const char *all = team->roster->calls[call->root]->in;
    for (int i = 0; i < team->roster->island_count; i++) {
        const arch_island *island = &team->roster->islands[i];
        const char *pieces = arch_offset(all, arch_piece_offset(call, island->first));
        if (island == source)
            deal_pieces(team, pieces);
        else
            arch_team_send(team, island->first, pieces,
                           arch_pieces_bytes(call, island->first, island->end));
    }
}

void arch_hierarchical_scatter(arch_team *team)
{
    arch_meet(team, scatter_islands);
}

/* ---- All-to-all ---- */

/* Stores the piece from a member, unless its size is not the one expected. */
static bool accept_piece(const arch_team *team, const arch_call *layout, int from,
                         const char *piece, size_t bytes)
{
    if (bytes != arch_pieces_bytes(layout, from, from + 1))
        return false;
    arch_copy(arch_offset(team->call->out, arch_piece_offset(layout, from)), piece, bytes);
    return true;
}

ARCH_NORETURN static void refuse_piece(const arch_team *team, const arch_call *layout, int from,
                                       size_t bytes)
{
    ARCH_MISUSE("mismatched collectives of %s: in %s node %d sends %zu bytes, but %zu are expected",
                team->title, team->call->name, team->roster->members[from], bytes,
                arch_pieces_bytes(layout, from, from + 1));
}

void arch_hierarchical_alltoall(arch_team *team, const size_t *out_offsets)
{
    const arch_call *call = team->call;
    const arch_call layout = {.bytes = call->bytes, .offsets = out_offsets};
    const arch_island *island = team->island;
    int own = team->index;
    arch_meet(team, arch_islands_confirm);

    int strangers = team->size - (island->end - island->first);
    for (int i = 0; i < strangers; i++) {
        int to = (island->end + i) % team->size;
        arch_team_send(team, to, arch_offset(call->in, arch_piece_offset(call, to)),
                       arch_pieces_bytes(call, to, to + 1));
    }
    for (int from = island->first; from < island->end; from++) {
        const arch_call *theirs = team->roster->calls[from];
        size_t bytes = arch_pieces_bytes(theirs, own, own + 1);
        arch_account_transfer(team->node, ARCH_TRANSFER_READ, theirs->node, bytes);
        if (!accept_piece(team, &layout, from,
                          arch_offset(theirs->in, arch_piece_offset(theirs, own)), bytes))
            refuse_piece(team, &layout, from, bytes);
    }
    for (int i = 0; i < strangers; i++) {
        arch_packet *packet = arch_team_take(team, ARCH_ANY);
        int from = arch_team_index_of(team, packet->header.from);
        size_t bytes = packet->header.bytes;
        bool fits = accept_piece(team, &layout, from, arch_packet_data(packet), bytes);
        free(packet);
        if (!fits)
            refuse_piece(team, &layout, from, bytes);
    }
    arch_meet(team, NULL);
}
