/* nnsim memory capacity: the paper's experiments, over every combination of the sizes given. */
#include "nn/nnsim/memory/memory_impl.h"

const double cli_noise_levels[] = {0,    0.01, 0.02, 0.03, 0.05, 0.075, 0.1,
                                   0.15, 0.2,  0.25, 0.3,  0.35, 0.4};

/* The kinds of memory, and both. */
enum { BOTH = NN_SDM + 1 };
static const char *const kinds[] = {[NN_HOPFIELD] = "hopfield", [NN_SDM] = "sdm", "both", NULL};

static struct {
    nn_memory_kind kind;
    bool diagonal, noise;
    cli_sizes bits, locations, radii;
    uint64_t seed;
    size_t seeds, load;
    const char *plot;
} args = {.bits = {1, {256}}, .locations.count = 1, .radii.count = 1, .seed = 1, .seeds = 1};

static const cli_flag design_flags[] = {
    {"--kind", NULL, "default: hopfield, or sdm with a flag of its own", .choice = &args.kind,
     .words = kinds},
    {"--bits", "N,N,...", "the lengths of patterns (default: 256)", .sizes = &args.bits,
     .most = NN_MAX_BITS},
    {"--diagonal", NULL, "Hopfield: connect each neuron to itself too", .on = &args.diagonal},
    {"--locations", "N,N,...", "SDM: default: as many as bits", .sizes = &args.locations,
     .most = NN_MAX_BITS},
    {"--radius", "N,N,...", "SDM: the cutoffs (default: to select about five locations)",
     .sizes = &args.radii, .most = NN_MAX_BITS},
    {0},
};

static const cli_flag experiment_flags[] = {
    {"--seed", "N", "of patterns and addresses (default: 1)", .seed = &args.seed},
    {"--seeds", "N", "repeat with so many seeds in all, for a mean and a deviation",
     .count = &args.seeds, .most = CLI_MAX_REPEATS},
    {"--noisy-cues", NULL, "also recall from cues with up to 40% of their bits flipped",
     .on = &args.noise},
    {"--load", "N", "patterns stored for --noisy-cues (default: half the capacity)",
     .count = &args.load, .most = NN_MAX_BITS},
    {"--plot", "FILE.svg", "draw the results as SVG", .text = &args.plot, .writes = ".svg"},
    {0},
};

static size_t hopfield_cases(void)
{
    return args.kind == NN_SDM ? 0 : args.bits.count;
}

static size_t case_count(void)
{
    size_t sdms = args.bits.count * args.locations.count * args.radii.count;
    return hopfield_cases() + (args.kind == NN_HOPFIELD ? 0 : sdms);
}

static nn_memory_design design_of(size_t index)
{
    if (index < hopfield_cases())
        return (nn_memory_design){
            .kind = NN_HOPFIELD, .diagonal = args.diagonal, .bits = args.bits.at[index]};
    index -= hopfield_cases();
    size_t per_length = args.locations.count * args.radii.count;
    return (nn_memory_design){
        .kind = NN_SDM,
        .bits = args.bits.at[index / per_length],
        .locations = args.locations.at[index % per_length / args.radii.count],
        .radius = args.radii.at[index % args.radii.count],
    };
}

/* Gives the design the seed of a repetition, and returns the options that go with it. */
static nn_recall_options repeat(nn_memory_design *design, size_t repetition)
{
    design->seed = args.seed + repetition;
    nn_recall_options options = cli_recall_options(design->seed);
    options.asynchronous &= design->kind == NN_HOPFIELD;
    return options;
}

static void add_failures(nn_capacity *total, const nn_capacity *more)
{
    total->failures += more->failures;
    total->far += more->far;
    total->wrong_bits += more->wrong_bits;
    for (int ending = 0; ending < NN_RECALL_READ; ending++)
        total->endings[ending] += more->endings[ending];
}

static arch_status measure_capacity(arch_node *node, nn_memory_design design, cli_case *found)
{
    found->capacities = arch_alloc(node, args.seeds, sizeof *found->capacities);
    if (!found->capacities)
        return ARCH_ENOMEM;
    found->reached = true;
    double total = 0, squares = 0;
    for (size_t i = 0; i < args.seeds; i++) {
        nn_recall_options options = repeat(&design, i);
        nn_capacity result;
        if (i == 0)
            cli_progress("finding the capacity at %zu bits", design.bits);
        ARCH_TRY(nn_capacity_measure(node, &design, &options, &result));
        cli_progress("%s: %zu of %zu seeds", cli_memory_phrase(&result.info.design).text, i + 1,
                     args.seeds);
        found->capacities[i] = result.capacity;
        found->reached &= result.reached;
        total += (double)result.capacity;
        if (i == 0) {
            found->first = result;
        } else {
            add_failures(&found->first, &result);
            nn_capacity_release(&result);
        }
    }
    found->mean = total / (double)args.seeds;
    for (size_t i = 0; i < args.seeds; i++)
        squares += pow((double)found->capacities[i] - found->mean, 2);
    found->deviation = args.seeds > 1 ? sqrt(squares / (double)(args.seeds - 1)) : NAN;
    return ARCH_OK;
}

static arch_status measure_noise(arch_node *node, nn_memory_design design, cli_case *found)
{
    found->load = args.load ? args.load : (size_t)lround(found->mean / 2);
    for (size_t i = 0; i < args.seeds; i++) {
        nn_recall_options options = repeat(&design, i);
        double exact[CLI_NOISE_LEVELS];
        ARCH_TRY(nn_noise_measure(node, &design, found->load, cli_noise_levels, CLI_NOISE_LEVELS,
                                  &options, exact));
        for (size_t level = 0; level < CLI_NOISE_LEVELS; level++)
            found->restored[level] += exact[level];
    }
    for (size_t level = 0; level < CLI_NOISE_LEVELS; level++)
        found->restored[level] /= (double)args.seeds;
    return ARCH_OK;
}

/* Memories of one size go to the same load, so that their tails can be compared. */
static size_t last_load(const cli_study *study, const nn_memory_design *design)
{
    double most = 0;
    for (const cli_case *other = study->cases; other < study->cases + study->count; other++) {
        const nn_memory_design *its = cli_case_design(other);
        if (its->bits == design->bits &&
            its->locations <= (design->locations ? design->locations : design->bits))
            most = fmax(most, other->mean);
    }
    return (size_t)lround(2 * most) + 1;
}

static arch_status measure_curves(arch_node *node, const cli_study *study, cli_case *found)
{
    nn_memory_design design = *cli_case_design(found);
    size_t last = last_load(study, &design), loads[CLI_LOADS];
    found->points = last < CLI_LOADS ? last : CLI_LOADS;
    for (size_t k = 0; k < found->points; k++) {
        loads[k] = (k + 1) * last / found->points;
        found->loads[k] = (double)loads[k];
    }
    for (size_t i = 0; i < args.seeds; i++) {
        nn_recall_options options = repeat(&design, i);
        double exact[CLI_LOADS], close[CLI_LOADS];
        ARCH_TRY(nn_loads_measure(node, &design, loads, found->points, &options, exact, close));
        for (size_t k = 0; k < found->points; k++) {
            found->exact[k] += exact[k] / (double)args.seeds;
            found->close[k] += close[k] / (double)args.seeds;
        }
    }
    return ARCH_OK;
}

/* The end of the run frees all that this takes. */
static arch_status experiment(arch_node *node, void *arg)
{
    (void)arg;
    cli_study study = {arch_alloc(node, case_count(), sizeof(cli_case)), case_count(), args.seeds,
                       args.seed};
    if (!study.cases)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < study.count; i++) {
        ARCH_TRY(measure_capacity(node, design_of(i), &study.cases[i]));
        if (args.noise || args.load)
            ARCH_TRY(measure_noise(node, design_of(i), &study.cases[i]));
    }
    for (size_t i = 0; args.plot && i < study.count; i++) {
        cli_progress("tracing curve %zu of %zu", i + 1, study.count);
        ARCH_TRY(measure_curves(node, &study, &study.cases[i]));
    }
    if (arch_node_id(node) != 0)
        return ARCH_OK;
    arch_progress_end();
    arch_status status = cli_study_print(&study, cli_path_is_stdout(args.plot) ? stderr : stdout);
    return cli_later_failure(status, args.plot ? cli_study_plot(&study, args.plot) : ARCH_OK);
}

static int run(void)
{
    if ((int)args.kind != BOTH && cli_memory_choose_kind(&args.kind))
        return CLI_USAGE;
    if (case_count() > CLI_MAX_CASES)
        return cli_usage_error(
            "--bits, --locations and --radius make %zu combinations, and the limit is %d",
            case_count(), CLI_MAX_CASES);
    for (size_t i = 0; i < case_count(); i++)
        if (design_of(i).radius > design_of(i).bits)
            return cli_usage_error("--radius %zu exceeds --bits %zu", design_of(i).radius,
                                   design_of(i).bits);
    arch_options options = cli_run_options();
    return cli_exit_status(arch_run(&options, experiment, NULL));
}

const cli_command cli_memory_capacity = {
    .name = "memory capacity",
    .summary = "Measure how many random patterns a memory holds",
    .description = "Patterns are stored one by one until fewer than half of them come back "
                   "exactly. Every combination of the sizes given is measured.",
    .examples = "nnsim memory capacity --kind both --bits 256,512,1024 --plot size.svg\n"
                "nnsim memory capacity --kind sdm --radius 108,111,115 --seeds 20 --noisy-cues\n"
                "nnsim memory capacity --kind sdm --bits 512 --locations 512,1024,2048 --json\n",
    .groups = {{"The memories", design_flags},
               {"The experiment", experiment_flags},
               {"Recall", cli_recall_flags},
               {"The machine", cli_grid_flags},
               {"Output", cli_common_flags}},
    .parallel = true,
    .run = run,
};
