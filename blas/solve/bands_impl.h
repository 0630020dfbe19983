/* A copy of a matrix in bands of columns, which are dealt round to the leaders.
 *
 * A band's rows lie side by side, which is how the band_gemm kernel wants them. Whatever is done to
 * a band is done by one leader, and in the same way by any. So the bits depend on the width of the
 * bands, and not on the number of leaders. */
#ifndef BLAS_SOLVE_BANDS_IMPL_H
#define BLAS_SOLVE_BANDS_IMPL_H

#include "blas/solve/solve_impl.h"

typedef struct {
    const spread_matrix *like; /* gives the node, the type and the space */
    size_t rows, columns, width;
    bool lower;        /* each band starts at the diagonal */
    size_t note_bytes; /* beside each band, for what its factorisation tells the others */

    /* The rest is set by spread_bands_create or spread_bands_lay. */
    size_t count;
    size_t first, step; /* of the calling node's bands; `first` is beyond the last if it has none */
    arch_team *leaders; /* NULL on other nodes */
    arch_segment *segment;
    char *memory;
} spread_bands;

#define SPREAD_FOR_OWN_BANDS(bands, j) \
    for (size_t j = (bands)->first; (j) < (bands)->count; (j) += (bands)->step)

/* A band from the diagonal down, and its note. */
typedef struct {
    size_t number, top; /* the second is its first row and its first column */
    spread_block block;
    void *note;
} spread_panel;

/* ---- Storage (bands.c) ---- */

/* A width that leaves enough bands to share, and that does not depend on the leaders. */
size_t spread_band_width(arch_node *node, size_t columns);

/* Whether LU and Cholesky are better done in bands than in place: on this grid, and for this
 * matrix. One that its user has dealt in small cyclic blocks is factored in place. */
bool spread_grid_suits_bands(arch_node *node, size_t n);
bool spread_prefers_bands(const spread_matrix *a);

/* Collective. Creating fails with ARCH_ENOMEM; destroying accepts bands that were never created. */
arch_status spread_bands_create(spread_bands *bands);
void spread_bands_destroy(spread_bands *bands);

/* For a node that works alone: lays all the bands in `memory`, and returns the bytes that they
 * take. The memory may be NULL, to learn that. */
size_t spread_bands_lay(spread_bands *bands, void *memory);

/* The rows of one of the caller's bands from `row` on, which may be none. */
spread_block spread_band(const spread_bands *bands, size_t number, size_t row);
void *spread_band_note(const spread_bands *bands, size_t number);

/* How many bands reach the diagonal. */
static inline size_t spread_panel_count(const spread_bands *bands)
{
    return spread_divide_up(spread_min(bands->rows, bands->columns), bands->width);
}

/* Copy the caller's bands from and to a matrix of their width, as far as its rows go. One-sided. */
void spread_bands_get(const spread_bands *bands, const spread_matrix *a);
void spread_bands_put(const spread_bands *bands, spread_matrix *a);

/* The same for all the bands. Collective, and need no barrier. */
void spread_bands_load(const spread_bands *bands, const spread_matrix *a);
void spread_bands_store(const spread_bands *bands, spread_matrix *a);

/* Multiplies each column of the caller's bands by its entry of `scales`, unless that is NULL. */
void spread_bands_scale(const spread_bands *bands, const double *scales);

/* Room for two panels with successive numbers. It starts as zero, and its user frees the memory. */
typedef struct {
    char *memory;
} spread_stages;

/* Any leader's panel, once the request is complete: in place if that is in this address space, and
 * otherwise in a stage. The caller's own needs neither stages nor a request. One-sided. */
spread_panel spread_panel_fetch(const spread_bands *bands, size_t number, spread_stages *stages,
                                arch_request *request);

/* Set by the owner of a panel that could not be factored. */
static inline bool *spread_panel_failed(spread_panel panel)
{
    return (bool *)panel.note - SPREAD_CACHE_LINE;
}

/* The leaders count the panels that others have finished, each in a counter of its own. */
arch_address spread_panel_counter(const spread_bands *bands, size_t leader);

/* ---- Factoring (sweep.c) ---- */

typedef struct {
    /* Factors a panel that all earlier ones have updated. It must not change after that. */
    arch_status (*factor)(const spread_bands *bands, spread_panel panel);
    /* Updates the rows of a later band that lie beside a panel. */
    void (*update)(const spread_bands *bands, spread_panel panel, size_t band);
} spread_elimination;

/* Factors all the panels. Collective, and fails on every node if a panel does. */
arch_status spread_bands_sweep(const spread_bands *bands, const spread_elimination *elimination);

/* As spread_lu and spread_cholesky, but from A to another matrix or the same (band_lu.c,
 * band_cholesky.c). */
arch_status spread_band_lu(spread_matrix *lu, size_t *order, const spread_matrix *a);
arch_status spread_band_cholesky(spread_matrix *l, const spread_matrix *a);

#endif
