#include "tests/blas/sample.h"

typedef struct {
    const sample *d, *a, *b;
    double u, v;
    spread_op op_a, op_b;
    size_t k;
} terms;

static double op_at(const sample *a, spread_op op, size_t i, size_t j)
{
    return op == SPREAD_PLAIN ? *at(a, i, j) : *at(a, j, i);
}

static double with_addend(const terms *x, size_t i, size_t j, double product)
{
    bool vector = x->d->rows == 1 || x->d->columns == 1;
    double addend = vector ? *along(x->d, i + j) : *at(x->d, i, j);
    return (x->u == 0 ? 0 : x->u * addend) + (x->v == 0 ? 0 : x->v * product);
}

static double gemm_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    double sum = 0;
    for (size_t p = 0; p < x->k; p++)
        sum += op_at(x->a, x->op_a, i, p) * op_at(x->b, x->op_b, p, j);
    return with_addend(x, i, j, sum);
}

static double gemv_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    double sum = 0;
    for (size_t p = 0; p < x->k; p++)
        sum += op_at(x->a, x->op_a, i + j, p) * *along(x->b, p);
    return with_addend(x, i, j, sum);
}

static double outer_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    return with_addend(x, i, j, *along(x->a, i) * *along(x->b, j));
}

/* Draws the factors and the addend, which may be C. With u = 0, both are full of NaN. */
static terms draw_terms(trial *t, sample *c)
{
    terms x = {.op_a = (spread_op)draw(t, 2)};
    x.op_b = (spread_op)draw(t, 2);
    x.u = draw_factor(t);
    x.v = draw_factor(t);
    sample *d = draw(t, 2) ? c : sample_near(t, c, c->rows, c->columns);
    if (x.u == 0) {
        sample_spoil(c);
        sample_spoil(d);
    }
    x.d = d;
    return x;
}

static sample *draw_factor_near(trial *t, const sample *c, spread_op op, size_t rows,
                                size_t columns)
{
    return op == SPREAD_PLAIN ? sample_near(t, c, rows, columns) : sample_near(t, c, columns, rows);
}

static void check_gemm(trial *t, size_t m, size_t n, size_t k)
{
    sample *c = sample_new(t, m, n);
    terms x = draw_terms(t, c);
    x.k = k;
    x.a = draw_factor_near(t, c, x.op_a, m, k);
    x.b = draw_factor_near(t, c, x.op_b, k, n);
    const spread_matrix *d = x.u == 0 && draw(t, 2) ? NULL : x.d->matrix;
    spread_gemm(c->matrix, x.u, d, x.v, x.op_a, x.a->matrix, x.op_b, x.b->matrix);
    sample_expect(t, c, gemm_at, &x);
}

PROPERTY(the_eight_products_match_loops, 120)
{
    size_t m = draw_size(t), n = draw_size(t);
    check_gemm(t, m, n, draw_size(t));
}

/* These take several rounds or cells, and lead to every kind of plan. */
PROPERTY(long_products_match_loops, 7)
{
    static const size_t shapes[][3] = {{2300, 3, 5},  {3, 2300, 5},   {5, 3, 2300}, {210, 9, 401},
                                       {9, 210, 401}, {1100, 2, 290}, {201, 113, 7}};
    size_t choices = arch_node_count(t->node) > 8 && !test_full() ? 3 : COUNT_OF(shapes);
    const size_t *shape = shapes[draw(t, choices)];
    check_gemm(t, shape[0], shape[1], shape[2]);
}

PROPERTY(matrix_vector_products_match_loops, 40)
{
    size_t m = draw_size(t);
    sample *y = sample_vector(t, m);
    terms x = draw_terms(t, y);
    x.k = draw_size(t);
    if (draw(t, 3) == 0) /* a row where y is a column, or the reverse */
        x.d = sample_near(t, y, y->columns, y->rows);
    x.a = draw_factor_near(t, y, x.op_a, m, x.k);
    x.b = draw_factor_near(t, y, x.op_b, x.k, 1);
    spread_gemv(y->matrix, x.u, x.d->matrix, x.v, x.op_a, x.a->matrix, x.b->matrix);
    sample_expect(t, y, gemv_at, &x);
}

PROPERTY(outer_products_match_loops, 24)
{
    size_t m = draw_size(t);
    sample *c = sample_new(t, m, draw_size(t));
    terms x = draw_terms(t, c);
    x.a = draw_factor_near(t, c, x.op_a, c->rows, 1);
    x.b = draw_factor_near(t, c, x.op_b, c->columns, 1);
    spread_outer(c->matrix, x.u, x.d->matrix, x.v, x.a->matrix, x.b->matrix);
    sample_expect(t, c, outer_at, &x);
}

static void fill_with_residues(spread_block block, size_t row, size_t column, void *modulus)
{
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            ((float *)block.data)[i * block.stride + j] =
                (float)((row + i + column + j) % *(const size_t *)modulus);
}

typedef struct {
    int grid_rows;
    size_t m, n, k, block;
} long_case;

/* In each, C and the long factor stay in place, so that a round exceeds the usual bounds. */
static const long_case long_cases[] = {
    {2, 2300, 390, 3, 0},  {2, 2300, 390, 3, 32},  {1, 390, 2300, 3, 0},
    {1, 390, 2300, 3, 32}, {2, 2100, 48, 300, 32},
};

static arch_status multiply_in_long_rounds(arch_node *node, void *arg)
{
    enum { DOWN = 7, ACROSS = 11 };
    const long_case *x = &long_cases[*(const int *)arg];
    const spread_options options = {.block_rows = x->block, .block_columns = x->block};
    spread_matrix *a = new_matrix(node, ARCH_FLOAT, x->m, x->k, options);
    spread_matrix *b = new_matrix(node, ARCH_FLOAT, x->k, x->n, options);
    spread_matrix *c = new_matrix(node, ARCH_FLOAT, x->m, x->n, options);
    spread_apply(a, fill_with_residues, &(size_t){DOWN});
    spread_apply(b, fill_with_residues, &(size_t){ACROSS});
    spread_fill(c, 1);
    spread_gemm(c, 1, c, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, b);

    float sums[DOWN][ACROSS] = {{0}}; /* which repeat through the product */
    for (size_t i = 0; i < DOWN; i++)
        for (size_t j = 0; j < ACROSS; j++)
            for (size_t p = 0; p < x->k; p++)
                sums[i][j] += (float)((i + p) % DOWN * ((p + j) % ACROSS));
    spread_block block = spread_matrix_local(c);
    for (size_t i = 0; i < block.rows; i++) {
        const float *row = sums[spread_matrix_global_row(c, i) % DOWN];
        for (size_t j = 0; j < block.columns; j++)
            EXPECT(((const float *)block.data)[i * block.stride + j] ==
                   1 + row[spread_matrix_global_column(c, j) % ACROSS]);
    }
    return ARCH_OK;
}

TEST_OVER(products_in_long_rounds_match_loops, COUNT_OF(long_cases))
{
    int rows = long_cases[_i].grid_rows;
    arch_options way = {.rows = rows, .columns = 2 / rows, .private_memory = ARCH_ON};
    test_run(&way, multiply_in_long_rounds, &_i);
}

/* Hashes the bits of some rounded results. Every node gets the same hash. */
static arch_status hash_results(arch_node *node, void *arg)
{
    static const size_t shapes[][3] = {
        {150, 170, 310}, {700, 18, 200}, {40, 30, 1500}, {300, 1, 300}};
    uint64_t hash = 0;
    for (size_t s = 0; s < 2 * COUNT_OF(shapes); s++) {
        size_t m = shapes[s / 2][0], n = shapes[s / 2][1], k = shapes[s / 2][2];
        spread_options options = {.block_rows = s % 2 * 7, .block_columns = s % 2 * 50};
        spread_matrix *a = new_matrix(node, ARCH_FLOAT, k, m, options);
        spread_matrix *b = new_matrix(node, ARCH_FLOAT, k, n, options);
        spread_matrix *c = new_matrix(node, ARCH_FLOAT, m, n, options);
        spread_fill_random(a, 1, -1, 1);
        spread_fill_random(b, 2, -1, 1);
        spread_fill_random(c, 3, -1, 1);
        spread_gemm(c, 0.3, c, 0.7, SPREAD_TRANSPOSED, a, SPREAD_PLAIN, b);
        spread_block block = spread_matrix_local(c);
        for (size_t i = 0; i < block.rows * block.columns * sizeof(float); i++)
            hash = hash * 31 + ((const unsigned char *)block.data)[i];
        hash = hash * 31 + (uint64_t)(spread_sum_squares(c) * 0x1p30);
    }
    arch_allreduce(arch_world(node), &hash, &hash, 1, arch_sum(ARCH_UINT64));
    if (arch_team_index(arch_local_team(node)) == 0)
        __atomic_store_n((uint64_t *)arg, hash, __ATOMIC_RELAXED);
    return ARCH_OK;
}

TEST_OVER(bits_do_not_depend_on_workers_or_memory, 2)
{
    const char *kernel = _i ? "portable" : NULL;
    arch_options ways[] = {
        {.rows = 2, .columns = 3, .kernel = kernel, .workers = 1},
        {.rows = 2, .columns = 3, .kernel = kernel, .workers = 3, .shuffle = 5},
        {.rows = 2, .columns = 3, .kernel = kernel, .private_memory = ARCH_ON},
        {.rows = 2, .columns = 3, .kernel = kernel, .mpi = ARCH_OFF},
    };
    uint64_t hashes[COUNT_OF(ways)] = {0};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        test_run(&ways[i], hash_results, &hashes[i]);
        ck_assert_uint_ne(hashes[i], 0);
        ck_assert_uint_eq(hashes[i], hashes[0]);
    }
}

/* A factor or result of any distribution in blocks, as a view that starts inside its first ones. */
static spread_matrix *rounded_operand(trial *t, spread_op op, size_t rows, size_t columns)
{
    static const spread_distribution kinds[] = {SPREAD_GRID, SPREAD_ROWS, SPREAD_COLUMNS};
    size_t down = op == SPREAD_PLAIN ? rows : columns, across = op == SPREAD_PLAIN ? columns : rows;
    size_t margin = draw(t, 3) ? 0 : draw(t, 40);
    spread_options options = {.distribution = kinds[draw(t, COUNT_OF(kinds))]};
    spread_matrix *view,
        *whole = new_matrix(t->node, t->type, down + margin, across + margin, options);
    spread_fill_random(whole, draw(t, 1000), -1, 1);
    if (spread_matrix_view(whole, margin, margin, down, across, &view) != ARCH_OK)
        arch_abort(arch_error_status(), "%s", arch_error_message());
    return view;
}

enum { POOLED_CASES = 40 };

/* Leaves a hash of each result on node 0. */
static arch_status hash_drawn_products(arch_node *node, void *arg)
{
    static const size_t shapes[][3] = {
        {70, 33, 45},   {2, 130, 9},    {1100, 40, 30}, {20, 1100, 7},  {33, 20, 1300},
        {200, 256, 64}, {97, 400, 600}, {5, 9, 3},      {150, 70, 900}, {40, 24, 5000}};
    for (int i = 0; i < POOLED_CASES * (test_full() ? 10 : 1); i++) {
        trial t = numbered_trial(node, i);
        const size_t *shape = shapes[(size_t)i / 2 % COUNT_OF(shapes)];
        spread_op op_a = (spread_op)draw(&t, 2), op_b = (spread_op)draw(&t, 2);
        spread_matrix *a = rounded_operand(&t, op_a, shape[0], shape[2]);
        spread_matrix *b = rounded_operand(&t, op_b, shape[2], shape[1]);
        spread_matrix *c = rounded_operand(&t, SPREAD_PLAIN, shape[0], shape[1]);
        double u = (double[]){0, 1, 0.3}[draw(&t, 3)], v = draw(&t, 2) ? 1 : -0.7;
        spread_gemm(c, u, c, v, op_a, a, op_b, b);

        spread_block block = spread_matrix_local(c);
        size_t size = arch_type_size(t.type);
        uint64_t hash = 0;
        for (size_t row = 0; row < block.rows; row++)
            for (size_t j = 0; j < block.columns * size; j++)
                hash =
                    hash * 31 + ((const unsigned char *)block.data)[row * block.stride * size + j];
        arch_allreduce(arch_world(node), &hash, &hash, 1, arch_sum(ARCH_UINT64));
        if (arch_node_id(node) == 0)
            ((uint64_t *)arg)[i % POOLED_CASES] += hash;
    }
    return ARCH_OK;
}

/* With private memory every node multiplies for itself, and otherwise the leaders do. */
TEST_ALONE_OVER(pooled_products_have_the_bits_of_the_nodes_own, 3)
{
    static const int ways[][3] = {{4, 8, 2}, {2, 3, 3}, {3, 5, 4}};
    arch_options way = {.rows = ways[_i][0], .columns = ways[_i][1], .workers = ways[_i][2]};
    uint64_t pooled[POOLED_CASES] = {0}, apart[POOLED_CASES] = {0};
    way.private_memory = ARCH_OFF;
    test_run(&way, hash_drawn_products, pooled);
    way.private_memory = ARCH_ON;
    test_run(&way, hash_drawn_products, apart);
    for (size_t i = 0; i < POOLED_CASES; i++)
        ck_assert_msg(pooled[i] == apart[i] && pooled[i] != 0, "case %zu differs", i);
}

static double bytes_moved(arch_node *node)
{
    arch_stats stats;
    arch_node_stats(node, &stats);
    double bytes = (double)stats.bytes;
    arch_allreduce(arch_world(node), &bytes, &bytes, 1, arch_sum(ARCH_DOUBLE));
    return bytes;
}

static arch_status multiply_patterns(arch_node *node, void *arg)
{
    (void)arg;
    enum { PATTERNS = 9600, INPUTS = 200, UNITS = 8 };
    spread_options by_rows = {.distribution = SPREAD_ROWS}, by_grid = {0};
    spread_matrix *x = new_matrix(node, ARCH_FLOAT, PATTERNS, INPUTS, by_rows);
    spread_matrix *w = new_matrix(node, ARCH_FLOAT, INPUTS, UNITS, by_grid);
    spread_matrix *y = new_matrix(node, ARCH_FLOAT, PATTERNS, UNITS, by_grid);
    double before = bytes_moved(node);
    spread_gemm(y, 0, NULL, 1, SPREAD_PLAIN, x, SPREAD_PLAIN, w);
    spread_gemm(w, 0, NULL, 1, SPREAD_TRANSPOSED, x, SPREAD_PLAIN, y);
    double share = (bytes_moved(node) - before) / (PATTERNS * INPUTS * sizeof(float));
    EXPECT_MSG(share > 0 && share < 0.25, "moved %g of the size of the inputs", share);
    return ARCH_OK;
}

TEST(the_large_operand_stays_in_place)
{
    test_run((&(arch_options){.rows = 4, .columns = 8, .private_memory = ARCH_ON}),
             multiply_patterns, NULL);
}

/* In a square product the 8 nodes of a grid row need the same part of A, and the 4 of a column the
 * same part of B. Fetching once, a rank never needs more than the two whole operands. */
static arch_status multiply_squares(arch_node *node, void *arg)
{
    (void)arg;
    enum { N = 384 };
    spread_matrix *m[3];
    for (size_t i = 0; i < COUNT_OF(m); i++)
        m[i] = new_matrix(node, ARCH_FLOAT, N, N, (spread_options){0});
    double ranks = arch_team_index(arch_local_team(node)) == 0, before = bytes_moved(node);
    spread_gemm(m[0], 0, NULL, 1, SPREAD_PLAIN, m[1], SPREAD_PLAIN, m[2]);
    double matrices = (bytes_moved(node) - before) / (N * N * sizeof(float));
    arch_allreduce(arch_world(node), &ranks, &ranks, 1, arch_sum(ARCH_DOUBLE));
    EXPECT_MSG(matrices <= 1.5 * (ranks - 1) + 0.01, "%g address spaces moved %g matrices", ranks,
               matrices);
    return ARCH_OK;
}

TEST(a_rank_fetches_a_shared_panel_once)
{
    test_run_on(4, 8, multiply_squares, NULL);
}
