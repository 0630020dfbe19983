/* Reads rows by a list, as mini-batches do. The rows are short and scattered, so what counts is the
 * work for each and the wait for its first cache lines. */
#include <string.h>

#include "blas/matrix/matrix_impl.h"

enum {
    GROUP = 16,        /* rows that are located and prefetched before any is copied */
    PREFETCHED = 512,  /* bytes of a row; the hardware takes over from there */
    MOST_PENDING = 256 /* gets in flight */
};

typedef struct {
    const spread_matrix *matrix;
    spread_span columns;
    spread_run run; /* the first of the columns */
    size_t stride;  /* where that run is stored */
    arch_request request;
    size_t pending;
} row_reader;

/* The wanted part of a row, if it lies in one piece in this address space. */
static const char *locate(const row_reader *reader, size_t row)
{
    const spread_matrix *a = reader->matrix;
    if (reader->run.count < reader->columns.count)
        return NULL;
    spread_run place = spread_axis_place(&a->axis[SPREAD_ROW], row);
    const char *base =
        arch_segment_direct(a->storage->segment, spread_matrix_node(a, place, reader->run));
    if (!base)
        return NULL;
    const char *start = spread_at(a, base, place.local * reader->stride + reader->run.local);
    size_t bytes = spread_min(reader->columns.count * a->element_size, PREFETCHED);
    for (size_t at = 0; at < bytes; at += SPREAD_CACHE_LINE)
        __builtin_prefetch(start + at);
    return start;
}

/* Starts to get the first of `count` rows, with those that follow it in the matrix too, and returns
 * how many that makes. */
static size_t get_run(row_reader *reader, const size_t *rows, size_t count, void *array,
                      size_t stride)
{
    size_t run = 1;
    while (run < count && rows[run] == rows[0] + run)
        run++;
    spread_patch_get(reader->matrix, (spread_patch){spread_range(rows[0], run), reader->columns},
                     array, stride, &reader->request);
    if (++reader->pending % MOST_PENDING == 0)
        arch_wait(reader->matrix->node, &reader->request);
    return run;
}

static void read_rows(row_reader *reader, const size_t *rows, size_t count, void *array,
                      size_t stride)
{
    const spread_matrix *a = reader->matrix;
    for (size_t i = 0; i < count;) {
        const char *found[GROUP];
        size_t first = i, end = spread_min(count, first + GROUP);
        for (size_t j = first; j < end; j++)
            found[j - first] = locate(reader, rows[j]);
        while (i < end) {
            void *to = spread_at(a, array, i * stride);
            if (found[i - first] && a->storage->hollow)
                i++;
            else if (found[i - first])
                memcpy(to, found[i++ - first], reader->columns.count * a->element_size);
            else
                i += get_run(reader, &rows[i], count - i, to, stride);
        }
    }
}

void spread_rows_get(const spread_matrix *a, const size_t *list, spread_span entries,
                     spread_span columns, void *array, size_t stride)
{
    if (columns.count == 0)
        return;
    row_reader reader = {a, columns, .run = spread_axis_run(&a->axis[SPREAD_COLUMN], columns, 0)};
    reader.stride = spread_matrix_stride(a, (spread_run){0}, reader.run);
    for (size_t i = 0, count; i < entries.count; i += count) {
        count = spread_span_adjacent(entries, i);
        read_rows(&reader, &list[spread_span_index(entries, i)], count,
                  spread_at(a, array, i * stride), stride);
    }
    if (reader.pending > 0)
        arch_wait(a->node, &reader.request);
}
