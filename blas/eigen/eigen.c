#include <math.h>

#include "blas/eigen/eigen_impl.h"

/* A panel's vectors are read three times for each column, and must stay in the cache. */
enum { WIDEST_BAND = 64 };

/* Fills the bands' squares above the diagonal, and returns the largest magnitude of all: infinite
 * if there is a NaN. */
static double complete_bands(const spread_bands *bands)
{
    const spread_matrix *like = bands->like;
    double largest = 0;
    SPREAD_FOR_OWN_BANDS (bands, j) {
        spread_block band = spread_band(bands, j, j * bands->width);
        spread_block_mirror(like, band);
        for (size_t i = 0; i < band.rows * band.columns; i++) {
            double size = fabs(spread_load(like->type, band.data, i));
            if (!(size <= largest))
                largest = isnan(size) ? INFINITY : size;
        }
        spread_block_charge(like, band, 1);
    }
    arch_allreduce(arch_world(like->node), &largest, &largest, 1, arch_max(ARCH_DOUBLE));
    return largest;
}

static void lead(const spread_bands *bands, double largest, double *values, spread_matrix *vectors,
                 bool descending)
{
    size_t n = bands->rows;
    double scale = spread_scale_for(bands->like->type, largest);
    spread_tridiagonal t = {n, values, spread_alloc(bands->like->node, n * sizeof *t.beside)};
    for (size_t i = 0; i < n; i++)
        values[i] = scale;
    spread_bands_scale(bands, values);
    spread_tridiagonalize(t, bands, scale * largest);
    spread_divide_and_conquer(t, bands->like, bands->leaders, vectors, descending);
    for (size_t i = 0; i < n; i++)
        values[i] /= scale;
    arch_free(t.beside);
}

static arch_status diagonalize_bands(const spread_bands *bands, double *values,
                                     spread_matrix *vectors, bool descending)
{
    double largest = complete_bands(bands);
    if (!isfinite(largest))
        return spread_refuse_elements();
    if (bands->leaders)
        lead(bands, largest, values, vectors, descending);
    arch_broadcast(arch_world(bands->like->node), values, bands->rows * sizeof *values, 0);
    return vectors ? spread_bands_reflect(bands, SPREAD_PLAIN, vectors) : ARCH_OK;
}

arch_status spread_diagonalize(double *values, spread_matrix *vectors, bool descending,
                               const spread_matrix *a)
{
    size_t n = spread_rows(a), width = spread_min(spread_band_width(a->node, n), WIDEST_BAND);
    spread_bands bands = spread_reflector_bands(a, n, n, width);
    bands.lower = true;
    ARCH_TRY(spread_bands_create(&bands));
    spread_bands_load(&bands, a);
    arch_status status = diagonalize_bands(&bands, values, vectors, descending);
    spread_bands_destroy(&bands);
    return status;
}

arch_status spread_store_values(spread_vector *values, const double *numbers)
{
    spread_patch mine = spread_matrix_mine(values);
    for (size_t i = 0; i < mine.rows.count; i++)
        for (size_t j = 0; j < mine.columns.count; j++) /* one of the two indices is 0 */
            spread_block_set(
                values, values->local, i, j,
                numbers[spread_span_index(mine.rows, i) + spread_span_index(mine.columns, j)]);
    if (spread_is_finite(values))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENUMERIC, "a value overflows: the matrix's norm is too large for %s",
                     arch_type_name(values->type));
}

void spread_check_apart(const char *call, const spread_matrix *a, const spread_matrix *b)
{
    if (a && b && spread_matrix_overlap(a, b))
        ARCH_MISUSE("%s: two of the outputs overlap", call);
}

arch_status(spread_eigen_symmetric)(spread_vector *values, spread_matrix *vectors,
                                    const spread_matrix *a)
{
    spread_check_pair(__func__, values, a);
    size_t n = spread_rows(a);
    if (spread_columns(a) != n)
        ARCH_MISUSE("%s: a %zu x %zu matrix is not square", __func__, SPREAD_SHAPE(a));
    if (spread_check_vector(__func__, values) != n)
        ARCH_MISUSE("%s: a %zu x %zu matrix has %zu eigenvalues, but their vector is %zu x %zu",
                    __func__, n, n, n, SPREAD_SHAPE(values));
    if (vectors)
        spread_check_shapes(__func__, vectors, a);
    spread_check_apart(__func__, values, vectors);
    spread_check_same(__func__, (spread_arguments){.operands = {values, vectors, a}});
    if (n == 0)
        return ARCH_OK;
    double *numbers = spread_alloc(a->node, n * sizeof *numbers);
    arch_status status = spread_diagonalize(numbers, vectors, false, a);
    if (status == ARCH_OK)
        status = spread_store_values(values, numbers);
    arch_free(numbers);
    return status;
}
