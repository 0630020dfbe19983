/* Making nets, their parameters and outputs, and their files. */
#include "tests/nn/serial.h"

#include "nn/model/model_impl.h"
#include "nn/net/net_impl.h"

#include <math.h>

static nn_dataset *generate(nn_synthetic_kind kind, size_t rows, size_t inputs, size_t outputs)
{
    nn_dataset *data;
    EXPECT_OK(nn_dataset_generate(arch_self(),
                                  &(nn_synthetic){kind, rows, inputs, outputs, .seed = 1}, &data));
    return data;
}

static nn_layout_kind automatic_layout(const nn_design *design, const nn_demand *demand)
{
    nn_layout_kind kind = NN_LAYOUT_AUTO;
    EXPECT_OK(nn_layout_choose(design, demand, &kind));
    return kind;
}

static arch_status check_choices(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    static const struct {
        bool classes;
        nn_activation asked_output;
        nn_loss asked_loss;
        nn_activation output;
        nn_loss loss;
    } cases[] = {
        {true, 0, 0, NN_SOFTMAX, NN_CROSS_ENTROPY},
        {true, NN_TANH, 0, NN_TANH, NN_MSE},
        {true, NN_LOGISTIC, 0, NN_LOGISTIC, NN_CROSS_ENTROPY},
        {true, 0, NN_MSE, NN_SOFTMAX, NN_MSE},
        {false, 0, 0, NN_LINEAR, NN_MSE},
        {false, NN_LOGISTIC, 0, NN_LOGISTIC, NN_MSE},
        {false, 0, NN_CROSS_ENTROPY, NN_LOGISTIC, NN_CROSS_ENTROPY},
    };
    nn_dataset *data[] = {generate(NN_SYNTHETIC_NOISE, 9, 4, 1),
                          generate(NN_SYNTHETIC_CLUSTERS, 9, 4, 3)};
    nn_net *net;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nn_net_options o = {.output_activation = cases[i].asked_output,
                            .loss = cases[i].asked_loss};
        EXPECT_OK(nn_net_create(data[cases[i].classes], &o, &net));
        const nn_design *design = nn_net_design(net);
        EXPECT(design->layers == 2 && design->widths[1] == 32 && design->activation == NN_TANH);
        EXPECT(design->output_activation == cases[i].output && design->loss == cases[i].loss);
        nn_net_destroy(net);
    }

    static const size_t empty[] = {5, 0}, vast[] = {1U << 30, 1U << 30};
    static const struct {
        nn_net_options options;
        const char *message;
    } faults[] = {
        {{empty, .hidden_count = 2}, "layer 2"},
        {{.activation = NN_SOFTMAX}, "hidden units"},
        {{.output_activation = NN_SOFTMAX}, "two outputs"},
        {{.output_activation = NN_TANH, .loss = NN_CROSS_ENTROPY}, "not tanh"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        EXPECT_STATUS(nn_net_create(data[0], &faults[i].options, &net), ARCH_EINVAL,
                      faults[i].message);
    EXPECT_STATUS(nn_net_create(data[0], &(nn_net_options){vast, .hidden_count = 2}, &net),
                  ARCH_ENOMEM, "too large");
    EXPECT(net == NULL);

    nn_design design = {2, {784, 64, 10}, ARCH_FLOAT, NN_TANH, NN_TANH, .loss = NN_MSE};
    nn_demand many = {.patterns = 60000}, few = {.patterns = 9};
    EXPECT_EQ(automatic_layout(&design, &many), NN_LAYOUT_REPLICATED);
    EXPECT_EQ(automatic_layout(&design, &few), NN_LAYOUT_REPLICATED);
    design.widths[1] = arch_memory_limit() / 784 / 64;
    EXPECT_EQ(automatic_layout(&design, &many), NN_LAYOUT_SPREAD);
    many.node_planes = 1; /* which only the replicated layout supports */
    many.method = "a scheme";
    EXPECT_EQ(automatic_layout(&design, &many), NN_LAYOUT_REPLICATED);

    const size_t large[] = {1U << 20, arch_memory_limit() >> 20};
    EXPECT_STATUS(nn_net_create(data[0], &(nn_net_options){large, .hidden_count = 2}, &net),
                  ARCH_ENOMEM, "too large for memory", "spread");
    return ARCH_OK;
}

TEST(what_is_left_open_follows_from_the_data)
{
    test_run_on(1, 3, check_choices, NULL);
}

/* The first layer takes two parts of a file. */
enum { INPUTS = 1100, UNITS = 250, OUTPUTS = 3 };
enum { WIDE_PARAMETERS = (INPUTS + 1) * UNITS + (UNITS + 1) * OUTPUTS };

static void expect_glorot(const double *w)
{
    double range = sqrt(6.0 / (INPUTS + UNITS)), largest = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < INPUTS * UNITS; i++) {
        largest = fmax(largest, fabs(w[i]) / range);
        sum += w[i] / range;
        squares += w[i] * w[i] / (range * range);
    }
    EXPECT_NEAR(largest, 1, 1e-3);
    EXPECT_NEAR(sum / (INPUTS * UNITS), 0, 0.005);
    EXPECT_NEAR(squares / (INPUTS * UNITS), 1.0 / 3, 0.005);
    for (size_t j = 0; j < UNITS; j++)
        EXPECT(w[INPUTS * UNITS + j] == 0);
}

static arch_status save_and_load(arch_node *node, void *arg)
{
    nn_layout_kind layout = *(const nn_layout_kind *)arg;
    nn_dataset *data = generate(NN_SYNTHETIC_CLUSTERS, 5, INPUTS, OUTPUTS);
    double *saved = arch_alloc(node, WIDE_PARAMETERS, 2 * sizeof(double));
    double *loaded = saved + WIDE_PARAMETERS;
    const size_t hidden[] = {UNITS}, other[] = {7};
    const char *path = test_path("model");

    nn_net *net;
    EXPECT_OK(nn_net_create(data, &(nn_net_options){hidden, 1, NN_RELU, .layout = layout}, &net));
    EXPECT_OK(nn_net_get_parameters(net, saved));
    EXPECT_OK(nn_net_save(net, path));
    EXPECT_STATUS(nn_net_save(net, test_path("no/model")), ARCH_EIO, "no/model");

    nn_net_options init = {.init = path, .layout = 3 - layout, .seed = 1};
    EXPECT_OK(nn_net_create(data, &init, &net));
    EXPECT_EQ(nn_net_design(net)->activation, NN_RELU);
    EXPECT_OK(nn_net_get_parameters(net, loaded));
    for (size_t i = 0; i < WIDE_PARAMETERS; i++)
        EXPECT(saved[i] == loaded[i]);
    if (arch_node_id(node) == 0)
        expect_glorot(saved);

    nn_score score;
    nn_dataset *narrow = generate(NN_SYNTHETIC_CLUSTERS, 5, 21, OUTPUTS);
    EXPECT_STATUS(nn_net_evaluate(net, narrow, &score), ARCH_EINVAL, "1100 inputs", "21");
    EXPECT_STATUS(nn_net_create(narrow, &init, &net), ARCH_EFORMAT, path, "1100 inputs", "21");
    EXPECT_STATUS(nn_net_create(data, &(nn_net_options){other, 1, .init = path}, &net), ARCH_EINVAL,
                  "250 units", "7");
    EXPECT_STATUS(nn_net_create(data, &(nn_net_options){.init = test_path("none")}, &net), ARCH_EIO,
                  "none");
    return ARCH_OK;
}

TEST_OVER(a_saved_net_starts_another_in_the_other_layout, 2)
{
    nn_layout_kind layout = NN_LAYOUT_SPREAD + _i;
    test_run(&((arch_options){2, 2, .private_memory = ARCH_ON}), save_and_load, &layout);

    nn_model_file *file;
    size_t count;
    ASSERT_OK(nn_model_file_open(test_path("model"), NULL, &file));
    const nn_tensor *tensors = nn_tensor_file_list(file->tensors, &count);
    static const char *const names[] = {"0.weight", "0.bias", "2.weight", "2.bias"};
    ck_assert_uint_eq(count, COUNT_OF(names));
    for (size_t i = 0; i < count; i++)
        ck_assert_str_eq(tensors[i].name, names[i]);
    ck_assert(tensors[0].shape[0] == UNITS && tensors[0].shape[1] == INPUTS);
    ck_assert(file->layout == layout && file->grid_rows == 2 && file->grid_columns == 2);
    nn_model_file_close(file);
}

static arch_status check_scores(arch_node *node, void *arg)
{
    (void)node;
    const task *t = arg;
    for (nn_layout_kind layout = NN_LAYOUT_SPREAD; layout <= NN_LAYOUT_REPLICATED; layout++) {
        learner l = learner_create(t, layout, 0);
        nn_score score;
        spread_matrix *outputs;
        double y[TASK_ROWS][3], loss = 0, hits = 0;
        EXPECT_OK(nn_net_evaluate(l.net, l.data, &score));
        EXPECT_OK(nn_net_outputs(l.net, l.data, &outputs));
        spread_matrix_gather(outputs, y, 3);

        for (size_t i = 0; i < t->rows; i++) {
            hits += y[i][i % 3] == fmax(y[i][0], fmax(y[i][1], y[i][2]));
            for (size_t j = 0; j < 3; j++) {
                double target = t->targets[i * 3 + j];
                loss += t->classes ? -target * log(y[i][j]) : pow(y[i][j] - target, 2) / 3;
            }
        }
        double error = serial_error(t, t->start, NULL, t->rows, NULL, NULL);
        EXPECT_NEAR(score.loss, error, 1e-12);
        EXPECT_NEAR(loss / (double)t->rows, error, 1e-12);
        EXPECT(isnan(t->classes ? score.rmse : score.accuracy));
        EXPECT_NEAR(t->classes ? score.accuracy : score.rmse,
                    t->classes ? hits / (double)t->rows : sqrt(error), 1e-12);
    }
    return ARCH_OK;
}

TEST_OVER(outputs_and_scores_match_plain_loops, 2)
{
    static task t;
    task_small(&t, _i ? 150 : 37, _i);
    test_run_on(2, 2, check_scores, &t);
}

static arch_status score_other_data(arch_node *node, void *arg)
{
    (void)arg;
    nn_dataset *first, *rescaled, *relabelled, *alike;
    nn_dataset_options unscaled = {.scale = NN_SCALE_NONE};
    EXPECT_OK(nn_dataset_load(node, test_path("first"), NULL, &first));
    EXPECT_OK(nn_dataset_load(node, test_path("second"), NULL, &rescaled));
    EXPECT_OK(nn_dataset_load(node, test_path("third"), NULL, &relabelled));
    EXPECT_OK(nn_dataset_load(node, test_path("second"),
                              &(nn_dataset_options){.schema = nn_dataset_schema(first)}, &alike));
    nn_net *net;
    nn_score score;
    EXPECT_OK(nn_net_create(first, NULL, &net));
    EXPECT_OK(nn_net_evaluate(net, alike, &score));
    EXPECT_STATUS(nn_net_evaluate(net, rescaled, &score), ARCH_EINVAL, "other scaling");
    EXPECT_STATUS(nn_net_evaluate(net, relabelled, &score), ARCH_EINVAL, "labels");
    EXPECT_STATUS(nn_net_train(net, rescaled, NULL), ARCH_EINVAL, "other scaling");

    /* Unscaled files with the same labels need no common schema. */
    EXPECT_OK(nn_dataset_load(node, test_path("first"), &unscaled, &first));
    EXPECT_OK(nn_dataset_load(node, test_path("second"), &unscaled, &alike));
    EXPECT_OK(nn_net_create(first, NULL, &net));
    EXPECT_OK(nn_net_evaluate(net, alike, &score));
    return ARCH_OK;
}

TEST(data_that_is_encoded_otherwise_is_refused)
{
    test_write_text("first", "x,y\n0.5,a\n1.5,b\n2.5,a\n");
    test_write_text("second", "x,y\n0.5,a\n7.5,b\n9.5,b\n");
    test_write_text("third", "x,y\n0.5,b\n1.5,c\n2.5,b\n");
    test_run_on(1, 2, score_other_data, NULL);
}

/* So wide a layer makes the spread layout take the patterns in several portions. */
static arch_status score_in_portions(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    nn_dataset *data = generate(NN_SYNTHETIC_CLUSTERS, 1500, 2, 2);
    const size_t hidden[] = {4096};
    nn_score scores[2];
    for (int k = 0; k < 2; k++) {
        nn_net *net;
        EXPECT_OK(nn_net_create(data, &(nn_net_options){hidden, 1, .layout = NN_LAYOUT_SPREAD + k},
                                &net));
        EXPECT_OK(nn_net_evaluate(net, data, &scores[k]));
    }
    EXPECT_NEAR(scores[0].loss, scores[1].loss, 1e-5);
    EXPECT_NEAR(scores[0].accuracy, scores[1].accuracy, 0.002);
    return ARCH_OK;
}

TEST(the_layouts_agree_on_many_activations)
{
    test_run_on(2, 2, score_in_portions, NULL);
}
