#include "nn/archbench/probe_impl.h"

#include <math.h>

/* ---- Operators ---- */

static arch_status create(const bench_operands *x, size_t rows, size_t columns, spread_matrix **out)
{
    ARCH_TRY(spread_matrix_create(x->node, x->probe->type, rows, columns, NULL, out));
    spread_fill(*out, 0.5);
    return ARCH_OK;
}

static arch_status create_operands(bench_operands *x, size_t m, size_t n, size_t k)
{
    ARCH_TRY(create(x, m, k, &x->a));
    ARCH_TRY(create(x, k, n, &x->b));
    return create(x, m, n, &x->c);
}

/* The probe gives the rows of C for each row of the grid, so a larger machine gets more work. */
static arch_status prepare_product(bench_operands *x)
{
    const bench_probe *p = x->probe;
    return create_operands(x, p->m * (size_t)arch_grid_rows(x->node), p->n, p->k);
}

static void multiply(bench_operands *x)
{
    spread_gemm(x->c, 0, NULL, 1, SPREAD_PLAIN, x->a, SPREAD_PLAIN, x->b);
}

/* Three matrices that have so many bytes between them. */
static arch_status prepare_bytes(bench_operands *x, double bytes)
{
    size_t side = (size_t)sqrt(bytes / 3 / (double)arch_type_size(x->probe->type));
    return create_operands(x, side, side, side);
}

static arch_status prepare_in_cache(bench_operands *x)
{
    return prepare_bytes(x, x->machine->cache.bytes / 2);
}

static arch_status prepare_in_shared_cache(bench_operands *x)
{
    return prepare_bytes(x, 3 * x->machine->cache.bytes);
}

/* Other programs, or other guests of the computer, may have much of the shared cache. */
static arch_status prepare_half_of_shared_cache(bench_operands *x)
{
    return prepare_bytes(x, x->machine->shared_cache.bytes / 2);
}

static arch_status prepare_in_memory(bench_operands *x)
{
    return prepare_bytes(x, 2 * x->machine->shared_cache.bytes);
}

static void add(bench_operands *x)
{
    spread_add(x->c, 1, x->a, 1, x->b);
}

static void take_tanh(bench_operands *x)
{
    spread_tanh(x->c, x->a);
}

static void get_row(bench_operands *x)
{
    double row[8];
    spread_matrix_get_patch(x->a, 0, 0, 1, sizeof row / sizeof *row, row, 0);
}

/* ---- The runtime ---- */

/* A segment and a buffer of m rows of n doubles each. */
static arch_status prepare_arrays(bench_operands *x)
{
    size_t count = x->probe->m * x->probe->n;
    x->buffer = arch_alloc(x->node, count, sizeof(double));
    ARCH_TRY(arch_agree(arch_world(x->node), x->buffer ? ARCH_OK : ARCH_ENOMEM));
    return arch_segment_create(x->node, count * sizeof(double), &x->segment);
}

/* A loop as a program would have it: only the compiler has tuned it, and it loads an operand for
 * about every flop. */
static void combine_rows(bench_operands *x)
{
    size_t n = x->probe->n;
    const double *a = arch_segment_local(x->segment), *b = a + n, *c = b + n, *d = c + n,
                 *e = d + n;
    double *result = x->buffer;
    for (size_t i = 0; i < n; i++)
        result[i] = a[i] * b[i] + c[i] * d[i] - e[i];
    arch_charge(x->node, &(arch_work){.scalar_flops = 4 * (double)n});
}

static void meet(bench_operands *x)
{
    arch_barrier(arch_world(x->node));
}

/* Ranks that are far apart are the likeliest to be on different hosts. */
static arch_address opposite(const bench_operands *x, size_t index)
{
    int nodes = arch_node_count(x->node);
    return arch_at(x->segment, (arch_node_id(x->node) + nodes / 2) % nodes, index * sizeof(double));
}

/* All nodes read all rows of the opposite one, each in a get of its own. */
static void get_rows(bench_operands *x)
{
    size_t n = x->probe->n;
    arch_request request = {0};
    for (size_t i = 0; i < x->probe->m; i++)
        arch_get_start(opposite(x, i * n), x->buffer + i * n, n * sizeof(double), &request);
    arch_wait(x->node, &request);
    meet(x);
}

/* A quarter of every row comes by gets, and another goes by puts. As in a program, several are
 * under way at once, and the data is not in the core's cache. */
static void exchange_blocks(bench_operands *x)
{
    enum { BLOCKS = 8 };
    size_t rows = x->probe->m / BLOCKS, n = x->probe->n, width = n / 4;
    arch_strides strides = {rows, width * sizeof(double), n * sizeof(double),
                            width * sizeof(double)};
    arch_request request = {0};
    for (size_t i = 0; i < BLOCKS; i++)
        arch_get_strided(opposite(x, i * rows * n), x->buffer + i * rows * width, strides,
                         &request);
    arch_wait(x->node, &request);
    meet(x);
    for (size_t i = 0; i < BLOCKS; i++)
        arch_put_strided(opposite(x, i * rows * n + width), x->buffer + i * rows * width, strides,
                         NULL);
    meet(x);
}

static void stay_busy(arch_node *node, double seconds)
{
    arch_charge(node, &(arch_work){.seconds = seconds});
    for (double end = arch_time() + seconds; !arch_node_model(node) && arch_time() < end;)
        continue;
}

/* Node 0 starts its own work only once a busy node has answered it. */
static void ask_a_busy_node(bench_operands *x)
{
    static const double WORK = 3e-3;
    if (arch_node_id(x->node) == 0) {
        stay_busy(x->node, WORK / 10); /* by then the others have begun */
        arch_get(opposite(x, 0), x->buffer, sizeof(double));
    }
    stay_busy(x->node, WORK);
    meet(x);
}

#define TIME(key, member) key, offsetof(arch_model, member), false
#define RATE(key, member) key, offsetof(arch_model, member), true
#define PRODUCT(type, m, n, k) prepare_product, multiply, type, m, n, k
#define SUM(prepare) prepare, add, .type = ARCH_DOUBLE
#define TANH(precision) prepare_in_cache, take_tanh, .type = (precision)
#define ARRAYS(round, rows, columns) prepare_arrays, round, .m = (rows), .n = (columns)

const bench_probe bench_probes[] = {
    {TIME("switch_time", switch_time), BENCH_ONE_CORE, .round = meet},
    {TIME("access_time", access_time), BENCH_ONE_NODE, prepare_product, get_row, ARCH_DOUBLE, 8, 8,
     8},
    {TIME("operation_time", operation_time), BENCH_ONE_NODE, prepare_product, add, ARCH_DOUBLE, 4,
     4, 4},
    {RATE("scalar_rate", scalar_rate), BENCH_ONE_NODE, ARRAYS(combine_rows, 5, 3000)},
    {RATE("cache_rate", cache.rate), BENCH_ONE_NODE, SUM(prepare_in_cache)},
    {RATE("shared_cache_rate", shared_cache.rate), BENCH_ONE_NODE, SUM(prepare_in_shared_cache)},
    {RATE("memory_rate", memory_rate), BENCH_ONE_NODE, SUM(prepare_in_memory)},
    {RATE("shared_cache_bytes", shared_cache.bytes), BENCH_ONE_NODE,
     SUM(prepare_half_of_shared_cache)},
    {TIME("function_time", function_time), BENCH_ONE_NODE, TANH(ARCH_DOUBLE)},
    {TIME("float_function_time", float_function_time), BENCH_ONE_NODE, TANH(ARCH_FLOAT)},
    {RATE("vector_rate", vector_rate), BENCH_ONE_NODE, PRODUCT(ARCH_DOUBLE, 640, 640, 640)},
    {RATE("float_rate", float_rate), BENCH_ONE_NODE, PRODUCT(ARCH_FLOAT, 640, 640, 640)},
    {TIME("vector_half_length", vector_half_length), BENCH_ONE_NODE,
     PRODUCT(ARCH_FLOAT, 224, 48, 224)},
    {TIME("product_time", product_time), BENCH_ONE_CORE, PRODUCT(ARCH_DOUBLE, 8, 32, 32)},
    {TIME("core_latency", core_latency), BENCH_ALL_CORES, .round = meet},
    {TIME("crowding", crowding), BENCH_ALL_CORES, PRODUCT(ARCH_DOUBLE, 448, 896, 896)},
    {RATE("host_memory_rate", host_memory_rate), BENCH_ALL_CORES, SUM(prepare_in_memory)},
    {TIME("byte_time", byte_time), BENCH_ALL_HOSTS, ARRAYS(exchange_blocks, 1024, 1024)},
    {TIME("occupancy", message.occupancy), BENCH_ALL_HOSTS, ARRAYS(get_rows, 32, 16)},
    {TIME("latency", message.latency), BENCH_ALL_HOSTS, .round = meet},
    {TIME("serving_time", serving_time), BENCH_ALL_HOSTS, ARRAYS(ask_a_busy_node, 1, 1)},
    {TIME("jitter", jitter), BENCH_ALL_HOSTS, PRODUCT(ARCH_DOUBLE, 448, 896, 896)},
    {0},
};
