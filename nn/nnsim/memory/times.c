/* nnsim memory times: Tables 1 and 2 of Vanhala and Kaski, measured here and on a model of their
 * Transputers. */
#include "nn/nnsim/memory/memory_impl.h"

enum { STORES = 10, RECALLS = 50 }; /* the paper's task */
enum { SAMPLES = 9, MAX_LENGTHS = 8 };

enum { PAPER, MODEL, MEASURED, SOURCES };

/* One kind and length on each count of nodes. NaN is unknown. */
typedef struct {
    nn_memory_design design;
    double seconds[SOURCES][CLI_MAX_SIZES], speedup[SOURCES][CLI_MAX_SIZES];
    double overhead[SOURCES][CLI_MAX_SIZES];
    size_t cores[CLI_MAX_SIZES];
} curve;

static curve *curves; /* a Hopfield network of each length, then an SDM of each */
static arch_model machine;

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
    const char *model, *plot;
} args = {.model = "transputer", .bits = {2, {1024, 2048}}, .nodes = {6, {1, 2, 3, 4, 6, 8}}};

static const cli_flag flags[] = {
    {"--bits", "N,N,...", "the lengths of patterns (default: 1024,2048)", .sizes = &args.bits,
     .most = NN_MAX_BITS},
    {"--nodes", "N,N,...", "default: 1,2,3,4,6,8", .sizes = &args.nodes, .most = ARCH_MAX_NODES},
    {"--model", "MACHINE", "cm5, ipsc2, transputer or a machine file (default: transputer)",
     .text = &args.model, .reads = true},
    {"--model-only", NULL, "measure nothing on this machine", .on = &args.model_only},
    {"--plot", "FILE.svg", "draw the speed-ups as SVG", .text = &args.plot, .writes = ".svg"},
    {0},
};

/* ---- Timing ---- */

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
    nn_memory_store(memory, patterns->words, NULL, STORES);
    for (size_t k = 0; k < RECALLS; k++)
        nn_memory_recall(memory, nn_bit_list_at(patterns, k % STORES), NULL,
                         nn_bit_list_at(patterns, STORES));
    *seconds = arch_team_time(arch_world(node)) - start;
    nn_memory_destroy(memory);
    return ARCH_OK;
}

static arch_status time_task(arch_node *node, void *arg)
{
    timing *result = arg;
    nn_bit_list patterns = {.bits = result->design.bits};
    ARCH_TRY(nn_bit_list_grow(&patterns, STORES + 1));
    for (size_t k = 0; k < STORES; k++)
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
    for (size_t i = 0; source == PAPER && i < sizeof published / sizeof *published; i++)
        if (published[i].bits == result->design.bits && published[i].nodes == nodes)
            result->seconds = published[i].seconds[result->design.kind];
    if (source == PAPER || (source == MEASURED && args.model_only))
        return ARCH_OK;
    cli_progress("%s %s with %zu bits on 1x%zu nodes", source == MODEL ? "modelling" : "timing",
                 nn_memory_names[result->design.kind], result->design.bits, nodes);
    arch_options options = {.rows = 1, .columns = (int)nodes, .mpi = ARCH_OFF};
    options.machine = source == MODEL ? &machine : NULL;
    return arch_run(&options, time_task, result);
}

static arch_status trace(curve *line, int source)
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

/* ---- The JSON, the table and the plot ---- */

static const char *const source_names[] = {"paper", "model", "measured"};

/* The paper's t_c and t_w: the times to communicate a word, taken as four bytes, and to calculate.
 */
static double word_time(void)
{
    return 4 * machine.byte_time;
}

static double operation_time(void)
{
    return machine.scalar_rate > 0 ? 1 / machine.scalar_rate : NAN;
}

/* The paper's formulas for the overhead. The SDM's sequential step is taken to cost t_w. */
static double formula(const nn_memory_design *design, size_t nodes)
{
    double grain = (double)design->bits / (double)nodes, t_c = word_time(), t_w = operation_time();
    if (nodes == 1)
        return 0;
    return design->kind == NN_HOPFIELD ? t_c / (grain * t_w)
                                       : (double)nodes * (2 * t_c + t_w) / (grain * t_w);
}

static json_t *row_json(const curve *line, size_t i)
{
    json_t *row = json_pack("{ss}", "kind", nn_memory_names[line->design.kind]);
    cli_json_set(&row, "bits", cli_json_size(line->design.bits));
    cli_json_set(&row, "nodes", cli_json_size(args.nodes.at[i]));
    cli_json_set(&row, "formula", cli_json_number(formula(&line->design, args.nodes.at[i])));
    for (int source = 0; source < SOURCES; source++) {
        json_t *cell = json_object();
        cli_json_set(&cell, "seconds", cli_json_number(line->seconds[source][i]));
        cli_json_set(&cell, "speedup", cli_json_number(line->speedup[source][i]));
        cli_json_set(&cell, "overhead", cli_json_number(line->overhead[source][i]));
        if (source == MEASURED && !args.model_only)
            cli_json_set(&cell, "cores", cli_json_size(line->cores[i]));
        cli_json_set(&row, source_names[source], cell);
    }
    return row;
}

static arch_status print_json(void)
{
    json_t *rows = json_array(), *object = json_object();
    for (size_t c = 0; c < 2 * args.bits.count; c++)
        for (size_t i = 0; i < args.nodes.count; i++)
            cli_json_append(&rows, row_json(&curves[c], i));
    cli_json_set(&object, "times", rows);
    return cli_json_print(object);
}

static void add_row(nn_table *table, const curve *line, size_t i)
{
    nn_table_add_text(table, nn_memory_names[line->design.kind]);
    nn_table_add_number(table, (double)line->design.bits, 0);
    nn_table_add_number(table, (double)args.nodes.at[i], 0);
    nn_table_add_number(table, formula(&line->design, args.nodes.at[i]), 2);
    for (int source = 0; source < SOURCES - args.model_only; source++) {
        if (source == MEASURED)
            nn_table_add_number(table, (double)line->cores[i], 0);
        nn_table_add_number(table, line->seconds[source][i] * (source == MEASURED ? 1e3 : 1),
                            source == MEASURED ? 2 : 1);
        nn_table_add_number(table, line->speedup[source][i], 2);
        nn_table_add_number(table, line->overhead[source][i], 2);
    }
}

#define HEADINGS "kind|bits|nodes|formula f|paper s|S|f|model s|S|f"

static arch_status print_table(FILE *out)
{
    nn_table *table;
    ARCH_TRY(
        nn_table_create_headed(args.model_only ? HEADINGS : HEADINGS "|cores|here ms|S|f", &table));
    for (size_t c = 0; c < 2 * args.bits.count; c++)
        for (size_t i = 0; i < args.nodes.count; i++)
            add_row(table, &curves[c], i);
    arch_status status = cli_table_print(table, out, NN_TABLE_TEXT);
    fprintf(out,
            "\n%d stores and %d recalls. S is the speed-up, and f = processors / S - 1 the\n"
            "fractional overhead. The model's figures are modelled on ",
            STORES, RECALLS);
    nn_text_put_plain(out, machine.name);
    fprintf(out, ",\nwith t_c = %g us and t_w = %g us.\n", 1e6 * word_time(),
            1e6 * operation_time());
    return status;
}

static arch_status draw(void)
{
    static const char *const names[2][SOURCES] = {
        {"Hopfield, paper", "Hopfield, modelled", "Hopfield, measured"},
        {"SDM, paper", "SDM, modelled", "SDM, measured"},
    };
    static const nn_line lines[] = {NN_LINE_NONE, NN_LINE_DASHED, NN_LINE_SOLID};
    double nodes[CLI_MAX_SIZES];
    for (size_t i = 0; i < args.nodes.count; i++)
        nodes[i] = (double)args.nodes.at[i];

    char titles[MAX_LENGTHS][48];
    nn_series series[MAX_LENGTHS][2 * SOURCES];
    nn_plot plots[MAX_LENGTHS];
    for (size_t size = 0; size < args.bits.count; size++) {
        size_t count = 0;
        for (unsigned kind = 0; kind < 2; kind++)
            for (int source = 0; source < SOURCES - args.model_only; source++)
                series[size][count++] =
                    (nn_series){names[kind][source],
                                args.nodes.count,
                                nodes,
                                curves[kind * args.bits.count + size].speedup[source],
                                lines[source],
                                source == PAPER ? NN_MARKER_CIRCLE : NN_MARKER_NONE,
                                .color = kind + 1};
        snprintf(titles[size], sizeof *titles, "Speed-up at %zu bits", curves[size].design.bits);
        plots[size] = (nn_plot){titles[size],
                                {.label = "nodes"},
                                {.label = "speed-up"},
                                .series = series[size],
                                .series_count = count};
    }
    return nn_plot_save(plots, args.bits.count, args.plot);
}

static arch_status time_all(void)
{
    ARCH_TRY(cli_machine_load(args.model, &machine));
    if (!(curves = arch_alloc(NULL, 2 * args.bits.count, sizeof *curves)))
        return ARCH_ENOMEM;
    for (size_t c = 0; c < 2 * args.bits.count; c++) {
        curves[c].design = (nn_memory_design){.kind = (nn_memory_kind)(c / args.bits.count),
                                              .bits = args.bits.at[c % args.bits.count],
                                              .seed = 1};
        for (int source = 0; source < SOURCES; source++)
            ARCH_TRY(trace(&curves[c], source));
    }
    arch_progress_end();
    arch_status status =
        cli_json ? print_json() : print_table(cli_path_is_stdout(args.plot) ? stderr : stdout);
    return cli_later_failure(status, args.plot ? draw() : ARCH_OK);
}

static int run(void)
{
    unsetenv("ARCH_MODEL"); /* which would turn the measurements into modelled figures */
    cli_sizes_sort(&args.nodes);
    if (args.bits.count > MAX_LENGTHS)
        return cli_usage_error("--bits takes up to %d lengths", MAX_LENGTHS);
    arch_status status = time_all();
    arch_free(curves);
    return cli_exit_status(status);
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
