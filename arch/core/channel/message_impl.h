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

void arch_mailbox_init(arch_mailbox *mailbox);

/* Blocks for the oldest matching packet. The caller frees it, and makes no call that waits until it
 * has, or else a failure would leak it. */
arch_packet *arch_mailbox_take(arch_mailbox *mailbox, arch_pattern pattern,
                               arch_describer *describe, const void *subject);

/* Says which messages request still waits for, if any. */
bool arch_describe_receives(arch_node *node, const arch_request *request, arch_text *text);

/* Forgets the receives that were started on request and have no message yet. */
void arch_receives_withdraw(arch_node *node, const arch_request *request);

/* The handlers of packets. */
void arch_mail_arrives(arch_event *event);
void arch_channel_packet_arrives(arch_event *event);

#endif
