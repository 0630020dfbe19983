/* Cholesky's factorisation in bands, which hold only the lower triangle. */
#include "blas/solve/bands_impl.h"

static arch_status factor(const spread_bands *bands, spread_panel panel)
{
    const spread_matrix *like = bands->like;
    size_t width = panel.block.columns;
    spread_block square = spread_block_rows(like, panel.block, 0, width);
    ARCH_TRY(spread_block_cholesky(like, square, panel.top));
    spread_local_solve(like, SPREAD_RIGHT, (spread_form){.transposed = true}, square,
                       spread_block_rows(like, panel.block, width, panel.block.rows - width));
    return ARCH_OK;
}

static void update(const spread_bands *bands, spread_panel panel, size_t number)
{
    size_t top = number * bands->width;
    spread_block band = spread_band(bands, number, top);
    spread_block_syrk(bands->like, band, -1,
                      spread_block_rows(bands->like, panel.block, top - panel.top, band.rows));
}

arch_status spread_band_cholesky(spread_matrix *l, const spread_matrix *a)
{
    static const spread_elimination elimination = {factor, update};
    size_t n = spread_rows(a);
    spread_bands bands = {l, n, n, spread_band_width(a->node, n), .lower = true};
    ARCH_TRY(spread_bands_create(&bands));
    spread_bands_load(&bands, a);
    arch_status status = spread_bands_sweep(&bands, &elimination);
    if (status == ARCH_OK) {
        spread_bands_store(&bands, l);
        spread_clear_above_diagonal(l);
    }
    spread_bands_destroy(&bands);
    return status;
}
