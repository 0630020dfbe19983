#include "arch/core/channel/message_impl.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(offsetof(arch_packet, header) + sizeof(arch_header) == sizeof(arch_packet),
               "the data follows the header, so that the two can travel as one");

/* A stream between two workers would leave all spare packets with the receiver, and freeing them
 * there is slow, since they belong to the sender's heap. So a full list goes back in one piece. */
void arch_packet_recycle(arch_packet *packet)
{
    arch_worker *worker = packet->node->worker;
    const arch_node *sender = worker->machine->homes[packet->header.from].node;
    arch_event *none = NULL;
    if (worker->spare_packet_count == ARCH_SPARE_PACKETS && sender &&
        !atomic_load_explicit(&sender->worker->returned_packets, memory_order_relaxed) &&
        atomic_compare_exchange_strong(&sender->worker->returned_packets, &none,
                                       worker->spare_packets)) {
        worker->spare_packets = NULL;
        worker->spare_packet_count = 0;
    }
    if (packet->header.bytes <= ARCH_SMALL_PACKET &&
        worker->spare_packet_count < ARCH_SPARE_PACKETS)
        arch_packet_keep_spare(worker, packet);
    else
        free(packet);
}

static arch_packet *allocate_small(arch_worker *worker)
{
    if (worker && !worker->spare_packets &&
        atomic_load_explicit(&worker->returned_packets, memory_order_relaxed)) {
        worker->spare_packets = atomic_exchange(&worker->returned_packets, NULL);
        worker->spare_packet_count = ARCH_SPARE_PACKETS;
    }
    arch_packet *packet = worker ? arch_packet_take_spare(worker) : NULL;
    if (!packet)
        return malloc(sizeof *packet + ARCH_SMALL_PACKET);
    /* The next may lie in another core's cache. */
    const char *next = (const char *)worker->spare_packets;
    for (size_t at = 0; next && at <= sizeof *packet; at += sizeof *packet / 2)
        arch_prefetch_to_write(next + at);
    return packet;
}

arch_packet *arch_packet_create(arch_machine *machine, arch_header header, bool with_room)
{
    size_t room = with_room ? header.bytes : 0;
    arch_packet *packet = room <= ARCH_SMALL_PACKET ? allocate_small(arch_this_worker)
                          : room < PTRDIFF_MAX      ? malloc(sizeof *packet + room)
                                                    : NULL;
    if (!packet) {
        arch_machine_fail(machine, ARCH_ENOMEM, header.from, NULL,
                          "out of memory for a transfer of %zu bytes to node %d",
                          (size_t)header.bytes, header.to);
        return NULL;
    }
    packet->event.allocated = true;
    packet->claim = NULL;
    packet->timing = (arch_timing){0, 0};
    packet->header = header;
    return packet;
}

static arch_header completed(const arch_node *node, const arch_header *header, size_t head,
                             size_t data)
{
    size_t bytes = data < PTRDIFF_MAX ? head + data : data;
    return (arch_header){header->kind, node->id, header->to, header->tag, header->context, bytes};
}

arch_packet *arch_packet_compose(arch_node *node, const arch_header *header, arch_transfer transfer,
                                 arch_bytes head, arch_bytes data)
{
    arch_header whole = completed(node, header, head.count, data.count);
    arch_packet *packet = arch_packet_create(node->machine, whole, true);
    if (!packet)
        return NULL;
    packet->timing = arch_account_transfer(node, transfer, header->to, data.count);
    arch_copy(arch_packet_data(packet), head.start, head.count);
    arch_copy(arch_packet_data(packet) + head.count, data.start, data.count);
    return packet;
}

void arch_packet_send(arch_node *node, const arch_header *header, arch_transfer transfer,
                      arch_bytes head, arch_bytes data)
{
    arch_transport *transport = node->machine->transport;
    if (transport->ops->post) {
        arch_header whole = completed(node, header, head.count, data.count);
        if (transport->ops->post(transport, &whole, head, data)) {
            arch_account_transfer(node, transfer, header->to, data.count);
            return;
        }
    }
    arch_packet *packet = arch_packet_compose(node, header, transfer, head, data);
    if (packet)
        arch_transport_send(transport, packet);
}

bool arch_packet_lend(arch_node *node, const arch_header *header, arch_loan loan)
{
    arch_machine *machine = node->machine;
    arch_transport *transport = machine->transport;
    if (loan.bytes < ARCH_LEAST_LOAN || !transport->ops->lend || machine->homes[header->to].node)
        return false;
    arch_packet *packet =
        arch_packet_create(machine, completed(node, header, 0, loan.bytes), false);
    if (!packet)
        arch_leave();
    arch_account_transfer(node, ARCH_TRANSFER_MESSAGE, header->to, loan.bytes);
    loan.request->pending++;
    transport->ops->lend(transport, packet, &loan);
    return true;
}

arch_worker *arch_packet_address(arch_machine *machine, arch_packet *packet)
{
    int kind = packet->header.kind;
    packet->event.handle = kind == ARCH_PACKET_CHANNEL   ? arch_channel_packet_arrives
                           : kind == ARCH_PACKET_RECEIPT ? arch_receipt_arrives
                                                         : arch_mail_arrives;
    packet->node = machine->homes[packet->header.to].node;
    return packet->node->worker;
}

void arch_packets_free(arch_link *packets)
{
    for (arch_link *at; (at = arch_list_take(packets));)
        free(ARCH_OWNER(at, arch_packet, link));
}
