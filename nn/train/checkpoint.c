/* A checkpoint is a model file with all else that the next step depends on. */
#include "nn/base/base_impl.h"
#include "nn/train/train_impl.h"

#include <stdlib.h>
#include <string.h>

#define HISTORY NN_CHECKPOINT_PREFIX "history"

enum { ERRORS, VALIDATION_ERRORS, CLASS_WEIGHTS, VECTORS };

static void list_vectors(const nn_trainer *t, nn_kept_vector vectors[VECTORS])
{
    const nn_net *net = t->net;
    size_t epochs = t->snapshot.position.epoch, outputs = net->design.widths[net->design.layers];
    vectors[ERRORS] = (nn_kept_vector){HISTORY, net->curves, epochs};
    vectors[VALIDATION_ERRORS] =
        (nn_kept_vector){NN_CHECKPOINT_PREFIX "validation_history", net->curves + net->room,
                         t->split.validation.count ? epochs : 0};
    vectors[CLASS_WEIGHTS] = (nn_kept_vector){NN_CHECKPOINT_PREFIX "class_weights",
                                              t->class_weights, t->class_weights ? outputs : 0};
}

static void free_text(void *holder)
{
    free(*(char **)holder);
}

arch_status nn_checkpoint_write(nn_trainer *trainer)
{
    nn_snapshot *snapshot = &trainer->snapshot;
    const nn_stepper *stepper = &trainer->stepper;
    snapshot->position = stepper->position;
    snapshot->rate = stepper->optimizer.rate;
    memcpy(snapshot->memory, stepper->optimizer.memory, sizeof snapshot->memory);

    char **json = nn_alloc_everywhere(1, sizeof *json);
    if (!json)
        return ARCH_ENOMEM;
    arch_on_free(json, free_text);
    arch_status status = nn_is_root() ? nn_snapshot_to_json(snapshot, json) : ARCH_OK;
    status = arch_agree(nn_world(), status);

    nn_kept_vector vectors[VECTORS];
    list_vectors(trainer, vectors);
    if (status == ARCH_OK)
        status = nn_net_write(trainer->net, trainer->options->checkpoint,
                              &(nn_attachment){*json, stepper->plan.states, vectors, VECTORS,
                                               stepper->optimizer.scheme});
    arch_free(json);
    return status;
}

/* On node 0. */
static arch_status read_snapshot(const nn_model_file *file, const char *path, nn_snapshot *snapshot)
{
    if (!file->checkpoint)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s is a model, not a checkpoint: training can start from it (init), but "
                         "not resume",
                         path);
    arch_status status = nn_snapshot_from_json(file->checkpoint, path, snapshot);
    if (status != ARCH_OK)
        return status;
    if (nn_settings_check(&snapshot->settings, snapshot->patterns) != ARCH_OK)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: %s", path, arch_error_message());

    const nn_tensor *history = nn_tensor_file_find(file->tensors, HISTORY);
    size_t epochs = history ? nn_tensor_elements(history) : 0;
    if (snapshot->position.epoch != epochs || snapshot->best_epoch > epochs ||
        (snapshot->best_epoch && snapshot->settings.validation == 0))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its epochs do not fit its history", path);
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
    if (kept->layers != design->layers ||
        memcmp(kept->widths, design->widths, (kept->layers + 1) * sizeof kept->widths[0]) != 0)
        return ARCH_FAIL(ARCH_EINVAL, "%s has other hidden layers than the net", path);
    return ARCH_OK;
}

static arch_status match(const nn_trainer *t, const nn_snapshot *kept)
{
    const char *path = t->options->resume;
    arch_status status = nn_design_match(&t->origin->design, path, t->data);
    if (status == ARCH_OK)
        status = match_design(&t->origin->design, &t->net->design, path);
    if (status != ARCH_OK)
        return status;
    if (kept->patterns != t->snapshot.patterns)
        return ARCH_FAIL(ARCH_EFORMAT, "%s was trained on %zu patterns, but the data has %zu", path,
                         kept->patterns, t->snapshot.patterns);
    if (kept->fingerprint != t->snapshot.fingerprint)
        return ARCH_FAIL(ARCH_EFORMAT, "%s was trained on other data, or with other scaling", path);
    if (t->snapshot.seed && t->snapshot.seed != kept->seed)
        return ARCH_FAIL(ARCH_EINVAL, "%s was trained with seed %llu, and cannot go on with %llu",
                         path, (unsigned long long)kept->seed,
                         (unsigned long long)t->snapshot.seed);
    if (t->snapshot.class_weights && !kept->class_weights)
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

arch_status nn_checkpoint_open(nn_trainer *trainer)
{
    const nn_train_options *options = trainer->options;
    arch_status status = nn_origin_open(options->resume, &trainer->origin);
    if (status != ARCH_OK)
        return status;

    nn_snapshot kept = {0};
    if (trainer->origin->file)
        status = read_snapshot(trainer->origin->file, options->resume, &kept);
    status = arch_agree(nn_world(), status);
    if (status != ARCH_OK)
        return status;
    arch_broadcast(nn_world(), &kept, sizeof kept, 0);

    status = match(trainer, &kept);
    if (options->epochs)
        kept.settings.epochs = options->epochs;
    trainer->snapshot = kept;
    return status;
}

arch_status nn_checkpoint_restore(nn_trainer *trainer)
{
    const nn_snapshot *snapshot = &trainer->snapshot;
    const char *path = trainer->options->resume;
    nn_stepper *stepper = &trainer->stepper;
    if (snapshot->position.rows >= stepper->plan.patterns.count ||
        snapshot->position.rows % stepper->plan.batch != 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: it stops where no batch does", path);
    stepper->position = snapshot->position;
    stepper->optimizer.rate = snapshot->rate;
    memcpy(stepper->optimizer.memory, snapshot->memory, sizeof snapshot->memory);

    nn_kept_vector vectors[VECTORS];
    list_vectors(trainer, vectors);
    arch_status status = ARCH_OK;
    for (size_t i = 0; i < VECTORS && status == ARCH_OK; i++)
        status = nn_origin_read_vector(trainer->origin, &vectors[i]);

    const double *given = trainer->options->class_weights;
    for (size_t c = 0; given && c < vectors[CLASS_WEIGHTS].count && status == ARCH_OK; c++)
        if (given[c] != trainer->class_weights[c])
            status = ARCH_FAIL(ARCH_EINVAL, "%s was trained with other class weights", path);
    if (status == ARCH_OK && stepper->optimizer.scheme)
        status =
            nn_origin_read_scheme(trainer->origin, stepper->optimizer.scheme, stepper->plan.states);
    for (int plane = 0; plane <= (int)stepper->plan.states && status == ARCH_OK; plane++)
        status = nn_origin_read_plane(trainer->origin, trainer->net->layout, plane);
    return status;
}
