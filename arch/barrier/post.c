/* Messages between the members of a team, within a collective.
 *
 * A long message is lent: only its address is sent, the receiver gets the data from there straight
 * into its own buffer, and then says so. It is copied once, and takes no memory on the way. */
#include "arch/barrier/team_impl.h"

#include <stdlib.h>

static int tag_of(const arch_team *team)
{
    return (int)(team->sequence & INT32_MAX);
}

static arch_header header_to(const arch_team *team, arch_packet_kind kind, int node,
                             uint64_t context)
{
    return (arch_header){.kind = kind, .to = node, .tag = tag_of(team), .context = context};
}

/* Keeps the ends of loans apart from the team's other messages. */
static uint64_t context_of_returns(const arch_team *team)
{
    return ~team->id;
}

void arch_team_send_after(arch_team *team, int to, arch_bytes head, const void *data, size_t bytes)
{
    arch_header header = header_to(team, ARCH_PACKET_TEAM, team->roster->members[to], team->id);
    arch_packet_send(team->node, &header, team->transfer, head, (arch_bytes){data, bytes});
}

void arch_team_lend(arch_team *team, int to, const void *data, size_t bytes)
{
    if (bytes < ARCH_LEAST_LOAN || team->node->machine->simulation) {
        arch_team_send(team, to, data, bytes);
        return;
    }
    arch_header header = header_to(team, ARCH_PACKET_LOAN, team->roster->members[to], team->id);
    arch_bytes loan = {data, bytes};
    arch_account_transfer(team->node, team->transfer, header.to, bytes);
    arch_packet_send(team->node, &header, ARCH_TRANSFER_CHECK, (arch_bytes){&loan, sizeof loan},
                     ARCH_NO_BYTES);
    team->loans++;
}

void arch_team_reclaim(arch_team *team)
{
    arch_pattern returned = {ARCH_ANY, tag_of(team), context_of_returns(team)};
    for (; team->loans; team->loans--)
        free(arch_mailbox_take(&team->node->team_mail, returned, arch_describe_call, team));
}

arch_packet *arch_team_take(arch_team *team, int from)
{
    arch_pattern pattern = {from == ARCH_ANY ? from : team->roster->members[from], tag_of(team),
                            team->id};
    return arch_mailbox_take(&team->node->team_mail, pattern, arch_describe_call, team);
}

static void borrow(arch_team *team, int lender, arch_bytes loan, void *data)
{
    arch_node *node = team->node;
    arch_transport *transport = node->machine->transport;
    arch_access get = {.kind = ARCH_ACCESS_GET,
                       .owner = lender,
                       .remote = (char *)loan.start,
                       .local = data,
                       .strides = {1, loan.count, loan.count, loan.count}};
    arch_request request = {0};
    arch_statics_lend(node, data, loan.count);
    transport->ops->start(transport, node, &get, &request);
    arch_wait(node, &request);
    arch_header header = header_to(team, ARCH_PACKET_TEAM, lender, context_of_returns(team));
    arch_packet_send(node, &header, ARCH_TRANSFER_CHECK, ARCH_NO_BYTES, ARCH_NO_BYTES);
}

size_t arch_team_accept(arch_team *team, arch_packet *packet, void *data, size_t bytes)
{
    arch_header header = packet->header;
    arch_bytes sent = {arch_packet_data(packet), header.bytes};
    if (header.kind == ARCH_PACKET_LOAN)
        memcpy(&sent, arch_packet_data(packet), sizeof sent);
    else if (sent.count == bytes)
        arch_copy(data, sent.start, bytes);
    free(packet);
    if (header.kind == ARCH_PACKET_LOAN && sent.count == bytes)
        borrow(team, header.from, sent, data);
    return sent.count;
}
