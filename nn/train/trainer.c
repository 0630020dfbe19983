/* Setting a training up. */
#include "nn/train/train_impl.h"

#include "nn/base/base_impl.h"

#include <math.h>
#include <string.h>

/* This node's share of a sum over the rows, each hashed with its number. */
static uint64_t hash_rows(const spread_matrix *a)
{
    arch_type type = spread_matrix_type(a);
    spread_block block = spread_matrix_local(a);
    size_t words = block.columns * arch_type_size(type) / sizeof(uint32_t);
    uint64_t sum = 0;
    for (size_t i = 0; i < block.rows; i++) {
        uint64_t key = spread_random_key(spread_matrix_global_row(a, i), 0);
        const char *row = nn_block_row(type, block, i);
        for (size_t j = 0; j < words; j++) {
            uint32_t word;
            memcpy(&word, row + j * sizeof word, sizeof word);
            sum += spread_random_bits(key + word, j);
        }
    }
    return sum;
}

static uint64_t fingerprint(const nn_dataset *data)
{
    uint64_t sum = hash_rows(nn_dataset_inputs(data)) + 3 * hash_rows(nn_dataset_targets(data));
    arch_allreduce(nn_world(), &sum, &sum, 1, arch_sum(ARCH_UINT64));
    return sum;
}

static arch_status check_class_weights(const nn_trainer *t)
{
    const double *weights = t->options->class_weights;
    const nn_schema *schema = nn_dataset_schema(t->data);
    if (t->snapshot.class_weights && nn_schema_task(schema) != NN_TASK_CLASSIFY)
        return ARCH_FAIL(ARCH_EINVAL, "class weights need classes, but the targets are numbers");
    if (weights && t->options->balance_classes)
        return ARCH_FAIL(ARCH_EINVAL, "class weights are either given or balanced, not both");

    double total = 0;
    for (size_t c = 0; weights && c < nn_schema_outputs(schema); c++) {
        if (!(weights[c] >= 0 && isfinite(weights[c])))
            return ARCH_FAIL(ARCH_EINVAL, "the weight of class %s must be a number from 0, not %g",
                             nn_schema_label(schema, c), weights[c]);
        total += weights[c];
    }
    if (weights && total == 0)
        return ARCH_FAIL(ARCH_EINVAL, "every class has the weight 0");
    return ARCH_OK;
}

/* Gives every class that is trained on the same total weight, and the patterns a mean of 1. */
static void balance(const nn_trainer *t, size_t classes)
{
    const size_t *members = nn_dataset_class_counts(t->data);
    double present = 0;
    for (size_t c = 0; c < classes; c++)
        present += members[c] > 0;
    for (size_t c = 0; c < classes; c++) {
        size_t trained = members[c] - nn_split_quota(members[c], t->snapshot.settings.validation);
        if (trained)
            t->class_weights[c] = (double)t->split.training.count / (present * (double)trained);
    }
}

static arch_status weigh_classes(nn_trainer *t)
{
    size_t classes = nn_schema_outputs(nn_dataset_schema(t->data));
    t->class_weights = nn_alloc_everywhere(classes, sizeof(double));
    if (!t->class_weights)
        return ARCH_ENOMEM;
    if (t->options->class_weights)
        memcpy(t->class_weights, t->options->class_weights, classes * sizeof(double));
    else
        balance(t, classes);
    t->stepper.class_weights = t->class_weights;
    return ARCH_OK;
}

arch_status nn_trainer_reserve(nn_trainer *trainer, size_t epochs)
{
    nn_net *net = trainer->net;
    if (epochs > net->room || !net->curves) {
        size_t room = epochs + net->room + 256;
        double *curves = nn_alloc_everywhere(room, 2 * sizeof *curves);
        if (!curves)
            return ARCH_ENOMEM;
        for (size_t k = 0; k < 2 && net->curves; k++)
            memcpy(curves + k * room, net->curves + k * net->room, net->room * sizeof *curves);
        arch_free(net->curves);
        net->curves = curves;
        net->room = room;
    }
    net->report.history = net->curves;
    net->report.validation_history =
        trainer->split.validation.count ? net->curves + net->room : NULL;
    return ARCH_OK;
}

/* Settles the snapshot, and finds the faults that can be found before any work is done. */
static arch_status settle(nn_trainer *t)
{
    const nn_train_options *o = t->options;
    arch_status status = nn_net_match(t->net, t->data);
    if (status != ARCH_OK)
        return status;
    if (!(o->checkpoint_seconds >= 0))
        return ARCH_FAIL(ARCH_EINVAL, "the time between checkpoints cannot be %g seconds",
                         o->checkpoint_seconds);

    t->snapshot =
        (nn_snapshot){.class_weights = o->class_weights || o->balance_classes,
                      .seed = t->net->seed,
                      .patterns = nn_dataset_rows(t->data),
                      .nodes = o->scheme ? (size_t)arch_node_count(arch_self()) : 0,
                      .fingerprint = o->checkpoint || o->resume ? fingerprint(t->data) : 0};
    status =
        o->resume ? nn_checkpoint_open(t) : nn_settings_choose(o, t->data, &t->snapshot.settings);
    if (status == ARCH_OK)
        status = check_class_weights(t);
    if (status == ARCH_OK)
        status = arch_agree(
            nn_world(), nn_loss_check_targets(t->net->design.loss, nn_dataset_targets(t->data)));
    if (status == ARCH_OK && o->checkpoint)
        status = nn_path_check(o->checkpoint);
    return status;
}

arch_status nn_trainer_init(nn_trainer *trainer, nn_net *net, const nn_dataset *data,
                            const nn_train_options *options)
{
    nn_trainer *t = trainer;
    *t = (nn_trainer){.net = net, .data = data, .options = options};
    const nn_train_options *settings = &t->snapshot.settings;

    arch_status status = settle(t);
    if (status == ARCH_OK)
        status = nn_split_init(&t->split, data, settings->validation, t->snapshot.seed);
    if (status == ARCH_OK) /* The spare plane keeps the best epoch's weights. */
        status = nn_stepper_init(&t->stepper, net->layout, &t->split.training, settings,
                                 t->snapshot.seed, settings->validation > 0);
    if (status == ARCH_OK && t->snapshot.class_weights)
        status = weigh_classes(t);
    if (status != ARCH_OK)
        return status;

    net->trained = true;
    net->report = (nn_train_report){.settings = *settings,
                                    .training_patterns = t->split.training.count,
                                    .validation_patterns = t->split.validation.count};
    status = nn_trainer_reserve(t, t->snapshot.position.epoch);
    if (status == ARCH_OK && t->origin)
        status = nn_checkpoint_restore(t);
    nn_origin_close(t->origin);
    t->origin = NULL;
    return status;
}

void nn_trainer_release(nn_trainer *trainer)
{
    nn_stepper_release(&trainer->stepper);
    nn_split_release(&trainer->split);
    nn_origin_close(trainer->origin);
    arch_free(trainer->class_weights);
}
