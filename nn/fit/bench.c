#include "nn/fit/bench.h"

#include "nn/train/train_impl.h"

enum { MIN_SAMPLES = 3, MAX_SAMPLES = 1000, FIRST_RUN_BATCHES = 16, DEFAULT_PATTERNS = 4096 };

/* A sample is this long at least, so that the clock and the barriers around it do not count. */
static const double SAMPLE_SECONDS = 0.01;

typedef struct {
    double seconds;         /* of all steps */
    double rows, steps;     /* of those that did full work, */
    double working_seconds; /* and their time */
} sample;

/* Times some runs, from when all nodes are ready until all are done. */
static sample measure(nn_stepper *stepper, size_t runs)
{
    sample s = {0};
    double start = arch_team_time(nn_world()), last = start;
    for (size_t i = 0; i < runs; i++) {
        uint64_t steps = stepper->position.steps;
        nn_stride stride = nn_stepper_advance(stepper);
        double now = i + 1 == runs ? arch_team_time(nn_world()) : arch_clock(arch_self());
        if (stride.outcome.complete) {
            s.rows += (double)stride.rows;
            s.steps += (double)(stepper->position.steps - steps);
            s.working_seconds += now - last;
        }
        last = now;
    }
    s.seconds = last - start;
    arch_broadcast(nn_world(), &s, sizeof s, 0);
    return s;
}

/* Warms up, while lengthening first the runs and then the sample. Returns the runs in a sample. */
static size_t calibrate(nn_stepper *stepper)
{
    size_t longest = stepper->run_rows, runs = 1;
    if (stepper->plan.batch < longest / FIRST_RUN_BATCHES)
        stepper->run_rows = stepper->plan.batch * FIRST_RUN_BATCHES;
    if (arch_node_model(arch_self()))
        return runs; /* a virtual clock is exact, and knows no cache */
    double cold = measure(stepper, runs).seconds;
    while (cold < 10 * SAMPLE_SECONDS && measure(stepper, runs).seconds < SAMPLE_SECONDS) {
        if (stepper->run_rows == longest)
            runs *= 2;
        stepper->run_rows = nn_least(2 * stepper->run_rows, longest);
    }
    return runs;
}

static int compare_speeds(const void *left, const void *right)
{
    const sample *a = left, *b = right;
    double x = a->rows / a->working_seconds, y = b->rows / b->working_seconds;
    return (x > y) - (x < y);
}

static arch_status time_steps(nn_stepper *stepper, const nn_bench_options *options,
                              nn_bench_result *result)
{
    size_t asked = arch_node_model(arch_self()) ? 1 : options->repetitions;
    size_t least = asked ? asked : MIN_SAMPLES, most = asked ? asked : MAX_SAMPLES;
    sample *samples = nn_alloc_everywhere(most, sizeof *samples);
    if (!samples)
        return ARCH_ENOMEM;

    size_t runs = calibrate(stepper), count = 0;
    if (arch_node_model(arch_self())) {
        arch_barrier(nn_world());
        arch_stats_restart(arch_self());
    }
    double left = options->seconds > 0 ? options->seconds : 1;
    for (size_t i = 0; i < most && (i < least || left > 0); i++) {
        samples[count] = measure(stepper, runs);
        left -= samples[count].seconds;
        count += samples[count].working_seconds > 0;
    }
    qsort(samples, count, sizeof *samples, compare_speeds);

    double millions = (double)nn_design_weights(stepper->layout->design) / 1e6;
    if (count) {
        const sample *slow = samples, *middle = &samples[count / 2], *fast = &samples[count - 1];
        result->mcups = millions * middle->rows / middle->working_seconds;
        result->min_mcups = millions * slow->rows / slow->working_seconds;
        result->max_mcups = millions * fast->rows / fast->working_seconds;
        result->step_seconds = middle->working_seconds / middle->steps;
        result->repetitions = count;
    }
    arch_free(samples);
    if (count)
        return ARCH_OK;
    if (arch_node_model(arch_self())) /* whose one step is the first, which is never rejected */
        return ARCH_FAIL(ARCH_EINVAL, "a step takes no time on this machine, so it has no speed");
    return ARCH_FAIL(ARCH_EINVAL, "the optimizer rejected every timed step");
}

static arch_status complete(nn_design *design)
{
    if (!design->activation)
        design->activation = NN_TANH;
    if (!design->loss)
        design->loss = NN_MSE;
    if (!design->output_activation)
        design->output_activation = nn_loss_allows(design->loss, NN_TANH)
                                        ? NN_TANH
                                        : nn_loss_default_output(design->loss, true);
    return nn_design_check(design);
}

static arch_status generate(const nn_design *design, size_t patterns, nn_dataset **data)
{
    nn_synthetic synthetic = {
        .kind =
            nn_loss_class_of(design->loss)->targets ? NN_SYNTHETIC_CLUSTERS : NN_SYNTHETIC_NOISE,
        .rows = patterns,
        .inputs = design->widths[0],
        .outputs = design->widths[design->layers],
        .type = design->type,
    };
    return nn_dataset_generate(arch_self(), &synthetic, data);
}

typedef struct {
    bool hollow;      /* its matrices are, and a modelled step skips the arithmetic */
    nn_dataset *data; /* unless they are */
    spread_matrix *inputs, *targets;
    nn_net *net;
    nn_stepper stepper;
} subject;

static arch_status make_patterns(subject *s, const nn_design *design, size_t count,
                                 nn_patterns *patterns)
{
    static const spread_options by_rows = {.distribution = SPREAD_ROWS};
    if (!s->hollow) {
        ARCH_TRY(generate(design, count, &s->data));
        *patterns = nn_patterns_of(s->data);
        return ARCH_OK;
    }
    ARCH_TRY(spread_matrix_create(arch_self(), design->type, count, design->widths[0], &by_rows,
                                  &s->inputs));
    ARCH_TRY(spread_matrix_create(arch_self(), design->type, count, nn_design_outputs(design),
                                  &by_rows, &s->targets));
    *patterns = (nn_patterns){.inputs = s->inputs, .targets = s->targets, .count = count};
    return ARCH_OK;
}

static arch_status set_up_and_time(subject *s, const nn_design *design,
                                   const nn_bench_options *options,
                                   const nn_train_options *settings, nn_bench_result *result)
{
    nn_demand demand = nn_settings_demand(settings, s->hollow ? 0 : options->patterns);
    nn_patterns all;
    ARCH_TRY(nn_net_build(design, result->layout, &demand, 0, NULL, NULL, &s->net));
    ARCH_TRY(make_patterns(s, design, options->patterns, &all));
    ARCH_TRY(nn_stepper_init(&s->stepper, s->net->layout, &all, settings, 0));
    result->layout = nn_net_layout(s->net);
    result->strategy = s->net->layout->strategy;
    return time_steps(&s->stepper, options, result);
}

arch_status(nn_bench)(arch_node *node, const nn_design *design, const nn_bench_options *options,
                      nn_bench_result *result)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(design);
    nn_bench_options given = options ? *options : (nn_bench_options){0};
    given.patterns = given.patterns ? given.patterns : DEFAULT_PATTERNS;
    options = &given;
    *result = (nn_bench_result){0};
    nn_design full = *design;
    nn_train_options settings;
    nn_train_options asked = {.optimizer = options->optimizer ? options->optimizer : NN_SGD,
                              .batch = options->batch,
                              .fixed16 = options->fixed16};
    ARCH_TRY(complete(&full));
    ARCH_TRY(nn_settings_choose(&asked, options->patterns, NN_TASK_REGRESS, &settings));

    /* Only the spread layout computes through the BLAS, and the work of a line search depends on
     * the values. */
    result->layout = !options->layout && nn_models_a_paper() ? NN_LAYOUT_SPREAD : options->layout;
    bool may_skip = result->layout == NN_LAYOUT_SPREAD && settings.optimizer != NN_CG;
    subject s = {.hollow = spread_skip_arithmetic(node, may_skip)};
    arch_status status = set_up_and_time(&s, &full, options, &settings, result);
    nn_stepper_release(&s.stepper);
    nn_net_destroy(s.net);
    nn_dataset_destroy(s.data);
    spread_matrix_destroy(s.targets);
    spread_matrix_destroy(s.inputs);
    spread_skip_arithmetic(node, false);
    return status;
}
