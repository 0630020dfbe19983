/* Times nn_dataset_load on a generated CSV file, and compares its peak memory with the matrices.
 *
 *     load decimals|long|pixels|mixed MEGABYTES FILE
 *
 * FILE is written first, so it is read from the page cache, and then removed. */
#include "blas/random_impl.h"
#include "nn/nn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { COLUMNS = 100, BLOCK_ROWS = 2000 };

static void put_value(FILE *out, const char *kind, int column, double uniform)
{
    static const char *const towns[] = {"Aberdeen", "Lyon", "Porto", "NA"};
    if (strcmp(kind, "long") == 0)
        fprintf(out, "%.17g,", 4 * uniform - 2);
    else if (strcmp(kind, "pixels") == 0)
        fprintf(out, "%d,", uniform < 0.5 ? 0 : (int)(511 * (uniform - 0.5)));
    else if (strcmp(kind, "mixed") == 0 && column % 4 == 0)
        fprintf(out, "%s,", towns[(int)(4 * uniform)]);
    else
        fprintf(out, "%.6f,", 4 * uniform - 2);
}

/* Repeats one block of rows. Returns the size of the file, or 0. */
static size_t generate(const char *kind, size_t least_size, const char *path)
{
    char *block;
    size_t block_size, size = 0;
    FILE *out = open_memstream(&block, &block_size);
    if (!out)
        return 0;
    for (uint64_t row = 0; row < BLOCK_ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            put_value(out, kind, column, spread_random_uniform(row, (uint64_t)column));
        fprintf(out, "class %d\n", (int)(row % 3));
    }
    out = fclose(out) == 0 ? fopen(path, "w") : NULL;
    while (out && size < least_size && fwrite(block, block_size, 1, out) == 1)
        size += block_size;
    free(block);
    return out && fclose(out) == 0 && size >= least_size ? size : 0;
}

typedef struct {
    const char *path;
    double seconds, matrix_bytes;
} trial;

static arch_status load(arch_node *node, void *arg)
{
    trial *t = arg;
    nn_dataset *data;
    double start = arch_team_time(arch_world(node));
    arch_status status = nn_dataset_load(node, t->path, NULL, &data);
    double seconds = arch_team_time(arch_world(node)) - start;
    if (status == ARCH_OK && arch_node_id(node) == 0) {
        const nn_schema *schema = nn_dataset_schema(data);
        size_t width = nn_schema_inputs(schema) + nn_schema_outputs(schema);
        t->seconds = seconds;
        t->matrix_bytes = (double)(nn_dataset_rows(data) * width * sizeof(float));
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: load decimals|long|pixels|mixed MEGABYTES FILE\n", stderr);
        return 2;
    }
    trial t = {.path = argv[3]};
    double size = (double)generate(argv[1], 1000000 * strtoul(argv[2], NULL, 10), t.path);
    arch_status status =
        size > 0 ? arch_run(NULL, load, &t) : ARCH_FAIL(ARCH_EIO, "cannot write %s", t.path);
    remove(t.path);
    if (status != ARCH_OK) {
        fprintf(stderr, "load: %s\n", arch_error_cause());
        return 1;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf(
        "%-8s %5.0f MB of CSV at %4.0f MB/s; matrices of %4.0f MB, peak memory %.2f times that\n",
        argv[1], size / 1e6, size / 1e6 / t.seconds, t.matrix_bytes / 1e6,
        1024 * (double)usage.ru_maxrss / t.matrix_bytes);
    return 0;
}
