/* The job on each node: from the data to the saved model. Every step is collective. The end of the
 * run frees what the nodes hold. */
#include "nn/fit/fit_impl.h"

typedef struct {
    nn_job *job;
    const nn_fit_hooks *hooks;
    nn_fit_report *report; /* NULL on all but one node of a process */

    nn_dataset_options reading;
    nn_train_options options;
    nn_start_file *start;
    nn_recipe_use use;
    nn_dataset *data, *test, *validation;
    nn_net *net;
    nn_training training;
} node_job;

/* ---- Files ---- */

/* A path that cannot be written is found before the work, and not after it. */
static arch_status check_output(node_job *self)
{
    const nn_fit_options *options = &self->job->options;
    if (nn_is_root())
        self->job->hosts_root = true;
    return NN_ON_ROOT(nn_output_check(options->save, options->net.init));
}

/* All nodes have met in check_output, so by now they see hosts_root. */
static void choose_reporter(node_job *self)
{
    nn_job *job = self->job;
    if (nn_is_root() || (!job->hosts_root && !atomic_flag_test_and_set(&job->reporter_chosen)))
        self->report = &job->report;
}

/* Weights suit only the columns and the scaling that they were trained on. */
static arch_status read_start_schema(node_job *self)
{
    nn_job *job = self->job;
    if (!self->start->file->schema || self->reading.schema || job->options.weights_only ||
        job->data->synthetic)
        return ARCH_OK;
    ARCH_TRY(nn_model_read_schema(self->start->file, &job->start_schema));
    self->reading.schema = job->start_schema;
    if (!self->options.resume)
        nn_training_remark(&self->options, NN_NOTE, NN_NO_REMEDY,
                           "columns, labels and scaling are those of %s", self->start->path);
    return ARCH_OK;
}

static arch_status open_start_file(node_job *self)
{
    const nn_fit_options *options = &self->job->options;
    ARCH_TRY(nn_start_file_open(options->net.init, options->net.layer_order, &self->job->start_file,
                                &self->start));
    if (!self->start)
        return ARCH_OK;
    if (!self->reading.type && !options->convert)
        self->reading.type = self->start->design.type;
    return NN_ON_ROOT(read_start_schema(self));
}

/* ---- Data ---- */

static void tell_loaded(const node_job *self, const nn_dataset *data)
{
    if (self->hooks->loaded && nn_is_root())
        self->hooks->loaded(data, data != self->data, self->options.arg);
}

static arch_status generate_data(node_job *self)
{
    nn_synthetic task = *self->job->data->synthetic;
    task.type = self->reading.type;
    ARCH_TRY(nn_dataset_synthesise(&task, self->use.ensemble, &self->data));
    task.first_row += task.rows;
    task.rows = (task.rows + 4) / 5;
    return nn_dataset_synthesise(&task, self->use.ensemble, &self->test);
}

/* Standardised targets would exceed the range of some output units, so they are mapped into it,
 * short of the ends that only infinite weights reach. A loss with a range of its own needs the
 * targets as they are. */
static void suit_targets_to_outputs(node_job *self)
{
    static const double ranges[][2] = {
        [NN_TANH] = {-0.8, 0.8}, [NN_LOGISTIC] = {0.1, 0.9}, [NN_RELU] = {0.5, 4.5}};
    const nn_net_options *net = &self->job->options.net;
    nn_activation unit = net->output_activation;
    if (!unit && !net->loss && self->start)
        unit = self->start->design.output_activation;
    if ((size_t)unit >= sizeof ranges / sizeof *ranges ||
        (net->loss && nn_loss_class_of(net->loss) && nn_loss_class_of(net->loss)->targets) ||
        self->reading.highest_target > self->reading.lowest_target)
        return;
    self->reading.lowest_target = ranges[unit][0];
    self->reading.highest_target = ranges[unit][1];
}

static arch_status load_data(node_job *self)
{
    const nn_fit_data *from = self->job->data;
    suit_targets_to_outputs(self);
    nn_reading_suit_loss(&self->reading, &self->job->options.net,
                         self->start ? &self->start->design : NULL);
    self->use = nn_recipe_use_of(&self->job->options, self->start);
    self->reading.detailed |= self->use.whole && (!self->start || self->job->options.weights_only);
    nn_load_request request = {from->arrays,       from->path,    !from->arrays,
                               self->use.ensemble, self->reading, from->frame};
    ARCH_TRY(from->synthetic && !from->arrays && !from->frame
                 ? generate_data(self)
                 : nn_dataset_read(&request, &self->data));
    tell_loaded(self, self->data);
    return ARCH_OK;
}

/* Reads a further frame or file, if there is one, as the data was read. */
static arch_status load_like_data(node_job *self, const nn_frame *frame, const char *path,
                                  const char *targets, nn_dataset **data)
{
    if (!(frame || path) || *data)
        return ARCH_OK;
    nn_load_request request = {NULL,
                               path,
                               true,
                               self->use.ensemble,
                               {.type = self->reading.type,
                                .schema = self->data->schema,
                                .reader = self->reading.reader,
                                .targets = targets},
                               frame};
    ARCH_TRY(nn_dataset_read(&request, data));
    tell_loaded(self, *data);
    return ARCH_OK;
}

static arch_status load_other_data(node_job *self)
{
    const nn_fit_data *from = self->job->data;
    ARCH_TRY(load_like_data(self, from->validation_frame, from->validation,
                            from->validation_targets, &self->validation));
    self->options.validation_data = self->validation;
    return load_like_data(self, NULL, from->test, from->test_targets, &self->test);
}

static arch_status weigh_classes(node_job *self)
{
    if (!self->hooks->weigh_classes)
        return ARCH_OK;
    const nn_schema *schema = nn_dataset_schema(self->data);
    double *weights = nn_alloc_everywhere(nn_schema_outputs(schema), sizeof *weights);
    if (!weights)
        return ARCH_ENOMEM;
    ARCH_TRY(NN_ON_ROOT(self->hooks->weigh_classes(schema, weights, self->options.arg)));
    arch_broadcast(nn_world(), weights, nn_schema_outputs(schema) * sizeof *weights, 0);
    self->options.class_weights = weights;
    return ARCH_OK;
}

/* ---- Training ---- */

static arch_status create_net(node_job *self)
{
    const nn_fit_options *options = &self->job->options;
    nn_design design;
    ARCH_TRY(nn_recipe_choose(self->data, options, self->start, &self->options, &design));
    ARCH_TRY(nn_training_plan(&self->training, self->data, &self->options, options->net.seed,
                              self->options.resume ? self->start : NULL, options->save));
    if (options->convert && self->training.state.settings.fixed16 && !options->training.fixed16)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s was trained in fixed16, and cannot go on in another precision",
                         self->options.resume);
    nn_demand demand = nn_training_demand(&self->training);
    return nn_net_create_from(self->data, &design, &options->net, self->start, &demand, &self->net);
}

static arch_status begin_report(node_job *self)
{
    nn_fit_report *report = self->report;
    report->design = self->net->design;
    report->layout = nn_net_layout(self->net);
    report->machine = nn_machine_of(arch_self());
    report->rows = nn_dataset_rows(self->data);
    if (self->test)
        report->test_rows = nn_dataset_rows(self->test) + nn_dataset_unknown_labels(self->test);
    ARCH_TRY(nn_schema_copy(nn_dataset_schema(self->data), &report->schema));
    ARCH_TRY(nn_fit_report_take(report, nn_net_report(self->net)));
    return self->hooks->begin ? self->hooks->begin(report, self->options.arg) : ARCH_OK;
}

static void remark_on_start_file(const node_job *self)
{
    const nn_start_file *start = self->start;
    const nn_design *design = &self->net->design;
    if (!start->design.activation && !self->job->options.net.activation && design->layers > 1)
        nn_training_remark(&self->options, NN_WARNING, NN_REMEDY(NN_REMEDY_ACTIVATION),
                           "%s does not name its hidden units, so taking %s", start->path,
                           nn_activation_names[design->activation]);
    if (!self->options.resume && design->members && self->training.split.validation.count)
        nn_training_remark(&self->options, NN_NOTE, NN_NO_REMEDY,
                           "the held-out score is too good if %s was trained on some of these rows",
                           start->path);
    if (self->options.resume && !design->members &&
        (start->layout != nn_net_layout(self->net) || start->rows != arch_grid_rows(arch_self()) ||
         start->columns != arch_grid_columns(arch_self())))
        nn_training_remark(&self->options, NN_WARNING, NN_NO_REMEDY,
                           "%s was trained in the %s layout on a %dx%d grid, so the model will "
                           "differ from an unbroken run's by rounding",
                           start->path, nn_layout_names[start->layout], start->rows,
                           start->columns);
}

/* A job's keep_on_learning runs on node 0 alone. The loop polls all nodes, so the rest get this. */
static bool go_on(const nn_progress *progress, void *arg)
{
    (void)progress, (void)arg;
    return true;
}

static arch_status train(node_job *self)
{
    if (self->options.keep_on_learning && !nn_is_root())
        self->options.keep_on_learning = go_on;
    ARCH_TRY(nn_training_prepare(&self->training, self->net));
    ARCH_TRY(arch_agree(nn_world(), self->report ? begin_report(self) : ARCH_OK));
    if (self->start)
        remark_on_start_file(self);
    ARCH_TRY(nn_training_run(&self->training));
    nn_stepper_release(&self->training.stepper);
    return ARCH_OK;
}

/* ---- Results ---- */

static arch_status write_model(const char *path, void *net)
{
    return nn_net_save(net, path);
}

static arch_status save_model(node_job *self)
{
    const char *path = self->job->options.save;
    if (!path)
        return ARCH_OK;
    arch_status status = nn_net_save(self->net, path);
    if (status == ARCH_OK) {
        nn_keeper_tidy(&self->training.keeper);
        return ARCH_OK;
    }
    char cause[PATH_MAX];
    snprintf(cause, sizeof cause, "%s", arch_error_cause());
    nn_path spare;
    if (nn_spare_file_write(&(nn_spare_file){path, ".rescued", write_model, self->net}, &spare) !=
        ARCH_OK)
        return ARCH_FAIL(status, "%s", cause);
    nn_keeper_tidy(&self->training.keeper);
    return ARCH_FAIL(status, "%s; the model is kept in %s", cause, spare.text);
}

/* The model is saved first, so that no later failure can cost it. */
static arch_status conclude(node_job *self)
{
    const nn_train_report *done = nn_net_report(self->net);
    bool interrupted = done->ending == NN_END_INTERRUPTED;
    if (!interrupted)
        ARCH_TRY(save_model(self));
    ARCH_TRY(
        arch_agree(nn_world(), self->report ? nn_fit_report_take(self->report, done) : ARCH_OK));
    if (interrupted)
        return ARCH_FAIL(ARCH_EINTERRUPTED, "interrupted after epoch %zu%s%s", done->epochs,
                         done->checkpoint ? "; the checkpoint is " : "",
                         done->checkpoint ? done->checkpoint : "");
    /* A caller who takes the model or the report is not to lose them to a checkpoint. */
    if (*done->checkpoint_failure && !self->job->wants_model && !self->job->wants_scores)
        return self->training.keeper.failure;
    if (self->job->wants_scores)
        ARCH_TRY(nn_fit_score(&self->training, self->test, self->report));
    return self->job->wants_model ? nn_net_model(self->net, &self->job->model) : ARCH_OK;
}

arch_status nn_job_run(arch_node *node, void *job)
{
    (void)node;
    const nn_fit_options *options = &((nn_job *)job)->options;
    node_job self = {.job = job,
                     .hooks = &options->hooks,
                     .reading = options->data,
                     .options = options->training};
    ARCH_TRY(check_output(&self));
    choose_reporter(&self);
    ARCH_TRY(open_start_file(&self));
    ARCH_TRY(load_data(&self));
    ARCH_TRY(load_other_data(&self));
    ARCH_TRY(weigh_classes(&self));
    ARCH_TRY(create_net(&self));
    ARCH_TRY(train(&self));
    return conclude(&self);
}
