#include "arch/core/channel/message_impl.h"

#include <stdlib.h>

/* Somebody's wish for a packet that has not come yet. */
typedef struct {
    arch_link link;
    arch_pattern pattern;
    /* Either a thread that wants to be woken, and will look in the mailbox itself... */
    arch_thread *watcher;
    /* ...or a receive, which takes the packet. */
    void *data;
    size_t capacity;
    arch_envelope *envelope;
    arch_request *request;
    arch_site site;
    bool allocated;
} wish;

void arch_mailbox_init(arch_mailbox *mailbox)
{
    arch_list_init(&mailbox->packets);
    arch_list_init(&mailbox->receives);
}

static bool matches(const arch_pattern *pattern, const arch_header *header)
{
    return pattern->context == header->context &&
           (pattern->from == ARCH_ANY || pattern->from == header->from) &&
           (pattern->tag == ARCH_ANY || pattern->tag == header->tag);
}

static arch_packet *find(arch_mailbox *mailbox, const arch_pattern *pattern)
{
    ARCH_EACH (at, &mailbox->packets) {
        arch_packet *packet = ARCH_OWNER(at, arch_packet, link);
        if (matches(pattern, &packet->header))
            return packet;
    }
    return NULL;
}

static void fill_envelope(arch_envelope *envelope, const arch_packet *packet)
{
    if (envelope && packet)
        *envelope = (arch_envelope){packet->header.from, packet->header.tag, packet->header.bytes};
    else if (envelope)
        *envelope = (arch_envelope){ARCH_NONE, ARCH_ANY, 0};
}

static void grant(const wish *receive, arch_packet *packet)
{
    const arch_header *header = &packet->header;
    if (header->bytes > receive->capacity) {
        arch_machine_fail(packet->node->machine, ARCH_EMISUSE, header->to, &receive->site,
                          "the message from node %d with tag %d has %zu bytes, but the buffer "
                          "holds %zu",
                          header->from, header->tag, (size_t)header->bytes, receive->capacity);
    } else {
        arch_statics_lend(packet->node, receive->data, header->bytes);
        arch_statics_lend(packet->node, receive->envelope, sizeof *receive->envelope);
        arch_copy(receive->data, arch_packet_data(packet), header->bytes);
        fill_envelope(receive->envelope, packet);
        arch_account_receipt(packet->node, packet->timing);
        arch_request_complete_one(receive->request);
    }
    free(packet);
}

void arch_mail_arrives(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    arch_node *node = packet->node;
    arch_mailbox *mailbox =
        packet->header.kind == ARCH_PACKET_TEAM ? &node->team_mail : &node->mail;
    if (arch_list_empty(&node->threads)) { /* the node has ended */
        free(packet);
        return;
    }
    ARCH_EACH (at, &mailbox->receives) {
        wish *wanted = ARCH_OWNER(at, wish, link);
        if (!matches(&wanted->pattern, &packet->header))
            continue;
        if (!wanted->watcher) {
            arch_list_remove(at);
            grant(wanted, packet);
            if (wanted->allocated)
                arch_free(wanted);
            return;
        }
        arch_wake(wanted->watcher);
    }
    arch_list_append(&mailbox->packets, &packet->link);
}

static arch_packet *watch_for(arch_mailbox *mailbox, arch_pattern pattern, arch_describer *describe,
                              const void *subject)
{
    arch_packet *packet;
    while (!(packet = find(mailbox, &pattern))) {
        wish watch = {.pattern = pattern, .watcher = arch_running};
        arch_list_append(&mailbox->receives, &watch.link);
        arch_block(describe, subject);
        arch_list_remove(&watch.link);
    }
    return packet;
}

arch_packet *arch_mailbox_take(arch_mailbox *mailbox, arch_pattern pattern,
                               arch_describer *describe, const void *subject)
{
    arch_packet *packet = watch_for(mailbox, pattern, describe, subject);
    arch_list_remove(&packet->link);
    arch_account_receipt(packet->node, packet->timing);
    return packet;
}

void(arch_send)(arch_node *node, int to, int tag, const void *data, size_t bytes)
{
    arch_enter(node);
    if (to == ARCH_NONE)
        return;
    arch_check_node(node, to, "receiver");
    if (tag < 0)
        ARCH_MISUSE("a message's tag must be 0 or more, not %d", tag);
    if (bytes)
        ARCH_REQUIRE(data);
    arch_settle(node);
    arch_header header = {.kind = ARCH_PACKET_MESSAGE, .to = to, .tag = tag};
    arch_packet_send(node, &header, ARCH_TRANSFER_MESSAGE, ARCH_NO_BYTES,
                     (arch_bytes){data, bytes});
}

static arch_pattern checked_pattern(arch_node *node, int from, int tag)
{
    arch_enter(node);
    if (from != ARCH_ANY && from != ARCH_NONE)
        arch_check_node(node, from, "sender");
    if (tag < 0 && tag != ARCH_ANY)
        ARCH_MISUSE("the tag to receive must be 0 or more, or ARCH_ANY, not %d", tag);
    return (arch_pattern){from, tag, 0};
}

static void describe_pattern(const arch_pattern *pattern, arch_text *text)
{
    if (pattern->from == ARCH_ANY)
        arch_text_add(text, "for a message from any node");
    else
        arch_text_add(text, "for a message from node %d", pattern->from);
    if (pattern->tag != ARCH_ANY)
        arch_text_add(text, " with tag %d", pattern->tag);
}

/* A wrong tag or sender shows as a message that lies there unwanted. */
static void describe_unmatched(const arch_node *node, arch_text *text)
{
    const arch_link *packets = &node->mail.packets;
    if (arch_list_empty(packets))
        return;
    const arch_header *oldest = &ARCH_OWNER(packets->next, arch_packet, link)->header;
    arch_text_add(text, " (one from node %d with tag %d has come%s)", oldest->from, oldest->tag,
                  packets->next == packets->previous ? "" : ", and others");
}

bool arch_describe_receives(arch_node *node, const arch_request *request, arch_text *text)
{
    bool found = false;
    ARCH_EACH (at, &node->mail.receives) {
        const wish *receive = ARCH_OWNER(at, wish, link);
        if (receive->request == request) {
            arch_text_add(text, "%s", found ? " and " : "");
            describe_pattern(&receive->pattern, text);
            found = true;
        }
    }
    if (found)
        describe_unmatched(node, text);
    return found;
}

static wish checked_receive(arch_node *node, int from, int tag, void *data, size_t capacity,
                            arch_envelope *envelope, arch_request *request)
{
    arch_pattern pattern = checked_pattern(node, from, tag);
    ARCH_REQUIRE(request);
    if (capacity && from != ARCH_NONE)
        ARCH_REQUIRE(data);
    return (wish){.pattern = pattern,
                  .data = data,
                  .capacity = capacity,
                  .envelope = envelope,
                  .request = request,
                  .site = arch_running->site};
}

/* Counts the receive in its request. False if it has to wait for its message. */
static bool grant_at_once(arch_node *node, const wish *receive)
{
    if (receive->pattern.from == ARCH_NONE) {
        fill_envelope(receive->envelope, NULL);
        return true;
    }
    receive->request->pending++;
    arch_packet *packet = find(&node->mail, &receive->pattern);
    if (packet) {
        arch_list_remove(&packet->link);
        grant(receive, packet);
    }
    return packet != NULL;
}

void(arch_receive_start)(arch_node *node, int from, int tag, void *data, size_t capacity,
                         arch_envelope *envelope, arch_request *request)
{
    wish receive = checked_receive(node, from, tag, data, capacity, envelope, request);
    arch_request_open(node, request, NULL);
    if (grant_at_once(node, &receive))
        return;
    wish *kept = arch_alloc_or_abort(node, 1, sizeof *kept);
    *kept = receive;
    kept->allocated = true;
    arch_list_append(&node->mail.receives, &kept->link);
}

void arch_receives_withdraw(arch_node *node, const arch_request *request)
{
    arch_link *all = &node->mail.receives;
    for (arch_link *at = all->next, *next; at != all; at = next) {
        next = at->next;
        wish *receive = ARCH_OWNER(at, wish, link);
        if (receive->allocated && receive->request == request) {
            arch_list_remove(at);
            arch_free(receive);
        }
    }
}

void(arch_receive)(arch_node *node, int from, int tag, void *data, size_t capacity,
                   arch_envelope *envelope)
{
    arch_request request = {0};
    wish receive = checked_receive(node, from, tag, data, capacity, envelope, &request);
    if (!grant_at_once(node, &receive))
        arch_list_append(&node->mail.receives, &receive.link);
    arch_wait(node, &request);
}

typedef struct {
    const arch_node *node;
    arch_pattern pattern;
} probe;

static void describe_probe(const void *subject, arch_text *text)
{
    const probe *wait = subject;
    describe_pattern(&wait->pattern, text);
    describe_unmatched(wait->node, text);
}

void(arch_probe)(arch_node *node, int from, int tag, arch_envelope *envelope)
{
    probe wait = {node, checked_pattern(node, from, tag)};
    fill_envelope(envelope, from == ARCH_NONE
                                ? NULL
                                : watch_for(&node->mail, wait.pattern, describe_probe, &wait));
}

bool(arch_poll)(arch_node *node, int from, int tag, arch_envelope *envelope)
{
    arch_pattern pattern = checked_pattern(node, from, tag);
    arch_yield(node);
    arch_packet *packet = find(&node->mail, &pattern);
    if (packet)
        fill_envelope(envelope, packet);
    return packet != NULL;
}
