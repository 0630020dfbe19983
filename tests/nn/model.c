#include "nn/model/model_impl.h"

#include "nn/nn.h"
#include "tests/support/comma_locale.h"
#include "tests/support/test.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { INPUTS = 3, HIDDEN = 17, OUTPUTS = 2, ROWS = 401 };
enum { SECOND_LAYER = (INPUTS + 1) * HIDDEN, PARAMETERS = SECOND_LAYER + (HIDDEN + 1) * OUTPUTS };

/* A random classifier, rows for it, and the probabilities that plain loops give. */
typedef struct {
    nn_model *model;
    double inputs[ROWS][INPUTS];
    double expected[ROWS][OUTPUTS];
} example;

static double unit_sum(const double *layer, size_t inputs, size_t units, size_t unit,
                       const double *x)
{
    double sum = layer[units * inputs + unit];
    for (size_t i = 0; i < inputs; i++)
        sum += layer[unit * inputs + i] * x[i];
    return sum;
}

static void plain_forward(const double *parameters, const double *x, double *y)
{
    double hidden[HIDDEN];
    for (size_t unit = 0; unit < HIDDEN; unit++)
        hidden[unit] = tanh(unit_sum(parameters, INPUTS, HIDDEN, unit, x));
    for (size_t unit = 0; unit < OUTPUTS; unit++)
        y[unit] = exp(unit_sum(parameters + SECOND_LAYER, HIDDEN, OUTPUTS, unit, hidden));
    y[0] /= y[0] + y[1];
    y[1] = 1 - y[0];
}

static void make_example(example *e)
{
    test_random random = {4};
    double parameters[PARAMETERS];
    for (size_t i = 0; i < PARAMETERS; i++)
        parameters[i] = test_random_uniform(&random, -1, 1);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t i = 0; i < INPUTS; i++)
            e->inputs[row][i] = test_random_uniform(&random, -2, 2);
        plain_forward(parameters, e->inputs[row], e->expected[row]);
    }
    nn_design design = {2,          {INPUTS, HIDDEN, OUTPUTS}, ARCH_DOUBLE, NN_TANH,
                        NN_SOFTMAX, .loss = NN_CROSS_ENTROPY};
    nn_model_info info = {design, .layout = NN_LAYOUT_SPREAD, .grid_rows = 2, .grid_columns = 3};
    ASSERT_OK(nn_schema_create(INPUTS, OUTPUTS, NN_TASK_CLASSIFY, &info.schema));
    ASSERT_OK(nn_model_create(&info, &e->model));
    nn_pack_all(&e->model->packing, parameters, e->model->weights);
}

/* Predicts every row in all three ways. Returns argument if all agree with the plain loops. */
static void *predict_all(void *argument)
{
    const example *e = argument;
    double by_numbers[ROWS][OUTPUTS];
    double by_forward[ROWS][OUTPUTS];
    size_t classes[ROWS];
    bool right =
        nn_model_predict_numbers(e->model, ROWS, *e->inputs, *by_numbers, classes) == ARCH_OK &&
        nn_model_forward(e->model, ROWS, e->inputs, by_forward) == ARCH_OK;
    for (size_t row = 0; right && row < ROWS; row++) {
        char text[INPUTS][32];
        for (size_t i = 0; i < INPUTS; i++)
            snprintf(text[i], sizeof text[i], "%.17g", e->inputs[row][i]);
        double by_text[OUTPUTS];
        nn_answer answer;
        size_t best = e->expected[row][1] > 0.5;
        right = nn_model_predict(e->model, (const char *[]){text[0], text[1], text[2]}, by_text,
                                 &answer) == ARCH_OK &&
                classes[row] == best && strcmp(answer.label, best ? "1" : "0") == 0;
        for (size_t i = 0; right && i < OUTPUTS; i++)
            right = fabs(by_numbers[row][i] - e->expected[row][i]) < 1e-12 &&
                    by_text[i] == by_numbers[row][i] && by_forward[row][i] == by_numbers[row][i];
    }
    return right ? argument : NULL;
}

TEST(threads_that_share_a_model_all_match_plain_loops)
{
    example e;
    make_example(&e);
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, predict_all, &e), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        ck_assert_ptr_nonnull(result);
    }
    nn_model_destroy(e.model);
}

TEST(bad_rows_are_refused_and_results_are_optional)
{
    example e;
    make_example(&e);
    ASSERT_STATUS(nn_model_predict(e.model, (const char *[]){"1", "two", "3"}, NULL, NULL),
                  ARCH_EFORMAT, "two");
    ASSERT_OK(nn_model_predict(e.model, (const char *[]){NULL, "", "NA"}, NULL, NULL));
    ASSERT_OK(nn_model_predict_numbers(e.model, 0, NULL, NULL, NULL));
    ASSERT_OK(nn_model_predict_numbers(e.model, ROWS, *e.inputs, NULL, NULL));
    for (size_t i = 0; i < INPUTS; i++)
        e.inputs[299][i] = INFINITY;
    ASSERT_STATUS(nn_model_predict_numbers(e.model, ROWS, *e.inputs, NULL, NULL), ARCH_ENUMERIC,
                  "row 300");

    nn_stream *stream;
    nn_evaluation evaluation;
    ASSERT_OK(
        nn_stream_open(nn_model_schema(e.model), test_write_text("x", "1,2,3\n"), NULL, &stream));
    ASSERT_STATUS(nn_model_evaluate(e.model, stream, &evaluation), ARCH_EINVAL, "with targets");
    nn_stream_close(stream);

    nn_schema *narrow;
    ASSERT_OK(nn_schema_create(1, OUTPUTS, NN_TASK_CLASSIFY, &narrow));
    ASSERT_OK(nn_stream_open(narrow, test_write_text("x", "1,0\n"),
                             &(nn_stream_options){.with_targets = true}, &stream));
    ASSERT_STATUS(nn_model_evaluate(e.model, stream, &evaluation), ARCH_EINVAL, "model's schema");
    nn_stream_close(stream);
    nn_schema_destroy(narrow);
    nn_model_destroy(e.model);
}

static void assert_same_files(const char *a, const char *b)
{
    size_t sizes[2];
    char *bytes[] = {test_read_file(test_path(a), &sizes[0]),
                     test_read_file(test_path(b), &sizes[1])};
    ck_assert_uint_eq(sizes[0], sizes[1]);
    ck_assert(memcmp(bytes[0], bytes[1], sizes[0]) == 0);
    free(bytes[0]);
    free(bytes[1]);
}

/* The second layer takes several parts. */
TEST_ALONE_OVER(a_fitted_or_loaded_model_saves_the_bytes_of_its_net, 2)
{
    test_write_text("data.csv", "x,kind,y\n0.1,a,1.5\n1.75,b,2.25\n,a,0.125\n3.5,b,7.5\n");
    nn_fit_options options = {
        .data = {.type = _i ? ARCH_DOUBLE : ARCH_FLOAT, .target = _i ? "kind" : "y"},
        .net = {(const size_t[]){700, 401}, 2, .layout = NN_LAYOUT_SPREAD + _i},
        .training = {.epochs = 2},
        .save = test_path("net"),
        .machine = {.rows = 1, .columns = 2},
    };
    nn_model *model;
    ASSERT_OK(nn_fit_file(test_path("data.csv"), &options, &model));
    ASSERT_OK(nn_model_save(model, test_path("fitted")));
    ASSERT_STATUS(nn_model_save(model, test_path("no/model")), ARCH_EIO, "no/model");
    nn_model_destroy(model);
    assert_same_files("net", "fitted");

    ASSERT_OK(nn_model_load(test_path("net"), NULL, &model));
    ASSERT_OK(nn_model_save(model, test_path("loaded")));
    nn_model_destroy(model);
    assert_same_files("net", "loaded");

    nn_model_info info;
    ASSERT_OK(nn_model_describe(test_path("loaded"), &info));
    ck_assert(info.design.widths[2] == 401 && info.layout == options.net.layout);
    ck_assert(info.grid_columns == (_i ? 1 : 2) && !info.checkpoint);
    ck_assert((info.design.members > 0) == _i);
    ck_assert_str_eq(nn_schema_input_column(info.schema, 0)->name, "x");
    nn_schema_destroy(info.schema);
}

static arch_status train_and_save(arch_node *node, void *unused)
{
    (void)unused;
    nn_dataset *data;
    nn_net *net;
    EXPECT_OK(nn_dataset_load(node, test_path("data.csv"), NULL, &data));
    EXPECT_OK(nn_net_create(data, NULL, &net));
    EXPECT_OK(nn_net_train(net, data, &(nn_train_options){.epochs = 5}));
    EXPECT_OK(nn_net_save(net, test_path("model")));
    nn_net_destroy(net);
    nn_dataset_destroy(data);
    return ARCH_OK;
}

typedef struct {
    char *bytes[3];
    size_t sizes[3];
    double prediction;
} products;

static products make_products(void)
{
    static const char *const names[] = {"model", "model.c", "plot.svg"};
    products made;
    nn_model *model;
    test_run_on(1, 2, train_and_save, NULL);
    ASSERT_OK(nn_model_load(test_path("model"), NULL, &model));
    ASSERT_OK(nn_model_predict(model, (const char *[]){"1.25", "b"}, &made.prediction, NULL));
    ASSERT_OK(nn_model_export_c(model, test_path("model.c"), "m"));
    nn_model_destroy(model);
    nn_series series = {.count = 2, .y = (const double[]){0.25, 0.3}};
    ASSERT_OK(
        nn_plot_save(&(nn_plot){.series = &series, .series_count = 1}, 1, test_path("plot.svg")));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        made.bytes[i] = test_read_file(test_path(names[i]), &made.sizes[i]);
    return made;
}

TEST_ALONE(a_decimal_comma_locale_changes_no_byte)
{
    test_write_text("data.csv", "x,kind,y\n0.5,a,1.5\n1.75,b,2.25\n2.5,a,0.125\n3.5,b,7.5\n");
    products plain = make_products();
    test_comma_locale_enter();
    products comma = make_products();
    test_comma_locale_leave();

    ck_assert_double_eq(comma.prediction, plain.prediction);
    for (size_t i = 0; i < COUNT_OF(plain.bytes); i++) {
        ck_assert_uint_eq(comma.sizes[i], plain.sizes[i]);
        ck_assert_mem_eq(comma.bytes[i], plain.bytes[i], plain.sizes[i]);
        free(comma.bytes[i]);
        free(plain.bytes[i]);
    }
}
