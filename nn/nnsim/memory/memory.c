#include "nn/nnsim/memory/memory_impl.h"

static nn_recall_options recalling;

const cli_flag cli_recall_flags[] = {
    {"--steps", "N", "give a recall up after so many (default: 100)", .count = &recalling.steps},
    {"--asynchronous", NULL, "Hopfield: update one neuron at a time, in a random order",
     .on = &recalling.asynchronous},
    {0},
};

nn_recall_options cli_recall_options(uint64_t seed)
{
    nn_recall_options options = recalling;
    options.seed = seed;
    return options;
}

int cli_memory_choose_kind(nn_memory_kind *kind)
{
    static const struct {
        const char *flag;
        nn_memory_kind kind;
    } owners[] = {
        {"--diagonal", NN_HOPFIELD}, {"--asynchronous", NN_HOPFIELD}, {"--locations", NN_SDM},
        {"--radius", NN_SDM},        {"--addresses", NN_SDM},
    };
    if (!cli_given("--kind") &&
        (cli_given("--locations") || cli_given("--radius") || cli_given("--addresses")))
        *kind = NN_SDM;
    for (size_t i = 0; i < sizeof owners / sizeof *owners; i++)
        if (owners[i].kind != *kind && cli_given(owners[i].flag))
            return cli_usage_error("%s needs --kind %s", owners[i].flag,
                                   nn_memory_names[owners[i].kind]);
    return 0;
}

arch_status cli_patterns_share(arch_node *node, cli_list paths, const nn_reader_options *options,
                               nn_bit_list *patterns)
{
    arch_team *world = arch_world(node);
    bool root = arch_node_id(node) == 0;
    arch_status status = ARCH_OK;
    for (size_t i = 0; root && status == ARCH_OK && i < paths.count; i++)
        status = nn_bit_list_read(patterns, paths.at[i], options);
    ARCH_TRY(arch_agree(world, status));

    size_t shape[] = {patterns->count, patterns->bits, patterns->width};
    arch_broadcast(world, shape, sizeof shape, 0);
    patterns->bits = shape[1];
    patterns->width = shape[2];
    ARCH_TRY(arch_agree(world, root ? ARCH_OK : nn_bit_list_grow(patterns, shape[0])));
    arch_broadcast(world, patterns->words,
                   patterns->count * nn_bits_words(patterns->bits) * sizeof(uint64_t), 0);
    return ARCH_OK;
}

cli_phrase cli_memory_phrase(const nn_memory_design *design)
{
    cli_phrase phrase = {""};
    bool sdm = design->kind == NN_SDM;
    cli_phrase_add(&phrase, "%s of %zu bits", sdm ? "SDM" : "Hopfield network", design->bits);
    if (design->address_bits)
        cli_phrase_add(&phrase, " under addresses of %zu", design->address_bits);
    if (sdm)
        cli_phrase_add(&phrase, ", %zu locations, radius %zu", design->locations, design->radius);
    if (design->diagonal)
        cli_phrase_add(&phrase, ", diagonal kept");
    return phrase;
}

json_t *cli_memory_json(const nn_memory_info *info)
{
    const nn_memory_design *design = &info->design;
    json_t *object = json_pack("{ss}", "kind", nn_memory_names[design->kind]);
    cli_json_set(&object, "bits", cli_json_size(design->bits));
    if (design->kind == NN_HOPFIELD) {
        cli_json_set(&object, "diagonal", json_boolean(design->diagonal));
    } else {
        cli_json_set(&object, "address_bits", cli_json_size(info->cue_bits));
        cli_json_set(&object, "locations", cli_json_size(design->locations));
        cli_json_set(&object, "radius", cli_json_size(design->radius));
        cli_json_set(&object, "selection", cli_json_number(info->selection));
        cli_json_set(&object, "lost", cli_json_size(info->lost));
    }
    cli_json_set(&object, "stored", cli_json_size(info->stored));
    cli_json_set(&object, "saturated", json_boolean(info->saturated));
    return object;
}
