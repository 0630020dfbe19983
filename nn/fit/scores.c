/* The scores in a job's report. */
#include "nn/fit/fit_impl.h"

enum { HALVINGS = 60 };

/* With limits, a target counts as 1 if it is at most its column's, and otherwise as 0. */
static void add_rows(const spread_matrix *targets, const double *limits, double sign, double *sums)
{
    arch_type type = spread_matrix_type(targets);
    spread_block block = spread_matrix_local(targets);
    for (size_t i = 0; i < block.rows; i++) {
        for (size_t j = 0; j < block.columns; j++) {
            double target = spread_load(type, block.data, i * block.stride + j);
            sums[j] += sign * (limits ? target <= limits[j] : target);
        }
    }
}

/* Averages each column, as add_rows counts it, over the rows that some net trains on. */
static void average_targets(const nn_training *t, const double *limits, double *means)
{
    const nn_patterns *held = &t->split.validation;
    size_t outputs = nn_design_outputs(&t->net->design);
    bool apart = !t->state.settings.folds && !t->options->validation_data;
    memset(means, 0, outputs * sizeof *means);
    add_rows(t->data->targets, limits, 1, means);
    if (apart)
        add_rows(held->targets, limits, -1, means);
    arch_allreduce(nn_world(), means, means, outputs, arch_sum(ARCH_DOUBLE));
    for (size_t j = 0; j < outputs; j++)
        means[j] /= (double)(t->data->rows - (apart ? held->count : 0));
}

static double largest_size(const spread_matrix *targets)
{
    arch_type type = spread_matrix_type(targets);
    spread_block block = spread_matrix_local(targets);
    double largest = 0;
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            largest = fmax(largest, fabs(spread_load(type, block.data, i * block.stride + j)));
    arch_allreduce(nn_world(), &largest, &largest, 1, arch_max(ARCH_DOUBLE));
    return largest;
}

/* By bisection, which leaves the targets on their nodes. */
static void find_quantiles(const nn_training *t, double *guess, double *shares)
{
    const nn_quantiles *quantiles = &t->net->design.quantiles;
    double step = largest_size(t->data->targets);
    for (size_t i = 0; i < HALVINGS; i++) {
        average_targets(t, guess, shares);
        step /= 2;
        for (size_t j = 0; j < nn_design_outputs(&t->net->design); j++)
            guess[j] += shares[j] < quantiles->levels[j % quantiles->count] ? step : -step;
    }
}

/* The guess is the answer with the least loss on the training rows: their mean or quantiles. */
static arch_status score_guess(const nn_training *t, nn_score *score)
{
    size_t outputs = nn_design_outputs(&t->net->design);
    double *guess = nn_alloc_everywhere(2 * outputs, sizeof *guess);
    if (!guess)
        return ARCH_ENOMEM;
    if (t->net->design.quantiles.count)
        find_quantiles(t, guess, guess + outputs);
    else
        average_targets(t, NULL, guess);
    arch_status status =
        nn_guess_score(t->net, t->data->schema, guess, t->split.validation.targets, score);
    arch_free(guess);
    return status;
}

/* A row whose label the net does not know counts as wrong. */
static void count_unknown(nn_score *score, size_t rows, const nn_dataset *data)
{
    score->accuracy *= (double)rows / (double)(rows + data->unknown_labels);
}

arch_status nn_fit_score(const nn_training *t, const nn_dataset *test, nn_fit_report *report)
{
    const nn_patterns *held = &t->split.validation;
    nn_score on_data, on_test = {0}, on_held = {0}, of_guess = {0};
    ARCH_TRY(nn_net_evaluate(t->net, t->data, &on_data));
    if (held->count) {
        ARCH_TRY(nn_net_score(t->net, t->data->schema, *held, &on_held));
        ARCH_TRY(score_guess(t, &of_guess));
    }
    if (t->options->validation_data) {
        count_unknown(&on_held, held->count, t->options->validation_data);
        count_unknown(&of_guess, held->count, t->options->validation_data);
    }
    if (test) {
        ARCH_TRY(nn_net_evaluate(t->net, test, &on_test));
        count_unknown(&on_test, test->rows, test);
    }
    if (report) {
        report->score = on_data;
        report->test_score = on_test;
        report->held_out_score = on_held;
        report->guess_score = of_guess;
    }
    return ARCH_OK;
}
