/* LU in bands. A panel's note lists the rows that gave its pivots. Later bands exchange those when
 * they are updated, and earlier ones at the end, when nobody reads them any more. */
#include <string.h>

#include "blas/solve/bands_impl.h"

static void raise_rows(const spread_matrix *like, spread_block block, const size_t *list,
                       size_t count)
{
    spread_move *moves = spread_workspace(like->node, 2 * count * sizeof *moves);
    size_t total = spread_list_moves(like->node, list, count, moves);
    size_t bytes = block.columns * like->element_size;
    char *moving = arch_scratch(like->node, total * bytes);
    for (size_t i = 0; i < total; i++)
        memcpy(moving + i * bytes, spread_block_at(like, block, moves[i].from, 0), bytes);
    for (size_t i = 0; i < total; i++)
        memcpy(spread_block_at(like, block, moves[i].to, 0), moving + i * bytes, bytes);
    spread_block_charge(like, spread_block_over(moving, total, block.columns), 2);
}

static arch_status factor(const spread_bands *bands, spread_panel panel)
{
    ARCH_TRY(spread_block_lu(bands->like, panel.block, panel.top, panel.note));
    raise_rows(bands->like, panel.block, panel.note, panel.block.columns);
    return ARCH_OK;
}

static void update(const spread_bands *bands, spread_panel panel, size_t number)
{
    const spread_matrix *like = bands->like;
    spread_block band = spread_band(bands, number, panel.top), l = panel.block;
    size_t width = l.columns, below = l.rows - width;
    raise_rows(like, band, panel.note, width);
    spread_block u = spread_block_rows(like, band, 0, width);
    spread_local_solve(like, SPREAD_LEFT, (spread_form){.unit = true},
                       spread_block_rows(like, l, 0, width), u);
    spread_block_gemm(like, spread_block_rows(like, band, width, below), 1, -1, SPREAD_PLAIN,
                      spread_block_rows(like, l, width, below), SPREAD_PLAIN, u);
}

/* Gives every node all the panels' notes, end to end. */
static size_t *collect_pivots(const spread_bands *bands)
{
    arch_node *node = bands->like->node;
    size_t *pivots = spread_alloc(node, bands->rows * sizeof *pivots);
    SPREAD_FOR_OWN_BANDS (bands, j)
        memcpy(pivots + j * bands->width, spread_band_note(bands, j),
               spread_band(bands, j, 0).columns * sizeof *pivots);
    _Static_assert(sizeof *pivots == sizeof(int64_t), "the sum is of 64 bits");
    arch_allreduce(arch_world(node), pivots, pivots, bands->rows, arch_sum(ARCH_INT64));
    return pivots;
}

static void finish_exchanges(const spread_bands *bands, size_t *order)
{
    size_t *pivots = collect_pivots(bands), n = bands->rows, width = bands->width;
    for (size_t top = 0; top < n; top += width)
        spread_raise_entries(bands->like->node, order + top, pivots + top,
                             spread_min(width, n - top));
    SPREAD_FOR_OWN_BANDS (bands, j)
        for (size_t top = (j + 1) * width; top < n; top += width)
            raise_rows(bands->like, spread_band(bands, j, top), pivots + top,
                       spread_min(width, n - top));
    arch_free(pivots);
}

arch_status spread_band_lu(spread_matrix *lu, size_t *order, const spread_matrix *a)
{
    static const spread_elimination elimination = {factor, update};
    size_t n = spread_rows(a), width = spread_band_width(a->node, n);
    spread_bands bands = {lu, n, n, width, .note_bytes = width * sizeof *order};
    ARCH_TRY(spread_bands_create(&bands));
    spread_bands_load(&bands, a);
    arch_status status = spread_bands_sweep(&bands, &elimination);
    if (status == ARCH_OK) {
        finish_exchanges(&bands, order);
        spread_bands_store(&bands, lu);
    }
    spread_bands_destroy(&bands);
    return status;
}
