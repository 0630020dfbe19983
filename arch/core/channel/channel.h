/* Synchronous channels: a send ends only when its message has been received. A channel joins the
 * threads of one node, or those of two nodes in both directions. Waiting senders and receivers are
 * served in order. A message is any number of elements; none makes a bare synchronisation. */
#ifndef ARCH_CORE_CHANNEL_CHANNEL_H
#define ARCH_CORE_CHANNEL_CHANNEL_H

#include "arch/base/error.h"

ARCH_BEGIN_API

typedef struct arch_channel arch_channel;

/* An element type; see ARCH_ELEMENT. Two are alike if their sizes and names are. */
typedef struct {
    size_t size;
    const char *name;
} arch_element;

/* Creates a channel among the threads of this node. Fails with ARCH_ENOMEM. */
arch_status arch_channel_create(arch_node *node, arch_element element, arch_channel **channel);

/* Creates this node's end of a channel to another node, without waiting for it. The ends that the
 * two open to each other under one tag pair up in order. Ends of different element types are misuse
 * at the first message. Fails with ARCH_ENOMEM. */
arch_status arch_channel_open(arch_node *node, int peer, int tag, arch_element element,
                              arch_channel **channel);

/* Closes the channel at both ends: sends and receives, waiting or later, fail with ARCH_ECLOSED. */
void arch_channel_close(arch_channel *channel);

/* Closes the channel and frees this end, on which no thread may be waiting. Accepts NULL. */
void arch_channel_destroy(arch_channel *channel);

/* Blocks until count elements have been received, or fails with ARCH_ECLOSED if they never will. */
arch_status arch_channel_send(arch_channel *channel, const void *data, size_t count);

/* Blocks for a message, or fails with ARCH_ECLOSED. One of over capacity elements is misuse. */
arch_status arch_channel_receive(arch_channel *channel, void *data, size_t capacity);

/* The number of elements in the last message received at this end. */
size_t arch_channel_last_count(const arch_channel *channel);

enum { ARCH_TIMED_OUT = -1, ARCH_ALL_CLOSED = -2 };
#define ARCH_FOREVER (-1.0)

/* Blocks until one of count channels has a sender waiting, and returns its index; the caller then
 * receives from it. Fair: of the ready channels it takes the one chosen least recently. It passes
 * over channels that are closed or NULL, or whose guard is false; guards may be NULL. Returns
 * ARCH_ALL_CLOSED if that leaves none, and ARCH_TIMED_OUT after timeout seconds; 0 polls, and
 * ARCH_FOREVER waits without limit. */
int arch_alt(arch_node *node, arch_channel *const *channels, const bool *guards, size_t count,
             double timeout);

ARCH_END_API

#define arch_channel_create(...) (ARCH_HERE, arch_channel_create(__VA_ARGS__))
#define arch_channel_close(...) (ARCH_HERE, arch_channel_close(__VA_ARGS__))
#define arch_channel_open(...) (ARCH_HERE, arch_channel_open(__VA_ARGS__))
#define arch_channel_destroy(...) (ARCH_HERE, arch_channel_destroy(__VA_ARGS__))
#define arch_channel_send(...) (ARCH_HERE, arch_channel_send(__VA_ARGS__))
#define arch_channel_receive(...) (ARCH_HERE, arch_channel_receive(__VA_ARGS__))
#define arch_alt(...) (ARCH_HERE, arch_alt(__VA_ARGS__))

/* The element type T. In C, typedefs of one arithmetic type are alike; other types go by their
 * spelling. */
#ifdef __cplusplus
#define ARCH_ELEMENT(T) (arch_element{sizeof(T), #T})
#else
/* clang-format off */
#define ARCH_ELEMENT(T)                                                                            \
    ((arch_element){sizeof(T), _Generic(*(T *)0,                                                   \
        char: "char", signed char: "signed char", unsigned char: "unsigned char",                  \
        short: "short", unsigned short: "unsigned short", int: "int", unsigned: "unsigned",        \
        long: "long", unsigned long: "unsigned long", long long: "long long",                      \
        unsigned long long: "unsigned long long", float: "float", double: "double", default: #T)})
/* clang-format on */
#endif

/* A channel whose element type the compiler checks:
 *
 *     typedef ARCH_CHANNEL(double) samples;
 *     samples out;
 *     ARCH_CHANNEL_CREATE(node, double, &out);
 *     ARCH_CHANNEL_SEND(out, &x, 1);    // does not compile unless x is a double
 *     arch_channel_close(out.channel);
 *
 * The check is a pointer subtraction, which only compatible types allow, and is never evaluated. */
/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): T is a type. */
#define ARCH_CHANNEL(T)        \
    union {                    \
        arch_channel *channel; \
        T *element;            \
    }
#define ARCH_CHANNEL_CHECK(typed, pointer) ((void)sizeof((typed).element - (pointer)))
#define ARCH_CHANNEL_CREATE(node, T, typed)              \
    (ARCH_CHANNEL_CHECK(*(typed), (T *)(void *)(typed)), \
     arch_channel_create(node, ARCH_ELEMENT(T), &(typed)->channel))
#define ARCH_CHANNEL_OPEN(node, peer, tag, T, typed)     \
    (ARCH_CHANNEL_CHECK(*(typed), (T *)(void *)(typed)), \
     arch_channel_open(node, peer, tag, ARCH_ELEMENT(T), &(typed)->channel))
#define ARCH_CHANNEL_SEND(typed, data, count) \
    (ARCH_CHANNEL_CHECK(typed, data), arch_channel_send((typed).channel, data, count))
#define ARCH_CHANNEL_RECEIVE(typed, data, capacity) \
    (ARCH_CHANNEL_CHECK(typed, data), arch_channel_receive((typed).channel, data, capacity))
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif
