/* Trains a net on arrays in memory, and predicts with it. The program needs no arch_run. */
#include <nn/nn.h>

#include <stdio.h>

int main(void)
{
    const double inputs[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}}, targets[4] = {0, 1, 1, 0};
    const nn_arrays patterns = {.rows = 4,
                                .input_columns = 2,
                                .target_columns = 1,
                                .inputs = inputs,
                                .targets = targets,
                                .type = ARCH_DOUBLE};
    nn_model *model;
    size_t classes[4];
    arch_status status = nn_fit(&patterns, NULL, &model);
    if (model) /* Under mpirun, one process gets it. */
        status = nn_model_predict_numbers(model, 4, &inputs[0][0], NULL, classes);
    if (status != ARCH_OK)
        fprintf(stderr, "fit: %s\n", arch_error_message());

    int wrong = status != ARCH_OK;
    for (size_t i = 0; model && status == ARCH_OK && i < 4; i++) {
        const char *label = nn_schema_label(nn_model_schema(model), classes[i]);
        printf("%g xor %g = %s\n", inputs[i][0], inputs[i][1], label);
        wrong |= (double)classes[i] != targets[i];
    }
    nn_model_destroy(model);
    return wrong;
}
