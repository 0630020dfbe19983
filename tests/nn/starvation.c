/* Each allocation fails in turn, on every main path of the library. */
#include "nn/nn.h"
#include "tests/nn/data_support.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With one worker there are no races to find, and ThreadSanitizer would take minutes. */
#define TEST_STARVED(name, count) TEST_ALONE_OVER(name, test_thread_sanitized() ? 0 : (count))

static const arch_options two_nodes = {.rows = 2, .columns = 1, .workers = 1};
static const size_t hidden[] = {3};

/* In a model file, the first name ends just where the buffer of Jansson's lexer must grow. */
static const char BIRDS[] = "length_of_bill,island,kind\n1.5,north,auk\n2,south,auk\nNA,north,auk\n"
                            "7,south,\"gull\"\n8.5,east,gull\n9,north,gull\n";

/* ---- Data ---- */

static const test_bytes data_files[] = {
    BYTES("length,island,kind\n1.5,north,auk\nNA,süd,\"gull\"\n2,north,auk\n"),
    BYTES("\xFF\xFEx\0;\0y\0\n\0001\0,\0005\0;\0002\0\n\0003\0;\0004\0\n\0"),
    BYTES("2 2 1\n0 1\n1\n1 1\n0\n"),
    BYTES("+1 1:0.5 3:2\n-1 2:1\n"),
    BYTES("\0\0\x08\x02\0\0\0\x02\0\0\0\x02\x01\x02\x03\x04"),
    BYTES("\x93NUMPY\x01\0\x36\0{'descr':'|u1','fortran_order':True,'shape':(2,2),}  \n\1\2\3\4"),
};

typedef struct {
    const char *input, *result;
} paths;

static arch_status load_and_save_inputs(arch_node *node, void *arg)
{
    const paths *files = arg;
    nn_dataset *data;
    TRY(nn_dataset_load(node, files->input, NULL, &data));
    return spread_matrix_save(nn_dataset_inputs(data), files->result, SPREAD_FORMAT_NPY);
}

static arch_status load_data(const char *result, void *input)
{
    return arch_run(&two_nodes, load_and_save_inputs, &(paths){input, result});
}

/* After these files, the first is read in each of the five containers. */
TEST_STARVED(loading_data, COUNT_OF(data_files) + 5)
{
    size_t index = (size_t)_i, count = COUNT_OF(data_files);
    test_bytes file = data_files[index < count ? index : 0];
    unsigned char *packed = NULL;
    if (index >= count)
        packed = fuzz_pack(fuzz_containers[index - count], file.data, file.size, &file.size);
    const char *path = test_write_file("data", packed ? (char *)packed : file.data, file.size);
    free(packed);
    ck_assert_int_gt(test_starve(load_data, (void *)path), 20);
}

/* ---- Training ---- */

static nn_fit_options small_fit(void)
{
    return (nn_fit_options){.net = {.hidden = hidden, .hidden_count = 1},
                            .training = {.epochs = 2},
                            .machine = two_nodes};
}

static arch_status fit_arrays(const char *result, void *options)
{
    static const float inputs[] = {0, 0, 0, 1, 1, 0, 1, 1, 2, 1, 2, 0},
                       targets[] = {0, 1, 1, 0, 1, 0};
    const nn_arrays arrays = {.rows = 6,
                              .input_columns = 2,
                              .target_columns = 1,
                              .inputs = inputs,
                              .targets = targets,
                              .type = ARCH_FLOAT};
    nn_model *model;
    TRY(nn_fit(&arrays, options, &model));
    arch_status status = nn_model_export_c(model, result, "net");
    nn_model_destroy(model);
    return status;
}

TEST_STARVED(fitting_and_exporting, 4)
{
    nn_fit_options options = small_fit();
    options.net.layout = _i % 2 ? NN_LAYOUT_SPREAD : NN_LAYOUT_REPLICATED;
    if (_i == 1 || _i == 2) {
        options.machine.private_memory = ARCH_ON;
        options.training = (nn_train_options){
            .epochs = 2, .batch = 2, .dropout = 0.1, .validation = 0.3, .balance_classes = true};
    }
    ck_assert_int_gt(test_starve(fit_arrays, &options), 50);
}

typedef struct {
    const char *data;
    nn_fit_options options;
} training;

static arch_status train_to_checkpoint(const char *result, void *arg)
{
    training *job = arg;
    job->options.training.checkpoint = result;
    return nn_fit_file(job->data, &job->options, NULL);
}

static arch_status train_to_model(const char *result, void *arg)
{
    training *job = arg;
    job->options.save = result;
    arch_status status = nn_fit_file(job->data, &job->options, NULL);
    /* A model that could not be saved is kept elsewhere exactly if the message says so. */
    char rescued[PATH_MAX];
    snprintf(rescued, sizeof rescued, "%s.rescued", result);
    bool named = status != ARCH_OK && strstr(arch_error_message(), rescued);
    return (remove(rescued) == 0) == named ? status : ARCH_FAIL(ARCH_EFAIL, "a stray rescue");
}

TEST_STARVED(writing_a_checkpoint, 2)
{
    training job = {test_write_text("data", BIRDS), small_fit()};
    job.options.training.scheme = _i ? NN_PSBP : 0;
    ck_assert_int_gt(test_starve(train_to_checkpoint, &job), 100);
}

TEST_STARVED(resuming_and_saving, 1)
{
    training job = {test_write_text("data", BIRDS), small_fit()};
    ASSERT_OK(train_to_checkpoint(test_path("checkpoint"), &job));
    job.options.training = (nn_train_options){.epochs = 3, .resume = test_path("checkpoint")};
    ck_assert_int_gt(test_starve(train_to_model, &job), 100);
}

/* ---- Predicting ---- */

typedef struct {
    const char *model, *data;
    double sum; /* of all that was predicted, once known */
} prediction;

static arch_status score(const nn_model *model, const char *data, double *loss)
{
    nn_stream *stream;
    nn_evaluation evaluation;
    nn_importance importance;
    TRY(nn_stream_open(nn_model_schema(model), data,
                       &(nn_stream_options){.with_targets = true, .keep = "island"}, &stream));
    arch_status status = nn_model_importance(model, stream, NULL, &importance, &evaluation);
    nn_stream_close(stream);
    TRY(status);
    *loss = evaluation.loss;
    nn_evaluation_release(&evaluation);
    nn_importance_release(&importance);
    return ARCH_OK;
}

static arch_status predict_in_every_way(const nn_model *model, prediction *job)
{
    double by_text[2], by_number[2], loss;
    TRY(nn_model_predict(model, (const char *[]){"3", "south"}, by_text, NULL));
    TRY(nn_model_predict_numbers(model, 1, (double[]){NAN, 1}, by_number, NULL));
    TRY(score(model, job->data, &loss));
    double sum = by_text[0] + by_number[0] + loss;
    if (job->sum == 0)
        job->sum = sum;
    return sum == job->sum ? ARCH_OK : ARCH_FAIL(ARCH_EFAIL, "the predictions have changed");
}

static arch_status load_and_predict(const char *result, void *arg)
{
    (void)result;
    prediction *job = arg;
    nn_model *model;
    TRY(nn_model_load(job->model, NULL, &model));
    arch_status status = predict_in_every_way(model, job);
    nn_model_destroy(model);
    return status;
}

TEST_STARVED(loading_a_model_and_predicting, 1)
{
    training job = {test_write_text("data", BIRDS), small_fit()};
    ASSERT_OK(train_to_model(test_path("model"), &job));
    ck_assert_int_gt(test_starve(load_and_predict, &(prediction){test_path("model"), job.data, 0}),
                     100);
}

/* ---- Associative memories ---- */

typedef struct {
    nn_memory_kind kind;
    const char *patterns, *memory, *result;
} recollection;

static arch_status store_and_recall(arch_node *node, void *arg)
{
    const recollection *job = arg;
    nn_bit_list patterns = {0};
    nn_memory *memory;
    TRY(nn_bit_list_read(&patterns, job->patterns, NULL));
    const nn_memory_design design = {.kind = job->kind, .bits = patterns.bits};
    TRY(nn_memory_create(node, &design, &memory));
    nn_memory_store(memory, patterns.words, NULL, patterns.count);
    TRY(nn_memory_save(memory, job->memory));
    TRY(nn_memory_load(node, job->memory, &memory));
    nn_memory_recall(memory, patterns.words, NULL, patterns.words);

    nn_capacity capacity;
    double exact;
    TRY(nn_capacity_measure(node, &design, NULL, &capacity));
    TRY(nn_noise_measure(node, &design, 2, &(double){0.1}, 1, NULL, &exact));
    return arch_node_id(node) ? ARCH_OK : nn_bit_list_save(&patterns, job->result, NN_BITS_CSV);
}

static arch_status remember(const char *result, void *arg)
{
    ((recollection *)arg)->result = result;
    return arch_run(&two_nodes, store_and_recall, arg);
}

TEST_STARVED(storing_and_recalling, 2)
{
    const char *patterns = _i ? "P1 4 2 1010 0110\n" : "1,0,1,0,0,1,1,0\n1,1,1,1,0,0,0,0\n";
    recollection job = {_i ? NN_SDM : NN_HOPFIELD, test_write_text("patterns", patterns),
                        test_path("memory"), NULL};
    ck_assert_int_gt(test_starve(remember, &job), 100);
}

/* ---- Controllers ---- */

static void drift(const double *point, const double *control, double *rate, void *self)
{
    (void)self;
    *rate = *point + *control;
}

static arch_status train_controller(arch_node *node, void *path)
{
    const nn_plant plant = {.ops = &(const nn_plant_ops){.rate = drift},
                            .states = 1,
                            .controls = 1,
                            .region = &(const nn_range){-0.3, 0.3, 3},
                            .limits = &(const nn_range){-2, 2, 0}};
    const nn_control_options options = {.iterations = 2};
    nn_controller *controller;
    nn_control_report report;
    TRY(nn_controller_create(&plant, &(nn_controller_options){.max_steps = 20}, &controller));
    TRY(nn_controller_train(controller, arch_world(node), &options, &report));
    TRY(nn_controller_assess(controller, arch_world(node), &options, &report));
    if (arch_node_id(node) != 0)
        return ARCH_OK;
    TRY(nn_rbf_save(nn_controller_net(controller), path));
    return nn_rbf_read(nn_controller_net(controller), path);
}

static arch_status control(const char *result, void *arg)
{
    (void)arg;
    return arch_run(&two_nodes, train_controller, (void *)result);
}

TEST_STARVED(training_a_controller, 1)
{
    ck_assert_int_gt(test_starve(control, NULL), 50);
}

/* ---- Reports ---- */

static arch_status report(const char *result, void *arg)
{
    const nn_series series = {.name = "error", .count = 3, .y = (const double[]){3, 2, 1.5}};
    TRY(nn_plot_save(&(nn_plot){.title = "a plot", .series = &series, .series_count = 1}, 1,
                     result));
    nn_table *table;
    TRY(nn_table_create_headed("name|value", &table));
    nn_table_add_text(table, "pi");
    nn_table_add_number(table, 3.14159, 2);
    arch_status status = nn_table_write(table, arg, NN_TABLE_TEXT);
    nn_table_destroy(table);
    return status;
}

TEST_STARVED(drawing_and_tabulating, 1)
{
    FILE *out = fopen(test_path("table"), "w");
    ck_assert_int_gt(test_starve(report, out), 5);
    fclose(out);
}
