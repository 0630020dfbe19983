/* The public collectives: each checks its arguments, and dispatches. */
#include "arch/collective/collective_impl.h"

static const arch_algorithm_ops hierarchical = {
    .kind = ARCH_ALGORITHM_HIERARCHICAL,
    .methods = {[ARCH_BROADCAST] = arch_hierarchical_broadcast,
                [ARCH_REDUCE] = arch_hierarchical_reduce,
                [ARCH_ALLREDUCE] = arch_hierarchical_reduce,
                [ARCH_GATHER] = arch_hierarchical_gather,
                [ARCH_ALLGATHER] = arch_hierarchical_allgather},
};

const char *const arch_algorithm_names[] = {"hierarchical",
                                            "spanning tree",
                                            "sequential sending",
                                            "hypercube gathering",
                                            "alternate directions",
                                            "direct collecting",
                                            NULL};

arch_status(arch_team_use)(arch_team *team, arch_algorithm algorithm)
{
    static const arch_algorithm_ops *const all[] = {&hierarchical,
                                                    &arch_spanning_tree,
                                                    &arch_sequential,
                                                    &arch_hypercube_gathering,
                                                    &arch_alternate_direction,
                                                    &arch_direct_collecting};
    ARCH_REQUIRE(team);
    if ((size_t)algorithm >= sizeof all / sizeof all[0])
        return ARCH_FAIL(ARCH_EINVAL, "%d is not an arch_algorithm", (int)algorithm);
    const arch_algorithm_ops *ops = all[algorithm];
    if (ops->needs_cube && !arch_is_cube(team))
        return ARCH_FAIL(ARCH_EINVAL, "%s needs a power of two of nodes, not %d",
                         arch_algorithm_names[algorithm], team->size);
    for (int kind = 0; kind < ARCH_SELECTABLE; kind++)
        if (ops->methods[kind])
            team->algorithms[kind] = ops == &hierarchical ? NULL : ops;
    return ARCH_OK;
}

static void begin(arch_team *team, arch_call *call)
{
    arch_call_begin(team, call);
    arch_buffers_enter(team);
}

static void end(arch_team *team)
{
    arch_buffers_leave(team);
    arch_call_end(team);
}

static void perform(arch_team *team, arch_call *call, arch_method *method)
{
    begin(team, call);
    if (!call->algorithm && team->island->end - team->island->first > 1)
        arch_account_transfer(team->node, ARCH_TRANSFER_DIRECT, team->node->id,
                              arch_pieces_bytes(call, team->index, team->index + 1));
    method(team);
    end(team);
}

static void dispatch(arch_team *team, arch_call *call, arch_collective kind)
{
    const arch_algorithm_ops *chosen = team->algorithms[kind];
    call->algorithm = chosen ? arch_algorithm_names[chosen->kind] : NULL;
    perform(team, call, (chosen ? chosen : &hierarchical)->methods[kind]);
}

/* ---- Checks ---- */

static arch_call call_of(const char *name, const arch_team *team, const void *in, void *out,
                         size_t bytes)
{
    if (!team)
        arch_abort_null(name, "team");
    if (bytes > PTRDIFF_MAX / ARCH_MAX_NODES)
        ARCH_MISUSE("%s cannot move %zu bytes for each node", name, bytes);
    return (arch_call){.name = name, .root = ARCH_NONE, .in = in, .out = out, .bytes = bytes};
}

static void set_root(const arch_team *team, arch_call *call, int root)
{
    if (root < 0 || root >= team->size)
        ARCH_MISUSE("the root of %s is %d, but the members are 0 to %d", call->name, root,
                    team->size - 1);
    call->root = root;
}

/* Records how many bytes of each buffer this member's call uses. Only an unused one may be NULL. */
static void need(arch_call *call, size_t read, size_t written)
{
    call->read = read;
    call->written = written;
    if (read && !call->in)
        arch_abort_null(call->name, "in");
    if (written && !call->out)
        arch_abort_null(call->name, "out");
}

static bool is_root(const arch_team *team, const arch_call *call)
{
    return call->root == ARCH_NONE || call->root == team->index;
}

/* Fills offsets, which has a place more than the team has members. */
static void accumulate_sizes(const arch_team *team, const char *name, const size_t *sizes,
                             size_t *offsets)
{
    if (!sizes)
        arch_abort_null(name, "sizes");
    offsets[0] = 0;
    for (int i = 0; i < team->size; i++)
        if (__builtin_add_overflow(offsets[i], sizes[i], &offsets[i + 1]))
            ARCH_MISUSE("the sizes given to %s add up to more than memory can hold", name);
}

/* Room for so many lists of offsets. */
static size_t *reserve_offsets(arch_team *team, size_t lists)
{
    arch_enter(team->node);
    size_t bytes = lists * ((size_t)team->size + 1) * sizeof(size_t);
    return arch_buffer_reserve(team->node, &team->offsets, bytes);
}

static arch_call varying_call(const char *name, arch_team *team, const void *in, void *out,
                              const size_t *sizes)
{
    arch_call call = call_of(name, team, in, out, 0);
    size_t *offsets = reserve_offsets(team, 1);
    accumulate_sizes(team, name, sizes, offsets);
    for (int i = 0; i < team->size; i++)
        call.digest = arch_mix(call.digest, sizes[i]);
    call.offsets = offsets;
    call.bytes = offsets[team->size];
    return call;
}

static size_t piece_bytes(const arch_team *team, const arch_call *call)
{
    return arch_pieces_bytes(call, team->index, team->index + 1);
}

/* Of the long buffer of a gather or a scatter, if this member has one. */
static size_t whole_bytes(const arch_team *team, const arch_call *call)
{
    return is_root(team, call) ? arch_piece_offset(call, team->size) : 0;
}

static bool overlap(const char *a, size_t a_bytes, const char *b, size_t b_bytes)
{
    return a_bytes && b_bytes &&
           ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

/* The short buffer of a gather or a scatter may lie in the long one only as the caller's piece. */
static void set_pieces(const arch_team *team, arch_call *call, const char *piece, const char *whole)
{
    size_t offset = arch_piece_offset(call, team->index);
    call->piece = piece;
    call->whole = whole;
    if (piece != arch_offset(whole, offset) &&
        overlap(piece, piece_bytes(team, call), whole, whole_bytes(team, call)))
        ARCH_MISUSE("the buffers of %s overlap; to work in place, pass the caller's own piece of "
                    "the long buffer, which is at byte %zu",
                    call->name, offset);
}

static arch_call reduction_call(const char *name, const arch_team *team, const void *in, void *out,
                                size_t count, const arch_op *op)
{
    size_t bytes;
    if (!op || !op->combine || !op->size)
        ARCH_MISUSE("%s needs an operation with a size and a function", name);
    if (__builtin_mul_overflow(count, op->size, &bytes))
        bytes = SIZE_MAX;
    arch_call call = call_of(name, team, in, out, bytes);
    call.op = op;
    return call;
}

/* ---- The calls ---- */

void(arch_broadcast)(arch_team *team, void *data, size_t bytes, int root)
{
    arch_call call = call_of(__func__, team, data, data, bytes);
    set_root(team, &call, root);
    if (bytes)
        ARCH_REQUIRE(data);
    need(&call, bytes, is_root(team, &call) ? 0 : bytes);
    dispatch(team, &call, ARCH_BROADCAST);
}

void(arch_reduce)(arch_team *team, const void *in, void *out, size_t count, const arch_op *op,
                  int root)
{
    arch_call call = reduction_call(__func__, team, in, out, count, op);
    set_root(team, &call, root);
    need(&call, call.bytes, is_root(team, &call) ? call.bytes : 0);
    dispatch(team, &call, ARCH_REDUCE);
}

void(arch_allreduce)(arch_team *team, const void *in, void *out, size_t count, const arch_op *op)
{
    arch_call call = reduction_call(__func__, team, in, out, count, op);
    need(&call, call.bytes, call.bytes);
    dispatch(team, &call, ARCH_ALLREDUCE);
}

void(arch_scan)(arch_team *team, const void *in, void *out, size_t count, const arch_op *op)
{
    arch_call call = reduction_call(__func__, team, in, out, count, op);
    need(&call, call.bytes, call.bytes);
    perform(team, &call, arch_hierarchical_scan);
}

void(arch_scan_exclusive)(arch_team *team, const void *in, void *out, size_t count,
                          const arch_op *op)
{
    arch_call call = reduction_call(__func__, team, in, out, count, op);
    call.exclusive = true;
    need(&call, call.bytes, team->index > 0 ? call.bytes : 0);
    perform(team, &call, arch_hierarchical_scan);
}

static void gather(arch_team *team, arch_call *call, arch_collective kind)
{
    need(call, piece_bytes(team, call), whole_bytes(team, call));
    set_pieces(team, call, call->in, call->out);
    dispatch(team, call, kind);
}

void(arch_gather)(arch_team *team, const void *in, void *out, size_t bytes, int root)
{
    arch_call call = call_of(__func__, team, in, out, bytes);
    set_root(team, &call, root);
    gather(team, &call, ARCH_GATHER);
}

void(arch_gather_varying)(arch_team *team, const void *in, void *out, const size_t *sizes, int root)
{
    arch_call call = varying_call(__func__, team, in, out, sizes);
    set_root(team, &call, root);
    gather(team, &call, ARCH_GATHER);
}

void(arch_allgather)(arch_team *team, const void *in, void *out, size_t bytes)
{
    arch_call call = call_of(__func__, team, in, out, bytes);
    gather(team, &call, ARCH_ALLGATHER);
}

void(arch_allgather_varying)(arch_team *team, const void *in, void *out, const size_t *sizes)
{
    arch_call call = varying_call(__func__, team, in, out, sizes);
    gather(team, &call, ARCH_ALLGATHER);
}

static void scatter(arch_team *team, arch_call *call, int root)
{
    set_root(team, call, root);
    need(call, whole_bytes(team, call), piece_bytes(team, call));
    set_pieces(team, call, call->out, call->in);
    perform(team, call, arch_hierarchical_scatter);
}

void(arch_scatter)(arch_team *team, const void *in, void *out, size_t bytes, int root)
{
    arch_call call = call_of(__func__, team, in, out, bytes);
    scatter(team, &call, root);
}

void(arch_scatter_varying)(arch_team *team, const void *in, void *out, const size_t *sizes,
                           int root)
{
    arch_call call = varying_call(__func__, team, in, out, sizes);
    scatter(team, &call, root);
}

static void alltoall(arch_team *team, arch_call *call, const size_t *out_offsets)
{
    size_t in_bytes = arch_piece_offset(call, team->size);
    size_t out_bytes = out_offsets ? out_offsets[team->size] : in_bytes;
    need(call, in_bytes, out_bytes);
    if (overlap(call->in, in_bytes, call->out, out_bytes))
        ARCH_MISUSE("the buffers of %s overlap; it cannot work in place", call->name);
    begin(team, call);
    arch_hierarchical_alltoall(team, out_offsets);
    end(team);
}

void(arch_alltoall)(arch_team *team, const void *in, void *out, size_t bytes)
{
    arch_call call = call_of(__func__, team, in, out, bytes);
    alltoall(team, &call, NULL);
}

void(arch_alltoall_varying)(arch_team *team, const void *in, const size_t *in_sizes, void *out,
                            const size_t *out_sizes)
{
    arch_call call = call_of(__func__, team, in, out, 0);
    size_t *in_offsets = reserve_offsets(team, 2);
    size_t *out_offsets = in_offsets + team->size + 1;
    accumulate_sizes(team, __func__, in_sizes, in_offsets);
    accumulate_sizes(team, __func__, out_sizes, out_offsets);
    call.offsets = in_offsets;
    alltoall(team, &call, out_offsets);
}

void(arch_exchange_neighbors)(arch_team *team, const void *in, void *out, size_t bytes)
{
    arch_call call = call_of(__func__, team, in, out, bytes);
    if (!arch_is_cube(team))
        ARCH_MISUSE("%s needs a power of two of nodes, not %d", __func__, team->size);
    need(&call, bytes, bytes * (size_t)__builtin_ctz((unsigned)team->size));
    begin(team, &call);
    arch_cube_neighbors(team);
    end(team);
}

arch_status arch_agree_as(const char *caller, arch_team *team, uint64_t digest, arch_status status)
{
    int32_t first = status == ARCH_OK ? team->size : team->index;
    arch_call vote = reduction_call(caller, team, &first, &first, 1, arch_min(ARCH_INT32));
    vote.digest = digest;
    vote.is_internal = true;
    perform(team, &vote, arch_hierarchical_reduce);
    if (first == team->size)
        return ARCH_OK;

    arch_failure *failure =
        first == team->index ? arch_explained_failure(status, "a step") : arch_own_failure();
    arch_call news = call_of(caller, team, failure, failure, sizeof *failure);
    news.root = first;
    perform(team, &news, arch_hierarchical_broadcast);
    return failure->status;
}

arch_status(arch_agree)(arch_team *team, arch_status status)
{
    ARCH_REQUIRE(team);
    return arch_agree_as(__func__, team, 0, status);
}
