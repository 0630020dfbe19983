/* Copies between patches of a matrix and plain arrays. */
#include "blas/matrix/matrix_impl.h"

#include <string.h>

enum {
    FINE_BLOCK = 16, /* smaller cyclic blocks are not worth a transfer each */
    TILE = 128       /* rows and columns that are sorted by owner at a time */
};

typedef struct {
    const spread_matrix *matrix;
    void *array;
    size_t stride;
    bool put;
} transfer;

spread_block spread_patch_direct(const spread_matrix *a, spread_patch patch)
{
    spread_block block = {.rows = patch.rows.count, .columns = patch.columns.count};
    if (block.rows == 0 || block.columns == 0)
        return block;
    spread_run row = spread_axis_run(&a->axis[SPREAD_ROW], patch.rows, 0);
    spread_run column = spread_axis_run(&a->axis[SPREAD_COLUMN], patch.columns, 0);
    if (row.count < block.rows || column.count < block.columns)
        return block;
    arch_address address = spread_matrix_address(a, row, column);
    char *base = arch_segment_direct(address.segment, address.owner);
    block.data = base ? base + address.offset : NULL;
    block.stride = spread_matrix_stride(a, row, column);
    return block;
}

/* Moves a rectangle of one node's block. */
static void move_rectangle(transfer t, spread_run row, spread_run column, arch_request *request)
{
    size_t size = t.matrix->element_size;
    arch_address address = spread_matrix_address(t.matrix, row, column);
    arch_strides strides = {row.count, column.count * size,
                            spread_matrix_stride(t.matrix, row, column) * size, t.stride * size};
    if (strides.bytes == strides.remote_stride && strides.bytes == strides.local_stride) {
        size_t all = strides.rows * strides.bytes;
        strides = (arch_strides){1, all, all, all};
    }
    if (t.put)
        arch_put_strided(address, t.array, strides, request);
    else
        arch_get_strided(address, t.array, strides, request);
}

static transfer shifted(transfer t, size_t row, size_t column)
{
    t.array = spread_at(t.matrix, t.array, row * t.stride + column);
    return t;
}

static void move_by_runs(transfer t, spread_patch patch, arch_request *request)
{
    spread_run row, column;
    for (size_t i = 0; i < patch.rows.count; i += row.count) {
        row = spread_axis_run(&t.matrix->axis[SPREAD_ROW], patch.rows, i);
        for (size_t j = 0; j < patch.columns.count; j += column.count) {
            column = spread_axis_run(&t.matrix->axis[SPREAD_COLUMN], patch.columns, j);
            move_rectangle(shifted(t, i, j), row, column, request);
        }
    }
}

/* ---- Finely interleaved patches: one transfer for each owner, through a staging area ---- */

/* Members of a span, by the part that holds them. Their local indices lie within TILE. */
typedef struct {
    size_t count;
    struct member {
        int part;
        size_t at, local;
    } members[TILE];
} sorted;

static void sort_members(const spread_axis *axis, spread_span span, size_t at, sorted *tile)
{
    size_t low = SIZE_MAX, high = 0;
    for (tile->count = 0; tile->count < TILE && at < span.count; at++) {
        spread_run run = spread_axis_run(axis, span, at);
        low = spread_min(low, run.local);
        high = spread_max(high, run.local);
        if (high - low >= TILE)
            break;
        size_t i = tile->count++;
        for (; i > 0 && tile->members[i - 1].part > run.part; i--)
            tile->members[i] = tile->members[i - 1];
        tile->members[i] = (struct member){run.part, at, run.local};
    }
}

/* The members of one part, and the run of local indices that covers them. */
typedef struct {
    const struct member *members;
    size_t count;
    spread_run cover;
} share;

static share share_from(const sorted *tile, size_t first)
{
    const struct member *members = &tile->members[first];
    size_t count = 1;
    while (first + count < tile->count && members[count].part == members->part)
        count++;
    size_t length = members[count - 1].local - members->local + 1;
    return (share){members, count, {members->part, members->local, length}};
}

static void move_share(transfer t, share rows, share columns, void *stage)
{
    transfer staged = {t.matrix, stage, columns.cover.count, t.put};
    if (!t.put)
        move_rectangle(staged, rows.cover, columns.cover, NULL);
    for (const struct member *i = rows.members; i < rows.members + rows.count; i++) {
        for (const struct member *j = columns.members; j < columns.members + columns.count; j++) {
            void *own = shifted(t, i->at, j->at).array;
            void *other =
                shifted(staged, i->local - rows.cover.local, j->local - columns.cover.local).array;
            void *to = t.put ? other : own, *from = t.put ? own : other;
            /* A copy of a constant size needs no call. */
            if (t.matrix->element_size == 4)
                memcpy(to, from, 4);
            else if (t.matrix->element_size == 8)
                memcpy(to, from, 8);
            else
                memcpy(to, from, t.matrix->element_size);
        }
    }
    if (t.put)
        move_rectangle(staged, rows.cover, columns.cover, NULL);
}

/* Not inlined, so that other transfers touch less of each node's stack. */
__attribute__((noinline)) static void move_by_owners(transfer t, spread_patch patch)
{
    const spread_matrix *a = t.matrix;
    size_t height = patch.rows.axis ? TILE : spread_min(patch.rows.count, TILE);
    size_t width = patch.columns.axis ? TILE : spread_min(patch.columns.count, TILE);
    void *stage = spread_alloc(a->node, height * width * a->element_size);
    sorted rows, columns;
    for (size_t row = 0; row < patch.rows.count; row += rows.count) {
        sort_members(&a->axis[SPREAD_ROW], patch.rows, row, &rows);
        for (size_t column = 0; column < patch.columns.count; column += columns.count) {
            sort_members(&a->axis[SPREAD_COLUMN], patch.columns, column, &columns);
            for (size_t i = 0; i < rows.count; i += share_from(&rows, i).count)
                for (size_t j = 0; j < columns.count; j += share_from(&columns, j).count)
                    move_share(t, share_from(&rows, i), share_from(&columns, j), stage);
        }
    }
    arch_free(stage);
}

/* Whether a span falls into many short runs, several for each part. */
static bool is_fine(const spread_axis *axis, spread_span span)
{
    if (span.axis)
        return span.axis->block < FINE_BLOCK && !spread_axis_alike(span.axis, axis);
    return axis->block < FINE_BLOCK && span.count > 2 * axis->block * (size_t)axis->parts;
}

/* Whether the members that each part holds lie side by side there. */
static bool is_solid(const spread_axis *axis, spread_span span)
{
    return !span.axis || spread_axis_alike(span.axis, axis);
}

static void move(transfer t, spread_patch patch, arch_request *request)
{
    if (patch.rows.count == 0 || patch.columns.count == 0)
        return;
    const spread_axis *rows = &t.matrix->axis[SPREAD_ROW],
                      *columns = &t.matrix->axis[SPREAD_COLUMN];
    bool fine = is_fine(rows, patch.rows) || is_fine(columns, patch.columns);
    /* A get may read the gaps between members and drop them, but a put must not write them. */
    if (fine && (!t.put || (is_solid(rows, patch.rows) && is_solid(columns, patch.columns)))) {
        move_by_owners(t, patch);
    } else if (request || t.put) {
        move_by_runs(t, patch, request);
    } else {
        arch_request own = {0};
        move_by_runs(t, patch, &own);
        arch_wait(t.matrix->node, &own);
    }
}

void spread_patch_get(const spread_matrix *a, spread_patch patch, void *array, size_t stride,
                      arch_request *request)
{
    move((transfer){a, array, stride, false}, patch, request);
}

void spread_patch_put(spread_matrix *a, spread_patch patch, const void *array, size_t stride)
{
    move((transfer){a, (void *)array, stride, true}, patch, NULL);
}
