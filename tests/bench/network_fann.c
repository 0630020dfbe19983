/* FANN's side of the comparisons.
 *
 *     network_fann online INPUTS HIDDEN OUTPUTS SECONDS   MCUPS of on-line training with momentum
 *     network_fann row MODEL SECONDS                      ns to predict a row: ours, then FANN's
 */
#include "nn/nn.h"
#include "nn/report/metrics.h"

#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATTERNS = 64, WIDEST = 4096, MOST_SAMPLES = 100000 };

static float inputs[PATTERNS][WIDEST], targets[PATTERNS][WIDEST];

static struct fann *create_net(const size_t *widths)
{
    for (size_t l = 0; l < 3; l++)
        if (widths[l] < 1 || widths[l] > WIDEST)
            return NULL;
    struct fann *net =
        fann_create_standard(3, (unsigned)widths[0], (unsigned)widths[1], (unsigned)widths[2]);
    if (!net)
        return NULL;
    /* FANN's piecewise linear tanh is coarser than ours, and the faster of its two. */
    fann_set_activation_function_hidden(net, FANN_SIGMOID_SYMMETRIC_STEPWISE);
    fann_set_activation_function_output(net, FANN_SIGMOID_SYMMETRIC_STEPWISE);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL);
    fann_set_learning_rate(net, 0.001F);
    fann_set_learning_momentum(net, 0.9F);
    return net;
}

static void fann_learns(void *net, size_t pattern)
{
    fann_train(net, inputs[pattern], targets[pattern]);
}

static void fann_predicts(void *net, size_t pattern)
{
    targets[pattern][0] = fann_run(net, inputs[pattern])[0];
}

static void we_predict(void *model, size_t pattern)
{
    if (nn_model_forward(model, 1, inputs[pattern], targets[pattern]) != ARCH_OK)
        abort();
}

/* The median seconds of a call. */
static double measure(void (*call)(void *, size_t), void *subject, double seconds)
{
    static double samples[MOST_SAMPLES];
    size_t count = 0;
    double end = arch_time() + seconds;
    while (count < 3 || (count < MOST_SAMPLES && arch_time() < end)) {
        double start = arch_time();
        for (size_t pattern = 0; pattern < PATTERNS; pattern++)
            call(subject, pattern);
        samples[count++] = (arch_time() - start) / PATTERNS;
    }
    return nn_median(samples, count);
}

static int online(char **arguments)
{
    size_t widths[3];
    for (size_t l = 0; l < 3; l++)
        widths[l] = strtoul(arguments[l], NULL, 10);
    struct fann *net = create_net(widths);
    if (!net)
        return 1;
    double weights = (double)(widths[1] * (widths[0] + widths[2]));
    printf("%g\n", weights / measure(fann_learns, net, strtod(arguments[3], NULL)) / 1e6);
    fann_destroy(net);
    return 0;
}

static int row(const char *path, double seconds)
{
    nn_model *model;
    if (nn_model_load(path, NULL, &model) != ARCH_OK) {
        fprintf(stderr, "%s\n", arch_error_message());
        return 1;
    }
    const nn_design *design = nn_model_design(model);
    bool fits = design->layers == 2 && design->type == ARCH_FLOAT;
    struct fann *net = fits ? create_net(design->widths) : NULL;
    if (net) {
        double ours = measure(we_predict, model, seconds);
        printf("%g %g\n", ours * 1e9, measure(fann_predicts, net, seconds) * 1e9);
        fann_destroy(net);
    }
    nn_model_destroy(model);
    return net ? 0 : 1;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < PATTERNS; i++) {
        for (size_t j = 0; j < WIDEST; j++) {
            inputs[i][j] = (float)(2 * drand48() - 1);
            targets[i][j] = (float)(drand48() - 0.5);
        }
    }
    if (argc == 6 && strcmp(argv[1], "online") == 0)
        return online(argv + 2);
    if (argc == 4 && strcmp(argv[1], "row") == 0)
        return row(argv[2], strtod(argv[3], NULL));
    fputs("usage: network_fann online INPUTS HIDDEN OUTPUTS SECONDS | row MODEL SECONDS\n", stderr);
    return 2;
}
