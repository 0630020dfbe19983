/* Messages between the islands of a team. Islands pass on only complete subtrees of the fixed tree,
 * so a reduction has the same bits however the members are divided among them. */
#include "arch/barrier/team_impl.h"
#include "arch/core/model/model.h"

#include <stdlib.h>

static int tag_of(const arch_team *team)
{
    return (int)(team->sequence & INT32_MAX);
}

static void send_with_note(arch_team *team, int to, const arch_call_note *note, const void *data,
                           size_t bytes)
{
    arch_header header = {.kind = ARCH_PACKET_TEAM,
                          .to = team->roster->members[to],
                          .tag = tag_of(team),
                          .context = team->id};
    arch_bytes head = {note, note ? sizeof *note : 0};
    arch_packet_send(team->node, &header, team->transfer, head, (arch_bytes){data, bytes});
}

void arch_team_send(arch_team *team, int to, const void *data, size_t bytes)
{
    send_with_note(team, to, NULL, data, bytes);
}

arch_packet *arch_team_take(arch_team *team, int from)
{
    arch_pattern pattern = {from == ARCH_ANY ? from : team->roster->members[from], tag_of(team),
                            team->id};
    return arch_mailbox_take(&team->node->team_mail, pattern, arch_describe_call, team);
}

void arch_team_receive(arch_team *team, int from, void *data, size_t bytes)
{
    arch_packet *packet = arch_team_take(team, from);
    arch_copy(data, arch_packet_data(packet), bytes);
    free(packet);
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
    if (first + span <= end || end == team->size) {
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
        send_with_note(team, leader_of(team, first - span), &state.note, value, bytes);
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
            arch_team_send(team, partner, data, bytes);
        else if (own >= bit && own < 2 * bit)
            arch_team_receive(team, partner, data, bytes);
    }
}

void arch_islands_release(arch_team *team)
{
    team->transfer = ARCH_TRANSFER_CHECK;
    arch_islands_broadcast(team, 0, NULL, 0);
    team->transfer = ARCH_TRANSFER_MESSAGE;
}

static void up_and_down(arch_team *team, arch_transfer transfer)
{
    char nothing = 0;
    team->transfer = transfer;
    arch_islands_combine(team, &nothing, 0);
    arch_islands_broadcast(team, 0, NULL, 0);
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
