/* One end of a channel. */
#ifndef ARCH_CORE_CHANNEL_CHANNEL_IMPL_H
#define ARCH_CORE_CHANNEL_CHANNEL_IMPL_H

#include "arch/core/channel/channel.h"
#include "arch/core/channel/message_impl.h"

/* An element type in a form that can travel; it heads each offer. */
typedef struct {
    uint64_t size, digest;
    char name[48];
} arch_wire_element;

/* A thread that waits at an end. */
typedef struct {
    arch_link link;
    arch_thread *thread;
    enum { ARCH_PENDING, ARCH_DELIVERED, ARCH_REFUSED } outcome; /* of a send */
} arch_waiter;

struct arch_channel {
    arch_node *node;
    int peer, tag;
    uint64_t serial; /* how many ends were opened to peer under tag before this one */
    arch_wire_element element;
    arch_link offers;    /* packets from the other end */
    arch_link senders;   /* in the order of their offers */
    arch_link receivers; /* in the order in which they will be served */
    arch_link watchers;  /* in arch_alt */
    size_t last_count;
    ptrdiff_t surplus; /* of offers over receivers */
    bool closed;
    bool opened_twice; /* is both ends, as a node opened it to itself */

    /* For alt.c. Its times count the node's choices and closings. */
    bool ready;
    size_t position; /* in the last long list that had it, plus one; or 0 */
    uint64_t last_chosen, closed_at;
    arch_entry by_turn;

    /* The record of an end lasts from the first sign of either end until both are destroyed. */
    arch_entry in_node;
    bool destroyed, peer_gone;
};

/* ---- alt.c ---- */

/* Follows any change of a channel's surplus, and its closing. */
void arch_alt_review(arch_channel *channel);

/* Wakes the threads that wait for the channel in arch_alt, and says whether there are any. */
void arch_alt_wake(arch_channel *channel);
bool arch_alt_waits_on(const arch_channel *channel);

#endif
