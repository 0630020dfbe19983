/* Usage: python_fit ROWS COLUMNS < DOUBLES
 * Reads the inputs and then the targets, and prints the CPU seconds of nn_fit on one thread. */
#include "nn/nn.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fit(size_t rows, size_t columns, double *values)
{
    if (fread(values, sizeof *values * (columns + 1), rows, stdin) != rows)
        return 1;
    nn_arrays arrays = {rows, columns, 1, values, values + rows * columns, ARCH_DOUBLE};
    nn_model *model;
    clock_t start = clock();
    if (nn_fit(&arrays, &(nn_fit_options){.machine.workers = 1}, &model) != ARCH_OK) {
        fprintf(stderr, "%s\n", arch_error_message());
        return 1;
    }
    printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    nn_model_destroy(model);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t rows = strtoul(argv[1], NULL, 10), columns = strtoul(argv[2], NULL, 10);
    double *values = calloc(rows, (columns + 1) * sizeof *values);
    int status = values ? fit(rows, columns, values) : 1;
    free(values);
    return status;
}
