/* Setting a training up, and the net's record of it. */
#include "nn/train/train_impl.h"

#include <stdarg.h>

void nn_training_remark(const nn_train_options *options, nn_severity severity, nn_remedy remedy,
                        const char *format, ...)
{
    if (!options->remark || !nn_is_root())
        return;
    nn_remark remark = {.severity = severity, .remedy = remedy};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark.cause, sizeof remark.cause, format, arguments);
    va_end(arguments);
    options->remark(&remark, options->arg);
}

arch_status nn_training_plan(nn_training *training, const nn_dataset *data,
                             const nn_train_options *options, uint64_t seed,
                             const nn_start_file *resumed, const char *model)
{
    *training = (nn_training){
        .options = options,
        .data = data,
        .resumed = resumed,
        .state = {.class_weights = options->class_weights || options->balance_classes,
                  .joins_repeats = true,
                  .seed = seed,
                  .patterns = nn_dataset_rows(data),
                  .nodes = options->scheme ? (size_t)arch_node_count(arch_self()) : 0},
    };
    nn_snapshot *state = &training->state;
    nn_task task = nn_schema_task(nn_dataset_schema(data));
    ARCH_TRY(resumed ? nn_checkpoint_read_state(training)
                     : nn_settings_choose(options, state->patterns, task, &state->settings));
    ARCH_TRY(nn_class_weights_check(training));
    nn_snapshot_require_same(&training->state);
    return nn_keeper_init(&training->keeper, options, model);
}

arch_status nn_training_reserve(nn_training *training, size_t epochs)
{
    struct nn_history *old = training->net->history;
    if (old && epochs <= old->capacity)
        return ARCH_OK;
    size_t capacity = epochs + (old ? old->capacity : 0) + 256;
    struct nn_history *new = nn_alloc_everywhere(1, sizeof *new + 2 * capacity * sizeof(double));
    if (!new)
        return ARCH_ENOMEM;
    if (old) {
        *new = *old;
        size_t bytes = old->capacity * sizeof(double);
        memcpy(new->errors, old->errors, bytes);
        memcpy(new->errors + capacity, old->errors + old->capacity, bytes);
    }
    arch_free(old);
    training->net->history = new;
    new->capacity = capacity;
    new->report.checkpoint = new->report.checkpoint ? new->checkpoint.text : NULL;
    new->report.history = new->errors;
    new->report.validation_history =
        training->split.validation.count ? new->errors + capacity : NULL;
    return ARCH_OK;
}

static arch_status start_history(nn_training *t)
{
    arch_free(t->net->history);
    t->net->history = NULL;
    ARCH_TRY(nn_training_reserve(t, t->state.position.epoch));
    nn_train_report *report = &t->net->history->report;
    report->settings = t->state.settings;
    report->seed = t->state.seed;
    report->strategy = t->stepper.method->ops->whole_epochs ? nn_method_name(&t->state.settings)
                                                            : t->net->layout->strategy;
    report->epochs = report->earlier_epochs = t->state.position.epoch;
    report->training_patterns = t->split.training.count;
    report->validation_patterns = t->split.validation.count;
    return ARCH_OK;
}

nn_demand nn_training_demand(const nn_training *t)
{
    nn_demand demand = nn_settings_demand(&t->state.settings, nn_dataset_rows(t->data));
    demand.weighted = t->data->weights != NULL;
    return demand;
}

static arch_status check_for_design(const nn_training *t, const nn_design *design)
{
    const nn_train_options *s = &t->state.settings;
    if (!design->members && (s->folds || s->lasso > 0 || s->label_smoothing > 0))
        return ARCH_FAIL(ARCH_EINVAL, "%s an ensemble, and this is one plain net",
                         s->folds       ? "folds need"
                         : s->lasso > 0 ? "a lasso needs"
                                        : "label smoothing needs");
    if (s->folds > design->members)
        return ARCH_FAIL(ARCH_EINVAL, "%zu folds need as many members, but there are %zu", s->folds,
                         design->members);
    if (s->label_smoothing > 0 && design->loss != NN_CROSS_ENTROPY)
        return ARCH_FAIL(ARCH_EINVAL, "label smoothing needs cross-entropy, not %s",
                         nn_loss_names[design->loss]);
    if (s->scheme && t->data->weights)
        return ARCH_FAIL(ARCH_EINVAL, "%s takes no row weights", nn_method_name(s));
    return ARCH_OK;
}

arch_status nn_training_prepare(nn_training *t, nn_net *net)
{
    const nn_train_options *settings = &t->state.settings;
    t->net = net;
    ARCH_TRY(check_for_design(t, &net->design));
    if (t->options->validation_data)
        ARCH_TRY(nn_net_match(net, t->options->validation_data));
    ARCH_TRY(arch_agree(nn_world(),
                        nn_loss_check_targets(net->design.loss, nn_dataset_targets(t->data))));
    ARCH_TRY(nn_split_init(&t->split, t));
    ARCH_TRY(
        nn_stepper_init(&t->stepper, net->layout, &t->split.training, settings, t->state.seed));
    ARCH_TRY(nn_class_weights_make(t));
    ARCH_TRY(start_history(t));
    return t->resumed ? nn_checkpoint_restore(t) : ARCH_OK;
}

void nn_training_release(nn_training *training)
{
    nn_stepper_release(&training->stepper);
    nn_split_release(&training->split);
    arch_free(training->class_weights);
    training->class_weights = NULL;
}

static arch_status train(nn_training *training, nn_net *net, const nn_dataset *data,
                         const nn_train_options *options, const nn_start_file *resumed)
{
    ARCH_TRY(nn_net_match(net, data));
    ARCH_TRY(nn_training_plan(training, data, options, net->seed, resumed, NULL));
    nn_demand demand = nn_training_demand(training);
    /* The net has its layout, so this only checks that the training suits it and fits. */
    ARCH_TRY(nn_layout_choose(&net->design, &demand, &(nn_layout_kind){nn_net_layout(net)}));
    ARCH_TRY(nn_training_prepare(training, net));
    if (resumed)
        ARCH_TRY(nn_start_file_read_weights(resumed, net));
    ARCH_TRY(nn_training_run(training));
    return training->keeper.failure;
}

arch_status(nn_net_train)(nn_net *net, const nn_dataset *data, const nn_train_options *options)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(data);
    static const nn_train_options defaults;
    options = options ? options : &defaults;
    nn_start_file *resumed;
    ARCH_TRY(nn_start_file_open(options->resume, NULL, NULL, &resumed));
    nn_training training = {0};
    arch_status status = train(&training, net, data, options, resumed);
    nn_training_release(&training);
    arch_free(resumed);
    return status;
}

const nn_train_report *nn_net_report(const nn_net *net)
{
    ARCH_REQUIRE(net);
    return net->history ? &net->history->report : NULL;
}
