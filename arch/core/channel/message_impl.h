/* Mailboxes, which serve both tagged messages and the collectives. */
#ifndef ARCH_CORE_CHANNEL_MESSAGE_IMPL_H
#define ARCH_CORE_CHANNEL_MESSAGE_IMPL_H

#include "arch/core/channel/message.h"
#include "arch/core/transport/transport_impl.h"

/* Which packets are wanted. from and tag may be ARCH_ANY. */
typedef struct {
    int from, tag;
    uint64_t context;
} arch_pattern;

/* Somebody's wish for a packet that has not come yet. */
typedef struct {
    arch_link link;
    arch_pattern pattern;
    arch_entry entry;
    uint64_t order;
} arch_wish;

/* ---- mailbox.c ---- */

void arch_mailbox_init(arch_mailbox *mailbox);
void arch_mailbox_finish(arch_mailbox *mailbox);

/* Finding gives the oldest packet that matches, or NULL, and leaves it there. */
arch_packet *arch_mailbox_find(arch_mailbox *mailbox, arch_pattern pattern);

static inline void arch_mailbox_keep(arch_mailbox *mailbox, arch_packet *packet)
{
    memset(packet->cards, 0, sizeof packet->cards);
    arch_list_append(&mailbox->packets, &packet->link);
}

void arch_mailbox_unfile(arch_mailbox *mailbox, arch_packet *packet);
static inline void arch_mailbox_remove(arch_mailbox *mailbox, arch_packet *packet)
{
    _Static_assert(ARCH_FILED_SHAPES == 3, "these are all its cards");
    arch_list_remove(&packet->link);
    if (packet->cards[0] || packet->cards[1] || packet->cards[2])
        arch_mailbox_unfile(mailbox, packet);
}

/* Finding gives the oldest wish that a packet matches, or NULL, and taking also removes it.
 * Removing one again is harmless. */
void arch_wishes_add(arch_wishes *wishes, arch_wish *wish);
arch_wish *arch_wishes_find(arch_wishes *wishes, const arch_header *header);
arch_wish *arch_wishes_take(arch_wishes *wishes, const arch_header *header);
void arch_wishes_remove(arch_wishes *wishes, arch_wish *wish);

/* ---- flow.c ---- */

/* For a node that is one of so many in its process. */
void arch_flow_init(arch_node *node, int hosted);

/* The running node is about to send so many bytes to another, and may have to pause first. Returns
 * the context of that message. */
uint64_t arch_flow_mark(arch_node *node);
static inline uint64_t arch_flow_admit(arch_node *node, size_t bytes)
{
    node->flow.unmarked += sizeof(arch_packet) + bytes;
    return node->flow.unmarked > node->flow.interval ? arch_flow_mark(node) : 0;
}

static inline bool arch_is_marked(const arch_header *header)
{
    return header->context && header->kind == ARCH_PACKET_MESSAGE;
}

/* Returns the receipt for a marked packet, which its node counts as held. */
void arch_flow_acknowledge(arch_packet *packet);

/* A node that holds marks is about to yield. */
void arch_flow_note_yield(arch_node *node);

/* No node of any rank can move, so those that are paused go on. Safe on any pthread. */
void arch_flow_relieve(arch_machine *machine);

/* ---- message.c ---- */

/* Blocks for the oldest matching packet. The caller frees it, and makes no call that waits until it
 * has, or else a failure would leak it. */
arch_packet *arch_mailbox_take(arch_mailbox *mailbox, arch_pattern pattern,
                               arch_describer *describe, const void *subject);

/* Says which messages request still waits for, if any. */
bool arch_describe_receives(arch_node *node, const arch_request *request, arch_text *text);

/* Forgets the receives in a list from arch_request_open, which have no message yet. */
void arch_receives_withdraw(arch_node *node, arch_link *receives);

/* For the receiver's worker, which has handled all earlier packets, and a message that lacks its
 * data of so many bytes. If a receive is sure to wait for the data, returns that receive's buffer,
 * which the transport must fill before it delivers the packet. Otherwise NULL. */
void *arch_mail_claim(arch_machine *machine, arch_packet *packet, size_t bytes);

/* The handlers of packets. */
void arch_mail_arrives(arch_event *event);
void arch_receipt_arrives(arch_event *event);
void arch_channel_packet_arrives(arch_event *event);

#endif
