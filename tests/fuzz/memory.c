/* Files of patterns; with "@@memory" associative memories, and with "@@rbf" radial-basis nets. */
#include "tests/fuzz/fuzz.h"

static arch_status read_patterns(fuzz_input *input)
{
    nn_reader_options options = fuzz_reader_options(input);
    nn_bit_list list = {.bits = fuzz_number(input, "bits", 200)};
    arch_status status = nn_bit_list_read(&list, fuzz_file(input, ""), &options);
    FUZZ_CHECK((status == ARCH_OK) == (list.count > 0));
    if (status == ARCH_OK && fuzz_text(input, "test"))
        status = nn_bit_list_read(&list, fuzz_file(input, "test"), &options);
    FUZZ_CHECK(!list.width || list.bits % list.width == 0);
    for (size_t i = 0; list.bits % 64 != 0 && i < list.count; i++)
        FUZZ_CHECK(nn_bit_list_at(&list, i)[list.bits / 64] >> list.bits % 64 == 0);
    nn_bit_list_release(&list);
    return status;
}

static arch_status recall(arch_node *node, void *input)
{
    nn_memory *memory;
    const char *path = arch_node_id(node) == 0 ? fuzz_tensor_file(input) : "";
    arch_status status = nn_memory_load(node, path, &memory);
    if (status != ARCH_OK)
        return status;
    const nn_memory_info *info = nn_memory_describe(memory);
    uint64_t *cue = arch_alloc(node, nn_bits_words(info->cue_bits), sizeof *cue);
    uint64_t *pattern = arch_alloc(node, nn_bits_words(info->design.bits), sizeof *pattern);
    if (!cue || !pattern)
        return ARCH_ENOMEM;
    nn_memory_recall(memory, cue, &(nn_recall_options){.steps = 3}, pattern);
    nn_memory_store(memory, pattern, info->design.address_bits ? cue : NULL, 1);
    return ARCH_OK;
}

static arch_status load_rbf(fuzz_input *input)
{
    nn_rbf *net;
    nn_rbf_options one_unit = {.centers = (double[]){0, 0}, .center_count = 1, .width = 2};
    FUZZ_CHECK(nn_rbf_create(2, 2, &one_unit, &net) == ARCH_OK);
    arch_status status = nn_rbf_read(net, fuzz_tensor_file(input));
    for (size_t i = 0; status != ARCH_OK && i < nn_rbf_weight_count(net); i++)
        FUZZ_CHECK(nn_rbf_weights(net)[i] == 0);
    nn_rbf_destroy(net);
    return status;
}

arch_status fuzz_memory(fuzz_input *input)
{
    if (!fuzz_text(input, "memory"))
        return fuzz_verdict(fuzz_text(input, "rbf") ? load_rbf(input) : read_patterns(input));
    arch_status status = fuzz_run(recall, input);
    /* Addresses follow from a seed, so a small file can stand for very many bits of them. */
    return status == ARCH_ENOMEM ? status : fuzz_verdict(status);
}
