/* nnsim memory store: puts patterns into a new memory, or adds them to one. */
#include "nn/nnsim/memory/memory_impl.h"

enum {
    MOST_CHECKED = 1000,
    MOST_SEEDS = 64,
    FEW_LOST = 3 /* where more are lost, other addresses are unlikely to keep them all */
};

static struct {
    cli_list patterns;
    const char *output, *init, *addresses;
    nn_memory_design design;
    nn_reader_options reading;
} args = {.design.seed = 1};

static const cli_flag file_flags[] = {
    {"--output", "MEMORY", "where to save the memory; required", .text = &args.output,
     .alias = "-o", .writes = ".safetensors"},
    {"--init", "MEMORY", "add to this memory, which may be the output", .text = &args.init,
     .reads = true, .replaced_by = {"-o"}},
    {"--addresses", "FILE", "SDM: store each pattern under the address in the same place here",
     .text = &args.addresses, .reads = true},
    {0},
};

static const cli_flag design_flags[] = {
    {"--kind", NULL, "default: hopfield, or sdm with a flag of its own",
     .choice = &args.design.kind, .words = nn_memory_names},
    {"--diagonal", NULL, "Hopfield: connect each neuron to itself too",
     .on = &args.design.diagonal},
    {"--locations", "N", "SDM: default: as many as an address has bits",
     .count = &args.design.locations, .most = NN_MAX_BITS},
    {"--radius", "N", "SDM: select the locations this near to an address (default: about five)",
     .count = &args.design.radius, .most = NN_MAX_BITS},
    {"--seed", "N", "SDM: of the addresses (default: 1, or the first that loses no pattern)",
     .seed = &args.design.seed},
    {0},
};

typedef struct {
    nn_memory *memory;
    nn_bit_list patterns, addresses;
    size_t checked, stable;
} job;

static arch_status load_earlier(arch_node *node, job *work)
{
    ARCH_TRY(nn_memory_load(node, args.init, &work->memory));
    const nn_memory_design *design = &nn_memory_describe(work->memory)->design;
    if (!design->address_bits != !args.addresses)
        return ARCH_FAIL(ARCH_EINVAL, "%s was made %s --addresses, and must go on so", args.init,
                         args.addresses ? "without" : "with");
    work->patterns = (nn_bit_list){.bits = design->bits, .width = design->width};
    work->addresses = (nn_bit_list){.bits = design->address_bits, .width = design->address_width};
    return ARCH_OK;
}

/* A column of labels, a bit for each address, has been read as one pattern. */
static arch_status split_into_bits(nn_bit_list *patterns)
{
    nn_bit_list bits = {.bits = 1};
    ARCH_TRY(nn_bit_list_grow(&bits, patterns->bits));
    for (size_t i = 0; i < bits.count; i++)
        bits.words[i] = nn_bits_get(patterns->words, i);
    nn_bit_list_release(patterns);
    *patterns = bits;
    return ARCH_OK;
}

static arch_status read_inputs(arch_node *node, job *work)
{
    ARCH_TRY(cli_patterns_share(node, args.patterns, &args.reading, &work->patterns));
    if (!args.addresses)
        return ARCH_OK;
    cli_list path = {1, (char *const *)&args.addresses};
    ARCH_TRY(cli_patterns_share(node, path, &args.reading, &work->addresses));
    if (!args.init && work->patterns.count == 1 && !work->patterns.width &&
        work->patterns.bits == work->addresses.count)
        ARCH_TRY(split_into_bits(&work->patterns));
    if (work->addresses.count != work->patterns.count)
        return ARCH_FAIL(ARCH_EFORMAT, "there are %zu patterns, but %s has %zu addresses",
                         work->patterns.count, args.addresses, work->addresses.count);
    return ARCH_OK;
}

static void store_patterns(job *work)
{
    nn_memory_store(work->memory, work->patterns.words, work->addresses.words,
                    work->patterns.count);
}

static arch_status fill_new(arch_node *node, uint64_t seed, job *work)
{
    nn_memory_design design = args.design;
    design.seed = seed;
    design.bits = work->patterns.bits;
    design.width = work->patterns.width;
    design.address_bits = work->addresses.bits;
    design.address_width = work->addresses.width;
    nn_memory_destroy(work->memory);
    ARCH_TRY(nn_memory_create(node, &design, &work->memory));
    store_patterns(work);
    return ARCH_OK;
}

/* At the default radius, about one pattern in 150 is near to no location of an SDM, and leaves no
 * trace. A wider radius would cost capacity, while other random addresses cost nothing. */
static arch_status fill_new_without_loss(arch_node *node, job *work)
{
    ARCH_TRY(fill_new(node, args.design.seed, work));
    size_t lost = nn_memory_describe(work->memory)->lost;
    if (lost == 0 || lost > FEW_LOST || cli_given("--seed") || cli_given("--radius"))
        return ARCH_OK;
    for (uint64_t seed = 2; seed <= MOST_SEEDS; seed++) {
        ARCH_TRY(fill_new(node, seed, work));
        if (nn_memory_describe(work->memory)->lost > 0)
            continue;
        if (arch_node_id(node) == 0)
            cli_note("took --seed %d, whose addresses lose no pattern", (int)seed);
        return ARCH_OK;
    }
    return fill_new(node, args.design.seed, work);
}

/* Counts the new patterns that one step gives back, so that an overfull memory is noticed now. */
static arch_status check(job *work)
{
    const nn_bit_list *patterns = &work->patterns;
    const nn_bit_list *cues = args.addresses ? &work->addresses : patterns;
    nn_bit_list answer = {.bits = patterns->bits};
    ARCH_TRY(nn_bit_list_grow(&answer, 1));
    work->checked = patterns->count < MOST_CHECKED ? patterns->count : MOST_CHECKED;
    for (size_t i = 0; i < work->checked; i++) {
        size_t k = i * patterns->count / work->checked;
        nn_memory_recall(work->memory, nn_bit_list_at(cues, k), &(nn_recall_options){.steps = 1},
                         answer.words);
        work->stable += !nn_bits_distance(answer.words, nn_bit_list_at(patterns, k), answer.bits);
    }
    return ARCH_OK;
}

static void warn(const job *work, const nn_memory_info *info)
{
    if (info->lost)
        cli_warning("%zu of the patterns selected no location and left no trace; a larger "
                    "--radius selects more",
                    info->lost);
    if (info->saturated)
        cli_warning("some counters have stopped at their limit of %d", info->limit);
    if (work->stable < work->checked)
        cli_warning("%zu of %zu patterns checked do not come back exactly: they are too many or "
                    "too alike; try %smore --locations",
                    work->checked - work->stable, work->checked,
                    info->design.kind == NN_SDM ? "" : "--kind sdm with ");
}

static arch_status report(const job *work)
{
    const nn_memory_info *info = nn_memory_describe(work->memory);
    cli_note("%s: stored %zu, and holds %zu", cli_memory_phrase(&info->design).text,
             work->patterns.count, info->stored);
    warn(work, info);
    if (!cli_json)
        return ARCH_OK;
    json_t *object = cli_memory_json(info);
    cli_json_set(&object, "added", cli_json_size(work->patterns.count));
    cli_json_set(&object, "checked", cli_json_size(work->checked));
    cli_json_set(&object, "stable", cli_json_size(work->stable));
    return cli_json_print(object);
}

/* The end of the run frees all that this takes. */
static arch_status store(arch_node *node, void *arg)
{
    (void)arg;
    job work = {0};
    cli_progress("storing the patterns");
    if (args.init)
        ARCH_TRY(load_earlier(node, &work));
    ARCH_TRY(read_inputs(node, &work));
    if (args.init)
        store_patterns(&work);
    else
        ARCH_TRY(fill_new_without_loss(node, &work));
    cli_progress("checking the memory");
    ARCH_TRY(check(&work));
    arch_progress_end();
    ARCH_TRY(nn_memory_save(work.memory, args.output));
    return arch_node_id(node) == 0 ? report(&work) : ARCH_OK;
}

static int run(void)
{
    if (!args.output)
        return cli_usage_error("-o MEMORY is missing");
    if (args.init && cli_first_given(design_flags))
        return cli_usage_error("%s cannot change the memory of --init",
                               cli_first_given(design_flags));
    if (cli_memory_choose_kind(&args.design.kind) || cli_reader_options(&args.reading))
        return CLI_USAGE;
    arch_options options = cli_run_options();
    return cli_exit_status(arch_run(&options, store, NULL));
}

const cli_command cli_memory_store = {
    .name = "memory store",
    .summary = "Store bit patterns or images in an associative memory",
    .description = "Patterns are PBM images, lines of 0s and 1s, or the rows of a table or of a "
                   ".npy array whose values are 1, and 0 or -1. All have one length.",
    .examples = "nnsim memory store letters/*.pbm -o letters.memory\n"
                "nnsim memory store values.txt --addresses keys.txt --locations 4096 -o m\n",
    .operands = {{"PATTERNS", .list = &args.patterns}},
    .groups = {{"Files", file_flags},
               {"A new memory", design_flags},
               {CLI_READER_TITLE, cli_reader_flags},
               {"The machine", cli_grid_flags},
               {"Output", cli_common_flags}},
    .parallel = true,
    .run = run,
};
