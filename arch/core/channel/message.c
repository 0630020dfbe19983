#include "arch/core/channel/message_impl.h"

#include <stdlib.h>

/* A receive takes its packet as soon as that comes. */
typedef struct {
    arch_wish wish;
    void *data;
    size_t capacity;
    arch_envelope *envelope;
    arch_request *request;
    arch_site site;
    bool claimed;         /* by a message whose data is put straight into the buffer */
    arch_request *holder; /* or NULL; it keeps the thread waiting for that data */
    arch_link in_request; /* of a split-phase one, which is allocated; otherwise zero */
} receive;

/* A watch only wakes its thread, which then looks in the mailbox itself. */
typedef struct {
    arch_wish wish;
    arch_thread *thread;
} watch;

static void fill_envelope(arch_envelope *envelope, const arch_packet *packet)
{
    if (envelope && packet)
        *envelope = (arch_envelope){packet->header.from, packet->header.tag, packet->header.bytes};
    else if (envelope)
        *envelope = (arch_envelope){ARCH_NONE, ARCH_ANY, 0};
}

static void discard(arch_packet *packet)
{
    packet->node->flow.idle_yields = packet->node->flow.streak = 0;
    if (arch_is_marked(&packet->header))
        arch_flow_acknowledge(packet);
    arch_packet_recycle(packet);
}

static void grant(const receive *wanted, arch_packet *packet)
{
    const arch_header *header = &packet->header;
    if (header->bytes > wanted->capacity) {
        arch_machine_fail(packet->node->machine, ARCH_EMISUSE, header->to, &wanted->site,
                          "the message from node %d with tag %d has %zu bytes, but the buffer "
                          "holds %zu",
                          header->from, header->tag, (size_t)header->bytes, wanted->capacity);
    } else {
        arch_statics_lend(packet->node, wanted->data, header->bytes);
        arch_statics_lend(packet->node, wanted->envelope, sizeof *wanted->envelope);
        if (!wanted->claimed)
            arch_copy(wanted->data, arch_packet_data(packet), header->bytes);
        else if (wanted->holder)
            arch_request_complete_one(wanted->holder);
        fill_envelope(wanted->envelope, packet);
        arch_account_receipt(packet->node, packet->timing);
        arch_request_complete_one(wanted->request);
    }
    discard(packet);
}

/* Keeps a split-phase one for the next. */
static void release(arch_node *node, receive *wanted)
{
    if (!wanted->in_request.next)
        return;
    arch_list_remove(&wanted->in_request);
    arch_list_insert_after(&node->mail.spare_receives, &wanted->in_request);
}

void arch_mail_arrives(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    arch_node *node = packet->node;
    arch_mailbox *mailbox =
        packet->header.kind == ARCH_PACKET_MESSAGE ? &node->mail : &node->team_mail;
    node->flow.marks_held += arch_is_marked(&packet->header);
    if (arch_list_empty(&node->threads)) { /* the node has ended */
        discard(packet);
        return;
    }
    arch_wish *wish =
        packet->claim ? packet->claim : arch_wishes_take(&mailbox->receives, &packet->header);
    if (wish) {
        grant((receive *)wish, packet);
        release(node, (receive *)wish);
        return;
    }
    arch_mailbox_keep(mailbox, packet);
    while (!arch_list_empty(&mailbox->watches.all) &&
           (wish = arch_wishes_take(&mailbox->watches, &packet->header)))
        arch_wake(((watch *)wish)->thread);
}

/* A receive that nobody waits for may yet be withdrawn, and its buffer freed. One exception serves
 * the common exchange: if the node's only thread is in a long send, that send waits for both. */
void *arch_mail_claim(arch_machine *machine, arch_packet *packet, size_t bytes)
{
    arch_node *node = machine->homes[packet->header.to].node;
    receive *wanted = (receive *)arch_wishes_find(&node->mail.receives, &packet->header);
    if (!wanted || bytes > wanted->capacity)
        return NULL;
    wanted->holder = NULL;
    if (!wanted->request->waiters) {
        if (!node->sending || node->threads.next != node->threads.previous)
            return NULL;
        wanted->holder = node->sending;
        wanted->holder->pending++;
    }
    arch_wishes_remove(&node->mail.receives, &wanted->wish);
    wanted->claimed = true;
    packet->claim = wanted;
    packet->header.bytes = bytes;
    return wanted->data;
}

static arch_packet *watch_for(arch_mailbox *mailbox, arch_pattern pattern, arch_describer *describe,
                              const void *subject)
{
    arch_packet *packet;
    while (!(packet = arch_mailbox_find(mailbox, pattern))) {
        watch own;
        own.wish.pattern = pattern;
        own.thread = arch_running;
        arch_wishes_add(&mailbox->watches, &own.wish);
        arch_block(describe, subject);
        arch_wishes_remove(&mailbox->watches, &own.wish);
    }
    return packet;
}

arch_packet *arch_mailbox_take(arch_mailbox *mailbox, arch_pattern pattern,
                               arch_describer *describe, const void *subject)
{
    arch_packet *packet = watch_for(mailbox, pattern, describe, subject);
    arch_mailbox_remove(mailbox, packet);
    arch_account_receipt(packet->node, packet->timing);
    return packet;
}

/* ---- Streams of small messages ----
 *
 * Nodes that share a worker pass many more messages than MPI's ranks would, so the commonest case
 * has a short way at each end. Any other case is left to the general one, as is every message while
 * the machine keeps time or watches static data. */

/* A sender lets its receiver run after so many messages. Otherwise the first node of a pipeline
 * would do all its work before the second began, and the other workers would stand idle. */
enum { STREAK = 32 };

static inline bool is_unobserved(const arch_machine *machine)
{
    return !machine->keeps_time && !machine->statics;
}

static inline void copy_small(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else
        arch_copy(to, from, bytes);
}

/* Puts a message straight in the mailbox of a node of this worker, if nobody there wishes for one.
 */
static inline bool send_quickly(arch_node *node, arch_node *receiver, const arch_header *header,
                                const void *data, size_t bytes)
{
    arch_mailbox *mailbox = &receiver->mail;
    if (bytes > ARCH_SMALL_PACKET || header->context || !node->worker->spare_packets ||
        !is_unobserved(node->machine) || arch_list_empty(&receiver->threads) ||
        !arch_list_empty(&mailbox->receives.all) || !arch_list_empty(&mailbox->watches.all))
        return false;
    arch_packet *packet = arch_packet_take_spare(node->worker);
    packet->node = receiver;
    packet->header =
        (arch_header){ARCH_PACKET_MESSAGE, node->id, header->to, header->tag, 0, bytes};
    copy_small(arch_packet_data(packet), data, bytes);
    arch_mailbox_keep(mailbox, packet);
    packet->timing = arch_account_transfer(node, ARCH_TRANSFER_MESSAGE, header->to, bytes);
    return true;
}

/* Takes the oldest message, if it is the one wanted. */
static inline bool receive_quickly(arch_node *node, int from, int tag, void *data, size_t capacity,
                                   arch_envelope *envelope)
{
    if (arch_list_empty(&node->mail.packets) || !is_unobserved(node->machine))
        return false;
    arch_packet *packet = ARCH_OWNER(node->mail.packets.next, arch_packet, link);
    const arch_header *header = &packet->header;
    if ((from != header->from && from != ARCH_ANY) || (tag != header->tag && tag != ARCH_ANY) ||
        header->bytes > capacity || header->bytes > ARCH_SMALL_PACKET || !data || header->context ||
        node->worker->spare_packet_count == ARCH_SPARE_PACKETS)
        return false;
    copy_small(data, arch_packet_data(packet), header->bytes);
    fill_envelope(envelope, packet);
    arch_mailbox_remove(&node->mail, packet);
    node->flow.idle_yields = node->flow.streak = 0;
    arch_packet_keep_spare(node->worker, packet);
    return true;
}

/* ---- The calls ---- */

static __attribute__((noinline)) void send_generally(arch_node *node, arch_header header,
                                                     const void *data, size_t bytes)
{
    arch_request leaving = {0};
    /* Waiting for a loan would let the node's other threads run, and change the data. */
    if (node->threads.next != node->threads.previous ||
        !arch_packet_lend(node, &header, (arch_loan){data, bytes, &leaving})) {
        arch_packet_send(node, &header, ARCH_TRANSFER_MESSAGE, ARCH_NO_BYTES,
                         (arch_bytes){data, bytes});
        return;
    }
    node->sending = &leaving;
    arch_wait(node, &leaving);
    node->sending = NULL;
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
    if (to != node->id)
        header.context = arch_flow_admit(node, bytes);
    arch_node *receiver = node->machine->homes[to].node;
    bool is_near = receiver && receiver->worker == node->worker && receiver != node;
    if (!is_near || !send_quickly(node, receiver, &header, data, bytes))
        send_generally(node, header, data, bytes);
    if (is_near && ++receiver->flow.streak % STREAK == 0 && receiver->has_turn &&
        !node->machine->simulation)
        arch_pass_turn(receiver);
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
    ARCH_EACH (at, &node->mail.receives.all) {
        const receive *wanted = ARCH_OWNER(at, receive, wish.link);
        if (wanted->request == request) {
            arch_text_add(text, "%s", found ? " and " : "");
            describe_pattern(&wanted->wish.pattern, text);
            found = true;
        }
    }
    if (found)
        describe_unmatched(node, text);
    return found;
}

/* Leaves the rest of the wish to the mailbox. */
static void prepare(receive *wanted, arch_node *node, int from, int tag, void *data,
                    size_t capacity, arch_envelope *envelope, arch_request *request)
{
    wanted->wish.pattern = checked_pattern(node, from, tag);
    ARCH_REQUIRE(request);
    if (capacity && from != ARCH_NONE)
        ARCH_REQUIRE(data);
    wanted->data = data;
    wanted->capacity = capacity;
    wanted->envelope = envelope;
    wanted->request = request;
    wanted->claimed = false;
    wanted->site = arch_running->site;
    wanted->in_request = (arch_link){NULL, NULL};
}

/* Counts the receive in its request. False if it has to wait for its message. */
static bool grant_at_once(arch_node *node, const receive *wanted)
{
    if (wanted->wish.pattern.from == ARCH_NONE) {
        fill_envelope(wanted->envelope, NULL);
        return true;
    }
    wanted->request->pending++;
    arch_packet *packet = arch_mailbox_find(&node->mail, wanted->wish.pattern);
    if (packet) {
        arch_mailbox_remove(&node->mail, packet);
        grant(wanted, packet);
    }
    return packet != NULL;
}

void(arch_receive_start)(arch_node *node, int from, int tag, void *data, size_t capacity,
                         arch_envelope *envelope, arch_request *request)
{
    receive wanted;
    prepare(&wanted, node, from, tag, data, capacity, envelope, request);
    arch_link *of_request = arch_request_open(node, request, NULL);
    if (grant_at_once(node, &wanted))
        return;
    arch_link *spare = arch_list_take(&node->mail.spare_receives);
    receive *kept =
        spare ? ARCH_OWNER(spare, receive, in_request) : arch_alloc_or_abort(node, 1, sizeof *kept);
    *kept = wanted;
    arch_list_append(of_request, &kept->in_request);
    arch_wishes_add(&node->mail.receives, &kept->wish);
}

void arch_receives_withdraw(arch_node *node, arch_link *receives)
{
    for (arch_link *at; (at = arch_list_take(receives));) {
        receive *wanted = ARCH_OWNER(at, receive, in_request);
        arch_wishes_remove(&node->mail.receives, &wanted->wish);
        release(node, wanted);
    }
}

static __attribute__((noinline)) void receive_generally(arch_node *node, int from, int tag,
                                                        void *data, size_t capacity,
                                                        arch_envelope *envelope)
{
    arch_request request = {0};
    receive wanted;
    prepare(&wanted, node, from, tag, data, capacity, envelope, &request);
    if (!grant_at_once(node, &wanted))
        arch_wishes_add(&node->mail.receives, &wanted.wish);
    arch_wait(node, &request);
}

void(arch_receive)(arch_node *node, int from, int tag, void *data, size_t capacity,
                   arch_envelope *envelope)
{
    arch_enter(node);
    /* The worker would poll next in any case, and what has come by now then needs no waking. */
    if (from != ARCH_NONE && arch_list_empty(&node->mail.packets) && !node->worker->turn_count)
        arch_transport_poll(node->machine->transport);
    if (!receive_quickly(node, from, tag, data, capacity, envelope))
        receive_generally(node, from, tag, data, capacity, envelope);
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
    arch_packet *packet = arch_mailbox_find(&node->mail, pattern);
    if (packet)
        fill_envelope(envelope, packet);
    return packet != NULL;
}
