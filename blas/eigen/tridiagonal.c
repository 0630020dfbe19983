/* Householder's reduction to tridiagonal form, a panel at a time (Dongarra, Hammarling and
 * Sorensen, J. Comput. Appl. Math. 27, 1989).
 *
 * A reflector v changes A by -v w' - w v'. Within a panel those changes are only noted, and the
 * bands get them all at its end. Every leader works out each v and w for itself, and they share the
 * one large step: A v, which passes once over the lower triangle. */
#include <math.h>
#include <string.h>

#include "blas/eigen/eigen_impl.h"

/* Indices count from the top of the present panel. */
typedef struct {
    const spread_bands *bands;
    const spread_matrix *like;
    size_t number, top, size; /* of the panel, and of the matrix that is left */
    spread_block pairs;       /* v and w for each column of the panel, as rows */
    spread_block t;
    void *products, *factors; /* one for each row of `pairs` */
    void *partial;            /* of a band times v */
    void *transposed, *swapped;
    double *sums;                    /* two for each element of A v */
    double coarse_shift, fine_shift; /* see add_exactly */
    spread_stages stages;
} reduction;

/* Adding a large number and taking it away rounds to a multiple of a fixed unit. Sums of such
 * multiples are exact, so they do not depend on their order, nor on which leader has which band.
 * Two of them keep more bits than a double (Demmel and Nguyen, IEEE Trans. Comput. 64, 2015). */
static void add_exactly(const reduction *r, size_t first, const void *terms, size_t count)
{
    const double coarse_shift = r->coarse_shift, fine_shift = r->fine_shift;
    const arch_type type = r->like->type;
    double *sums = r->sums + 2 * first;
    for (size_t i = 0; i < count; i++) {
        double term = spread_load(type, terms, i), coarse = (term + coarse_shift) - coarse_shift;
        sums[2 * i] += coarse;
        sums[2 * i + 1] += ((term - coarse) + fine_shift) - fine_shift;
    }
}

/* An element of A v is at most the norm of A times that of v, which is at most the root of 2. */
static void choose_shifts(reduction *r, double largest)
{
    double bound = 2 * (double)r->bands->rows * largest;
    r->coarse_shift = ldexp(1.5, ilogb(bound) + 3);
    r->fine_shift = ldexp(r->coarse_shift, ilogb((double)r->bands->count) + 2 - 52);
}

/* The square at a band's top holds both of its triangles, and the rest stands for two blocks. */
static void multiply_band(const reduction *r, size_t number, const void *v)
{
    const spread_matrix *like = r->like;
    size_t first = number * r->bands->width - r->top;
    spread_block band = spread_band(r->bands, number, r->top + first);
    size_t width = band.columns;
    const void *beside = spread_at(like, v, first);
    spread_block_matvec(like, spread_block_rows(like, band, 0, width), beside, r->partial, NULL,
                        NULL);
    spread_block_matvec(like, spread_block_rows(like, band, width, band.rows - width), beside,
                        spread_at(like, r->partial, width), spread_at(like, beside, width),
                        r->partial);
    add_exactly(r, first, r->partial, band.rows);
}

/* y = A v. Going forwards and backwards by turns starts with what is still in the cache. */
static void multiply(const reduction *r, const void *v, void *y, bool backwards)
{
    const spread_bands *bands = r->bands;
    memset(r->sums, 0, 2 * r->size * sizeof *r->sums);
    for (size_t i = r->number; i < bands->count; i++) {
        size_t number = backwards ? bands->count - 1 - (i - r->number) : i;
        if (number % bands->step == bands->first)
            multiply_band(r, number, v);
    }
    arch_allreduce(bands->leaders, r->sums, r->sums, 2 * r->size, arch_sum(ARCH_DOUBLE));
    for (size_t i = 0; i < r->size; i++)
        spread_store(r->like->type, y, i, r->sums[2 * i] + r->sums[2 * i + 1]);
}

/* Adds to y the noted changes of A, times a vector whose products with the pairs are given. */
static void add_changes(const reduction *r, size_t column, const void *products, size_t step,
                        void *y)
{
    const arch_type type = r->like->type;
    for (size_t i = 0; i < 2 * column; i++)
        spread_store(type, r->factors, i, -spread_load(type, products, (i ^ 1) * step));
    spread_block_matvec(r->like, spread_block_rows(r->like, r->pairs, 0, 2 * column), NULL, NULL,
                        r->factors, y);
}

/* Turns a column of A into the reflector that clears it below the next row. */
static spread_reflector make_reflector(const reduction *r, size_t column, void *v)
{
    const spread_matrix *like = r->like;
    const spread_element *element = spread_element_of(like->type);
    spread_reflector h = {0};
    memset(v, 0, (column + 1) * like->element_size);
    if (column + 1 == r->size)
        return h;
    size_t count = r->size - column - 2;
    void *tail = spread_at(like, v, column + 2);
    h = spread_reflector_of(element->least_normal / element->epsilon,
                            spread_load(like->type, v, column + 1),
                            like->kernels->dot(count, tail, tail));
    like->kernels->affine(count, h.scale, tail, 0, tail);
    spread_store(like->type, v, column + 1, 1);
    return h;
}

static void reduce_column(const reduction *r, spread_tridiagonal t, size_t column)
{
    const spread_matrix *like = r->like;
    void *v = spread_block_at(like, r->pairs, 2 * column, 0);
    void *w = spread_block_at(like, r->pairs, 2 * column + 1, 0);
    add_changes(r, column, spread_block_at(like, r->pairs, 0, column), r->pairs.stride, v);
    t.diagonal[r->top + column] = spread_load(like->type, v, column);
    spread_reflector h = make_reflector(r, column, v);
    t.beside[r->top + column] = h.head;
    if (h.tau == 0) {
        memset(w, 0, r->size * like->element_size);
        return;
    }

    multiply(r, v, w, column % 2);
    spread_block_matvec(like, spread_block_rows(like, r->pairs, 0, 2 * column), v, r->products,
                        NULL, NULL);
    add_changes(r, column, r->products, 1, w);
    double along = h.tau * h.tau / 2 * like->kernels->dot(r->size, w, v);
    like->kernels->combine(r->size, h.tau, w, -along, v, w);

    for (size_t i = 0; i < column; i++)
        spread_block_set(like, r->t, i, column, spread_load(like->type, r->products, 2 * i));
    spread_block_set(like, r->t, column, column, h.tau);
    spread_extend_t(like, r->t, column);
}

/* The rows of the pairs that start as the panel's columns, and end as its reflectors. */
static spread_block even_rows(const reduction *r)
{
    return (spread_block){r->pairs.data, r->pairs.rows / 2, r->size, 2 * r->pairs.stride};
}

static void begin_panel(reduction *r, size_t number)
{
    arch_request request = {0};
    arch_barrier(r->bands->leaders);
    spread_panel panel = spread_panel_fetch(r->bands, number, &r->stages, &request);
    arch_wait(r->like->node, &request);
    r->number = number;
    r->top = panel.top;
    r->size = r->pairs.columns = panel.block.rows;
    r->pairs.rows = 2 * panel.block.columns;
    spread_block_transpose(r->like, even_rows(r), panel.block);
    spread_block_clear(r->like, r->t);
    arch_barrier(r->bands->leaders);
}

static void end_panel(const reduction *r)
{
    const spread_bands *bands = r->bands;
    const spread_matrix *like = r->like;
    spread_block left = spread_block_over(r->transposed, r->size, r->pairs.rows);
    spread_block_transpose(like, left, r->pairs);
    SPREAD_FOR_OWN_BANDS (bands, j) {
        if (j < r->number)
            continue;
        size_t first = j * bands->width - r->top;
        spread_block band = spread_band(bands, j, r->top + first);
        if (j == r->number) {
            spread_block_transpose(like, band, even_rows(r));
            spread_block_copy(like, spread_note_t(bands, spread_band_note(bands, j)), r->t);
            continue;
        }
        spread_block right = spread_block_over(r->swapped, r->pairs.rows, band.columns);
        for (size_t i = 0; i < right.rows; i++)
            memcpy(spread_block_at(like, right, i, 0),
                   spread_block_at(like, r->pairs, i ^ 1, first),
                   right.columns * like->element_size);
        spread_block_gemm(like, band, 1, -1, SPREAD_PLAIN,
                          spread_block_rows(like, left, first, band.rows), SPREAD_PLAIN, right);
        spread_block_mirror(like, band);
    }
}

void spread_tridiagonalize(spread_tridiagonal t, const spread_bands *bands, double largest)
{
    const spread_matrix *like = bands->like;
    arch_node *node = like->node;
    size_t width = bands->width, size = like->element_size;
    size_t stride = spread_padded_stride(like, t.n);
    reduction r = {
        .bands = bands,
        .like = like,
        .pairs = {spread_alloc(node, 2 * width * stride * size), .stride = stride},
        .t = spread_block_over(spread_alloc(node, width * width * size), width, width),
        .products = spread_alloc(node, 2 * width * size),
        .factors = spread_alloc(node, 2 * width * size),
        .partial = spread_alloc(node, t.n * size),
        .transposed = spread_alloc(node, 2 * width * t.n * size),
        .swapped = spread_alloc(node, 2 * width * width * size),
        .sums = spread_alloc(node, 2 * t.n * sizeof *r.sums),
    };
    choose_shifts(&r, largest > 0 ? largest : 1);
    for (size_t number = 0; number < bands->count; number++) {
        begin_panel(&r, number);
        for (size_t column = 0; column < r.pairs.rows / 2; column++)
            reduce_column(&r, t, column);
        end_panel(&r);
    }
    void *owned[] = {r.pairs.data, r.t.data,  r.products, r.factors,      r.partial,
                     r.transposed, r.swapped, r.sums,     r.stages.memory};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        arch_free(owned[i]);
}
