/* The job outside its run: the choice of the grid, and what the caller gets back. */
#include "nn/fit/fit_impl.h"

#include "nn/train/scheme/scheme_impl.h"

/* ---- The machine ---- */

void nn_machine_choose(arch_options *options, nn_layout_kind layout)
{
    const char *grid = getenv("ARCH_GRID");
    if (!options->rows && !options->columns && !(grid && *grid) && layout != NN_LAYOUT_SPREAD)
        options->rows = options->columns = ARCH_AUTO;
}

nn_machine nn_machine_of(const arch_node *node)
{
    const spread_kernels *kernels;
    bool known =
        spread_kernels_for(arch_node_options(node)->kernel, ARCH_FLOAT, &kernels) == ARCH_OK;
    const arch_model *model = arch_node_model(node);
    nn_machine machine = {.rows = arch_grid_rows(node),
                          .columns = arch_grid_columns(node),
                          .workers = arch_worker_count(node),
                          .ranks = arch_rank_count(),
                          .kernel = known ? kernels->name : "unknown",
                          .modelled = model != NULL};
    if (model)
        machine.model = *model;
    return machine;
}

typedef struct {
    nn_job *job;
    atomic_int rows, columns;
} grid_question;

/* Only node 0's host need have the checkpoint, and only a run knows the cores of all hosts. */
static arch_status answer_grid(arch_node *node, void *arg)
{
    grid_question *question = arg;
    const nn_train_options *training = &question->job->options.training;
    int rows = arch_grid_rows(node), columns = arch_grid_columns(node);
    nn_start_file *resumed;
    ARCH_TRY(nn_start_file_open(training->resume, NULL, &question->job->start_file, &resumed));
    if (resumed && resumed->rows && !resumed->design.members) {
        rows = resumed->rows;
        columns = resumed->columns;
    } else if (nn_scheme_nodes(training->scheme, rows * columns) != rows * columns) {
        columns = nn_scheme_nodes(training->scheme, rows * columns);
        rows = 1;
    }
    atomic_store(&question->rows, rows);
    atomic_store(&question->columns, columns);
    return ARCH_OK;
}

static arch_status choose_grid(nn_job *job)
{
    nn_fit_options *options = &job->options;
    arch_options *machine = &options->machine;
    bool follows_checkpoint = options->training.resume && !machine->rows && !machine->columns;
    nn_machine_choose(machine, options->net.layout);
    bool follows_scheme = options->training.scheme && machine->rows == ARCH_AUTO;
    if (!follows_checkpoint && !follows_scheme)
        return ARCH_OK;

    arch_options quiet = *machine;
    quiet.stats = ARCH_OFF;
    grid_question question = {.job = job};
    ARCH_TRY(arch_run(&quiet, answer_grid, &question));
    machine->rows = question.rows;
    machine->columns = question.columns;
    return ARCH_OK;
}

/* ---- The report ---- */

static void *copy_of(const void *values, size_t bytes, bool *failed)
{
    void *copy = values ? malloc(bytes + 1) : NULL;
    *failed |= values && !copy;
    return copy ? memcpy(copy, values, bytes) : NULL;
}

static void release_training(nn_train_report *training)
{
    free((void *)training->history);
    free((void *)training->validation_history);
    free((void *)training->checkpoint);
}

arch_status nn_fit_report_take(nn_fit_report *report, const nn_train_report *training)
{
    nn_train_report *own = &report->training;
    release_training(own);
    *own = *training;
    bool failed = false;
    own->history = copy_of(own->history, own->epochs * sizeof(double), &failed);
    own->validation_history =
        copy_of(own->validation_history, own->epochs * sizeof(double), &failed);
    own->checkpoint =
        copy_of(own->checkpoint, own->checkpoint ? strlen(own->checkpoint) + 1 : 0, &failed);
    return failed ? ARCH_FAIL(ARCH_ENOMEM, "no memory for the report of a training") : ARCH_OK;
}

void nn_fit_report_release(nn_fit_report *report)
{
    release_training(&report->training);
    nn_schema_destroy(report->schema);
    *report = (nn_fit_report){0};
}

/* ---- The job ---- */

static arch_status run_job(nn_job *job)
{
    nn_fit_options *options = &job->options;
    if (options->training.resume) {
        options->net.init = options->training.resume;
        options->net.layer_order = NULL;
    }
    if (options->training.scheme && !options->net.layout)
        options->net.layout = NN_LAYOUT_REPLICATED;
    ARCH_TRY(choose_grid(job));
    return arch_run(&options->machine, nn_job_run, job);
}

arch_status nn_fit_job(const nn_fit_data *data, const nn_fit_options *options, nn_model **model,
                       nn_fit_report *report)
{
    ARCH_REQUIRE(data);
    static const nn_fit_options defaults;
    nn_job job = {.data = data,
                  .options = options ? *options : defaults,
                  .wants_model = model != NULL,
                  .reporter_chosen = ATOMIC_FLAG_INIT,
                  .wants_scores = report != NULL};
    arch_status status = run_job(&job);
    nn_model_file_close(job.start_file);
    nn_schema_destroy(job.start_schema);

    if (status != ARCH_OK) {
        nn_model_destroy(job.model);
        /* The caller knows of no nodes, unless the fault is in the program. */
        if (status != ARCH_EMISUSE && status != ARCH_EDEADLOCK && status != ARCH_EOVERFLOW)
            nn_error_set(status, nn_error_remedy(), "%.*s", nn_error_cause_length(),
                         arch_error_cause());
    }
    if (model)
        *model = status == ARCH_OK ? job.model : NULL;
    if (report)
        *report = job.report;
    else
        nn_fit_report_release(&job.report);
    return status;
}

arch_status nn_fit(const nn_arrays *arrays, const nn_fit_options *options, nn_model **model)
{
    /* Only the process that hosts node 0 need have arrays. */
    static const nn_arrays none;
    return nn_fit_job(&(nn_fit_data){.arrays = arrays ? arrays : &none}, options, model, NULL);
}

arch_status nn_fit_file(const char *path, const nn_fit_options *options, nn_model **model)
{
    return nn_fit_job(&(nn_fit_data){.path = path}, options, model, NULL);
}
