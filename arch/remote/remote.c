/* The calls on remote memory: each checks its access, and hands it to the transport. */
#include "arch/remote/remote_impl.h"

/* So that a loop which polls with gets cannot starve the node that it waits for. */
enum { GETS_PER_YIELD = 64 };

/* Packets of writes. A node that writes faster than the owners can serve it waits at this many. */
enum { MOST_UNCONFIRMED = 256 };

/* Passing addresses and strides from call to call would take longer than a short access. */
#define INLINE static inline __attribute__((always_inline))

static const char *const verbs[] = {
    [ARCH_ACCESS_GET] = "get",
    [ARCH_ACCESS_PUT] = "put",
    [ARCH_ACCESS_ADD] = "accumulate",
    [ARCH_ACCESS_FETCH_ADD] = "fetch-and-add",
    [ARCH_ACCESS_COMPARE_SWAP] = "compare-and-swap",
};

static arch_strides contiguous(size_t bytes)
{
    return (arch_strides){1, bytes, bytes, bytes};
}

/* The bytes from the start of the first row to the end of the last; SIZE_MAX if too many. */
static size_t remote_span(const arch_strides *strides)
{
    size_t span = 0;
    size_t total = 0;
    if (!strides->rows || !strides->bytes)
        return 0;
    if (__builtin_mul_overflow(strides->rows, strides->bytes, &total) ||
        __builtin_mul_overflow(strides->rows - 1, strides->remote_stride, &span) ||
        __builtin_add_overflow(span, strides->bytes, &span))
        return SIZE_MAX;
    return span;
}

/* Where address lies in its owner's address space, once it is known to have span bytes. */
static char *locate(const arch_node *node, arch_address address, size_t span, size_t alignment,
                    const char *verb)
{
    arch_check_node(node, address.owner, "owner");
    arch_block_of_node block = address.segment->blocks[address.owner];
    if (address.offset > block.bytes || span > block.bytes - address.offset)
        ARCH_MISUSE("%s out of bounds: %zu bytes at offset %zu, but the block of node %d has %zu",
                    verb, span, address.offset, address.owner, block.bytes);
    if (((uintptr_t)block.start + address.offset) & (alignment - 1))
        ARCH_MISUSE("%s at offset %zu on node %d is not aligned to %zu bytes", verb, address.offset,
                    address.owner, alignment);
    return span ? block.start + address.offset : NULL;
}

static bool is_atomic(const arch_access *access)
{
    return access->kind != ARCH_ACCESS_GET && access->kind != ARCH_ACCESS_PUT;
}

static size_t alignment_of(const arch_access *access)
{
    if (access->kind == ARCH_ACCESS_ADD)
        return arch_op_numbered(access->op)->alignment;
    return is_atomic(access) ? sizeof(int64_t) : 1;
}

static void postpone(double *due, double arrival)
{
    if (*due < arrival)
        *due = arrival;
}

/* Under a model an access is made at once, and whoever waits for it pays for the time until it
 * would have been complete. */
static void account(arch_node *node, const arch_segment *segment, const arch_access *access,
                    arch_request *request)
{
    bool writes = arch_access_writes(access);
    if (is_atomic(access) && node->machine->simulation)
        arch_yield(node); /* so that they take effect in order of virtual time */
    arch_extent extent = {arch_access_bytes(access) + arch_access_list_bytes(access),
                          access->strides.rows, segment->blocks[access->owner].bytes};
    arch_timing timing = arch_account_access(
        node, writes ? ARCH_TRANSFER_WRITE : ARCH_TRANSFER_READ, access->owner, extent);
    if (!node->machine->simulation)
        return;
    postpone(writes ? &node->puts.due : &request->due, timing.arrival);
    if (is_atomic(access))
        postpone(&node->machine->homes[access->owner].node->last_signal,
                 writes ? node->puts.due : node->clock);
}

/* Completes access from address and starts it. Returns the calling node. */
INLINE arch_node *start(arch_address address, arch_access *access, arch_request *request)
{
    arch_node *node = arch_enter_segment(address.segment);
    access->owner = address.owner;
    access->remote = locate(node, address, remote_span(&access->strides), alignment_of(access),
                            verbs[access->kind]);
    if (!access->remote)
        return node;
    if (!access->local)
        ARCH_MISUSE("the local buffer of a %s is NULL", verbs[access->kind]);
    if (address.segment->hollow) {
        account(node, address.segment, access, request);
        node->unfenced |=
            arch_access_writes(access) && !arch_shares(node->machine, node->id, access->owner);
        return node;
    }
    if (node->machine->statics && !arch_access_writes(access))
        for (size_t row = 0; row < access->strides.rows; row++)
            arch_statics_lend(node, access->local + row * access->strides.local_stride,
                              access->strides.bytes);
    account(node, address.segment, access, request);
    arch_transport *transport = node->machine->transport;
    transport->ops->start(transport, node, access, request);
    if (node->puts.pending > MOST_UNCONFIRMED)
        arch_fence(node);
    return node;
}

static void open_if_split(arch_address address, arch_request *request)
{
    if (request)
        arch_request_open(arch_enter_segment(address.segment), request, address.segment);
}

static void count_get(arch_node *node)
{
    if (++node->gets_made % GETS_PER_YIELD == 0)
        arch_yield(node);
}

INLINE void get(arch_address from, void *to, arch_strides strides, arch_request *request)
{
    open_if_split(from, request);
    arch_request own = {0};
    arch_access access = {.kind = ARCH_ACCESS_GET, .local = to, .strides = strides};
    arch_node *node = start(from, &access, request ? request : &own);
    if (!request)
        arch_wait(node, &own);
    count_get(node);
}

INLINE void put(arch_address to, const void *from, arch_strides strides, arch_request *request)
{
    open_if_split(to, request);
    arch_access access = {.kind = ARCH_ACCESS_PUT, .local = (char *)from, .strides = strides};
    arch_request own = {0};
    bool lends = !request && arch_access_bytes(&access) >= ARCH_LEAST_LOAN;
    arch_node *node = start(to, &access, lends ? &own : request);
    if (lends)
        arch_wait(node, &own);
}

void(arch_get_strided)(arch_address from, void *to, arch_strides strides, arch_request *request)
{
    get(from, to, strides, request);
}

void(arch_put_strided)(arch_address to, const void *from, arch_strides strides,
                       arch_request *request)
{
    put(to, from, strides, request);
}

void(arch_get)(arch_address from, void *to, size_t bytes)
{
    get(from, to, contiguous(bytes), NULL);
}

void(arch_put)(arch_address to, const void *from, size_t bytes)
{
    put(to, from, contiguous(bytes), NULL);
}

void(arch_get_start)(arch_address from, void *to, size_t bytes, arch_request *request)
{
    ARCH_REQUIRE(request);
    arch_get_strided(from, to, contiguous(bytes), request);
}

void(arch_put_start)(arch_address to, const void *from, size_t bytes, arch_request *request)
{
    ARCH_REQUIRE(request);
    arch_put_strided(to, from, contiguous(bytes), request);
}

/* The owner may be on another rank, where a program's own operation has no address. */
static int number_of(const arch_op *op)
{
    if (arch_op_number(op) == ARCH_NONE)
        ARCH_MISUSE("an accumulate needs a built-in operation, such as arch_max(ARCH_INT64)");
    return arch_op_number(op);
}

void arch_accumulate_rows(arch_address to, const void *from, arch_strides strides,
                          const arch_op *op)
{
    arch_access access = {
        .kind = ARCH_ACCESS_ADD, .op = number_of(op), .local = (char *)from, .strides = strides};
    start(to, &access, NULL);
}

void(arch_accumulate_with)(arch_address to, const void *from, size_t count, const arch_op *op)
{
    ARCH_REQUIRE(op);
    size_t bytes;
    if (__builtin_mul_overflow(count, op->size, &bytes))
        bytes = SIZE_MAX;
    arch_accumulate_rows(to, from, contiguous(bytes), op);
}

void(arch_accumulate)(arch_address to, const void *from, size_t count, arch_type type)
{
    if (!arch_type_size(type))
        ARCH_MISUSE("cannot accumulate elements of type %d", (int)type);
    arch_accumulate_with(to, from, count, arch_sum(type));
}

static arch_access listed(arch_access_kind kind, const arch_listed *list, const void *local)
{
    return (arch_access){.kind = kind,
                         .local = (char *)local,
                         .strides = {list->count, list->size, 0, list->size},
                         .list = list->offsets};
}

void arch_get_listed(const arch_listed *from, void *to, arch_request *request)
{
    open_if_split(from->base, request);
    arch_access access = listed(ARCH_ACCESS_GET, from, to);
    count_get(start(from->base, &access, request));
}

void arch_put_listed(const arch_listed *to, const void *from, const arch_op *op)
{
    arch_access access = listed(op ? ARCH_ACCESS_ADD : ARCH_ACCESS_PUT, to, from);
    access.op = op ? number_of(op) : ARCH_NONE;
    start(to->base, &access, NULL);
}

static int64_t fetch(arch_address counter, arch_access_kind kind, int64_t operand, int64_t expected)
{
    arch_settle(arch_enter_segment(counter.segment));
    int64_t before = 0;
    arch_request request = {0};
    arch_access access = {.kind = kind,
                          .local = (char *)&before,
                          .strides = contiguous(sizeof before),
                          .operand = operand,
                          .expected = expected};
    arch_node *node = start(counter, &access, &request);
    arch_wait(node, &request);
    arch_yield(node);
    return before;
}

int64_t(arch_fetch_add)(arch_address counter, int64_t amount)
{
    return fetch(counter, ARCH_ACCESS_FETCH_ADD, amount, 0);
}

int64_t(arch_compare_swap)(arch_address counter, int64_t expected, int64_t desired)
{
    return fetch(counter, ARCH_ACCESS_COMPARE_SWAP, desired, expected);
}

void(arch_put_signal)(arch_address to, const void *from, size_t bytes, arch_address counter)
{
    static const int64_t one = 1;
    arch_node *node = arch_enter_segment(to.segment);
    if (counter.owner != to.owner)
        ARCH_MISUSE("the data goes to node %d, but its signal to node %d", to.owner, counter.owner);
    arch_settle(node);
    arch_put(to, from, bytes);
    arch_accumulate(counter, &one, 1, ARCH_INT64);
    arch_transport_flush(node->machine->transport, node);
}

int64_t(arch_signal_wait)(arch_address counter, int64_t value)
{
    arch_node *node = arch_enter_segment(counter.segment);
    if (counter.owner != node->id)
        ARCH_MISUSE("cannot wait for a counter on node %d, only for the caller's own",
                    counter.owner);
    void *at = locate(node, counter, sizeof value, sizeof value, "a wait for a signal");
    value = arch_counter_await(node, at, value);
    arch_account_receipt(node, (arch_timing){node->last_signal, 0});
    return value;
}
