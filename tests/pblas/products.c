/* Usage: products SEED CASES LARGEST
 * Compares random products, whose sides are at most LARGEST, with plain loops. Elements are small
 * whole numbers, so results are exact. All that the product must not read is NaN, and every array
 * is checked to its last byte. Several grids are alive at once, and are replaced now and then. */
#include "tests/pblas/host.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { GRIDS = 3, MOST_RANKS = 64, REPLICATED = -1 };
enum { LARGE = 1000 }; /* from this LARGEST on, all sides are near it and alpha is not 0 */

typedef struct {
    int context, size[2], place[2];
} grid;

/* The rows or the columns of a matrix. */
typedef struct {
    int extent, first_block, block, source;
    int first, count; /* of the submatrix */
    int held, *index; /* by this process, and which they are */
} side;

typedef struct {
    side sides[2];
    int descriptor[11], leading;
    size_t bytes;
    void *data;
    float *values; /* of the whole submatrix, by rows */
} matrix;

static bool single;

/* Every rank draws the same numbers, whether it is in the grid or not. */
static uint64_t state;

static int below(int bound)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)bound);
}

static grid make_grid(void)
{
    grid g;
    int used = below(3) ? host_ranks : 1 + below(host_ranks), rows;
    do
        rows = 1 + below(used);
    while (used % rows);
    int kind = below(3);
    if (kind < 2) {
        g.context = host_grid(kind ? "Row" : "Column", rows, used / rows);
    } else {
        int map[MOST_RANKS] = {0};
        for (int i = 0; i < host_ranks; i++) {
            int other = below(i + 1);
            map[i] = map[other];
            map[other] = i;
        }
        Cblacs_get(-1, 0, &g.context);
        Cblacs_gridmap(&g.context, map, rows, rows, used / rows);
    }
    Cblacs_gridinfo(g.context, &g.size[0], &g.size[1], &g.place[0], &g.place[1]);
    g.size[0] = rows, g.size[1] = used / rows;
    return g;
}

static int some_block(int largest)
{
    static const int usual[] = {16, 32, 64, 100, 256};
    return below(3) ? 1 + below(below(2) ? 4 : largest + 2) : usual[below(5)];
}

static side make_side(int count, int processes, int place, bool own_first_block)
{
    side s = {.count = count, .first = below(2) * below(40), .block = some_block(count)};
    s.extent = s.first + count + below(2) * below(9);
    s.first_block = own_first_block ? some_block(s.extent) : s.block;
    s.source = below(6) ? below(processes) : REPLICATED;
    s.index = calloc((size_t)s.extent + 1, sizeof(int));
    for (int i = 0; i < s.extent; i++) {
        int blocks = i < s.first_block ? 0 : 1 + (i - s.first_block) / s.block;
        if (s.source == REPLICATED || (s.source + blocks) % processes == place)
            s.index[s.held++] = i;
    }
    return s;
}

static void describe(matrix *x, int context, int type)
{
    const side *s = x->sides;
    int *entry = x->descriptor;
    *entry++ = type, *entry++ = context;
    *entry++ = s[0].extent, *entry++ = s[1].extent;
    if (type == 2)
        *entry++ = s[0].first_block, *entry++ = s[1].first_block;
    *entry++ = s[0].block, *entry++ = s[1].block;
    *entry++ = s[0].source, *entry++ = s[1].source;
    *entry = x->leading;
}

/* This process's array, with the matrix's values in the submatrix and NaN all round. */
static void *array_of(const matrix *x)
{
    const side *rows = &x->sides[0], *columns = &x->sides[1];
    void *array = malloc(x->bytes + 1);
    for (int j = 0; j < columns->held; j++) {
        for (int i = 0; i < x->leading; i++) {
            int row = i < rows->held ? rows->index[i] - rows->first : -1;
            int column = columns->index[j] - columns->first;
            bool inside = row >= 0 && row < rows->count && column >= 0 && column < columns->count;
            float value = inside ? x->values[row * columns->count + column] : NAN;
            if (single)
                ((float *)array)[j * x->leading + i] = value;
            else
                ((double *)array)[j * x->leading + i] = value;
        }
    }
    return array;
}

/* Most programs give their matrices the same blocks, so a side often follows a model's. */
static matrix make_matrix(const grid *g, int rows, int columns, bool is_read, uint64_t model)
{
    uint64_t own = state;
    state = model ? model : state;
    int type = 1 + below(2);
    matrix x = {0};
    x.sides[0] = make_side(rows, g->size[0], g->place[0], type == 2);
    x.sides[1] = make_side(columns, g->size[1], g->place[1], type == 2);
    state = model ? own : state;
    x.leading = x.sides[0].held + (below(4) + 3 * host_rank) % 4;
    if (x.leading == 0 || x.sides[1].held == 0)
        x.leading = 1;
    describe(&x, g->context, type);
    x.values = calloc((size_t)(rows * columns) + 1, sizeof(float));
    for (int i = 0; i < rows * columns; i++)
        x.values[i] = is_read ? (float)(below(9) - 4) : NAN;
    x.bytes = (size_t)(x.leading * x.sides[1].held) * (single ? sizeof(float) : sizeof(double));
    x.data = array_of(&x);
    return x;
}

static void check_and_free(matrix *x, const char *name, int number, bool in_grid)
{
    void *expected = array_of(x);
    size_t size = single ? sizeof(float) : sizeof(double);
    for (size_t i = 0; in_grid && i < x->bytes / size; i++) {
        double got = single ? ((float *)x->data)[i] : ((double *)x->data)[i];
        double wanted = single ? ((float *)expected)[i] : ((double *)expected)[i];
        EXPECT(got == wanted || (isnan(got) && isnan(wanted)),
               "case %d: element %zu of %s is %g, not %g", number, i, name, got, wanted);
    }
    free(expected);
    free(x->data);
    free(x->values);
    free(x->sides[0].index);
    free(x->sides[1].index);
}

/* The rows or the columns of a factor, one after another. */
static int *lines_of(const matrix *x, bool columns)
{
    int count = x->sides[columns].count, length = x->sides[!columns].count;
    int *lines = calloc((size_t)(count * length) + 1, sizeof(int));
    for (int i = 0; i < count; i++)
        for (int j = 0; j < length; j++)
            lines[i * length + j] = (int)x->values[columns ? j * count + i : i * length + j];
    return lines;
}

/* Leaves in c's values what the elements that this process holds should become. */
static void multiply(matrix *c, float alpha, const matrix *a, bool transpose_a, const matrix *b,
                     bool transpose_b, float beta)
{
    const side *rows = &c->sides[0], *columns = &c->sides[1];
    int terms = alpha == 0 ? 0 : a->sides[!transpose_a].count;
    int *left = terms ? lines_of(a, transpose_a) : NULL;
    int *right = terms ? lines_of(b, !transpose_b) : NULL;
    for (const int *i = rows->index; i < rows->index + rows->held; i++) {
        for (const int *j = columns->index; j < columns->index + columns->held; j++) {
            int row = *i - rows->first, column = *j - columns->first;
            if (row < 0 || row >= rows->count || column < 0 || column >= columns->count)
                continue;
            int sum = 0;
            for (int k = 0; k < terms; k++)
                sum += left[row * terms + k] * right[column * terms + k];
            float *value = &c->values[row * columns->count + column];
            *value = alpha * (float)sum + (beta == 0 ? 0 : beta * *value);
        }
    }
    free(left);
    free(right);
}

static int some_size(int largest)
{
    if (largest >= LARGE)
        return largest - below(largest / 3);
    return below(12) ? 1 + below(below(4) ? largest : 3) : 0;
}

static void try_case(const grid *g, int number, int largest)
{
    static const float scalars[] = {1, 1, -1, 2, 0.5F, 0};
    int m = some_size(largest), n = some_size(largest), k = some_size(largest);
    bool transpose_a = number & 1, transpose_b = number & 2;
    single = number & 4;
    char op_a = (transpose_a ? "TtCc" : "NnNn")[below(4)];
    char op_b = (transpose_b ? "TtCc" : "NnNn")[below(4)];
    float floats[] = {scalars[below(largest < LARGE ? 6 : 5)], below(3) ? scalars[below(6)] : 0};
    double doubles[] = {floats[0], floats[1]};
    uint64_t model = below(2) ? state : 0;
    matrix a = make_matrix(g, transpose_a ? k : m, transpose_a ? m : k, floats[0] != 0, model);
    matrix b = make_matrix(g, transpose_b ? n : k, transpose_b ? k : n, floats[0] != 0, model);
    matrix c = make_matrix(g, m, n, floats[1] != 0, model);

#define SUBMATRIX(x) \
    (x).data, &(int){(x).sides[0].first + 1}, &(int){(x).sides[1].first + 1}, (x).descriptor
    const void *alpha = single ? (void *)&floats[0] : &doubles[0];
    const void *beta = single ? (void *)&floats[1] : &doubles[1];
    bool in_grid = g->context >= 0;
    if (in_grid) {
        (single ? psgemm_ : pdgemm_)(&op_a, &op_b, &m, &n, &k, alpha, SUBMATRIX(a), SUBMATRIX(b),
                                     beta, SUBMATRIX(c));
        multiply(&c, floats[0], &a, transpose_a, &b, transpose_b, floats[1]);
    }
    check_and_free(&a, "A", number, in_grid);
    check_and_free(&b, "B", number, in_grid);
    check_and_free(&c, "C", number, in_grid);
}

int main(int argc, char **argv)
{
    host_begin();
    EXPECT(argc == 4 && host_ranks <= MOST_RANKS, "usage: products SEED CASES LARGEST");
    state = strtoull(argv[1], NULL, 10);
    int cases = (int)strtol(argv[2], NULL, 10), largest = (int)strtol(argv[3], NULL, 10);
    grid grids[GRIDS];
    for (int i = 0; i < GRIDS; i++)
        grids[i] = make_grid();
    for (int number = 0; number < cases; number++) {
        grid *g = &grids[below(GRIDS)];
        if (below(8) == 0) {
            if (g->context >= 0)
                Cblacs_gridexit(g->context);
            *g = make_grid();
        }
        try_case(g, number, largest);
    }
    Cblacs_exit(0);
    return 0;
}
