/* The training loop. */
#include "nn/train/train_impl.h"

const char *const nn_ending_names[] = {"epochs", "converged",   "early-stop",
                                       "caller", "interrupted", NULL};

/* An error so many times the first epoch's (or 1) is on its way to infinity. */
static const double RUNAWAY = 1e6;

typedef struct {
    nn_training *training;
    double began;
    double full_rows, full_time; /* of the steps that count towards MCUPS */
    bool interrupted;            /* by a signal */
    bool stopped;                /* by keep_on_learning */
    bool checkpoint_due;
} loop;

static nn_train_report *report_of(const nn_training *t)
{
    return &t->net->history->report;
}

/* The plane that keeps the weights of the best epoch. */
static int best_plane(const nn_training *t)
{
    return NN_PLANE_STATE + (int)t->stepper.method->ops->states;
}

/* Makes the layout's weights current. */
static void publish_weights(nn_method *method)
{
    if (method->ops->publish)
        method->ops->publish(method);
}

/* ---- Divergence ---- */

static arch_status diverged(const nn_training *t, size_t epoch, double error)
{
    char cause[64] = "the numbers overflowed";
    if (isfinite(error))
        snprintf(cause, sizeof cause, "the error grew to %.3g", error);
    return ARCH_FAIL(ARCH_ENUMERIC,
                     "Diverged at epoch %zu: %s with %s at rate %g. Lower the rate, or scale the "
                     "data",
                     epoch, cause, nn_method_name(&t->state.settings), t->state.settings.rate);
}

static bool has_run_away(const nn_training *t, double error)
{
    return !t->stepper.method->ops->guarded &&
           !(error <= RUNAWAY * fmax(report_of(t)->history[0], 1));
}

/* An epoch's error is measured before its last step. So that no file gets the weights of a step
 * that went astray, this looks at them, and at the error of the batch that they came from. */
static arch_status check_last_step(nn_training *t)
{
    const nn_stepper *stepper = &t->stepper;
    nn_layout *layout = stepper->layout;
    size_t epoch = stepper->position.epoch + (stepper->position.rows > 0);
    publish_weights(stepper->method);
    if (stepper->method->ops->guarded)
        return ARCH_OK;
    if (!isfinite(nn_weights_sum(layout, false)))
        return diverged(t, epoch, NAN);
    if (stepper->position.epoch == 0 || stepper->method->ops->bounded)
        return ARCH_OK;

    bool complete;
    nn_batch batch = {.rows = stepper->rows, .count = stepper->plan.batch};
    double error = layout->ops->gradient(layout, &batch, -INFINITY, &complete);
    return has_run_away(t, error) ? diverged(t, epoch, error) : ARCH_OK;
}

/* ---- Progress ---- */

static double elapsed(const loop *self)
{
    return arch_time() - self->began;
}

static void update_report(const loop *self)
{
    const nn_training *t = self->training;
    nn_train_report *report = report_of(t);
    double updates = self->full_rows * (double)nn_design_weights(&t->net->design);
    report->epochs = t->stepper.position.epoch;
    report->best_epoch = t->state.best_epoch;
    report->seconds = elapsed(self);
    report->mcups = self->full_time > 0 ? updates / self->full_time / 1e6 : 0;
    if (t->keeper.written)
        strcpy(t->net->history->checkpoint.text, t->keeper.path.text);
    report->checkpoint = t->keeper.written ? t->net->history->checkpoint.text : NULL;
}

static nn_progress report_progress(const loop *self)
{
    const nn_training *t = self->training;
    const nn_train_report *report = report_of(t);
    update_report(self);
    size_t epoch = report->epochs, done = epoch - report->earlier_epochs;
    size_t left = epoch < report->settings.epochs ? report->settings.epochs - epoch : 0;
    nn_progress progress = {
        .epoch = epoch,
        .epochs = report->settings.epochs,
        .error = done ? report->history[epoch - 1] : NAN,
        .validation_error =
            done && report->validation_history ? report->validation_history[epoch - 1] : NAN,
        .rate = t->stepper.method->rate,
        .seconds = report->seconds,
        .seconds_left = done ? report->seconds / (double)done * (double)left : NAN,
        .mcups = report->mcups,
    };
    if (t->options->progress && nn_is_root())
        t->options->progress(&progress, t->options->arg);
    return progress;
}

/* ---- Epochs ---- */

static arch_status validate(nn_training *t, size_t epoch)
{
    nn_layout *layout = t->net->layout;
    double *errors = t->net->history->errors + t->net->history->capacity;
    ARCH_TRY(layout->ops->forward(layout, &t->split.validation, t->class_weights, NULL,
                                  &errors[epoch - 1]));
    size_t best = t->state.best_epoch;
    if (errors[epoch - 1] < (best ? errors[best - 1] : INFINITY)) {
        t->state.best_epoch = epoch;
        nn_plane_copy(layout, best_plane(t), NN_PLANE_WEIGHTS);
    }
    return ARCH_OK;
}

static arch_status end_epoch(loop *self, double error)
{
    nn_training *t = self->training;
    size_t epoch = t->stepper.position.epoch;
    ARCH_TRY(nn_training_reserve(t, epoch));
    t->net->history->errors[epoch - 1] = error;
    bool may_recover = t->stepper.method->ops->bounded && epoch < t->state.settings.epochs;
    if (!may_recover && has_run_away(t, error))
        return diverged(t, epoch, error);
    if (t->split.validation.count || t->options->keep_on_learning)
        publish_weights(t->stepper.method);
    if (t->split.validation.count)
        ARCH_TRY(validate(t, epoch));

    nn_progress progress = report_progress(self);
    if (t->options->keep_on_learning)
        self->stopped = !t->options->keep_on_learning(&progress, t->options->arg);
    return ARCH_OK;
}

static double model_time(void)
{
    return arch_node_model(arch_self()) ? arch_clock(arch_self()) : 0;
}

static arch_status advance(loop *self)
{
    nn_training *t = self->training;
    size_t epoch = t->stepper.position.epoch;
    if (t->state.settings.schedule != NN_SCHEDULE_CONSTANT)
        t->stepper.method->rate = nn_settings_rate(&t->state.settings, epoch);

    double start = arch_time(), model_start = model_time();
    nn_stride stride = nn_stepper_advance(&t->stepper);
    report_of(t)->model_seconds += model_time() - model_start;
    if (stride.outcome.complete) {
        self->full_time += arch_time() - start;
        self->full_rows += (double)stride.rows;
    }
    if (stride.outcome.diverged)
        return diverged(t, epoch + 1, NAN);
    t->state.converged = stride.outcome.converged;
    return stride.ends_epoch ? end_epoch(self, stride.error) : ARCH_OK;
}

/* Makes what any node has noticed known to all. */
static void poll_nodes(loop *self)
{
    const nn_training *t = self->training;
    const nn_train_options *o = t->options;
    if (!o->interrupt && !o->keep_on_learning && !t->keeper.enabled)
        return;
    int32_t news[] = {o->interrupt && __atomic_load_n(o->interrupt, __ATOMIC_RELAXED),
                      self->stopped, nn_keeper_is_due(t, elapsed(self))};
    arch_allreduce(nn_world(), news, news, 3, arch_max(ARCH_INT32));
    self->interrupted = news[0];
    self->stopped = news[1];
    self->checkpoint_due = news[2];
}

static bool is_over(const loop *self, nn_ending *ending)
{
    const nn_snapshot *state = &self->training->state;
    size_t epoch = self->training->stepper.position.epoch, patience = state->settings.patience;
    if (state->converged)
        *ending = NN_END_CONVERGED;
    else if (patience && epoch - state->best_epoch >= patience)
        *ending = NN_END_EARLY_STOP;
    else if (epoch >= state->settings.epochs)
        *ending = NN_END_EPOCHS;
    else if (self->interrupted)
        *ending = NN_END_INTERRUPTED;
    else if (self->stopped)
        *ending = NN_END_CALLER;
    else
        return false;
    return true;
}

/* Only after an interruption is the checkpoint all that there is of the training. */
static arch_status write_last_checkpoint(const loop *self)
{
    nn_training *t = self->training;
    nn_train_report *report = report_of(t);
    if (report->ending == NN_END_INTERRUPTED && t->keeper.enabled)
        return nn_keeper_save(t, elapsed(self), true);
    if (t->options->checkpoint && nn_keeper_save(t, elapsed(self), false) != ARCH_OK)
        snprintf(report->checkpoint_failure, sizeof report->checkpoint_failure, "%s",
                 arch_error_cause());
    return ARCH_OK;
}

static void conclude(const loop *self)
{
    const nn_training *t = self->training;
    nn_method *method = t->stepper.method;
    if (t->state.best_epoch)
        nn_plane_copy(method->layout, NN_PLANE_WEIGHTS, best_plane(t));
    else if (method->ops->conclude)
        method->ops->conclude(method);

    update_report(self);
    nn_train_report *report = report_of(t);
    arch_broadcast(nn_world(), &report->seconds, sizeof(double), 0);
    arch_broadcast(nn_world(), &report->mcups, sizeof(double), 0);
    arch_broadcast(nn_world(), &report->model_seconds, sizeof(double), 0);
}

arch_status nn_training_run(nn_training *training)
{
    loop self = {.training = training, .began = arch_time()};
    report_progress(&self);
    while (!is_over(&self, &report_of(training)->ending)) {
        /* The clock says when a checkpoint is due, so a failure here must not end the training. */
        if (self.checkpoint_due && check_last_step(training) == ARCH_OK)
            (void)nn_keeper_save(training, elapsed(&self), false);
        ARCH_TRY(advance(&self));
        poll_nodes(&self);
    }
    ARCH_TRY(check_last_step(training));
    ARCH_TRY(write_last_checkpoint(&self));
    conclude(&self);
    return report_of(training)->ending == NN_END_INTERRUPTED ? ARCH_OK
                                                             : nn_training_calibrate(training);
}
