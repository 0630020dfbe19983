/* Channels. A sender offers a copy of its message to the other end, and waits to hear that it was
 * taken. An end that closes drops the offers that it holds and says so; since packets keep their
 * order, the offers not reported as taken by then have failed. A channel within a node is one end
 * that talks to itself. */
#include "arch/core/channel/channel_impl.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum { OFFER, TAKEN, CLOSED, GONE, VERBS } verb;

/* Counts the ends that a node has opened to one peer under one tag. */
typedef struct {
    arch_entry in_node;
    uint64_t opened;
} tally;

static arch_key key_of(int peer, int tag, uint64_t serial)
{
    return (arch_key){(uint64_t)peer << 32 | (uint32_t)tag, serial};
}

static bool is_local(const arch_channel *channel)
{
    return channel->peer == channel->node->id;
}

static arch_waiter *first_of(arch_link *waiters)
{
    return arch_list_empty(waiters) ? NULL : ARCH_OWNER(waiters->next, arch_waiter, link);
}

/* Wakes whoever may now be able to go on. */
static void stir(arch_channel *channel)
{
    arch_waiter *receiver = first_of(&channel->receivers);
    if (receiver)
        arch_wake(receiver->thread);
    arch_alt_wake(channel);
}

/* Tells the oldest sender its outcome. False if there is none. */
static bool answer_sender(arch_channel *channel, bool delivered)
{
    arch_waiter *sender = first_of(&channel->senders);
    if (sender) {
        arch_list_take(&channel->senders);
        sender->outcome = delivered ? ARCH_DELIVERED : ARCH_REFUSED;
        arch_wake(sender->thread);
    }
    return sender != NULL;
}

static arch_header header_for(const arch_channel *channel, verb what)
{
    return (arch_header){.kind = ARCH_PACKET_CHANNEL,
                         .to = channel->peer,
                         .tag = channel->tag,
                         .context = channel->serial * VERBS + what};
}

static void tell_peer(arch_channel *channel, verb what)
{
    arch_header header = header_for(channel, what);
    arch_packet_send(channel->node, &header, ARCH_TRANSFER_NOTICE, ARCH_NO_BYTES, ARCH_NO_BYTES);
}

static void shut(arch_channel *channel)
{
    if (channel->closed)
        return;
    channel->closed = true;
    channel->closed_at = ++channel->node->channels.clock;
    arch_packets_free(&channel->offers);
    arch_alt_review(channel);
    stir(channel);
    if (is_local(channel))
        while (answer_sender(channel, false))
            continue;
    else
        tell_peer(channel, CLOSED);
}

static void finalize(void *memory)
{
    arch_channel *channel = memory;
    arch_packets_free(&channel->offers);
    arch_table_remove(&channel->node->channels.ends, &channel->in_node);
}

static arch_channel *create_end(arch_node *node, int peer, int tag)
{
    /* A handler runs on the stack of any thread of the worker. */
    arch_channel *channel = arch_alloc_unchecked(node, 1, sizeof *channel);
    if (!channel)
        return NULL;
    *channel = (arch_channel){.node = node, .peer = peer, .tag = tag};
    arch_list_init(&channel->offers);
    arch_list_init(&channel->senders);
    arch_list_init(&channel->receivers);
    arch_list_init(&channel->watchers);
    arch_on_free(channel, finalize);
    return channel;
}

/* A new one if there is none, since a packet may come before its end is opened. */
static arch_channel *find_end(arch_node *node, int peer, int tag, uint64_t serial)
{
    arch_key key = key_of(peer, tag, serial);
    arch_entry *found = arch_table_find(&node->channels.ends, key);
    if (found)
        return ARCH_OWNER(found, arch_channel, in_node);
    arch_channel *end = create_end(node, peer, tag);
    if (end) {
        end->serial = serial;
        arch_table_add(&node->channels.ends, &end->in_node, key);
    }
    return end;
}

static tally *find_tally(arch_node *node, int peer, int tag)
{
    arch_key key = key_of(peer, tag, 0);
    tally *ends = (tally *)arch_table_find(&node->channels.tallies, key);
    if (!ends && (ends = arch_alloc(node, 1, sizeof *ends)))
        arch_table_add(&node->channels.tallies, &ends->in_node, key);
    return ends;
}

static void change_surplus(arch_channel *channel, int by)
{
    channel->surplus += by;
    if (channel->ready || channel->surplus > 0)
        arch_alt_review(channel);
}

static void hold_offer(arch_channel *channel, arch_packet *offer)
{
    arch_list_append(&channel->offers, &offer->link);
    change_surplus(channel, 1);
    stir(channel);
}

void arch_channel_packet_arrives(arch_event *event)
{
    arch_packet *packet = (arch_packet *)event;
    arch_node *node = packet->node;
    const arch_header *header = &packet->header;
    verb what = (verb)(header->context % VERBS);
    arch_channel *channel = find_end(node, header->from, header->tag, header->context / VERBS);
    if (channel && what == OFFER && !channel->closed) {
        hold_offer(channel, packet);
        return;
    }
    free(packet);
    if (!channel) {
        arch_machine_fail(node->machine, ARCH_ENOMEM, node->id, NULL,
                          "out of memory for a channel");
    } else if (what == TAKEN) {
        answer_sender(channel, true);
    } else if (what == CLOSED) {
        while (answer_sender(channel, false))
            continue;
        shut(channel);
    } else if (what == GONE) {
        channel->peer_gone = true;
        if (channel->destroyed)
            arch_free(channel);
    }
}

static arch_status open_end(arch_channel *end, arch_element element, arch_channel **channel)
{
    ARCH_REQUIRE(channel);
    ARCH_REQUIRE(element.name);
    if (element.size == 0)
        ARCH_MISUSE("the elements of a channel cannot have size 0");
    *channel = end;
    if (!end)
        return ARCH_ENOMEM;
    uint64_t digest = arch_mix_text(element.size, element.name);
    end->opened_twice = end->element.size != 0;
    if (end->opened_twice && end->element.digest != digest)
        ARCH_MISUSE("channel type mismatch: one end is of %s, the other of %s", end->element.name,
                    element.name);
    end->element.size = element.size;
    end->element.digest = digest;
    (void)snprintf(end->element.name, sizeof end->element.name, "%s", element.name);
    return ARCH_OK;
}

arch_status(arch_channel_create)(arch_node *node, arch_element element, arch_channel **channel)
{
    arch_enter(node);
    return open_end(create_end(node, node->id, 0), element, channel);
}

arch_status(arch_channel_open)(arch_node *node, int peer, int tag, arch_element element,
                               arch_channel **channel)
{
    arch_enter(node);
    arch_check_node(node, peer, "other end of the channel");
    tally *ends = find_tally(node, peer, tag);
    if (!ends)
        return open_end(NULL, element, channel);
    /* A node that is its own peer opens each end twice. */
    uint64_t serial = peer == node->id ? ends->opened / 2 : ends->opened;
    arch_status status = open_end(find_end(node, peer, tag, serial), element, channel);
    ends->opened += status == ARCH_OK;
    return status;
}

static arch_thread *enter_at(const arch_channel *channel)
{
    ARCH_REQUIRE(channel);
    return arch_enter(channel->node);
}

void(arch_channel_close)(arch_channel *channel)
{
    enter_at(channel);
    arch_settle(channel->node);
    shut(channel);
}

void(arch_channel_destroy)(arch_channel *channel)
{
    if (!channel)
        return;
    enter_at(channel);
    arch_settle(channel->node);
    if (channel->opened_twice) {
        channel->opened_twice = false;
        shut(channel);
        return;
    }
    if (first_of(&channel->senders) || first_of(&channel->receivers) || arch_alt_waits_on(channel))
        ARCH_MISUSE("a channel was destroyed while a thread waits on it");
    shut(channel);
    if (!is_local(channel))
        tell_peer(channel, GONE);
    channel->destroyed = true;
    if (is_local(channel) || channel->peer_gone)
        arch_free(channel);
}

static void describe_channel(const arch_channel *channel, const char *action, arch_text *text)
{
    arch_text_add(text, "to %s on a channel of %s", action, channel->element.name);
    if (!is_local(channel))
        arch_text_add(text, " with node %d (tag %d)", channel->peer, channel->tag);
}

static void describe_send(const void *channel, arch_text *text)
{
    describe_channel(channel, "send", text);
}

static void describe_receive(const void *channel, arch_text *text)
{
    describe_channel(channel, "receive", text);
}

static arch_status fail_as_closed(void)
{
    return ARCH_FAIL(ARCH_ECLOSED, "the channel is closed");
}

static void offer(arch_channel *channel, const void *data, size_t bytes)
{
    arch_bytes element = {&channel->element, sizeof channel->element};
    arch_header header = header_for(channel, OFFER);
    arch_packet *packet = arch_packet_compose(channel->node, &header, ARCH_TRANSFER_MESSAGE,
                                              element, (arch_bytes){data, bytes});
    if (!packet)
        arch_leave();
    if (is_local(channel))
        hold_offer(channel, packet);
    else
        arch_transport_send(channel->node->machine->transport, packet);
}

arch_status(arch_channel_send)(arch_channel *channel, const void *data, size_t count)
{
    arch_waiter self = {.thread = enter_at(channel)};
    size_t bytes;
    if (__builtin_mul_overflow(count, channel->element.size, &bytes))
        ARCH_MISUSE("cannot send %zu elements of %s", count, channel->element.name);
    if (count)
        ARCH_REQUIRE(data);
    arch_settle(channel->node);
    if (channel->closed)
        return fail_as_closed();
    arch_list_append(&channel->senders, &self.link);
    offer(channel, data, bytes);
    while (self.outcome == ARCH_PENDING)
        arch_block(describe_send, channel);
    return self.outcome == ARCH_DELIVERED ? ARCH_OK : fail_as_closed();
}

static void take_offer(arch_channel *channel, void *data, size_t capacity)
{
    arch_packet *packet = ARCH_OWNER(channel->offers.next, arch_packet, link);
    const arch_wire_element *theirs = (const arch_wire_element *)(void *)arch_packet_data(packet);
    const arch_wire_element *ours = &channel->element;
    if (theirs->digest != ours->digest)
        ARCH_MISUSE("channel type mismatch: node %d sent %s (%zu bytes each) to a channel of %s "
                    "(%zu bytes each)",
                    channel->peer, theirs->name, (size_t)theirs->size, ours->name,
                    (size_t)ours->size);
    size_t bytes = packet->header.bytes - sizeof *theirs;
    channel->last_count = bytes / ours->size;
    if (channel->last_count > capacity)
        ARCH_MISUSE("the message on the channel has %zu elements, but the buffer holds %zu",
                    channel->last_count, capacity);
    arch_copy(data, theirs + 1, bytes);
    arch_account_receipt(channel->node, packet->timing);
    arch_list_take(&channel->offers);
    free(packet);
    if (is_local(channel))
        answer_sender(channel, true);
    else
        tell_peer(channel, TAKEN);
}

arch_status(arch_channel_receive)(arch_channel *channel, void *data, size_t capacity)
{
    arch_waiter self = {.thread = enter_at(channel)};
    if (capacity)
        ARCH_REQUIRE(data);
    arch_list_append(&channel->receivers, &self.link);
    change_surplus(channel, -1); /* taking an offer then leaves it as it is */
    while (!channel->closed &&
           (arch_list_empty(&channel->offers) || first_of(&channel->receivers) != &self))
        arch_block(describe_receive, channel);
    arch_list_remove(&self.link);
    bool closed = channel->closed;
    if (!closed)
        take_offer(channel, data, capacity);
    if (closed || !arch_list_empty(&channel->offers))
        stir(channel);
    return closed ? fail_as_closed() : ARCH_OK;
}

size_t arch_channel_last_count(const arch_channel *channel)
{
    ARCH_REQUIRE(channel);
    return channel->last_count;
}
