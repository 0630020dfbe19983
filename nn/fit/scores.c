/* The scores in a job's report. */
#include "nn/fit/fit_impl.h"

static void add_rows(const spread_matrix *targets, double factor, double *sums)
{
    arch_type type = spread_matrix_type(targets);
    spread_block block = spread_matrix_local(targets);
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            sums[j] += factor * spread_load(type, block.data, i * block.stride + j);
}

/* The guess is the mean target of the rows that some net trains on. */
static arch_status score_guess(const nn_training *t, nn_score *score)
{
    const nn_patterns *held = &t->split.validation;
    size_t outputs = nn_design_outputs(&t->net->design);
    bool apart = !t->state.settings.folds && !t->options->validation_data;
    double *guess = nn_alloc_everywhere(outputs, sizeof *guess);
    if (!guess)
        return ARCH_ENOMEM;
    double share = 1 / (double)(t->data->rows - (apart ? held->count : 0));
    add_rows(t->data->targets, share, guess);
    if (apart)
        add_rows(held->targets, -share, guess);
    arch_allreduce(nn_world(), guess, guess, outputs, arch_sum(ARCH_DOUBLE));
    arch_status status = nn_guess_score(t->net, t->data->schema, guess, held->targets, score);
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
