/* Training in one call, with the defaults. */
#include "nn/nn.h"
#include "tests/support/test.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const double xor_inputs[] = {0, 0, 0, 1, 1, 0, 1, 1}, xor_targets[] = {2, 4, 4, 2};
static const nn_arrays xor_arrays = {4, 2, 1, xor_inputs, xor_targets, .type = ARCH_DOUBLE};

TEST_OVER(the_defaults_learn_four_patterns, 3)
{
    nn_model *model;
    size_t classes[4];
    ASSERT_OK(nn_fit(&xor_arrays, &(nn_fit_options){.net.seed = (uint64_t)_i}, &model));
    ck_assert((model != NULL) == arch_hosts_node_zero());
    if (!model)
        return;
    ASSERT_OK(nn_model_predict_numbers(model, 4, xor_inputs, NULL, classes));
    for (size_t i = 0; i < 4; i++)
        ck_assert_str_eq(nn_schema_label(nn_model_schema(model), classes[i]), i % 3 ? "4" : "2");
    nn_model_destroy(model);
}

enum { ROWS = 120, COLUMNS = 4 };

/* The root mean square of the model's misses of 1000 + 50 x0, which it learned with some noise. */
static double miss_after_fitting(const nn_fit_options *options, double noise)
{
    static double x[2 * ROWS][COLUMNS], y[ROWS];
    test_random random = {1};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        for (size_t j = 0; j < COLUMNS; j++)
            x[i][j] = test_random_uniform(&random, -1, 1);
    for (size_t i = 0; i < ROWS; i++)
        y[i] = 1000 + 50 * x[i][0] + test_random_uniform(&random, -noise, noise);

    nn_model *model;
    double squares = 0;
    ASSERT_OK(nn_fit(&(nn_arrays){ROWS, COLUMNS, 1, x, y, .type = ARCH_DOUBLE}, options, &model));
    ASSERT_OK(nn_model_predict_numbers(model, ROWS, x[ROWS], y, NULL));
    for (size_t i = 0; i < ROWS; i++)
        squares += pow(y[i] - 1000 - 50 * x[ROWS + i][0], 2);
    nn_model_destroy(model);
    return sqrt(squares / ROWS);
}

TEST_ALONE(the_defaults_fit_a_small_table_but_not_its_noise)
{
    double unguarded = miss_after_fitting(&(nn_fit_options){.training.optimizer = NN_VOGL}, 30);
    ck_assert_double_lt(miss_after_fitting(NULL, 30), unguarded / 2);
    ck_assert_double_lt(miss_after_fitting(NULL, 0), 1);
}

static bool count_to_five(const nn_progress *progress, void *arg)
{
    (void)progress;
    return ++*(int *)arg < 5;
}

TEST(a_file_is_fitted_and_resumed_without_repeating_its_settings)
{
    const char *path = test_write_text("xor.csv", "y,a,b\nno,0,0\nyes,0,1\nyes,1,0\nno,1,1\n");
    int calls = 0;
    nn_fit_options options = {.data = {ARCH_DOUBLE, .target = "y"},
                              .training = {.epochs = 20},
                              .save = test_path("model"),
                              .machine = {.rows = 3}};
    ASSERT_OK(nn_fit_file(path, &options, NULL));
    options.save = NULL;
    options.training.checkpoint = test_path("ck");
    options.training.keep_on_learning = count_to_five;
    options.training.arg = &calls;
    ASSERT_OK(nn_fit_file(path, &options, NULL));
    ck_assert_int_eq(calls, arch_hosts_node_zero() ? 5 : 0);

    nn_model *models[2];
    double outputs[2][8];
    ASSERT_OK(nn_model_load(test_path("model"), NULL, &models[0]));
    ASSERT_OK(nn_fit_file(path, &(nn_fit_options){.training.resume = test_path("ck")}, &models[1]));
    if (!arch_hosts_node_zero()) {
        nn_model_destroy(models[0]);
        return;
    }
    for (size_t k = 0; k < 2; k++) {
        ASSERT_OK(nn_model_predict_numbers(models[k], 4, xor_inputs, outputs[k], NULL));
        nn_model_destroy(models[k]);
    }
    ck_assert_mem_eq(outputs[0], outputs[1], sizeof outputs[0]);
}

TEST(a_failure_gives_no_model_and_speaks_of_no_nodes)
{
    nn_model *model;
    ASSERT_STATUS(nn_fit(&xor_arrays, &(nn_fit_options){.training.rate = -2}, &model), ARCH_EINVAL,
                  "rate");
    ck_assert(model == NULL && strstr(arch_error_message(), "node") == NULL);
}

TEST(a_fit_from_a_model_keeps_its_precision_and_its_target)
{
    const char *path = test_write_text("xor.csv", "y,a,b\n0,0,0\n1,0,1\n1,1,0\n0,1,1\n");
    nn_fit_options options = {
        .data = {ARCH_DOUBLE, .target = "y"}, .training.epochs = 2, .save = test_path("first")};
    ASSERT_OK(nn_fit_file(path, &options, NULL));

    nn_model *model;
    options = (nn_fit_options){.net.init = test_path("first"), .training.epochs = 2};
    ASSERT_OK(nn_fit_file(path, &options, &model));
    ck_assert(!model || nn_model_design(model)->type == ARCH_DOUBLE);
    nn_model_destroy(model);
    options.data.target = "b";
    ASSERT_STATUS(nn_fit_file(path, &options, NULL), ARCH_EINVAL, "targets differs");
}

static void count_dataset(const nn_dataset *data, bool test, void *rows)
{
    ((size_t *)rows)[test] = nn_dataset_rows(data);
}

TEST(every_process_gets_a_report_that_agrees_with_the_model)
{
    nn_fit_data data = {.path =
                            test_write_text("xor.csv", "a,b,y\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n"),
                        .test = test_write_text("test.csv", "a,b,y\n0,0,no\n0,1,yes\n1,1,yes\n")};
    size_t rows[2] = {0};
    nn_fit_options options = {
        .training = {.epochs = 300, .arg = rows}, .machine.rows = 3, .hooks.loaded = count_dataset};
    nn_model *model;
    nn_fit_report report;
    ASSERT_OK(nn_fit_job(&data, &options, &model, &report));
    ck_assert(report.rows == 4 && report.test_rows == 3 && report.machine.rows == 3);
    ck_assert_double_eq(report.score.accuracy, 1);
    ck_assert_double_eq_tol(report.test_score.accuracy, 2.0 / 3, 1e-12);
    ck_assert_double_lt(report.training.history[report.training.epochs - 1],
                        report.training.history[0]);
    ck_assert_str_eq(nn_schema_label(report.schema, 1), "yes");
    if (model) {
        ck_assert(rows[0] == 4 && rows[1] == 3);
        ck_assert_mem_eq(nn_model_design(model), &report.design, sizeof report.design);
    }
    nn_model_destroy(model);
    nn_fit_report_release(&report);
}

TEST(an_interrupted_job_names_its_checkpoint_and_removes_it_when_resumed)
{
    static const volatile sig_atomic_t raised = 1;
    nn_fit_options options = {.training.interrupt = &raised, .save = test_path("model")};
    nn_fit_report report;
    ASSERT_STATUS(nn_fit_job(&(nn_fit_data){.arrays = &xor_arrays}, &options, NULL, &report),
                  ARCH_EINTERRUPTED, "model.autosave");
    ck_assert_str_eq(report.training.checkpoint, test_path("model.autosave"));
    options.training = (nn_train_options){.resume = report.training.checkpoint};
    ASSERT_OK(nn_fit(&xor_arrays, &options, NULL));
    ck_assert(access(options.save, F_OK) == 0 && access(options.training.resume, F_OK) != 0);
    nn_fit_report_release(&report);
}

TEST_ALONE(a_checkpoint_that_cannot_be_written_does_not_cost_the_model)
{
    nn_fit_options options = {.training.checkpoint = "/dev/full"};
    nn_model *model;
    ASSERT_OK(nn_fit(&xor_arrays, &options, &model));
    ck_assert_ptr_nonnull(model);
    nn_model_destroy(model);
    ASSERT_STATUS(nn_fit(&xor_arrays, &options, NULL), ARCH_EIO, "/dev/full");
}

static arch_status train_with_own_rate(arch_node *node, void *arg)
{
    (void)arg;
    nn_dataset *data;
    nn_net *net;
    EXPECT_OK(nn_dataset_create(node, &xor_arrays, NULL, &data));
    EXPECT_OK(nn_net_create(data, NULL, &net));
    return nn_net_train(net, data, &(nn_train_options){.rate = 0.1 * (1 + arch_node_id(node))});
}

TEST(nodes_with_different_settings_are_reported)
{
    test_run_fails(TEST_GRID(1, 3), train_with_own_rate, NULL, ARCH_EMISUSE, "nn_net_train");
}

TEST(a_bad_path_is_found_before_any_training)
{
    int calls = 0;
    nn_fit_options options = {.training = {.keep_on_learning = count_to_five, .arg = &calls},
                              .save = test_path("absent/model")};
    ASSERT_STATUS(nn_fit(&xor_arrays, &options, NULL), ARCH_EIO, "absent/model");
    ck_assert_int_eq(calls, 0);

    nn_model *model;
    ASSERT_STATUS(nn_fit_file(NULL, NULL, &model), ARCH_EINVAL, "no data file");
    ASSERT_STATUS(nn_model_load(NULL, NULL, &model), ARCH_EINVAL, "no model file");
}
