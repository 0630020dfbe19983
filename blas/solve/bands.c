/* A leader's memory holds its counter and then its bands. Each is followed by a cache line for
 * spread_panel_failed and by its note, so that one transfer brings all of a panel. */
#include "blas/solve/bands_impl.h"

size_t spread_band_width(arch_node *node, size_t columns)
{
    enum { NARROWEST = 32, FEWEST_BANDS = 24 };
    size_t width = spread_grain_of(node)->band;
    while (width > NARROWEST && columns < FEWEST_BANDS * width)
        width /= 2;
    return width;
}

/* Beyond two nodes for each band, too many leaders could be left idle. */
bool spread_grid_suits_bands(arch_node *node, size_t n)
{
    const spread_grain *grain = spread_grain_of(node);
    return (size_t)arch_node_count(node) <=
           grain->banded_nodes * spread_divide_up(n, 32 * grain->band);
}

bool spread_prefers_bands(const spread_matrix *a)
{
    const spread_options *options = &a->storage->options;
    bool is_cyclic = (options->block_rows || options->block_columns) &&
                     spread_is_well_mixed(&a->axis[SPREAD_ROW]) &&
                     spread_is_well_mixed(&a->axis[SPREAD_COLUMN]);
    return !is_cyclic && spread_grid_suits_bands(a->node, spread_rows(a));
}

static size_t top_of(const spread_bands *bands, size_t number)
{
    return bands->lower ? number * bands->width : 0;
}

static size_t width_of(const spread_bands *bands, size_t number)
{
    return spread_min(bands->width, bands->columns - number * bands->width);
}

static size_t bytes_of(const spread_bands *bands, size_t number)
{
    size_t lines = 1 + spread_divide_up(bands->note_bytes, SPREAD_CACHE_LINE);
    return spread_stage_bytes(bands->like, bands->rows - top_of(bands, number),
                              width_of(bands, number)) +
           lines * SPREAD_CACHE_LINE;
}

/* Where a band starts in its leader's memory. */
static size_t start_of(const spread_bands *bands, size_t number)
{
    size_t start = SPREAD_CACHE_LINE;
    for (size_t j = number % bands->step; j < number; j += bands->step)
        start += bytes_of(bands, j);
    return start;
}

static size_t row_offset(const spread_bands *bands, size_t number, size_t row)
{
    return (row - top_of(bands, number)) * width_of(bands, number) * bands->like->element_size;
}

static size_t note_offset(const spread_bands *bands, size_t number)
{
    return spread_stage_bytes(bands->like, bands->rows - top_of(bands, number),
                              width_of(bands, number)) +
           SPREAD_CACHE_LINE;
}

static size_t own_bytes(const spread_bands *bands)
{
    size_t bytes = SPREAD_CACHE_LINE;
    SPREAD_FOR_OWN_BANDS (bands, j)
        bytes += bytes_of(bands, j);
    return bytes;
}

arch_status spread_bands_create(spread_bands *bands)
{
    arch_node *node = bands->like->node;
    bands->count = spread_divide_up(bands->columns, bands->width);
    bands->leaders = spread_leaders(node);
    bands->first = bands->leaders ? (size_t)arch_team_index(bands->leaders) : bands->count;
    bands->step = bands->leaders ? (size_t)arch_team_size(bands->leaders) : 1;
    arch_status status = arch_segment_create(node, own_bytes(bands), &bands->segment);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "no room to work on a %zu x %zu matrix: %s", bands->rows,
                         bands->columns, arch_error_message());
    bands->memory = arch_segment_local(bands->segment);
    return ARCH_OK;
}

void spread_bands_destroy(spread_bands *bands)
{
    arch_segment_destroy(bands->segment);
    bands->segment = NULL;
}

size_t spread_bands_lay(spread_bands *bands, void *memory)
{
    bands->count = spread_divide_up(bands->columns, bands->width);
    bands->first = 0;
    bands->step = 1;
    bands->memory = memory;
    return own_bytes(bands);
}

spread_block spread_band(const spread_bands *bands, size_t number, size_t row)
{
    return spread_block_over(bands->memory + start_of(bands, number) +
                                 row_offset(bands, number, row),
                             bands->rows - row, width_of(bands, number));
}

void *spread_band_note(const spread_bands *bands, size_t number)
{
    return bands->memory + start_of(bands, number) + note_offset(bands, number);
}

void spread_bands_scale(const spread_bands *bands, const double *scales)
{
    const spread_matrix *like = bands->like;
    if (!scales)
        return;
    SPREAD_FOR_OWN_BANDS (bands, j) {
        spread_block band = spread_band(bands, j, top_of(bands, j));
        void *across = arch_scratch(like->node, band.columns * like->element_size);
        for (size_t i = 0; i < band.columns; i++)
            spread_store(like->type, across, i, scales[j * bands->width + i]);
        for (size_t i = 0; i < band.rows; i++) {
            void *row = spread_block_at(like, band, i, 0);
            like->kernels->multiply(band.columns, 1, row, across, row);
        }
        spread_block_charge(like, band, 1);
    }
}

/* ---- Transfers ---- */

static spread_patch patch_of(const spread_bands *bands, size_t number, const spread_matrix *a)
{
    size_t top = top_of(bands, number);
    return (spread_patch){spread_range(top, spread_rows(a) - top),
                          spread_range(number * bands->width, width_of(bands, number))};
}

void spread_bands_get(const spread_bands *bands, const spread_matrix *a)
{
    SPREAD_FOR_OWN_BANDS (bands, j) {
        spread_block band = spread_band(bands, j, top_of(bands, j));
        spread_patch_get(a, patch_of(bands, j, a), band.data, band.stride, NULL);
        spread_block_charge(a, band, 1);
    }
}

void spread_bands_put(const spread_bands *bands, spread_matrix *a)
{
    SPREAD_FOR_OWN_BANDS (bands, j) {
        spread_block band = spread_band(bands, j, top_of(bands, j));
        spread_patch_put(a, patch_of(bands, j, a), band.data, band.stride);
        spread_block_charge(a, band, 1);
        arch_fence(a->node); /* or the transport would hold a copy of all the bands */
    }
}

void spread_bands_load(const spread_bands *bands, const spread_matrix *a)
{
    arch_barrier(arch_world(a->node));
    spread_bands_get(bands, a);
    arch_barrier(arch_world(a->node));
}

void spread_bands_store(const spread_bands *bands, spread_matrix *a)
{
    arch_barrier(arch_world(a->node));
    spread_bands_put(bands, a);
    arch_barrier(arch_world(a->node));
}

/* ---- Panels ---- */

static int owner_of(const spread_bands *bands, size_t number)
{
    return arch_team_member(bands->leaders, (int)(number % bands->step));
}

/* The memory of a band's leader, or NULL if that is in another address space. */
static char *memory_of(const spread_bands *bands, size_t number)
{
    return bands->step == 1 ? bands->memory
                            : arch_segment_direct(bands->segment, owner_of(bands, number));
}

static char *stage_for(const spread_bands *bands, size_t number, spread_stages *stages)
{
    size_t bytes = bytes_of(bands, 0) + SPREAD_CACHE_LINE;
    if (!stages->memory)
        stages->memory = spread_alloc(bands->like->node, 2 * bytes);
    return stages->memory + number % 2 * bytes;
}

spread_panel spread_panel_fetch(const spread_bands *bands, size_t number, spread_stages *stages,
                                arch_request *request)
{
    size_t top = number * bands->width, skipped = row_offset(bands, number, top);
    size_t start = start_of(bands, number) + skipped;
    char *data = memory_of(bands, number);
    if (data) {
        data += start;
    } else {
        data = stage_for(bands, number, stages) +
               start % SPREAD_CACHE_LINE; /* keeps the note aligned */
        arch_get_start(arch_at(bands->segment, owner_of(bands, number), start), data,
                       bytes_of(bands, number) - skipped, request);
    }
    return (spread_panel){number, top,
                          spread_block_over(data, bands->rows - top, width_of(bands, number)),
                          data + note_offset(bands, number) - skipped};
}

arch_address spread_panel_counter(const spread_bands *bands, size_t leader)
{
    return arch_at(bands->segment, owner_of(bands, leader), 0);
}
