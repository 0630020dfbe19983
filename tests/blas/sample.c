#include "tests/blas/sample.h"

#include <math.h>

spread_matrix *new_matrix(arch_node *node, arch_type type, size_t rows, size_t columns,
                          spread_options options)
{
    spread_matrix *a = NULL;
    EXPECT_OK(spread_matrix_create(node, type, rows, columns, &options, &a));
    return a;
}

size_t draw(trial *t, size_t bound)
{
    return test_random_below(&t->random, bound);
}

size_t draw_size(trial *t)
{
    static const size_t sizes[] = {0, 1, 1, 2, 3, 5, 7, 8, 13, 16, 17, 31, 32, 37};
    return sizes[draw(t, COUNT_OF(sizes))];
}

double draw_factor(trial *t)
{
    static const double factors[] = {0, 1, 1, -1, 2, -0.5};
    return factors[draw(t, COUNT_OF(factors))];
}

spread_options draw_options(trial *t)
{
    static const size_t blocks[] = {1, 2, 3, 16, 50};
    static const spread_distribution kinds[] = {SPREAD_GRID, SPREAD_GRID, SPREAD_ROWS,
                                                SPREAD_COLUMNS};
    spread_options options = {.distribution = kinds[draw(t, COUNT_OF(kinds))]};
    if (draw(t, 3) == 0)
        options.block_rows = blocks[draw(t, COUNT_OF(blocks))];
    if (draw(t, 3) == 0)
        options.block_columns = blocks[draw(t, COUNT_OF(blocks))];
    return options;
}

double *at(const sample *s, size_t i, size_t j)
{
    return &s->expected[(s->top + i) * s->stride + s->left + j];
}

double *along(const sample *x, size_t i)
{
    return x->columns == 1 ? at(x, i, 0) : at(x, 0, i);
}

/* Makes the node's block of the whole matrix what is expected, or checks that it is. */
static void visit_block(const trial *t, const sample *s, bool check)
{
    spread_block block = spread_matrix_local(s->whole);
    for (size_t j = 0; j < block.columns; j++) {
        size_t column = spread_matrix_global_column(s->whole, j);
        for (size_t i = 0; i < block.rows; i++) {
            size_t row = spread_matrix_global_row(s->whole, i), index = i * block.stride + j;
            double want = s->expected[row * s->stride + column];
            if (!check)
                spread_store(t->type, block.data, index, want);
            double got = spread_load(t->type, block.data, index);
            EXPECT_MSG(got == want || (isnan(got) && isnan(want)),
                       "case %d, sample %d (%zu x %zu at %zu, %zu): (%zu, %zu) is %g, not %g",
                       t->number, (int)(s - t->samples), s->rows, s->columns, s->top, s->left, row,
                       column, got, want);
        }
    }
}

static sample *add_sample(trial *t, sample s, bool view)
{
    EXPECT(t->count < MAX_SAMPLES);
    s.matrix = s.whole;
    if (view)
        EXPECT_OK(spread_matrix_view(s.whole, s.top, s.left, s.rows, s.columns, &s.matrix));
    t->samples[t->count] = s;
    return &t->samples[t->count++];
}

sample *sample_new(trial *t, size_t rows, size_t columns)
{
    bool view = draw(t, 2);
    sample s = {.rows = rows, .columns = columns, .stride = columns};
    size_t height = rows;
    if (view) {
        s.top = draw(t, 6);
        s.left = draw(t, 6);
        height += s.top + draw(t, 6);
        s.stride += s.left + draw(t, 6);
    }
    s.whole = new_matrix(t->node, t->type, height, s.stride, draw_options(t));
    s.expected = arch_alloc(t->node, height * s.stride, sizeof *s.expected);
    EXPECT(s.expected);
    for (size_t i = 0; i < height * s.stride; i++)
        s.expected[i] = (double)(test_random_bits(&t->random) % 8) - 3;
    sample *added = add_sample(t, s, view);
    visit_block(t, added, false);
    return added;
}

sample *sample_vector(trial *t, size_t size)
{
    return draw(t, 3) ? sample_new(t, size, 1) : sample_new(t, 1, size);
}

sample *sample_near(trial *t, const sample *other, size_t rows, size_t columns)
{
    size_t height = spread_matrix_rows(other->whole);
    if (draw(t, 2) || rows > height || columns > other->stride)
        return sample_new(t, rows, columns);
    sample s = *other;
    s.rows = rows;
    s.columns = columns;
    if (rows != other->rows || columns != other->columns || draw(t, 2)) {
        s.top = draw(t, height - rows + 1);
        s.left = draw(t, other->stride - columns + 1);
    }
    return add_sample(t, s, true);
}

void sample_spoil(sample *s)
{
    spread_fill(s->matrix, NAN);
    for (size_t i = 0; i < s->rows; i++)
        for (size_t j = 0; j < s->columns; j++)
            *at(s, i, j) = NAN;
}

/* A node checks only its own block, so it need not work out the rest. */
void sample_expect(trial *t, sample *c, double (*formula)(size_t i, size_t j, const void *arg),
                   const void *arg)
{
    spread_block block = spread_matrix_local(c->matrix);
    double *values = arch_alloc(t->node, block.rows * block.columns, sizeof *values);
    EXPECT(values);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t n = 0; n < block.rows * block.columns; n++) {
            size_t i = spread_matrix_global_row(c->matrix, n / block.columns);
            size_t j = spread_matrix_global_column(c->matrix, n % block.columns);
            if (pass == 0)
                values[n] = formula(i, j, arg);
            else
                *at(c, i, j) = values[n];
        }
    }
    arch_free(values);
}

static void finish(trial *t)
{
    for (size_t i = 0; i < t->count; i++)
        visit_block(t, &t->samples[i], true);
    while (t->count > 0) {
        sample *s = &t->samples[--t->count];
        bool first = true;
        for (size_t i = 0; i < t->count; i++)
            first = first && t->samples[i].whole != s->whole;
        if (s->matrix != s->whole)
            spread_matrix_destroy(s->matrix);
        if (first) {
            spread_matrix_destroy(s->whole);
            arch_free(s->expected);
        }
    }
}

trial numbered_trial(arch_node *node, int number)
{
    return (trial){node, {(uint64_t)number}, number, .type = number % 2 ? ARCH_FLOAT : ARCH_DOUBLE};
}

typedef struct {
    int setting, cases;
    void (*property)(trial *t);
} job;

static arch_status run_cases(arch_node *node, void *arg)
{
    const job *j = arg;
    for (int number = 0; number < j->cases; number++) {
        trial t = {
            .node = node, .random = {(uint64_t)(1000003 * j->setting + number)}, .number = number};
        t.type = draw(&t, 2) ? ARCH_FLOAT : ARCH_DOUBLE;
        j->property(&t);
        finish(&t);
    }
    return ARCH_OK;
}

void check_property(int setting, int cases, void (*property)(trial *t))
{
    static const arch_model cluster = {.hosts = 2, .cores = 2, .message.latency = 1e-6};
    static const arch_options settings[SETTINGS] = {
        {.rows = 1, .columns = 1},
        {.rows = 2, .columns = 2, .kernel = "portable"},
        {.rows = 2, .columns = 3, .private_memory = ARCH_ON, .shuffle = 1},
        {.rows = 7, .columns = 1},
        {.rows = 1, .columns = 3, .private_memory = ARCH_ON},
        {.rows = 3, .columns = 5, .private_memory = ARCH_ON},
        {.rows = 4, .columns = 8},
        {.rows = 2, .columns = 3, .model = "cm5"},
        {.rows = 3, .columns = 2, .machine = &cluster},
    };
    const arch_options *options = &settings[setting];
    if ((options->model || options->machine) && arch_rank_count() > 1)
        return;
    if (test_full())
        cases *= 20;
    else if (options->rows * options->columns > 8 || test_sanitized() || arch_rank_count() > 1)
        cases = (cases + 3) / 4;
    job all = {setting, cases, property};
    test_run(options, run_cases, &all);
}
