#include "nn/fit/fit.h"

#include "nn/base/base_impl.h"
#include "nn/base/text_impl.h"
#include "nn/fit/fit_impl.h"
#include "nn/layout/layout_impl.h"
#include "nn/model/model_impl.h"
#include "nn/net/net_impl.h"
#include "nn/train/scheme/scheme_impl.h"

typedef struct {
    const nn_arrays *arrays;
    const char *path;
    bool from_file;
    nn_fit_options options;
    bool wants_model;
    nn_model *model;
} job;

static bool ask_caller(const nn_progress *progress, void *arg)
{
    const nn_train_options *callers = arg;
    return !nn_is_root() || callers->keep_on_learning(progress, callers->arg);
}

static void tell_caller(const nn_progress *progress, void *arg)
{
    const nn_train_options *callers = arg;
    callers->progress(progress, callers->arg);
}

static arch_status train(nn_net *net, const nn_dataset *data, nn_train_options *callers)
{
    nn_train_options options = *callers;
    options.keep_on_learning = callers->keep_on_learning ? ask_caller : NULL;
    options.progress = callers->progress ? tell_caller : NULL;
    options.arg = callers;
    arch_status status = nn_net_train(net, data, &options);
    if (status == ARCH_OK && net->report.ending == NN_END_INTERRUPTED)
        return ARCH_FAIL(ARCH_EINTERRUPTED, "interrupted after epoch %zu", net->report.epochs);
    return status;
}

/* The end of the run frees what the nodes hold. */
static arch_status fit_on_node(arch_node *node, void *arg)
{
    job *j = arg;
    nn_fit_options *options = &j->options;
    nn_dataset *data = NULL;
    nn_net *net = NULL;
    arch_status status = nn_path_check(options->save); /* rather than lose the training to it */
    if (status == ARCH_OK)
        status = j->from_file ? nn_dataset_load(node, j->path, &options->data, &data)
                              : nn_dataset_create(node, j->arrays, &options->data, &data);
    if (status == ARCH_OK)
        status = nn_net_create_for(data, &options->net, &options->training, &net);
    if (status == ARCH_OK)
        status = train(net, data, &options->training);
    if (status == ARCH_OK && options->save)
        status = nn_net_save(net, options->save);
    if (status == ARCH_OK && j->wants_model)
        status = nn_net_model(net, &j->model);
    return status;
}

static arch_status inherit(nn_fit_options *options, nn_heritage *heritage)
{
    arch_status status = nn_heritage_read(options->net.init, &options->machine, heritage);
    if (!options->data.schema)
        options->data.schema = heritage->schema;
    if (!options->data.type)
        options->data.type = heritage->type;
    return status;
}

static arch_status fit(job *j, const nn_fit_options *given, nn_model **model)
{
    nn_fit_options *options = &j->options;
    if (given)
        *options = *given;
    if (options->training.resume)
        options->net.init = options->training.resume;
    if (options->training.scheme && !options->net.layout)
        options->net.layout = NN_LAYOUT_REPLICATED;
    j->wants_model = model != NULL;

    nn_heritage heritage = {0};
    arch_status status = options->net.init ? inherit(options, &heritage) : ARCH_OK;
    nn_grid_choose(&options->machine, options->net.layout,
                   options->training.resume ? &heritage : NULL);
    nn_workers_choose_for_data(&options->machine, j->path, j->arrays, &options->data, &options->net,
                               &options->training);
    if (status == ARCH_OK)
        status = nn_scheme_choose_grid(options->training.scheme, &options->machine);
    if (status == ARCH_OK)
        status = arch_run(&options->machine, fit_on_node, j);
    nn_schema_destroy(heritage.schema);

    if (status != ARCH_OK) {
        /* The caller knows of no nodes. */
        nn_error_set(status, nn_error_remedy(), "%.*s", nn_error_cause_length(),
                     arch_error_cause());
        nn_model_destroy(j->model);
    }
    if (model)
        *model = status == ARCH_OK ? j->model : NULL;
    return status;
}

arch_status nn_fit(const nn_arrays *arrays, const nn_fit_options *options, nn_model **model)
{
    return fit(&(job){.arrays = arrays}, options, model);
}

arch_status nn_fit_file(const char *path, const nn_fit_options *options, nn_model **model)
{
    return fit(&(job){.path = path, .from_file = true}, options, model);
}
