/* Tagged, asynchronous messages between nodes. Messages from one node to another arrive in order.
 * Tags are 0 or more. Sending to ARCH_NONE, or receiving from it, does nothing. */
#ifndef ARCH_CORE_CHANNEL_MESSAGE_H
#define ARCH_CORE_CHANNEL_MESSAGE_H

#include "arch/core/transport/transfer.h"

ARCH_BEGIN_API

enum { ARCH_ANY = -2 }; /* any sender, or any tag */

typedef struct {
    int from, tag;
    size_t bytes;
} arch_envelope;

/* Sends a copy of data, and never needs the receiver in order to return. While megabytes of the
 * node's messages are unreceived it may pause for a time, and after a few dozen messages to one
 * node of its worker it lets that node run. It may also wait until another rank has taken a long
 * message in, instead of copying it. The node's other threads do not run in any of these cases. */
void arch_send(arch_node *node, int to, int tag, const void *data, size_t bytes);

/* Blocks for the oldest message that matches from and tag. One that exceeds capacity is misuse.
 * envelope may be NULL. */
void arch_receive(arch_node *node, int from, int tag, void *data, size_t capacity,
                  arch_envelope *envelope);

/* The same in two phases: data and envelope are filled by the time that request is complete. */
void arch_receive_start(arch_node *node, int from, int tag, void *data, size_t capacity,
                        arch_envelope *envelope, arch_request *request);

/* Blocks until a matching message is there, and describes it without taking it. */
void arch_probe(arch_node *node, int from, int tag, arch_envelope *envelope);

/* Yields, then says whether a matching message is there, and if so describes it. */
bool arch_poll(arch_node *node, int from, int tag, arch_envelope *envelope);

ARCH_END_API

#define arch_send(...) (ARCH_HERE, arch_send(__VA_ARGS__))
#define arch_receive(...) (ARCH_HERE, arch_receive(__VA_ARGS__))
#define arch_receive_start(...) (ARCH_HERE, arch_receive_start(__VA_ARGS__))
#define arch_probe(...) (ARCH_HERE, arch_probe(__VA_ARGS__))
#define arch_poll(...) (ARCH_HERE, arch_poll(__VA_ARGS__))

#endif
