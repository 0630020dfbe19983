/* The model column: one step of the papers' Neural_net, executed on hollow matrices. The batch
 * version is back_prop of examples/neural_net.c. The papers give the on-line version only as
 * formulas, which are the same with vectors for S and D. */
#include "nn/nnsim/tables/tables_impl.h"

typedef struct {
    arch_node *node;
    arch_type type;
    const cli_cell *cell;
    size_t last; /* layer; 0 is the inputs */
    spread_matrix *s[CLI_MAX_WIDTHS], *d[CLI_MAX_WIDTHS], *aux[CLI_MAX_WIDTHS], *targets;
    /* What leads to each layer, and its last two steps. */
    spread_matrix *w[CLI_MAX_WIDTHS], *dw[2][CLI_MAX_WIDTHS];
    spread_vector *b[CLI_MAX_WIDTHS], *db[2][CLI_MAX_WIDTHS];
    spread_matrix *all_inputs, *all_targets; /* on-line, the patterns to pick from */
} net;

/* Any values but 0 and 1, for which an operator has less to do. */
static const double ETA = 0.75, ALPHA = 0.9;

/* ---- The constructor ---- */

static arch_status create_matrix(const net *n, size_t rows, size_t columns, spread_matrix **out)
{
    ARCH_TRY(spread_matrix_create(n->node, n->type, rows, columns, NULL, out));
    spread_sequential_to_parallel_space(*out);
    return ARCH_OK;
}

static arch_status create_vector(const net *n, size_t size, spread_vector **out)
{
    ARCH_TRY(spread_vector_create(n->node, n->type, size, out));
    spread_sequential_to_parallel_space(*out);
    return ARCH_OK;
}

static arch_status create_units(const net *n, size_t layer, spread_matrix **out)
{
    size_t width = n->cell->layers.at[layer];
    return n->cell->online ? create_vector(n, width, out)
                           : create_matrix(n, n->cell->patterns, width, out);
}

static arch_status create_layer(net *n, size_t l)
{
    const size_t *widths = n->cell->layers.at;
    ARCH_TRY(create_units(n, l, &n->s[l]));
    ARCH_TRY(create_units(n, l, &n->d[l]));
    ARCH_TRY(create_units(n, l, &n->aux[l]));
    ARCH_TRY(create_matrix(n, widths[l - 1], widths[l], &n->w[l]));
    ARCH_TRY(create_vector(n, widths[l], &n->b[l]));
    for (int copy = 0; copy < 2; copy++) {
        ARCH_TRY(create_matrix(n, widths[l - 1], widths[l], &n->dw[copy][l]));
        ARCH_TRY(create_vector(n, widths[l], &n->db[copy][l]));
    }
    return ARCH_OK;
}

/* The end of the run frees the matrices. */
static arch_status create(net *n)
{
    const size_t *widths = n->cell->layers.at;
    ARCH_TRY(create_units(n, 0, &n->s[0]));
    ARCH_TRY(create_units(n, n->last, &n->targets));
    for (size_t l = 1; l <= n->last; l++)
        ARCH_TRY(create_layer(n, l));
    if (!n->cell->online)
        return ARCH_OK;
    ARCH_TRY(create_matrix(n, n->cell->patterns, widths[0], &n->all_inputs));
    return create_matrix(n, n->cell->patterns, widths[n->last], &n->all_targets);
}

/* ---- A step ---- */

static arch_status pick_pattern(spread_vector *x, const spread_matrix *all)
{
    spread_matrix *row;
    ARCH_TRY(spread_matrix_view(all, 0, 0, 1, spread_matrix_columns(all), &row));
    spread_transpose(x, row);
    spread_matrix_destroy(row);
    return ARCH_OK;
}

static void forward(net *n, size_t l)
{
    if (n->cell->online) {
        spread_gemv(n->s[l], 1, n->b[l], 1, SPREAD_TRANSPOSED, n->w[l], n->s[l - 1]);
    } else {
        spread_expand(n->s[l], SPREAD_VERTICAL, n->b[l]);
        spread_gemm(n->s[l], 1, n->s[l], 1, SPREAD_PLAIN, n->s[l - 1], SPREAD_PLAIN, n->w[l]);
    }
    spread_tanh(n->s[l], n->s[l]);
}

static void derive(net *n, size_t l)
{
    spread_multiply(n->aux[l], n->s[l], n->s[l]);
    spread_shift(n->aux[l], 1, -1, n->aux[l]);
    spread_multiply(n->d[l], n->d[l], n->aux[l]);
}

static void backward(net *n, size_t l)
{
    if (n->cell->online)
        spread_gemv(n->d[l], 0, NULL, 1, SPREAD_PLAIN, n->w[l + 1], n->d[l + 1]);
    else
        spread_gemm(n->d[l], 0, NULL, 1, SPREAD_PLAIN, n->d[l + 1], SPREAD_TRANSPOSED, n->w[l + 1]);
    derive(n, l);
}

static void update(net *n, size_t l)
{
    spread_matrix *dw = n->dw[1][l];
    spread_vector *db = n->db[1][l];
    if (n->cell->online) {
        spread_outer(dw, ALPHA, n->dw[0][l], ETA, n->s[l - 1], n->d[l]);
    } else {
        spread_gemm(dw, ALPHA, n->dw[0][l], ETA, SPREAD_TRANSPOSED, n->s[l - 1], SPREAD_PLAIN,
                    n->d[l]);
        spread_reduce(db, SPREAD_VERTICAL, n->d[l]);
    }
    spread_add(db, ALPHA, n->db[0][l], ETA, n->cell->online ? n->d[l] : db);
    spread_add(n->w[l], 1, n->w[l], 1, dw);
    spread_add(n->b[l], 1, n->b[l], 1, db);
}

static arch_status step(net *n)
{
    size_t last = n->last;
    if (n->cell->online) {
        ARCH_TRY(pick_pattern(n->s[0], n->all_inputs));
        ARCH_TRY(pick_pattern(n->targets, n->all_targets));
    }
    for (size_t l = 1; l <= last; l++)
        forward(n, l);
    spread_add(n->d[last], 1, n->targets, -1, n->s[last]);
    spread_sum_squares(n->d[last]);
    derive(n, last);
    spread_scale(n->d[last], 0.5, n->d[last]);
    for (size_t l = last - 1; l > 0; l--)
        backward(n, l);
    for (size_t l = 1; l <= last; l++)
        update(n, l);
    return ARCH_OK;
}

static double clock_of_all(arch_node *node)
{
    arch_barrier(arch_world(node));
    return arch_clock(node);
}

arch_status cli_listing_speed(arch_node *node, const cli_cell *cell, arch_type type, double *mcups)
{
    net n = {node, type, cell, .last = cell->layers.count - 1};
    spread_skip_arithmetic(node, true);
    ARCH_TRY(create(&n));
    double start = clock_of_all(node);
    ARCH_TRY(step(&n));
    double seconds = clock_of_all(node) - start;
    if (seconds <= 0)
        return ARCH_FAIL(ARCH_EINVAL, "a step takes no time on this machine, so it has no speed");

    double weights = 0;
    for (size_t l = 1; l <= n.last; l++)
        weights += (double)cell->layers.at[l - 1] * (double)cell->layers.at[l];
    *mcups = weights * (cell->online ? 1 : (double)cell->patterns) / seconds / 1e6;
    return ARCH_OK;
}
