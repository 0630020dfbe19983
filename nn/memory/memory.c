/* What the kinds of memory share: their counters, and the loops of storing and recalling. */
#include "nn/memory/memory_impl.h"

#include <assert.h>

enum { DEFAULT_STEPS = 100, STORE_BATCH = 1024 };

const char *const nn_memory_names[] = {[NN_HOPFIELD] = "hopfield", [NN_SDM] = "sdm", NULL};
const char *const nn_recall_ending_names[] = {"fixed point", "cycle", "unsettled", "read", NULL};

static const nn_memory_ops *const classes[] = {
    [NN_HOPFIELD] = &nn_hopfield_ops, [NN_SDM] = &nn_sdm_ops};

static size_t rows_before(const nn_memory *memory, int node)
{
    size_t nodes = (size_t)arch_node_count(memory->node), grain = memory->ops->grain;
    size_t bands = nn_pieces((size_t)node * memory->holders, nodes);
    return nn_least(nn_pieces(memory->rows, grain) * bands / memory->holders * grain, memory->rows);
}

nn_band nn_memory_band(const nn_memory *memory, int node)
{
    size_t first = rows_before(memory, node);
    return (nn_band){first, rows_before(memory, node + 1) - first};
}

void *nn_memory_alloc(nn_memory *memory, size_t count, size_t size)
{
    assert(memory->block_count < NN_MEMORY_BLOCKS);
    void *block = memory->out_of_memory ? NULL : arch_alloc(memory->node, count, size);
    memory->out_of_memory = !block;
    return memory->blocks[memory->block_count++] = block;
}

static arch_status check_shape(const char *what, size_t bits, size_t width)
{
    if (bits > NN_MAX_BITS)
        return ARCH_FAIL(ARCH_EINVAL, "%s of %zu bits is over the limit of %d", what, bits,
                         NN_MAX_BITS);
    if (width && (width > bits || bits % width))
        return ARCH_FAIL(ARCH_EINVAL, "%s of %zu bits is not an image of width %zu", what, bits,
                         width);
    return ARCH_OK;
}

arch_status nn_memory_plan(const nn_memory_design *design, nn_memory_info *info, size_t *rows)
{
    if ((size_t)design->kind >= sizeof classes / sizeof *classes)
        return ARCH_FAIL(ARCH_EINVAL, "there is no kind of memory numbered %d", (int)design->kind);
    if (design->bits == 0)
        return ARCH_FAIL(ARCH_EINVAL, "a memory needs patterns of at least one bit");
    *info = (nn_memory_info){
        .design = *design,
        .cue_bits = design->address_bits ? design->address_bits : design->bits,
    };
    ARCH_TRY(check_shape("a pattern", design->bits, design->width));
    ARCH_TRY(check_shape("an address", design->address_bits, design->address_width));
    ARCH_TRY(classes[design->kind]->plan(info, rows));
    info->limit = (int)nn_least(INT16_MAX, INT32_MAX / *rows);
    return ARCH_OK;
}

/* The system may grant each node's allocation and still lack the memory for all of them. */
static arch_status check_size(const nn_memory *memory)
{
    double row = (double)(memory->stride * sizeof *memory->counters);
    if (memory->info.design.kind == NN_SDM)
        row += (double)memory->info.cue_bits / 8;
    double needed = row * (double)memory->rows / arch_rank_count();
    double limit = (double)arch_memory_share();
    if (needed <= limit)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENOMEM,
                     "a memory of %zu by %zu counters needs %.0f MiB in a process that may use "
                     "%.0f MiB",
                     memory->rows, memory->info.design.bits, needed / 0x1p20, limit / 0x1p20);
}

static arch_status allocate_band(nn_memory *memory)
{
    const spread_kernels *set;
    ARCH_TRY(spread_kernels_for(arch_node_options(memory->node)->kernel, ARCH_FLOAT, &set));
    memory->kernels = spread_bit_kernels_of(set);

    size_t bits = memory->info.design.bits, cue_bits = memory->info.cue_bits;
    size_t bands = memory->rows / memory->ops->least_band;
    memory->holders = nn_least((size_t)arch_node_count(memory->node), bands ? bands : 1);
    memory->band = nn_memory_band(memory, arch_node_id(memory->node));
    memory->stride = bits + -bits % SPREAD_COUNTER_RUN;
    ARCH_TRY(check_size(memory));

    memory->counters =
        nn_memory_alloc(memory, memory->band.count * memory->stride, sizeof(int16_t));
    memory->chosen = nn_memory_alloc(memory, memory->band.count, sizeof(uint32_t));
    memory->steps = nn_memory_alloc(memory, memory->stride, sizeof(int16_t));
    size_t words = nn_bits_words(bits > cue_bits ? bits : cue_bits);
    for (int i = 0; i < 3; i++)
        memory->states[i] = nn_memory_alloc(memory, words, sizeof(uint64_t));
    memory->ops->init(memory);
    return memory->out_of_memory ? ARCH_ENOMEM : ARCH_OK;
}

static arch_status create_locally(arch_node *node, const nn_memory_design *design, nn_memory **out)
{
    nn_memory_info info;
    size_t rows;
    ARCH_TRY(nn_memory_plan(design, &info, &rows));
    const nn_memory_ops *ops = classes[design->kind];
    *out = arch_alloc(node, 1, ops->size);
    if (!*out)
        return ARCH_ENOMEM;
    **out = (nn_memory){.ops = ops, .node = node, .info = info, .rows = rows};
    return allocate_band(*out);
}

arch_status(nn_memory_create)(arch_node *node, const nn_memory_design *design, nn_memory **out)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(design);
    ARCH_REQUIRE(out);
    *out = NULL;
    nn_memory *memory = NULL;
    arch_status status = arch_agree(arch_world(node), create_locally(node, design, &memory));
    if (status == ARCH_OK && memory && memory->ops->join)
        status = memory->ops->join(memory);
    if (status == ARCH_OK)
        *out = memory;
    else
        nn_memory_destroy(memory);
    return status;
}

void(nn_memory_destroy)(nn_memory *memory)
{
    if (memory && memory->ops->leave)
        memory->ops->leave(memory);
    for (size_t i = 0; memory && i < memory->block_count; i++)
        arch_free(memory->blocks[i]);
    arch_free(memory);
}

const nn_memory_info *nn_memory_describe(const nn_memory *memory)
{
    ARCH_REQUIRE(memory);
    return &memory->info;
}

void nn_memory_count(nn_memory *memory, size_t row, const int16_t *steps)
{
    memory->saturated |= memory->kernels->count(memory->counters + row * memory->stride, steps,
                                                memory->stride, (int16_t)memory->info.limit);
}

void nn_memory_sum(nn_memory *memory, size_t count, bool subtract, int32_t *sums)
{
    memory->kernels->sum(memory->counters, memory->stride, memory->chosen, count, subtract, sums);
    nn_memory_charge(memory, count * memory->info.design.bits);
}

/* Copies a caller's cue or address, so that methods may rely on its last word. */
static uint64_t *take_cue(nn_memory *memory, const uint64_t *cue)
{
    size_t bits = memory->info.cue_bits;
    memcpy(memory->states[0], cue, nn_bits_words(bits) * sizeof *cue);
    nn_bits_trim(memory->states[0], bits);
    return memory->states[0];
}

/* Stores up to STORE_BATCH patterns, with one reduction for all of them. */
static void store_batch(nn_memory *memory, const uint64_t *patterns, const uint64_t *addresses,
                        size_t count)
{
    nn_memory_info *info = &memory->info;
    size_t bits = info->design.bits;
    int32_t tally[STORE_BATCH + 1];
    for (size_t k = 0; k < count; k++) {
        const uint64_t *pattern = patterns + k * nn_bits_words(bits);
        const uint64_t *address = take_cue(memory, addresses + k * nn_bits_words(info->cue_bits));
        for (size_t i = 0; i < bits; i++)
            memory->steps[i] = (int16_t)(2 * nn_bits_get(pattern, i) - 1);
        size_t rows = memory->ops->store(memory, address, memory->steps);
        nn_memory_charge(memory, rows * bits);
        tally[k] = (int32_t)rows;
    }
    tally[count] = memory->saturated;
    arch_allreduce(arch_world(memory->node), tally, tally, count + 1, arch_max(ARCH_INT32));
    for (size_t k = 0; k < count; k++)
        info->lost += tally[k] == 0;
    info->saturated |= tally[count] != 0;
    info->stored += count;
}

void(nn_memory_store)(nn_memory *memory, const uint64_t *patterns, const uint64_t *addresses,
                      size_t count)
{
    ARCH_REQUIRE(memory);
    if (count == 0)
        return;
    ARCH_REQUIRE(patterns);
    const nn_memory_info *info = &memory->info;
    if (addresses && !info->design.address_bits)
        ARCH_MISUSE("nn_memory_store: this memory was created without separate addresses");
    if (!addresses && info->design.address_bits)
        ARCH_MISUSE("nn_memory_store: this memory needs an address for each pattern");
    addresses = addresses ? addresses : patterns;
    for (size_t done = 0; done < count; done += STORE_BATCH)
        store_batch(memory, patterns + done * nn_bits_words(info->design.bits),
                    addresses + done * nn_bits_words(info->cue_bits),
                    nn_least(count - done, STORE_BATCH));
}

nn_recall(nn_memory_recall)(nn_memory *memory, const uint64_t *cue,
                            const nn_recall_options *options, uint64_t *pattern)
{
    ARCH_REQUIRE(memory);
    ARCH_REQUIRE(cue);
    ARCH_REQUIRE(pattern);
    const nn_memory_design *design = &memory->info.design;
    nn_recall_options settings = options ? *options : (nn_recall_options){0};
    if (settings.asynchronous && design->kind != NN_HOPFIELD)
        ARCH_MISUSE("nn_memory_recall: only a Hopfield network takes asynchronous steps");
    settings.steps = settings.steps ? settings.steps : DEFAULT_STEPS;

    size_t bytes = nn_bits_words(design->bits) * sizeof *pattern;
    uint64_t *now = take_cue(memory, cue), *before = memory->states[1], *next = memory->states[2];
    nn_recall recall = {.ending = NN_RECALL_UNSETTLED};
    for (; recall.ending == NN_RECALL_UNSETTLED && recall.steps < settings.steps; recall.steps++) {
        memory->ops->step(memory, now, &settings, &recall, next);
        nn_bits_trim(next, design->bits);
        if (design->address_bits)
            recall.ending = NN_RECALL_READ;
        else if (memcmp(next, now, bytes) == 0)
            recall.ending = NN_RECALL_FIXED_POINT;
        else if (recall.steps > 0 && memcmp(next, before, bytes) == 0)
            recall.ending = NN_RECALL_CYCLE;
        uint64_t *spare = before;
        before = now;
        now = next;
        next = spare;
    }
    memcpy(pattern, now, bytes);
    return recall;
}
