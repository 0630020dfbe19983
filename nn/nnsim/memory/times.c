/* nnsim memory times: Tables 1 and 2 of Vanhala and Kaski, measured here and on a model of their
 * Transputers. */
#include "nn/nnsim/memory/memory_impl.h"

#include "nn/report/metrics.h"

#include <math.h>

enum { SAMPLES = 9 };

static const arch_model transputer = {
    .name = "transputer",
    .scalar_rate = 1 / CLI_T_W,
    .topology = ARCH_RING,
    .byte_time = CLI_T_C / 4,
};

/* Its Table 1, in seconds for each kind. */
static const struct {
    size_t bits, nodes;
    double seconds[2];
} published[] = {
    {1024, 1, {378, 22.7}}, {1024, 2, {193, 14.4}},  {1024, 4, {137, 11.1}},
    {1024, 8, {88, 9.84}},  {2048, 1, {1512, 90.8}}, {2048, 3, {NAN, 37.2}},
    {2048, 4, {530, 31.0}}, {2048, 6, {NAN, 24.7}},  {2048, 8, {275, 22.0}},
};

static struct {
    cli_sizes bits, nodes;
    bool model_only;
    const char *plot;
} args = {.bits = {2, {1024, 2048}}, .nodes = {6, {1, 2, 3, 4, 6, 8}}};

static const cli_flag flags[] = {
    {"--bits", "N,N,...", "the lengths of patterns (default: 1024,2048)", .sizes = &args.bits,
     .most = NN_MAX_BITS},
    {"--nodes", "N,N,...", "default: 1,2,3,4,6,8", .sizes = &args.nodes, .most = ARCH_MAX_NODES},
    {"--model-only", NULL, "measure nothing on this machine", .on = &args.model_only},
    {"--plot", "FILE.svg", "draw the speed-ups as SVG", .text = &args.plot, .writes = ".svg"},
    {0},
};

typedef struct {
    nn_memory_design design;
    double seconds;
    size_t processors; /* that really worked side by side */
} timing;

/* The paper's task, on a new memory. Each recall is of a stored pattern. */
static arch_status time_once(arch_node *node, const nn_bit_list *patterns,
                             const nn_memory_design *design, double *seconds)
{
    nn_memory *memory;
    ARCH_TRY(nn_memory_create(node, design, &memory));
    double start = arch_team_time(arch_world(node));
    nn_memory_store(memory, patterns->words, NULL, CLI_STORES);
    for (size_t k = 0; k < CLI_RECALLS; k++)
        nn_memory_recall(memory, nn_bit_list_at(patterns, k % CLI_STORES), NULL,
                         nn_bit_list_at(patterns, CLI_STORES));
    *seconds = arch_team_time(arch_world(node)) - start;
    nn_memory_destroy(memory);
    return ARCH_OK;
}

static arch_status time_task(arch_node *node, void *arg)
{
    timing *result = arg;
    nn_bit_list patterns = {.bits = result->design.bits};
    ARCH_TRY(nn_bit_list_grow(&patterns, CLI_STORES + 1));
    for (size_t k = 0; k < CLI_STORES; k++)
        nn_bits_random(nn_bit_list_at(&patterns, k), patterns.bits, result->design.seed, k);

    bool modelled = arch_node_model(node);
    size_t count = modelled ? 1 : SAMPLES;
    double samples[SAMPLES];
    for (size_t i = 0; i < count; i++)
        ARCH_TRY(time_once(node, &patterns, &result->design, &samples[i]));
    if (arch_node_id(node) == 0) {
        result->seconds = nn_median(samples, count);
        result->processors = (size_t)(modelled ? arch_node_count(node) : arch_worker_count(node));
    }
    return ARCH_OK;
}

static arch_status time_on(int source, size_t nodes, timing *result)
{
    result->seconds = NAN;
    result->processors = nodes;
    for (size_t i = 0; source == CLI_FROM_PAPER && i < sizeof published / sizeof *published; i++)
        if (published[i].bits == result->design.bits && published[i].nodes == nodes)
            result->seconds = published[i].seconds[result->design.kind];
    if (source == CLI_FROM_PAPER || (source == CLI_MEASURED && args.model_only))
        return ARCH_OK;
    arch_options options = {.rows = 1, .columns = (int)nodes, .mpi = ARCH_OFF};
    options.machine = source == CLI_FROM_MODEL ? &transputer : NULL;
    return arch_run(&options, time_task, result);
}

static arch_status trace(cli_curve *line, int source)
{
    timing alone = {.design = line->design};
    ARCH_TRY(time_on(source, 1, &alone));
    for (size_t i = 0; i < args.nodes.count; i++) {
        timing shared = alone;
        if (args.nodes.at[i] > 1)
            ARCH_TRY(time_on(source, args.nodes.at[i], &shared));
        line->seconds[source][i] = shared.seconds;
        line->speedup[source][i] = alone.seconds / shared.seconds;
        line->overhead[source][i] = (double)shared.processors / line->speedup[source][i] - 1;
        line->cores[i] = shared.processors;
    }
    return ARCH_OK;
}

static arch_status time_all(const cli_file *outputs)
{
    static cli_curve curves[2 * CLI_MAX_LENGTHS];
    ARCH_TRY(cli_files_probe(outputs));
    for (size_t c = 0; c < 2 * args.bits.count; c++) {
        curves[c].design = (nn_memory_design){.kind = (nn_memory_kind)(c / args.bits.count),
                                              .bits = args.bits.at[c % args.bits.count],
                                              .seed = 1};
        for (int source = 0; source < CLI_SOURCES; source++)
            ARCH_TRY(trace(&curves[c], source));
    }
    const cli_times times = {curves, args.bits.count, &args.nodes, args.model_only};
    arch_status status = cli_times_print(&times, cli_path_is_stdout(args.plot) ? stderr : stdout);
    return cli_later_failure(status, args.plot ? cli_times_plot(&times, args.plot) : ARCH_OK);
}

static int run(void)
{
    unsetenv("ARCH_MODEL"); /* which would turn the measurements into modelled figures */
    cli_sizes_sort(&args.nodes);
    if (args.bits.count > CLI_MAX_LENGTHS)
        return cli_usage_error("--bits takes up to %d lengths", CLI_MAX_LENGTHS);
    cli_file outputs[] = {{"--plot", args.plot}, {0}};
    if (cli_files_check((cli_file[]){{0}}, outputs))
        return CLI_USAGE;
    return cli_exit_status(time_all(outputs));
}

const cli_command cli_memory_times = {
    .name = "memory times",
    .summary = "Time the memories here and on modelled Transputers",
    .description = "The task is the paper's: 10 stores and 50 recalls. Measured times are medians, "
                   "on the cores of one process.",
    .examples = "nnsim memory times --plot speedup.svg\n"
                "nnsim memory times --bits 4096 --nodes 1,4,16 --model-only --json\n",
    .groups = {{"The table", flags}, {"Output", cli_common_flags}},
    .run = run,
};
