/* Counts and quantiles through the C interface, and the AUC. */
#include "nn/nn.h"
#include "nn/report/report_impl.h"
#include "tests/nn/serial.h"

#include <math.h>

enum { ROWS = 400, PARAMETERS = 64 };

static double xs[ROWS], ys[ROWS];
static const nn_arrays arrays = {ROWS, 1, 1, xs, ys, .type = ARCH_DOUBLE};

/* Targets that are uniform from 10 x to 10 x + 10. */
static void draw_rows(void)
{
    test_random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        xs[i] = test_random_uniform(&random, 0, 1);
        ys[i] = 10 * xs[i] + test_random_uniform(&random, 0, 10);
    }
}

static double loss_at(nn_net *net, const nn_dataset *data, const double *parameters)
{
    nn_score score;
    EXPECT_OK(nn_net_set_parameters(net, parameters));
    EXPECT_OK(nn_net_evaluate(net, data, &score));
    return score.loss;
}

/* One step of plain descent at rate 1 takes away the gradient. */
static void compare_slopes(nn_net *net, const nn_dataset *data)
{
    const double h = 1e-7;
    double start[PARAMETERS], stepped[PARAMETERS];
    net_parameters(net, start);
    EXPECT_OK(nn_net_train(
        net, data,
        &(nn_train_options){.optimizer = NN_SGD, .epochs = 1, .rate = 1, .batch = NN_BATCH_ALL}));
    net_parameters(net, stepped);
    for (size_t i = 0; i < nn_design_parameters(nn_net_design(net)); i++) {
        double w = start[i];
        start[i] = w + h;
        double above = loss_at(net, data, start);
        start[i] = w - h;
        double below = loss_at(net, data, start);
        start[i] = w;
        EXPECT_NEAR(w - stepped[i], (above - below) / (2 * h), 1e-7);
    }
}

static const struct {
    nn_loss loss;
    nn_dataset_options reading;
} kinds[] = {
    {NN_POISSON, {.type = ARCH_DOUBLE, .counts = true}},
    {NN_QUANTILE, {.type = ARCH_DOUBLE, .quantiles = {3, {0.2, 0.3, 0.95}}}},
};

static arch_status compare_in_layouts(arch_node *node, void *arg)
{
    int kind = *(const int *)arg;
    nn_dataset *data;
    EXPECT_OK(nn_dataset_create(node, &arrays, &kinds[kind].reading, &data));
    for (nn_layout_kind layout = NN_LAYOUT_AUTO + 1; nn_layout_names[layout]; layout++) {
        nn_net *net;
        nn_net_options options = {(size_t[]){5}, 1, NN_TANH, .loss = kinds[kind].loss,
                                  .layout = layout};
        EXPECT_OK(nn_net_create(data, &options, &net));
        compare_slopes(net, data);
        nn_net_destroy(net);
    }
    nn_dataset_destroy(data);
    return ARCH_OK;
}

TEST_OVER(gradients_of_counts_and_quantiles_match_finite_differences, COUNT_OF(kinds))
{
    draw_rows();
    test_run_on(1, 3, compare_in_layouts, &(int){_i});
}

TEST_ALONE(a_job_reads_its_targets_as_its_loss_needs)
{
    static const struct {
        nn_loss loss;
        nn_quantiles quantiles;
        size_t outputs;
        double at_half[3];
    } jobs[] = {
        {NN_POISSON, {0}, 1, {10}},
        {NN_QUANTILE, {0}, 3, {6, 10, 14}},
        {NN_LOSS_DEFAULT, {2, {0.25, 0.75}}, 2, {7.5, 12.5}},
    };
    draw_rows();
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        nn_fit_options options = {
            .data.quantiles = jobs[i].quantiles,
            .net.loss = jobs[i].loss,
            .training = {.optimizer = NN_ADAM, .batch = 32, .epochs = 60},
        };
        nn_model *model;
        double outputs[3];
        ASSERT_OK(nn_fit(&arrays, &options, &model));
        ck_assert_uint_eq(nn_schema_outputs(nn_model_schema(model)), jobs[i].outputs);
        ASSERT_OK(nn_model_predict_numbers(model, 1, &(double){0.5}, outputs, NULL));
        for (size_t k = 0; k < jobs[i].outputs; k++)
            ck_assert_double_eq_tol(outputs[k], jobs[i].at_half[k], 1);
        nn_model_destroy(model);
    }
}

TEST_ALONE(bad_levels_are_refused)
{
    static const nn_quantiles bad[] = {
        {2, {0.5, 0.5}}, {1, {1}}, {1, {NAN}}, {NN_MAX_QUANTILES + 1, {0.5}}};
    draw_rows();
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_STATUS(nn_fit(&arrays, &(nn_fit_options){.data.quantiles = bad[i]}, NULL),
                      ARCH_EINVAL, ".quantiles");
}

TEST_ALONE(the_auc_counts_pairs_in_order_and_half_of_the_ties)
{
    test_random random = {2};
    nn_label_tally tally = {0};
    bool has[ROWS];
    double scores[ROWS], ordered = 0, pairs = 0;
    for (size_t i = 0; i < ROWS; i++) {
        has[i] = test_random_below(&random, 3) == 0;
        scores[i] = (double)(test_random_below(&random, 9) + has[i]);
        ASSERT_OK(nn_label_tally_rank(&tally, has[i], scores[i]));
    }
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < ROWS; j++)
            if (has[i] && !has[j]) {
                pairs++;
                ordered += scores[i] == scores[j] ? 0.5 : scores[i] > scores[j];
            }
    ck_assert_double_eq(nn_label_tally_score(&tally).auc, ordered / pairs);
    nn_label_tally_release(&tally);
}
