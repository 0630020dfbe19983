/* A checkpoint is a model file with all else that the next step depends on. */
#include "nn/train/train_impl.h"

#define HISTORY NN_CHECKPOINT_PREFIX "history"

enum { ERRORS, VALIDATION_ERRORS, CLASS_WEIGHTS }; /* the extra vectors */

static void free_json(void *self)
{
    free(((nn_extras *)self)->json);
}

/* The layout's state planes come first, and the method's own follow. The result is from arch_alloc,
 * so that the end of a run frees it. */
static nn_extras *list_extras(const nn_training *t)
{
    nn_method *method = t->stepper.method;
    size_t states = t->stepper.plan.states, count = states;
    while (method->ops->own_state && method->ops->own_state(method, count - states, &(nn_plane){0}))
        count++;
    nn_extras *self = nn_alloc_everywhere(1, sizeof *self + count * sizeof *self->planes);
    if (!self)
        return NULL;
    arch_on_free(self, free_json);
    self->plane_count = count;
    for (size_t k = 0; k < count; k++) {
        nn_named_plane *state = &self->planes[k];
        snprintf(state->prefix, sizeof state->prefix, NN_CHECKPOINT_PREFIX "state%zu.", k);
        if (k < states)
            state->plane = nn_layout_plane(method->layout, NN_PLANE_STATE + (int)k);
        else if (method->ops->own_state)
            method->ops->own_state(method, k - states, &state->plane);
    }

    struct nn_history *history = t->net->history;
    size_t epochs = t->state.position.epoch;
    self->vectors[ERRORS] = (nn_named_vector){HISTORY, history->errors, epochs};
    self->vectors[VALIDATION_ERRORS] = (nn_named_vector){NN_CHECKPOINT_PREFIX "validation_history",
                                                         history->errors + history->capacity,
                                                         t->split.validation.count ? epochs : 0};
    self->vectors[CLASS_WEIGHTS] =
        (nn_named_vector){NN_CHECKPOINT_PREFIX "class_weights", t->class_weights,
                          t->class_weights ? nn_design_outputs(&t->net->design) : 0};
    return self;
}

static uint64_t fingerprint(const nn_training *t)
{
    const nn_dataset *validation = t->options->validation_data;
    uint64_t sum = nn_dataset_fingerprint(t->data);
    return validation ? spread_random_key(sum, nn_dataset_fingerprint(validation)) : sum;
}

arch_status nn_checkpoint_write(nn_training *training, const char *path)
{
    nn_snapshot *state = &training->state;
    const nn_method *method = training->stepper.method;
    if (!state->fingerprint)
        state->fingerprint = fingerprint(training);
    state->position = training->stepper.position;
    state->rate = method->rate;
    memcpy(state->memory, method->memory, sizeof state->memory);

    nn_extras *self = list_extras(training);
    if (!self)
        return ARCH_ENOMEM;
    arch_status status = NN_ON_ROOT(nn_snapshot_to_json(state, &self->json));
    if (status == ARCH_OK)
        status = nn_net_write(training->net, path, self);
    arch_free(self);
    return status;
}

/* ---- Resuming ---- */

/* On node 0. */
static arch_status read_snapshot(const nn_start_file *start, nn_snapshot *snapshot)
{
    const char *path = start->path;
    if (!start->checkpoint)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_INIT), "%s is a model, not a checkpoint",
                       path);
    ARCH_TRY(nn_snapshot_from_json(start->file->checkpoint, path, snapshot));
    if (nn_settings_check(&snapshot->settings, snapshot->patterns) != ARCH_OK)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: %s", path, arch_error_message());

    const nn_tensor *history = nn_tensor_file_find(start->file->tensors, HISTORY);
    size_t epochs = history ? nn_tensor_elements(history) : 0;
    if (snapshot->position.epoch != epochs || snapshot->best_epoch > epochs ||
        (snapshot->best_epoch && snapshot->settings.validation == 0))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its epochs do not fit its history", path);
    return ARCH_OK;
}

static arch_status match_training(const nn_training *t, const nn_snapshot *kept)
{
    const char *path = t->resumed->path;
    const nn_snapshot *asked = &t->state;
    ARCH_TRY(nn_design_match(&t->resumed->design, path, t->data));
    if (kept->patterns != asked->patterns)
        return ARCH_FAIL(ARCH_EFORMAT, "%s was trained on %zu patterns, but the data has %zu", path,
                         kept->patterns, asked->patterns);
    if (kept->fingerprint != fingerprint(t) ||
        (kept->settings.validation == 1) != (t->options->validation_data != NULL))
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s was trained on other data, or with other scaling, "
                         "groups, times, row weights or validation data",
                         path);
    if (asked->seed && asked->seed != kept->seed)
        return ARCH_FAIL(ARCH_EINVAL, "%s was trained with seed %llu, and cannot go on with %llu",
                         path, (unsigned long long)kept->seed, (unsigned long long)asked->seed);
    if (asked->class_weights && !kept->class_weights)
        return ARCH_FAIL(ARCH_EINVAL, "%s was trained without class weights", path);
    if (kept->settings.scheme && t->options->optimizer)
        return ARCH_FAIL(ARCH_EINVAL, "%s was trained by %s, which takes no optimizer", path,
                         nn_scheme_names[kept->settings.scheme]);
    int nodes = arch_node_count(arch_self());
    if (kept->settings.scheme && kept->nodes != (size_t)nodes)
        return ARCH_FAIL(ARCH_EINVAL, "%s was trained by %s on %zu nodes, and cannot go on with %d",
                         path, nn_scheme_names[kept->settings.scheme], kept->nodes, nodes);
    return nn_snapshot_match(kept, t->options);
}

arch_status nn_checkpoint_read_state(nn_training *training)
{
    nn_snapshot kept = {0};
    ARCH_TRY(NN_ON_ROOT(read_snapshot(training->resumed, &kept)));
    arch_broadcast(nn_world(), &kept, sizeof kept, 0);
    ARCH_TRY(match_training(training, &kept));
    if (training->options->epochs)
        kept.settings.epochs = training->options->epochs;
    training->state = kept;
    return ARCH_OK;
}

static arch_status match_design(const nn_design *kept, const nn_design *design, const char *path)
{
    const char *const pairs[][2] = {
        {nn_activation_names[kept->activation], nn_activation_names[design->activation]},
        {nn_activation_names[kept->output_activation],
         nn_activation_names[design->output_activation]},
        {nn_loss_names[kept->loss], nn_loss_names[design->loss]},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++)
        if (pairs[i][0] != pairs[i][1])
            return ARCH_FAIL(ARCH_EINVAL, "%s was trained with %s, and cannot go on with %s", path,
                             pairs[i][0], pairs[i][1]);
    if (kept->layers != design->layers || kept->members != design->members ||
        memcmp(kept->widths, design->widths, (kept->layers + 1) * sizeof kept->widths[0]) != 0)
        return ARCH_FAIL(ARCH_EINVAL, "%s has other hidden layers than the net", path);
    return ARCH_OK;
}

static arch_status read_tensors(nn_training *t, const nn_extras *self)
{
    ARCH_TRY(nn_start_file_read_extras(t->resumed, self));
    const double *given = t->options->class_weights;
    for (size_t c = 0; given && c < self->vectors[CLASS_WEIGHTS].count; c++)
        if (given[c] != t->class_weights[c])
            return ARCH_FAIL(ARCH_EINVAL, "%s was trained with other class weights",
                             t->resumed->path);
    return ARCH_OK;
}

arch_status nn_checkpoint_restore(nn_training *training)
{
    const nn_snapshot *state = &training->state;
    const char *path = training->resumed->path;
    nn_stepper *stepper = &training->stepper;
    ARCH_TRY(match_design(&training->resumed->design, &training->net->design, path));
    if (state->position.rows >= stepper->plan.patterns.count ||
        state->position.rows % stepper->plan.batch != 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: it stops where no batch does", path);
    stepper->position = state->position;
    stepper->method->rate = state->rate;
    memcpy(stepper->method->memory, state->memory, sizeof state->memory);

    nn_extras *self = list_extras(training);
    arch_status status = self ? read_tensors(training, self) : ARCH_ENOMEM;
    arch_free(self);
    return status;
}
