#include "nn/train/train_impl.h"

/* A run of batches is short enough for an interrupt to be noticed soon. Its length follows from the
 * sizes alone, because an epoch's error is added up run by run. */
enum { MAX_RUN_BATCHES = 2048, MAX_RUN_ROWS = 16384, MAX_RUN_UPDATES = 1 << 30 };

static size_t rows_in_run(const nn_design *design, size_t batch)
{
    size_t rows = nn_least(MAX_RUN_ROWS, MAX_RUN_UPDATES / nn_design_weights(design));
    return rows <= batch ? batch : nn_least(rows / batch, MAX_RUN_BATCHES) * batch;
}

nn_demand nn_settings_demand(const nn_train_options *settings, size_t patterns)
{
    const nn_method_ops *ops = nn_method_class(settings);
    bool split = settings->validation > 0;
    size_t trained = (size_t)((double)patterns * (1 - nn_settings_held_share(settings)));
    nn_demand demand = {.patterns = patterns,
                        .copied_patterns = nn_settings_held_share(settings) > 0 ? patterns : 0,
                        .batch = ops->whole_epochs ? 0 : nn_least(settings->batch, trained),
                        .states = ops->states + split,
                        .fixed16 = settings->fixed16};
    if (ops->add_demand)
        ops->add_demand(settings, &demand);
    return demand;
}

static arch_status start_method(nn_stepper *stepper, const nn_train_options *settings,
                                uint64_t seed)
{
    const nn_method_ops *ops = nn_method_class(settings);
    nn_method *method = stepper->method =
        nn_alloc_everywhere(1, ops->size ? ops->size : sizeof *method);
    if (!method)
        return ARCH_ENOMEM;
    *method = (nn_method){.ops = ops,
                          .layout = stepper->layout,
                          .settings = settings,
                          .seed = seed,
                          .rate = settings->rate,
                          .momentum = settings->momentum,
                          .decay = settings->weight_decay};
    return ops->start ? ops->start(method, &stepper->plan.patterns) : ARCH_OK;
}

arch_status nn_stepper_init(nn_stepper *stepper, nn_layout *layout, const nn_patterns *patterns,
                            const nn_train_options *settings, uint64_t seed)
{
    const nn_method_ops *ops = nn_method_class(settings);
    size_t batch = ops->whole_epochs ? patterns->count : nn_least(settings->batch, patterns->count);
    *stepper = (nn_stepper){
        .layout = layout,
        .plan = {.patterns = *patterns,
                 .batch = batch,
                 .shuffled = batch != patterns->count,
                 .dropout = settings->dropout > 0,
                 .fixed16 = settings->fixed16,
                 .states = ops->states + (settings->validation > 0),
                 .momentum_rule = ops->momentum_rule},
        .run_rows = nn_least(rows_in_run(layout->design, batch), patterns->count),
    };
    ARCH_TRY(layout->ops->prepare(layout, &stepper->plan));
    if (stepper->plan.shuffled) {
        stepper->rows = nn_alloc_everywhere(stepper->run_rows, sizeof *stepper->rows);
        if (!stepper->rows)
            return ARCH_ENOMEM;
    }
    return start_method(stepper, settings, seed);
}

void nn_stepper_release(nn_stepper *stepper)
{
    if (stepper->layout)
        stepper->layout->ops->finish(stepper->layout);
    if (stepper->method && stepper->method->ops->release)
        stepper->method->ops->release(stepper->method);
    arch_free(stepper->method);
    arch_free(stepper->rows);
    *stepper = (nn_stepper){0};
}

nn_stride nn_stepper_advance(nn_stepper *stepper)
{
    nn_method *method = stepper->method;
    nn_position *at = &stepper->position;
    size_t patterns = stepper->plan.patterns.count, size = stepper->plan.batch;
    nn_batch run = {
        .rows = stepper->rows,
        .count = nn_least(stepper->run_rows, patterns - at->rows),
        .class_weights = stepper->class_weights,
        .dropout = method->settings->dropout,
        .seed = spread_random_key(method->seed, NN_STREAM_DROPOUT),
        .step = at->steps + 1,
    };
    uint64_t order = spread_random_key(spread_random_key(method->seed, NN_STREAM_ORDER), at->epoch);
    for (size_t i = 0; run.rows && !stepper->layout->resting && i < run.count; i++)
        stepper->rows[i] = nn_shuffle(order, patterns, at->rows + i);

    nn_stride stride = {.outcome = method->ops->train(method, &run, size), .rows = run.count};
    at->steps += nn_pieces(run.count, size);
    at->rows += run.count;
    at->error_sum += stride.outcome.error_sum;
    if (at->rows == patterns) {
        stride.ends_epoch = true;
        stride.error = at->error_sum / (double)patterns;
        *at = (nn_position){.epoch = at->epoch + 1, .steps = at->steps};
    }
    return stride;
}
