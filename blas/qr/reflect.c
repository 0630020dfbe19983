/* Making reflectors from a panel, and applying them. */
#include "blas/qr/qr_impl.h"

spread_bands spread_reflector_bands(const spread_matrix *like, size_t rows, size_t columns,
                                    size_t width)
{
    width = spread_max(1, spread_min(width, columns));
    return (spread_bands){like, rows, columns, width,
                          .note_bytes = 2 * spread_stage_bytes(like, width, width)};
}

spread_block spread_note_t(const spread_bands *bands, void *note)
{
    return spread_block_over(note, bands->width, bands->width);
}

static spread_block note_r(const spread_bands *bands, void *note)
{
    return spread_note_t(bands, (char *)note + bands->note_bytes / 2);
}

void spread_extend_t(const spread_matrix *like, spread_block t, size_t j)
{
    double tau = spread_block_get(like, t, j, j);
    for (size_t i = 0; i < j; i++) {
        double sum = 0;
        for (size_t k = i; k < j; k++)
            sum += spread_block_get(like, t, i, k) * spread_block_get(like, t, k, j);
        spread_block_set(like, t, i, j, -tau * sum);
    }
}

static spread_block square_at(const spread_matrix *like, spread_block a, size_t first, size_t size)
{
    return spread_block_part(like, a, first, first, size, size);
}

/* C -= V op(T) V' C. A V with fewer rows than columns has only so many reflectors. */
static void reflect(const spread_matrix *like, spread_block v, spread_block t, spread_op op,
                    spread_block c)
{
    v.columns = spread_min(v.columns, v.rows);
    size_t bytes = spread_stage_bytes(like, v.columns, c.columns);
    char *memory = spread_workspace(like->node, 2 * bytes);
    spread_block vc = spread_block_over(memory, v.columns, c.columns);
    spread_block tvc = spread_block_over(memory + bytes, v.columns, c.columns);
    spread_block_gemm(like, vc, 0, 1, SPREAD_TRANSPOSED, v, SPREAD_PLAIN, c);
    spread_block_gemm(like, tvc, 0, -1, op, square_at(like, t, 0, v.columns), SPREAD_PLAIN, vc);
    spread_block_gemm(like, c, 1, 1, SPREAD_PLAIN, v, SPREAD_PLAIN, tvc);
}

/* Fills the corner of T between the first `head` reflectors of V and the others: -T1 V1' V2 T2. */
static void join_t(const spread_matrix *like, spread_block v, spread_block t, size_t head)
{
    size_t below = v.rows - head, tail = spread_min(v.columns - head, below);
    spread_block corner = spread_block_part(like, t, 0, head, head, tail);
    spread_block half = spread_block_over(
        spread_workspace(like->node, spread_stage_bytes(like, head, tail)), head, tail);
    spread_block_gemm(like, corner, 0, 1, SPREAD_TRANSPOSED,
                      spread_block_part(like, v, head, 0, below, head), SPREAD_PLAIN,
                      spread_block_part(like, v, head, head, below, tail));
    spread_block_gemm(like, half, 0, -1, SPREAD_PLAIN, square_at(like, t, 0, head), SPREAD_PLAIN,
                      corner);
    spread_block_gemm(like, corner, 0, 1, SPREAD_PLAIN, half, SPREAD_PLAIN,
                      square_at(like, t, head, tail));
}

static void factor_strip(const spread_matrix *like, spread_block a, spread_block t, spread_block r)
{
    like->kernels->householder(
        &(spread_householder){a.rows, a.columns, a.data, r.data, t.data, a.stride, t.stride},
        arch_scratch(like->node, spread_stage_bytes(like, a.rows, like->kernels->panel)));
    for (size_t j = 1; j < a.columns; j++)
        spread_extend_t(like, t, j);
    spread_block_charge(like, a, 3 * (double)a.columns);
}

/* By halves (Elmroth and Gustavson, IBM J. Res. Dev. 44, 2000). */
static void factor_block(const spread_matrix *like, spread_block a, spread_block t, spread_block r)
{
    size_t strip = like->kernels->panel;
    size_t head =
        spread_min(a.rows, a.columns > strip ? spread_halve(a.columns, strip) : a.columns);
    size_t tail = a.columns - head;
    if (tail == 0) {
        factor_strip(like, a, t, r);
        return;
    }
    spread_block left = spread_block_part(like, a, 0, 0, a.rows, head);
    spread_block right = spread_block_part(like, a, 0, head, a.rows, tail);
    factor_block(like, left, t, r);
    reflect(like, left, t, SPREAD_TRANSPOSED, right);
    spread_block_copy(like, spread_block_part(like, r, 0, head, head, tail), right);
    spread_block_clear(like, spread_block_rows(like, right, 0, head));
    if (head == a.rows)
        return;
    factor_block(like, spread_block_rows(like, right, head, a.rows - head),
                 square_at(like, t, head, tail), square_at(like, r, head, tail));
    join_t(like, a, t, head);
}

static arch_status factor(const spread_bands *bands, spread_panel panel)
{
    spread_block t = spread_note_t(bands, panel.note), r = note_r(bands, panel.note);
    spread_block_clear(bands->like, t);
    spread_block_clear(bands->like, r);
    factor_block(bands->like, panel.block, t, r);
    return ARCH_OK;
}

static void update(const spread_bands *bands, spread_panel panel, size_t band)
{
    reflect(bands->like, panel.block, spread_note_t(bands, panel.note), SPREAD_TRANSPOSED,
            spread_band(bands, band, panel.top));
}

const spread_elimination spread_householder_elimination = {factor, update};

void spread_bands_put_r(const spread_bands *bands, spread_matrix *r)
{
    size_t height = spread_min(bands->rows, bands->columns);
    SPREAD_FOR_OWN_BANDS (bands, j) {
        spread_block band = spread_band(bands, j, 0);
        spread_block square = note_r(bands, spread_band_note(bands, j));
        spread_span columns = spread_range(j * bands->width, band.columns);
        spread_span above = spread_range(0, spread_min(columns.first, height));
        spread_span beside = spread_span_slice(spread_range(0, height), above.count, bands->width);
        spread_patch_put(r, (spread_patch){above, columns}, band.data, band.stride);
        spread_patch_put(r, (spread_patch){beside, columns}, square.data, square.stride);
        arch_fence(r->node);
    }
}

static void reflect_bands(const spread_bands *v, spread_panel panel, spread_op op,
                          const spread_bands *c)
{
    SPREAD_FOR_OWN_BANDS (c, j) {
        reflect(v->like, panel.block, spread_note_t(v, panel.note), op,
                spread_band(c, j, panel.top));
        arch_yield(v->like->node); /* serves other ranks */
    }
}

/* Each panel travels while the one before it is applied. */
void spread_reflect_own(const spread_bands *v, spread_op op, const spread_bands *c)
{
    arch_node *node = v->like->node;
    size_t count = spread_panel_count(v);
    spread_stages stages = {0};
    arch_request request = {0};
    spread_panel panel = {0};
    for (size_t i = 0; i <= count && c->first < c->count; i++) {
        arch_wait(node, &request);
        spread_panel ready = panel;
        if (i < count)
            panel = spread_panel_fetch(v, op == SPREAD_TRANSPOSED ? i : count - 1 - i, &stages,
                                       &request);
        if (i > 0)
            reflect_bands(v, ready, op, c);
    }
    arch_free(stages.memory);
}

/* A column's bits do not depend on the band that it is in, so each leader can have its share. */
arch_status spread_bands_reflect(const spread_bands *v, spread_op op, spread_matrix *c)
{
    enum { NARROWEST = 32 };
    size_t shares = v->step, width = spread_grain_of(c->node)->band;
    arch_broadcast(arch_world(c->node), &shares, sizeof shares, 0);
    while (width > NARROWEST && spread_columns(c) < shares * width)
        width /= 2;
    spread_bands bands = {v->like, SPREAD_SHAPE(c), .width = width};
    ARCH_TRY(spread_bands_create(&bands));
    spread_bands_load(&bands, c);
    spread_reflect_own(v, op, &bands);
    spread_bands_store(&bands, c);
    spread_bands_destroy(&bands);
    return ARCH_OK;
}
