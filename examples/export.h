/* Writes an example's patterns as its net gets them, for other programs to train on. */
#ifndef EXAMPLES_EXPORT_H
#define EXAMPLES_EXPORT_H

#include <nn/nn.h>

typedef struct {
    const char *path;
    const nn_arrays *arrays;
    const nn_dataset_options *encoding;
} export_job;

/* A header of in1, in2, ..., out1, out2, ..., and a row for each pattern. */
static inline arch_status export_rows(FILE *out, const char *temporary, void *data)
{
    (void)temporary;
    const spread_matrix *parts[] = {nn_dataset_inputs(data), nn_dataset_targets(data)};
    for (size_t row = 0; row <= nn_dataset_rows(data); row++) {
        for (size_t part = 0; part < 2; part++) {
            for (size_t j = 0; j < spread_matrix_columns(parts[part]); j++) {
                fputs(part || j ? "," : "", out);
                if (row == 0)
                    fprintf(out, "%s%zu", part ? "out" : "in", j + 1);
                else
                    fprintf(out, "%.17g", spread_matrix_get(parts[part], row - 1, j));
            }
        }
        fputc('\n', out);
    }
    return ARCH_OK;
}

static inline arch_status export_on_one_node(arch_node *node, void *arg)
{
    const export_job *job = arg;
    nn_dataset *data;
    arch_status status = nn_dataset_create(node, job->arrays, job->encoding, &data);
    return status == ARCH_OK ? nn_file_write(job->path, export_rows, data) : status;
}

/* As CSV. Outside a run. */
static inline arch_status export_patterns(const char *path, const nn_arrays *arrays,
                                          const nn_dataset_options *encoding)
{
    return arch_run(&(arch_options){.rows = 1, .stats = ARCH_OFF, .mpi = ARCH_OFF},
                    export_on_one_node, &(export_job){path, arrays, encoding});
}

#endif
