/* Usage: predict_cells MODEL CELL...
 * Prints the first output that nn_model_predict gives for each row of cells, or "error". */
#include "nn/nn.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    nn_model *model;
    if (argc < 2 || nn_model_load(argv[1], NULL, &model) != ARCH_OK)
        return 1;
    const nn_schema *schema = nn_model_schema(model);
    int columns = (int)nn_schema_input_columns(schema);
    for (int at = 2; nn_schema_outputs(schema) == 1 && at + columns <= argc; at += columns) {
        double output;
        if (nn_model_predict(model, (const char *const *)argv + at, &output, NULL) == ARCH_OK)
            printf("%.17g\n", output);
        else
            puts("error");
    }
    nn_model_destroy(model);
    return 0;
}
