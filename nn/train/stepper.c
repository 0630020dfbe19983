#include "nn/train/train_impl.h"

#include "nn/base/base_impl.h"
#include "nn/net/net_impl.h"
#include "nn/train/scheme/scheme_impl.h"

/* A run is short enough for an interrupt to be noticed soon. Its length follows from the sizes
 * alone, because an epoch's error is added up run by run. */
enum { MAX_RUN_BATCHES = 2048, MAX_RUN_ROWS = 16384, MAX_RUN_UPDATES = 1 << 30 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t rows_in_run(const nn_design *design, size_t batch)
{
    size_t rows = least(MAX_RUN_ROWS, MAX_RUN_UPDATES / nn_design_weights(design));
    return rows <= batch ? batch : least(rows / batch, MAX_RUN_BATCHES) * batch;
}

nn_demand nn_settings_demand(const nn_train_options *settings, size_t patterns)
{
    bool split = settings->validation > 0;
    nn_demand demand = {
        .patterns = patterns,
        .copied_patterns = split ? patterns : 0,
        .states = nn_settings_class(settings)->states + split,
    };
    if (settings->scheme)
        nn_scheme_add_demand(settings->scheme, &demand);
    else
        demand.batch =
            least(settings->batch, (size_t)((double)patterns * (1 - settings->validation)));
    return demand;
}

arch_status nn_stepper_init(nn_stepper *stepper, nn_layout *layout, const nn_patterns *patterns,
                            const nn_train_options *settings, uint64_t seed, size_t spare_states)
{
    const nn_optimizer_ops *ops = nn_settings_class(settings);
    size_t batch = settings->scheme ? patterns->count : least(settings->batch, patterns->count);
    *stepper = (nn_stepper){
        .optimizer =
            {ops, layout, settings->rate, settings->momentum, settings->weight_decay, {0}, NULL},
        .plan = {.patterns = *patterns,
                 .batch = batch,
                 .shuffled = batch != patterns->count,
                 .dropout = settings->dropout > 0,
                 .states = ops->states + spare_states,
                 .momentum_rule = ops == &nn_sgd_ops},
        .seed = seed,
        .dropout = settings->dropout,
        .run_rows = least(rows_in_run(layout->design, batch), patterns->count),
    };
    nn_demand demand = nn_settings_demand(settings, patterns->count);
    nn_layout_kind kind = layout->ops->kind;
    arch_status status = nn_layout_choose(layout->design, &demand, &kind);
    if (status == ARCH_OK && settings->scheme)
        status = nn_scheme_create(layout, patterns, settings, seed, &stepper->optimizer.scheme);
    if (status == ARCH_OK)
        status = layout->ops->prepare(layout, &stepper->plan);
    if (status == ARCH_OK && stepper->plan.shuffled) {
        stepper->rows = nn_alloc_everywhere(stepper->run_rows, sizeof *stepper->rows);
        status = stepper->rows ? ARCH_OK : ARCH_ENOMEM;
    }
    if (status == ARCH_OK && ops->start)
        ops->start(&stepper->optimizer);
    return status;
}

void nn_stepper_release(nn_stepper *stepper)
{
    nn_layout *layout = stepper->optimizer.layout;
    if (layout)
        layout->ops->finish(layout);
    nn_scheme_destroy(stepper->optimizer.scheme);
    arch_free(stepper->rows);
    *stepper = (nn_stepper){0};
}

nn_stride nn_stepper_advance(nn_stepper *stepper)
{
    nn_position *at = &stepper->position;
    size_t patterns = stepper->plan.patterns.count, size = stepper->plan.batch;
    nn_batch run = {
        .rows = stepper->rows,
        .count = least(stepper->run_rows, patterns - at->rows),
        .class_weights = stepper->class_weights,
        .dropout = stepper->dropout,
        .seed = spread_random_key(stepper->seed, NN_STREAM_DROPOUT),
        .step = at->steps + 1,
    };
    uint64_t order =
        spread_random_key(spread_random_key(stepper->seed, NN_STREAM_ORDER), at->epoch);
    for (size_t i = 0; run.rows && !stepper->optimizer.layout->resting && i < run.count; i++)
        stepper->rows[i] = nn_shuffle(order, patterns, at->rows + i);

    nn_stride stride = {.outcome = stepper->optimizer.ops->train(&stepper->optimizer, &run, size),
                        .rows = run.count};
    at->steps += (run.count + size - 1) / size;
    at->rows += run.count;
    at->error_sum += stride.outcome.error_sum;
    if (at->rows == patterns) {
        stride.ends_epoch = true;
        stride.error = at->error_sum / (double)patterns;
        *at = (nn_position){.epoch = at->epoch + 1, .steps = at->steps};
    }
    return stride;
}
