/* nnsim train: the library's job, with the console and the signals hooked in. */
#include "nn/nnsim/network/train_impl.h"

#include <inttypes.h>

static void describe_data(const nn_dataset *data, bool test, void *arg)
{
    (void)arg;
    if (!test)
        cli_note("%s", nn_dataset_summary(data));
    for (size_t i = 0; nn_dataset_remark(data, i); i++)
        cli_remark(nn_dataset_remark(data, i));
    cli_progress("preparing to train");
}

static void pass_remark(const nn_remark *remark, void *arg)
{
    (void)arg;
    cli_remark(remark);
    cli_progress("training");
}

static arch_status weigh_classes(const nn_schema *schema, double *weights, void *arg)
{
    const cli_train_request *request = arg;
    return cli_class_weights_parse(request->class_weights, schema, weights);
}

static arch_status begin(const nn_fit_report *report, void *arg)
{
    const nn_fit_options *options = &((const cli_train_request *)arg)->options;
    /* To the library, a seed of 0 is none. */
    if (cli_given("--seed") && options->net.seed != report->training.seed)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s was trained with seed %" PRIu64 ", and cannot go on with 0",
                         options->training.resume, report->training.seed);
    /* Until now there was nothing to lose, and a signal simply ended the process. */
    if (options->save || options->training.checkpoint)
        cli_signals_defer();
    cli_training_announce(report);
    return ARCH_OK;
}

static arch_status run_job(const cli_train_request *request, nn_fit_report *report)
{
    nn_fit_options options = request->options;
    options.training.progress = cli_training_progress;
    options.training.remark = pass_remark;
    options.training.arg = (void *)request;
    if (options.save || options.training.checkpoint)
        options.training.interrupt = &cli_signalled;
    options.hooks =
        (nn_fit_hooks){describe_data, request->class_weights ? weigh_classes : NULL, begin};

    arch_model machine;
    if (request->machine) {
        ARCH_TRY(cli_machine_load(request->machine, &machine));
        options.machine.machine = &machine;
    }
    cli_progress("%s the data", request->data.synthetic ? "generating" : "reading");
    return nn_fit_job(&request->data, &options, NULL, report);
}

static arch_status tell_results(const cli_train_request *request, const nn_fit_report *report)
{
    cli_signals_defer(); /* so that no temporary file stays behind */
    arch_status printed = cli_training_print(request, report);
    ARCH_TRY(cli_later_failure(printed,
                               request->plot ? cli_training_plot(report, request->plot) : ARCH_OK));
    if (*report->training.checkpoint_failure)
        return ARCH_FAIL(ARCH_EIO, "no last checkpoint: %s", report->training.checkpoint_failure);
    return ARCH_OK;
}

/* Whether the job failed because a flag asks for other columns than those of --init. */
static bool contradicts_start_file(const nn_fit_options *options, arch_status status)
{
    nn_remedy_kind remedy = nn_error_remedy().kind;
    return status == ARCH_EINVAL && options->net.init && !options->weights_only &&
           (remedy == NN_REMEDY_TARGET || remedy == NN_REMEDY_IGNORE || remedy == NN_REMEDY_TASK ||
            remedy == NN_REMEDY_CATEGORICAL || remedy == NN_REMEDY_SCALE);
}

static int exit_status_of(arch_status status, const nn_fit_options *options,
                          const nn_train_report *done)
{
    if (status == ARCH_EINTERRUPTED && done->checkpoint)
        return cli_error("interrupted after epoch %zu; continue with --resume %s", done->epochs,
                         done->checkpoint);
    if (contradicts_start_file(options, status))
        return cli_usage_error("%s; --weights-only takes just the weights of %s",
                               cli_last_failure().text, options->net.init);
    return cli_exit_status(status);
}

int cli_train_run(const cli_train_request *request)
{
    nn_fit_report report = {0};
    arch_status status = run_job(request, &report);
    if (status == ARCH_OK && cli_speaks())
        status = tell_results(request, &report);
    int exit_status = exit_status_of(status, &request->options, &report.training);
    nn_fit_report_release(&report);
    return exit_status;
}
