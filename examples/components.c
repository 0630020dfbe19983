/* Finds a table's principal components: the leading singular vectors of its centred columns. */
#include <math.h>

#include <blas/spread.h>

#include "flags.h"

static const program self = {
    "components", "Usage: components FILE [flags]\n"
                  "\n"
                  "Finds the principal components of the rows of a Matrix Market or .npy file.\n"
                  "\n"
                  "Flags:\n"
                  "  --count N          how many, at most (default: 3)\n"
                  "  -o, --output FILE  save their directions, as the columns of a matrix\n"
                  "  -h, --help         show this help\n"
                  "  --version          show the version\n"
                  "\n"
                  "Examples:\n"
                  "  components table.npy --count 2 --output directions.npy\n"};

typedef struct {
    const char *input, *output;
    size_t count;
} settings;

static void centre(arch_node *node, spread_matrix *a)
{
    spread_vector *ones, *sums;
    spread_vector_create(node, ARCH_DOUBLE, spread_matrix_rows(a), &ones);
    spread_vector_create(node, ARCH_DOUBLE, spread_matrix_columns(a), &sums);
    spread_fill(ones, 1);
    spread_reduce(sums, SPREAD_VERTICAL, a);
    spread_outer(a, 1, a, -1 / (double)spread_matrix_rows(a), ones, sums);
}

static arch_status body(arch_node *node, void *arg)
{
    const settings *wanted = arg;
    spread_matrix *a;
    arch_progress("reading the matrix");
    arch_status status = spread_matrix_load(node, wanted->input, ARCH_DOUBLE, NULL, &a);
    if (status != ARCH_OK)
        return status;
    size_t m = spread_matrix_rows(a), n = spread_matrix_columns(a), k = m < n ? m : n;
    if (m < 2 || n == 0)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s: the matrix is %zu x %zu, but needs two rows and a column",
                         wanted->input, m, n);
    k = wanted->count < k ? wanted->count : k;

    spread_vector *values;
    spread_matrix *directions;
    spread_vector_create(node, ARCH_DOUBLE, k, &values);
    spread_matrix_create(node, ARCH_DOUBLE, n, k, NULL, &directions);
    centre(node, a);
    arch_progress("finding the singular values");
    status = spread_svd(values, NULL, directions, a);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "%s: %s", wanted->input, arch_error_message());

    double total = spread_norm(a, SPREAD_NORM_EUCLID);
    for (size_t i = 0; i < k && arch_node_id(node) == 0; i++) {
        double value = spread_matrix_get(values, i, 0);
        arch_print(node, "component %zu: standard deviation %.6g, %.2f%% of the variance", i + 1,
                   value / sqrt((double)m - 1), total > 0 ? 100 * pow(value / total, 2) : 0);
    }
    return wanted->output ? spread_matrix_save(directions, wanted->output, SPREAD_FORMAT_BY_NAME)
                          : ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    settings wanted = {.count = 3};
    const flag flags[] = {{"FILE", .text = &wanted.input},
                          {"--count", .number = &wanted.count, .least = 1, .most = 1000000},
                          {"--output", .text = &wanted.output, .alias = "-o"},
                          {0}};
    flags_parse(&self, flags, argv);
    arch_status status = arch_run(NULL, body, &wanted);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "components: %s\n", arch_error_cause());
    return status != ARCH_OK;
}
