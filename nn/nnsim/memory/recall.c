/* nnsim memory recall: reads a memory at each cue. */
#include "nn/nnsim/memory/memory_impl.h"

enum { MOST_TOLD = 20 }; /* recalls that get a line each */

static struct {
    const char *memory, *output;
    cli_list cues;
    double noise;
    uint64_t seed;
    nn_reader_options reading;
} args = {.seed = 1};

static const cli_flag flags[] = {
    {"--output", "FILE", "by its ending: .pbm, .csv, .npy, or else lines of 0s and 1s",
     .text = &args.output, .alias = "-o", .writes = ".pbm .csv .npy"},
    {"--noise", "X", "first flip this share of each cue's bits", .real = &args.noise,
     .range = CLI_SHARE},
    {"--seed", "N", "of the noise and of asynchronous steps (default: 1)", .seed = &args.seed},
    {0},
};

typedef struct {
    const nn_memory_info *info;
    nn_bit_list cues, answers;
    nn_recall *recalls;
} job;

static size_t changed_bits(const job *work, size_t k)
{
    return nn_bits_distance(nn_bit_list_at(&work->cues, k), nn_bit_list_at(&work->answers, k),
                            work->answers.bits);
}

static void tell(const job *work)
{
    size_t endings[NN_RECALL_READ + 1] = {0}, empty = 0, count = work->cues.count;
    for (size_t k = 0; k < count; k++) {
        nn_recall recall = work->recalls[k];
        endings[recall.ending]++;
        empty += work->info->design.kind == NN_SDM && recall.selected == 0;
        if (count <= MOST_TOLD && recall.ending != NN_RECALL_READ) {
            size_t changed = changed_bits(work, k);
            cli_note("cue %zu: %s after %zu step%s, %zu bit%s changed", k + 1,
                     nn_recall_ending_names[recall.ending], recall.steps,
                     recall.steps == 1 ? "" : "s", changed, changed == 1 ? "" : "s");
        }
    }
    if (count > MOST_TOLD && !endings[NN_RECALL_READ])
        cli_note("%zu cues: %zu reached a fixed point, %zu a cycle and %zu neither", count,
                 endings[NN_RECALL_FIXED_POINT], endings[NN_RECALL_CYCLE],
                 endings[NN_RECALL_UNSETTLED]);
    if (empty)
        cli_warning("%zu of %zu recalls ended with no location selected, which gives all ones",
                    empty, count);
}

static json_t *bits_json(const uint64_t *pattern, size_t bits)
{
    char *text = malloc(bits);
    for (size_t i = 0; text && i < bits; i++)
        text[i] = nn_bits_get(pattern, i) ? '1' : '0';
    json_t *string = text ? json_stringn(text, bits) : NULL;
    free(text);
    return string;
}

static arch_status print_json(const job *work)
{
    json_t *list = json_array();
    for (size_t k = 0; k < work->cues.count; k++) {
        nn_recall recall = work->recalls[k];
        json_t *entry = json_pack("{ss}", "ending", nn_recall_ending_names[recall.ending]);
        cli_json_set(&entry, "steps", cli_json_size(recall.steps));
        if (recall.ending != NN_RECALL_READ)
            cli_json_set(&entry, "changed", cli_json_size(changed_bits(work, k)));
        if (work->info->design.kind == NN_SDM)
            cli_json_set(&entry, "selected", cli_json_size(recall.selected));
        cli_json_set(&entry, "pattern",
                     bits_json(nn_bit_list_at(&work->answers, k), work->answers.bits));
        cli_json_append(&list, entry);
    }
    json_t *object = cli_memory_json(work->info);
    cli_json_set(&object, "recalls", list);
    return cli_json_print(object);
}

/* Images go to standard output as text, which a terminal can show. */
static nn_bit_list_format format_for(const char *path, const nn_bit_list *patterns)
{
    if (cli_path_is_stdout(path))
        return patterns->width ? NN_BITS_PLAIN_PBM : NN_BITS_TEXT;
    return cli_path_ends(path, ".pbm")   ? NN_BITS_PBM
           : cli_path_ends(path, ".csv") ? NN_BITS_CSV
           : cli_path_ends(path, ".npy") ? NN_BITS_NPY
                                         : NN_BITS_TEXT;
}

static arch_status report(const job *work)
{
    arch_progress_end();
    tell(work);
    const char *path = args.output || cli_json ? args.output : "-";
    if (path)
        ARCH_TRY(nn_bit_list_save(&work->answers, path, format_for(path, &work->answers)));
    return cli_json ? print_json(work) : ARCH_OK;
}

static arch_status prepare(arch_node *node, job *work)
{
    const nn_memory_design *design = &work->info->design;
    if (design->kind == NN_SDM && cli_given("--asynchronous"))
        return ARCH_FAIL(ARCH_EINVAL, "%s is an SDM; --asynchronous is for Hopfield networks",
                         args.memory);
    work->cues.bits = work->info->cue_bits;
    work->cues.width = design->address_bits ? design->address_width : design->width;
    ARCH_TRY(cli_patterns_share(node, args.cues, &args.reading, &work->cues));
    work->answers.bits = design->bits;
    work->answers.width = design->address_bits ? design->width : work->cues.width;
    work->recalls = arch_alloc(node, work->cues.count, sizeof *work->recalls);
    return work->recalls ? nn_bit_list_grow(&work->answers, work->cues.count) : ARCH_ENOMEM;
}

/* The end of the run frees all that this takes. */
static arch_status recall_all(arch_node *node, void *arg)
{
    (void)arg;
    nn_memory *memory;
    cli_progress("reading the memory and the cues");
    ARCH_TRY(nn_memory_load(node, args.memory, &memory));
    job work = {.info = nn_memory_describe(memory)};
    ARCH_TRY(prepare(node, &work));

    nn_recall_options options = cli_recall_options(args.seed);
    nn_bit_list_corrupt(&work.cues, (size_t)lround(args.noise * (double)work.cues.bits), args.seed);
    for (size_t k = 0; k < work.cues.count; k++) {
        cli_progress("recalling cue %zu of %zu", k + 1, work.cues.count);
        work.recalls[k] = nn_memory_recall(memory, nn_bit_list_at(&work.cues, k), &options,
                                           nn_bit_list_at(&work.answers, k));
    }
    return arch_node_id(node) == 0 ? report(&work) : ARCH_OK;
}

static int run(void)
{
    if (cli_reader_options(&args.reading))
        return CLI_USAGE;
    arch_options options = cli_run_options();
    return cli_exit_status(arch_run(&options, recall_all, NULL));
}

const cli_command cli_memory_recall = {
    .name = "memory recall",
    .summary = "Recall patterns or images from cues",
    .description = "Each result is fed back until it reaches a fixed point or a cycle. Results go "
                   "to stdout, and how each recall ended to stderr.",
    .examples = "nnsim memory recall letters.memory smudged.pbm -o restored.pbm\n"
                "nnsim memory recall m patterns.txt --noise 10% --json\n",
    .operands = {{"MEMORY", .text = &args.memory}, {"CUES", .list = &args.cues}},
    .groups = {{"Cues and results", flags},
               {"Recall", cli_recall_flags},
               {CLI_READER_TITLE, cli_reader_flags},
               {"The machine", cli_grid_flags},
               {"Output", cli_common_flags}},
    .parallel = true,
    .run = run,
};
