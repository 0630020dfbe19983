/* The training loop. */
#include "nn/base/base_impl.h"
#include "nn/train/scheme/scheme_impl.h"
#include "nn/train/train_impl.h"

#include <math.h>

const char *const nn_ending_names[ARCH_NAMES] = {"epochs", "converged",   "early-stop",
                                                 "caller", "interrupted", NULL};

/* An error so many times the first epoch's (or 1) is on its way to infinity. */
static const double RUNAWAY = 1e6;

static const double DEFAULT_CHECKPOINT_SECONDS = 60;

typedef struct {
    nn_trainer trainer;
    double began, checkpointed;   /* times */
    size_t first_epoch;           /* of this call */
    double full_rows, full_time;  /* of the steps that count towards MCUPS */
    bool interrupted, turned_off; /* by a signal, or by keep_on_learning */
} loop;

static int best_plane(const nn_trainer *t)
{
    return NN_PLANE_STATE + (int)t->stepper.optimizer.ops->states;
}

static arch_status diverged(const nn_trainer *t, size_t epoch, double error)
{
    const char *optimizer = nn_settings_method(&t->snapshot.settings);
    if (isfinite(error))
        return ARCH_FAIL(ARCH_ENUMERIC,
                         "Diverged at epoch %zu: the error grew to %.3g with %s at rate %g. Lower "
                         "the rate, or scale the data",
                         epoch, error, optimizer, t->snapshot.settings.rate);
    return ARCH_FAIL(ARCH_ENUMERIC,
                     "Diverged at epoch %zu: the numbers overflowed with %s at rate %g. Lower the "
                     "rate, or scale the data",
                     epoch, optimizer, t->snapshot.settings.rate);
}

static bool has_run_away(const nn_trainer *t, double error)
{
    return !t->stepper.optimizer.ops->guarded && !(error <= RUNAWAY * fmax(t->net->curves[0], 1));
}

/* An epoch's error is measured before its last step. So that no file gets the weights of a step
 * that went astray, this looks at them, and at the error of the batch that they came from. */
static arch_status check_last_step(nn_trainer *t)
{
    const nn_stepper *stepper = &t->stepper;
    nn_layout *layout = t->net->layout;
    size_t epoch = stepper->position.epoch + (stepper->position.rows > 0);
    if (stepper->optimizer.ops->guarded)
        return ARCH_OK;
    if (!nn_weights_are_finite(layout))
        return diverged(t, epoch, NAN);
    if (stepper->position.epoch == 0 || stepper->optimizer.ops->bounded)
        return ARCH_OK;

    bool complete;
    nn_batch batch = {.rows = stepper->rows, .count = stepper->plan.batch};
    double error = layout->ops->gradient(layout, &batch, -INFINITY, &complete);
    return has_run_away(t, error) ? diverged(t, epoch, error) : ARCH_OK;
}

static nn_progress take_stock(loop *self)
{
    const nn_trainer *t = &self->trainer;
    nn_train_report *report = &t->net->report;
    size_t epoch = t->stepper.position.epoch, done = epoch - self->first_epoch;
    size_t left = epoch < report->settings.epochs ? report->settings.epochs - epoch : 0;
    double updates = self->full_rows * (double)nn_design_weights(&t->net->design);

    report->epochs = epoch;
    report->best_epoch = t->snapshot.best_epoch;
    report->seconds = arch_time() - self->began;
    report->mcups = self->full_time > 0 ? updates / self->full_time / 1e6 : 0;
    return (nn_progress){
        .epoch = epoch,
        .epochs = report->settings.epochs,
        .error = done ? report->history[epoch - 1] : NAN,
        .validation_error =
            done && report->validation_history ? report->validation_history[epoch - 1] : NAN,
        .rate = t->stepper.optimizer.rate,
        .seconds = report->seconds,
        .seconds_left = done ? report->seconds / (double)done * (double)left : NAN,
        .mcups = report->mcups,
    };
}

static nn_progress announce(loop *self)
{
    const nn_train_options *options = self->trainer.options;
    nn_progress progress = take_stock(self);
    if (options->progress && nn_is_root())
        options->progress(&progress, options->arg);
    return progress;
}

static arch_status validate(nn_trainer *t, size_t epoch)
{
    nn_layout *layout = t->net->layout;
    double *errors = t->net->curves + t->net->room;
    arch_status status = layout->ops->forward(layout, &t->split.validation, t->class_weights, NULL,
                                              &errors[epoch - 1]);
    size_t best = t->snapshot.best_epoch;
    if (status == ARCH_OK && errors[epoch - 1] < (best ? errors[best - 1] : INFINITY)) {
        t->snapshot.best_epoch = epoch;
        nn_plane_copy(layout, best_plane(t), NN_PLANE_WEIGHTS);
    }
    return status;
}

static arch_status end_epoch(loop *self, double error)
{
    nn_trainer *t = &self->trainer;
    size_t epoch = t->stepper.position.epoch;
    arch_status status = nn_trainer_reserve(t, epoch);
    if (status != ARCH_OK)
        return status;
    t->net->curves[epoch - 1] = error;
    bool may_recover = t->stepper.optimizer.ops->bounded && epoch < t->snapshot.settings.epochs;
    if (!may_recover && has_run_away(t, error))
        return diverged(t, epoch, error);
    if (t->split.validation.count || t->options->keep_on_learning)
        nn_scheme_expose(t->stepper.optimizer.scheme);
    if (t->split.validation.count)
        status = validate(t, epoch);
    if (status != ARCH_OK)
        return status;

    nn_progress progress = announce(self);
    if (t->options->keep_on_learning)
        self->turned_off = !t->options->keep_on_learning(&progress, t->options->arg);
    return ARCH_OK;
}

static arch_status save_checkpoint(loop *self)
{
    nn_scheme_expose(self->trainer.stepper.optimizer.scheme);
    arch_status status = check_last_step(&self->trainer);
    if (status == ARCH_OK && self->trainer.options->checkpoint)
        status = nn_checkpoint_write(&self->trainer);
    self->checkpointed = arch_time();
    return status;
}

/* Makes what any node has noticed known to all. Returns whether a checkpoint is due. */
static bool confer(loop *self)
{
    const nn_train_options *o = self->trainer.options;
    if (!o->interrupt && !o->keep_on_learning && !o->checkpoint)
        return false;
    double period = o->checkpoint_seconds ? o->checkpoint_seconds : DEFAULT_CHECKPOINT_SECONDS;
    int32_t news[] = {o->interrupt && __atomic_load_n(o->interrupt, __ATOMIC_RELAXED),
                      self->turned_off,
                      o->checkpoint && arch_time() - self->checkpointed >= period};
    arch_allreduce(nn_world(), news, news, 3, arch_max(ARCH_INT32));
    self->interrupted = news[0];
    self->turned_off = news[1];
    return news[2];
}

static bool is_over(const loop *self, nn_ending *ending)
{
    const nn_snapshot *snapshot = &self->trainer.snapshot;
    size_t epoch = self->trainer.stepper.position.epoch, patience = snapshot->settings.patience;
    if (snapshot->converged)
        *ending = NN_END_CONVERGED;
    else if (patience && epoch - snapshot->best_epoch >= patience)
        *ending = NN_END_EARLY_STOP;
    else if (epoch >= snapshot->settings.epochs)
        *ending = NN_END_EPOCHS;
    else if (self->interrupted)
        *ending = NN_END_INTERRUPTED;
    else if (self->turned_off)
        *ending = NN_END_CALLER;
    else
        return false;
    return true;
}

static double model_time(void)
{
    return arch_node_model(arch_self()) ? arch_clock(arch_self()) : 0;
}

static arch_status advance(loop *self)
{
    nn_trainer *t = &self->trainer;
    size_t epoch = t->stepper.position.epoch;
    if (t->snapshot.settings.schedule != NN_SCHEDULE_CONSTANT)
        t->stepper.optimizer.rate = nn_settings_rate(&t->snapshot.settings, epoch);

    double start = arch_time(), model_start = model_time();
    nn_stride stride = nn_stepper_advance(&t->stepper);
    t->net->report.model_seconds += model_time() - model_start;
    if (stride.outcome.complete) {
        self->full_time += arch_time() - start;
        self->full_rows += (double)stride.rows;
    }
    if (stride.outcome.diverged)
        return diverged(t, epoch + 1, NAN);
    t->snapshot.converged = stride.outcome.converged;
    return stride.ends_epoch ? end_epoch(self, stride.error) : ARCH_OK;
}

static void conclude(loop *self)
{
    nn_trainer *t = &self->trainer;
    nn_optimizer *optimizer = &t->stepper.optimizer;
    if (t->snapshot.best_epoch)
        nn_plane_copy(optimizer->layout, NN_PLANE_WEIGHTS, best_plane(t));
    else if (optimizer->ops->conclude)
        optimizer->ops->conclude(optimizer);

    take_stock(self);
    arch_broadcast(nn_world(), &t->net->report.seconds, sizeof(double), 0);
    arch_broadcast(nn_world(), &t->net->report.mcups, sizeof(double), 0);
    arch_broadcast(nn_world(), &t->net->report.model_seconds, sizeof(double), 0);
}

static arch_status learn(loop *self)
{
    nn_trainer *t = &self->trainer;
    self->began = self->checkpointed = arch_time();
    self->first_epoch = t->stepper.position.epoch;
    announce(self);

    arch_status status = ARCH_OK;
    bool due = false;
    while (status == ARCH_OK && !is_over(self, &t->net->report.ending)) {
        if (due)
            status = save_checkpoint(self);
        if (status == ARCH_OK)
            status = advance(self);
        if (status == ARCH_OK)
            due = confer(self);
    }
    if (status == ARCH_OK)
        status = save_checkpoint(self);
    if (status == ARCH_OK)
        conclude(self);
    return status;
}

arch_status(nn_net_train)(nn_net *net, const nn_dataset *data, const nn_train_options *options)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(data);
    static const nn_train_options defaults;
    loop self = {0};
    arch_status status = nn_trainer_init(&self.trainer, net, data, options ? options : &defaults);
    if (status == ARCH_OK)
        status = learn(&self);
    nn_trainer_release(&self.trainer);
    return status;
}
