/* nnsim train: the program that every node runs. */
#include "nn/nnsim/network/train_impl.h"

#include "nn/fit/fit_impl.h"
#include "nn/net/net_impl.h"
#include "nn/nnsim/cli/cli_impl.h"
#include "nn/train/scheme/scheme_impl.h"

#include <inttypes.h>

typedef struct {
    const cli_train_job *job;
    const cli_file *outputs;
} request;

static bool is_first(const cli_training *training)
{
    return arch_node_id(training->node) == 0;
}

static arch_status generate_data(cli_training *training)
{
    nn_synthetic task = training->job->synthetic;
    task.type = training->job->reading.type;
    arch_status status = nn_dataset_generate(training->node, &task, &training->data);
    task.first_row = task.rows;
    task.rows = (task.rows + 4) / 5;
    return status == ARCH_OK ? nn_dataset_generate(training->node, &task, &training->test) : status;
}

static arch_status load_test_data(cli_training *training)
{
    const cli_train_job *job = training->job;
    nn_dataset_options options = {.type = job->reading.type,
                                  .schema = nn_dataset_schema(training->data),
                                  .reader = job->reading.reader,
                                  .targets = job->test_targets};
    arch_status status = nn_dataset_load(training->node, job->test, &options, &training->test);
    if (status == ARCH_OK && is_first(training))
        cli_dataset_remarks(training->test);
    return status;
}

static arch_status load_data(cli_training *training)
{
    const cli_train_job *job = training->job;
    arch_status status =
        job->data ? nn_dataset_load(training->node, job->data, &job->reading, &training->data)
                  : generate_data(training);
    if (status == ARCH_EINVAL && job->reading.schema && !job->training.resume)
        return ARCH_FAIL(status, "%s; --weights-only takes just the weights of %s",
                         cli_last_failure().text, job->net.init);
    if (status == ARCH_OK && is_first(training)) {
        cli_note("%s", nn_dataset_summary(training->data));
        cli_dataset_remarks(training->data);
    }
    return status == ARCH_OK && job->test ? load_test_data(training) : status;
}

static arch_status train(cli_training *training)
{
    const cli_train_job *job = training->job;
    nn_train_options options = job->training;
    options.progress = cli_training_progress;
    options.arg = training;
    if (options.checkpoint)
        options.interrupt = cli_signals_defer();

    arch_status status = ARCH_OK;
    double *weights = NULL;
    if (job->class_weights) {
        const nn_schema *schema = nn_dataset_schema(training->data);
        weights = arch_alloc(training->node, nn_schema_outputs(schema), sizeof *weights);
        status =
            weights ? cli_class_weights_parse(job->class_weights, schema, weights) : ARCH_ENOMEM;
        status = arch_agree(arch_world(training->node), status);
        options.class_weights = weights;
    }
    if (status == ARCH_OK)
        status = nn_net_train(training->net, training->data, &options);
    arch_free(weights);
    return status;
}

/* The model is saved first, so that no later failure can cost it. */
static arch_status conclude(cli_training *training)
{
    const cli_train_job *job = training->job;
    const nn_train_report *report = nn_net_report(training->net);
    if (report->ending == NN_END_INTERRUPTED)
        return ARCH_FAIL(ARCH_EINTERRUPTED,
                         "interrupted after epoch %zu; continue with --resume %s", report->epochs,
                         job->training.checkpoint);

    cli_signals_defer();
    arch_status status = job->model ? nn_net_save(training->net, job->model) : ARCH_OK;
    if (status == ARCH_OK)
        status = nn_net_evaluate(training->net, training->data, &training->data_score);
    if (status == ARCH_OK && training->test)
        status = nn_net_evaluate(training->net, training->test, &training->test_score);
    if (status != ARCH_OK || !is_first(training))
        return status;
    status = cli_training_print(training);
    return cli_later_failure(status, job->plot ? cli_training_plot(training, job->plot) : ARCH_OK);
}

/* A failure ends the run, which then frees what the nodes hold. */
static arch_status run_node(arch_node *node, void *argument)
{
    const request *asked = argument;
    cli_training training = {.job = asked->job, .node = node};
    arch_status status = is_first(&training) ? cli_files_probe(asked->outputs) : ARCH_OK;
    status = arch_agree(arch_world(node), status);
    if (status == ARCH_OK)
        status = load_data(&training);
    if (status != ARCH_OK)
        return status;

    status =
        nn_net_create_for(training.data, &asked->job->net, &asked->job->training, &training.net);
    if (status == ARCH_OK)
        status = train(&training);
    if (status == ARCH_OK)
        status = conclude(&training);
    if (status != ARCH_OK)
        return status;

    nn_net_destroy(training.net);
    nn_dataset_destroy(training.test);
    nn_dataset_destroy(training.data);
    return ARCH_OK;
}

/* Completes the job from the file of --init or --resume. */
static arch_status inherit(cli_train_job *job, const arch_options *options)
{
    arch_status status = nn_heritage_read(job->net.init, options, &job->heritage);
    /* To the library, a seed of 0 is none. */
    if (job->training.resume && cli_given("--seed") && !job->net.seed && job->heritage.seed)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s was trained with seed %" PRIu64 ", and cannot go on with 0",
                         job->training.resume, job->heritage.seed);
    if (!cli_given("--precision"))
        job->reading.type = job->heritage.type;
    if (job->data && !job->weights_only)
        job->reading.schema = job->heritage.schema;
    if (job->reading.schema && !job->training.resume)
        cli_note("note: columns, labels and scaling are those of %s", job->net.init);
    return status;
}

int cli_train_run(cli_train_job *job, const cli_file *outputs)
{
    arch_options options = cli_given_options();
    request asked = {.job = job, .outputs = outputs};
    arch_status status = job->net.init ? inherit(job, &options) : ARCH_OK;
    arch_model machine;
    options.machine = job->machine ? &machine : NULL;
    if (status == ARCH_OK && job->machine)
        status = cli_machine_load(job->machine, &machine);
    nn_grid_choose(&options, job->net.layout, job->training.resume ? &job->heritage : NULL);
    if (status == ARCH_OK)
        nn_workers_choose_for_data(&options, job->data, NULL, &job->reading, &job->net,
                                   &job->training);
    if (status == ARCH_OK)
        status = nn_scheme_choose_grid(job->training.scheme, &options);
    if (status == ARCH_OK)
        status = arch_run(&options, run_node, &asked);
    nn_schema_destroy(job->heritage.schema);
    return cli_exit_status(status);
}
