/* Trains a classifier on arrays in memory, and then predicts with it. The program itself is serial:
 * nn_fit uses every core, and the model needs no run at all.
 *
 * Usage: fit_and_predict [MODEL]    also saves the model, for nnsim or PyTorch */
#include <nn/nn.h>

#include <math.h>
#include <stdio.h>

enum { ROWS = 600, RINGS = 3 };

/* Point i lies on ring i % RINGS, whose label is its radius. */
static double ring_point(int i, double point[2])
{
    double radius = 10 * (1 + i % RINGS);
    double wobble = 2 * sin(1.7 * i);
    point[0] = (radius + wobble) * cos(i);
    point[1] = (radius + wobble) * sin(i);
    return radius;
}

static arch_status predict(const nn_model *model)
{
    /* Rows of text, as a file or a form would give them. */
    static const char *const rows[][2] = {{"0", "-10"}, {"14.1", "14.2"}, {"-30", "0.5"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        double probabilities[RINGS];
        nn_answer answer;
        arch_status status = nn_model_predict(model, rows[i], probabilities, &answer);
        if (status != ARCH_OK)
            return status;
        printf("(%s, %s) is on ring %s, with probability %.2f\n", rows[i][0], rows[i][1],
               answer.label, probabilities[answer.index]);
    }
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fprintf(stderr, "usage: fit_and_predict [MODEL]; not '%s'\n", argv[argc - 1]);
        return 2;
    }
    static double points[ROWS][2];
    static double labels[ROWS];
    for (int i = 0; i < ROWS; i++)
        labels[i] = ring_point(i, points[i]);

    nn_arrays arrays = {.rows = ROWS,
                        .input_columns = 2,
                        .target_columns = 1,
                        .inputs = points,
                        .targets = labels,
                        .type = ARCH_DOUBLE};
    nn_fit_options options = {
        .net = {.hidden = (const size_t[]){16}, .hidden_count = 1},
        .training = {.optimizer = NN_VOGL, .epochs = 300},
        .save = argc > 1 ? argv[1] : NULL,
    };
    nn_model *model = NULL;
    arch_status status = nn_fit(&arrays, &options, &model);
    if (model) /* under mpirun, only the first process gets it */
        status = predict(model);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "fit_and_predict: %s\n", arch_error_cause());
    nn_model_destroy(model);
    return status != ARCH_OK;
}
