#include "nn/net/fit.h"

#include "nn/layout/parts_impl.h"
#include "nn/model/model_impl.h"
#include "nn/net/net_impl.h"
#include "nn/net/together_impl.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const nn_arrays *arrays;
    const char *path; /* in their place */
    nn_fit_options options;
    bool wants_model;
    nn_model *model;
} job;

static bool ask_caller(const nn_progress *progress, void *user)
{
    const nn_train_options *callers = user;
    return !nn_is_root() || callers->keep_on_learning(progress, callers->user);
}

static void tell_caller(const nn_progress *progress, void *user)
{
    const nn_train_options *callers = user;
    callers->progress(progress, callers->user);
}

static arch_status train(nn_net *net, const nn_dataset *data, nn_train_options *callers)
{
    nn_train_options options = *callers;
    options.keep_on_learning = callers->keep_on_learning ? ask_caller : NULL;
    options.progress = callers->progress ? tell_caller : NULL;
    options.user = callers;
    arch_status status = nn_net_train(net, data, &options);
    if (status == ARCH_OK && net->report.ending == NN_END_INTERRUPTED)
        return ARCH_FAIL(ARCH_EINTERRUPTED, "interrupted after epoch %zu", net->report.epochs);
    return status;
}

static arch_status collect(const nn_parcel *parcel, void *parameters)
{
    size_t size = arch_type_size(parcel->design->type);
    memcpy((char *)parameters + parcel->index * size, parcel->values, parcel->count * size);
    return ARCH_OK;
}

static arch_status make_model(nn_net *net, const nn_schema *schema, nn_model **model)
{
    void *parameters = nn_alloc_everywhere(nn_is_root() ? nn_design_parameters(&net->design) : 0,
                                           arch_type_size(net->design.type));
    if (!parameters)
        return ARCH_ENOMEM;
    arch_status status = nn_plane_drain(net->layout, NN_PLANE_WEIGHTS, collect, parameters);
    if (status == ARCH_OK && nn_is_root())
        status = nn_model_assemble(&net->design, schema, parameters, model);
    return status;
}

/* The end of the run frees what the nodes hold. */
static arch_status fit_on_node(arch_node *node, void *arg)
{
    (void)node;
    job *j = arg;
    nn_fit_options *options = &j->options;
    nn_dataset *data;
    nn_net *net = NULL;
    arch_status status = j->path ? nn_dataset_load(j->path, &options->data, &data)
                                 : nn_dataset_create(j->arrays, &options->data, &data);
    if (status == ARCH_OK)
        status = nn_net_create(data, &options->net, &net);
    if (status == ARCH_OK)
        status = train(net, data, &options->training);
    if (status == ARCH_OK && options->save)
        status = nn_net_save(net, options->save);
    if (status == ARCH_OK && j->wants_model)
        status = make_model(net, nn_dataset_schema(data), &j->model);
    return status;
}

static bool has_grid(const arch_options *machine)
{
    const char *text = getenv("ARCH_GRID");
    return machine->rows || machine->columns || (text && *text);
}

typedef struct {
    arch_type type;
    int rows, columns;
} machine_facts;

/* What a training takes from the file that it starts from. Weights suit only the scaling that they
 * were trained on, and a resumed training gives the same bits only in its own precision and on its
 * own grid. */
typedef struct {
    const char *path;
    nn_schema **schema; /* set in node 0's process alone */
    machine_facts facts;
    atomic_flag has_facts; /* one node of each process stores them */
} heritage;

static arch_status read_heritage(const heritage *h, machine_facts *facts)
{
    nn_model_file *file;
    arch_status status = nn_model_file_open(h->path, &file);
    if (status != ARCH_OK)
        return status;
    *facts = (machine_facts){file->design.type, file->grid_rows, file->grid_columns};
    if (file->schema)
        status = nn_model_read_schema(file, h->schema);
    nn_model_file_close(file);
    return status;
}

static arch_status share_heritage(arch_node *node, void *arg)
{
    heritage *h = arg;
    machine_facts facts = {0};
    arch_status status = nn_is_root() ? read_heritage(h, &facts) : ARCH_OK;
    if (status != ARCH_OK)
        return status;
    arch_broadcast(arch_world(node), &facts, sizeof facts, 0);
    if (!atomic_flag_test_and_set(&h->has_facts))
        h->facts = facts;
    return ARCH_OK;
}

/* Only node 0's host need have the file, so a short run comes first. */
static arch_status inherit(nn_fit_options *options, nn_schema **schema)
{
    heritage h = {.path = options->net.init, .schema = schema, .has_facts = ATOMIC_FLAG_INIT};
    arch_options first = options->machine;
    first.rows = first.columns = ARCH_AUTO;
    first.mapping = NULL;
    first.stats = ARCH_OFF;
    arch_status status = arch_run(&first, share_heritage, &h);

    if (!options->data.schema)
        options->data.schema = *schema;
    if (options->training.resume)
        options->data.type = h.facts.type;
    if (options->training.resume && !has_grid(&options->machine)) {
        options->machine.rows = h.facts.rows;
        options->machine.columns = h.facts.columns;
    }
    return status;
}

static arch_status fit(job *j, const nn_fit_options *given, nn_model **model)
{
    nn_fit_options *options = &j->options;
    if (given)
        *options = *given;
    if (options->training.resume)
        options->net.init = options->training.resume;
    j->wants_model = model != NULL;

    nn_schema *schema = NULL;
    arch_status status = options->net.init ? inherit(options, &schema) : ARCH_OK;
    if (!has_grid(&options->machine) && options->net.layout != NN_LAYOUT_SPREAD)
        options->machine.rows = options->machine.columns = ARCH_AUTO;
    if (status == ARCH_OK)
        status = arch_run(&options->machine, fit_on_node, j);
    nn_schema_destroy(schema);

    if (status != ARCH_OK) {
        arch_error_set(status, "%s", arch_error_cause()); /* The caller knows of no nodes. */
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
    return fit(&(job){.path = path}, options, model);
}
