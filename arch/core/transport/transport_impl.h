/* The transport: how packets and remote accesses get from one node to another. */
#ifndef ARCH_CORE_TRANSPORT_TRANSPORT_IMPL_H
#define ARCH_CORE_TRANSPORT_TRANSPORT_IMPL_H

#include "arch/core/model/account_impl.h"

/* ---- Packets ---- */

typedef enum {
    ARCH_PACKET_MESSAGE,
    ARCH_PACKET_TEAM,
    ARCH_PACKET_LOAN, /* says where a team's message is to be got from */
    ARCH_PACKET_CHANNEL,
    ARCH_PACKET_RECEIPT,
    ARCH_PACKET_KINDS /* a transport numbers its own kinds from here */
} arch_packet_kind;

/* The part of a packet that travels with its data. */
typedef struct {
    int32_t kind, from, to, tag;
    uint64_t context; /* the team, what happens on the channel, or the bytes of a mark */
    uint64_t bytes;
} arch_header;

/* Its data follows it in memory. Whoever handles a packet frees it, with free. */
typedef struct {
    union {
        arch_event event;
        struct arch_card *cards[ARCH_FILED_SHAPES]; /* once it lies in a mailbox */
    };
    union {
        void *claim; /* on its way: the receive that has its data already, or NULL */
        arch_link link;
    };
    arch_node *node; /* the receiver, once it has been delivered */
    arch_timing timing;
    alignas(16) arch_header header;
} arch_packet;

static inline char *arch_packet_data(arch_packet *packet)
{
    return (char *)(packet + 1);
}

/* A packet, with_room for header.bytes or without. If memory runs out, fails the run and returns
 * NULL. */
arch_packet *arch_packet_create(arch_machine *machine, arch_header header, bool with_room);

/* Packets with up to so much data are all one size, and a worker keeps so many for reuse. */
enum { ARCH_SMALL_PACKET = 32, ARCH_SPARE_PACKETS = 128 };

/* One of those, or NULL. */
static inline arch_packet *arch_packet_take_spare(arch_worker *worker)
{
    arch_event *spare = worker->spare_packets;
    if (!spare)
        return NULL;
    worker->spare_packets = spare->next;
    worker->spare_packet_count--;
    return (arch_packet *)spare;
}

static inline void arch_packet_keep_spare(arch_worker *worker, arch_packet *packet)
{
    packet->event = (arch_event){.next = worker->spare_packets, .allocated = true};
    worker->spare_packets = &packet->event;
    worker->spare_packet_count++;
}

/* In place of free, for a message that has been delivered. On its receiver's worker. */
void arch_packet_recycle(arch_packet *packet);

typedef struct {
    const void *start;
    size_t count;
} arch_bytes;

#define ARCH_NO_BYTES ((arch_bytes){NULL, 0})

/* Data that is sent from where it lies. It stays there until it has left, and that completes one
 * operation of the request, if there is one. */
typedef struct {
    const char *start;
    size_t bytes;
    arch_request *request;
} arch_loan;

/* Below this size, copying data costs its sender less than waiting for it to leave. */
enum { ARCH_LEAST_LOAN = 64 << 10 };

/* A packet with head and then data in it, and with the sender and the size filled in. The data
 * is accounted for as that kind of transfer. */
arch_packet *arch_packet_compose(arch_node *node, const arch_header *header, arch_transfer transfer,
                                 arch_bytes head, arch_bytes data);

/* Composes a packet and sends it. Never waits, so a handler may call it. */
void arch_packet_send(arch_node *node, const arch_header *header, arch_transfer transfer,
                      arch_bytes head, arch_bytes data);

/* Sends a message without a copy, if it is long and the transport can, and returns whether it did.
 */
bool arch_packet_lend(arch_node *node, const arch_header *header, arch_loan loan);

/* Readies a packet whose receiver is in this process, and returns the worker to post it to. */
arch_worker *arch_packet_address(arch_machine *machine, arch_packet *packet);

/* Empties a list of packets. */
void arch_packets_free(arch_link *packets);

/* ---- Remote accesses ---- */

typedef enum {
    ARCH_ACCESS_GET,
    ARCH_ACCESS_PUT,
    ARCH_ACCESS_ADD,
    ARCH_ACCESS_FETCH_ADD,
    ARCH_ACCESS_COMPARE_SWAP
} arch_access_kind;

/* An access whose bounds have been checked. */
typedef struct {
    arch_access_kind kind;
    int op; /* the number of the operation that ARCH_ACCESS_ADD applies */
    int owner;
    char *remote; /* in the owner's address space */
    char *local;  /* the source, or where the result goes */
    arch_strides strides;
    const size_t *list; /* NULL, or each row's offset from remote, in place of remote_stride */
    int64_t operand, expected;
} arch_access;

/* Whether data flows to the owner, rather than back from it. */
static inline bool arch_access_writes(const arch_access *access)
{
    return access->kind == ARCH_ACCESS_PUT || access->kind == ARCH_ACCESS_ADD;
}

static inline size_t arch_access_bytes(const arch_access *access)
{
    return access->strides.rows * access->strides.bytes;
}

/* Carries out an access whose two ends are in this process. Safe on any pthread. */
void arch_access_apply(arch_machine *machine, const arch_access *access);

/* The same where this process sees the remote end at another address, and the owner's guard there.
 * Returns whether the owner must be sent its event counter_changed. */
bool arch_access_apply_at(const arch_access *access, char *remote, arch_guard *guard);

static inline size_t arch_access_list_bytes(const arch_access *access)
{
    return access->list ? access->strides.rows * sizeof *access->list : 0;
}

/* The size of what travels to the owner: any list, and then any rows that it writes. */
static inline size_t arch_access_packed_bytes(const arch_access *access)
{
    return arch_access_list_bytes(access) +
           (arch_access_writes(access) ? arch_access_bytes(access) : 0);
}

/* Copies that into a buffer, and copies the rows of an answer to the local end of a read. */
void arch_access_pack(const arch_access *access, void *packed);
void arch_access_unpack(const arch_access *access, const void *answer);

/* Has the access use what was packed. A read puts its rows side by side in answer. */
static inline void arch_access_use_packed(arch_access *access, void *packed, void *answer)
{
    access->local =
        arch_access_writes(access) ? (char *)packed + arch_access_list_bytes(access) : answer;
    access->strides.local_stride = access->strides.bytes;
    if (access->list)
        access->list = packed;
}

/* Prepares a new node for atomic accesses to its memory. */
void arch_atomics_init(arch_node *node);

/* Blocks until a counter of the node has reached value, and returns what it holds. */
int64_t arch_counter_await(arch_node *node, const int64_t *counter, int64_t value);

/* ---- Requests ---- */

void arch_requests_init(arch_node *node);

/* The caller is about to start a transfer with segment on request, or with NULL a receive. Returns
 * the list in which the request's receives wait for arch_receives_withdraw. */
arch_link *arch_request_open(arch_node *node, arch_request *request, const arch_segment *segment);

/* One of request's operations is complete. On the worker of the node that started it. */
void arch_request_complete_one(arch_request *request);

/* End the run if a transfer that nobody has waited for would outlive its segment, or the thread
 * that holds its request. That thread's receives are withdrawn. */
void arch_requests_check_segment(arch_node *node, const arch_segment *segment);
void arch_requests_check_thread(const arch_thread *thread);

/* ---- The class ---- */

typedef struct {
    /* Whether two nodes may use each other's pointers. */
    bool (*shares)(const arch_transport *, int node, int other);

    /* Takes the packet. Those from one node to another arrive in order. Never waits. */
    void (*send)(arch_transport *, arch_packet *);

    /* Optional. Sends the parts of a packet without making one, if it can, and returns whether. */
    bool (*post)(arch_transport *, const arch_header *, arch_bytes head, arch_bytes data);

    /* Optional. As send, for a packet to another rank whose data is lent. */
    void (*lend)(arch_transport *, arch_packet *, const arch_loan *);

    /* Starts an access, counting it in request if it is not complete at once. With no request, a
     * write must be done with its source on return. Never waits. */
    void (*start)(arch_transport *, arch_node *, const arch_access *, arch_request *);

    /* Optional. The node is about to wait for a request with deferred accesses, or to test it. */
    void (*hasten)(arch_transport *, arch_node *, arch_request *);

    /* Optional. Sends on any writes held back; node->puts then counts those not yet visible. */
    void (*flush)(arch_transport *, arch_node *);

    /* Optional. A worker has a moment to spare. */
    void (*poll)(arch_transport *);

    /* Runs the workers until the machine stops, and until nothing is left in flight. */
    void (*run)(arch_transport *);

    /* The last node of this process has ended. */
    void (*nodes_ended)(arch_transport *);

    /* After run: see arch_transport_pool. */
    void *(*pool)(arch_transport *, const void *own, size_t bytes, size_t *total);

    void (*close)(arch_transport *);
} arch_transport_ops;

struct arch_transport {
    const arch_transport_ops *ops;
    arch_machine *machine;
};

/* Each makes machine->transport one of its kind. The private one wraps the one that is there. */
arch_status arch_threads_open(arch_machine *machine);
arch_status arch_private_open(arch_machine *machine);

/* Whether the private transport is holding back any of the node's writes. */
bool arch_private_holds_writes(const arch_node *node);

static inline bool arch_shares(const arch_machine *machine, int node, int other)
{
    return machine->transport->ops->shares(machine->transport, node, other);
}

static inline void arch_transport_send(arch_transport *transport, arch_packet *packet)
{
    transport->ops->send(transport, packet);
}

static inline void arch_transport_flush(arch_transport *transport, arch_node *node)
{
    if (transport->ops->flush)
        transport->ops->flush(transport, node);
}

static inline void arch_transport_poll(arch_transport *transport)
{
    if (transport->ops->poll)
        transport->ops->poll(transport);
}

/* Every rank's bytes, one after another, for arch_free; the total is 0 if memory ran
 * out. All ranks call it, after their workers have stopped. */
static inline void *arch_transport_pool(arch_transport *transport, const void *own, size_t bytes,
                                        size_t *total)
{
    return transport->ops->pool(transport, own, bytes, total);
}

/* What every synchronising call does first. */
static inline void arch_settle(arch_node *node)
{
    if (node->unfenced)
        arch_fence(node);
}

#endif
