/* Sparse distributed memory. A row of counters is a location with a fixed random address. Each node
 * sums the selected locations of its band, and node 0 takes the signs of the total. */
#include "nn/memory/memory_impl.h"

enum { ADDRESS_STREAM = 1000000 }; /* added to the seed */

/* The default radius is the largest that selects fewer locations than MOST, which gives the paper's
 * 111 for 256 bits. With short addresses that can be too few, and then it is the next. */
#define MOST 5.9
#define FEWEST 4.0

typedef struct {
    nn_memory base;
    uint64_t *addresses; /* of the band */
    int32_t *sums;       /* of a row's length, and then the number of locations selected */
    uint64_t *answer;    /* a pattern, and then that number */
} sdm;

/* Settles the radius, and how many locations it selects on average. The distance between random
 * addresses is binomial, and is followed in logarithms because its tails underflow. */
static void choose_radius(nn_memory_info *info)
{
    size_t bits = info->cue_bits, given = info->design.radius, radius = 0;
    double log_at_radius = log((double)info->design.locations) - (double)bits * M_LN2;
    info->selection = exp(log_at_radius);
    for (; radius < (given ? given : bits); radius++) {
        log_at_radius += log((double)(bits - radius) / (double)(radius + 1));
        double wider = info->selection + exp(log_at_radius);
        if (!given && wider >= MOST && info->selection >= FEWEST)
            break;
        info->selection = wider;
    }
    info->design.radius = radius;
}

static arch_status plan(nn_memory_info *info, size_t *rows)
{
    nn_memory_design *design = &info->design;
    if (design->diagonal)
        return ARCH_FAIL(ARCH_EINVAL, "an SDM has no diagonal; a Hopfield network does");
    if (design->locations > NN_MAX_BITS)
        return ARCH_FAIL(ARCH_EINVAL, "%zu locations are over the limit of %d", design->locations,
                         NN_MAX_BITS);
    if (design->radius > info->cue_bits)
        return ARCH_FAIL(ARCH_EINVAL, "a radius of %zu exceeds the %zu bits of an address",
                         design->radius, info->cue_bits);
    *rows = design->locations = design->locations ? design->locations : info->cue_bits;
    return ARCH_OK;
}

static void init(nn_memory *memory)
{
    sdm *self = (sdm *)memory;
    nn_memory_info *info = &memory->info;
    size_t words = nn_bits_words(info->cue_bits);
    self->addresses = nn_memory_alloc(memory, memory->band.count * words, sizeof(uint64_t));
    self->sums = nn_memory_alloc(memory, memory->stride + 1, sizeof(int32_t));
    self->answer = nn_memory_alloc(memory, nn_bits_words(info->design.bits) + 1, sizeof(uint64_t));
    if (memory->out_of_memory)
        return;
    for (size_t row = 0; row < memory->band.count; row++)
        nn_bits_random(self->addresses + row * words, info->cue_bits,
                       info->design.seed + ADDRESS_STREAM, memory->band.first + row);
    choose_radius(info);
}

static size_t select_locations(nn_memory *memory, const uint64_t *address)
{
    size_t words = nn_bits_words(memory->info.cue_bits);
    nn_memory_charge(memory, memory->band.count * 2 * words);
    return memory->kernels->select(((sdm *)memory)->addresses, memory->band.count, words, address,
                                   memory->info.design.radius, memory->chosen);
}

static size_t store(nn_memory *memory, const uint64_t *address, const int16_t *steps)
{
    size_t count = select_locations(memory, address);
    for (size_t i = 0; i < count; i++)
        nn_memory_count(memory, memory->chosen[i], steps);
    return count;
}

static void step(nn_memory *memory, const uint64_t *in, const nn_recall_options *options,
                 nn_recall *recall, uint64_t *out)
{
    (void)options;
    sdm *self = (sdm *)memory;
    size_t bits = memory->info.design.bits, words = nn_bits_words(bits);
    size_t count = select_locations(memory, in);
    memset(self->sums, 0, memory->stride * sizeof *self->sums);
    nn_memory_sum(memory, count, false, self->sums);
    self->sums[memory->stride] = (int32_t)count;

    arch_team *world = arch_world(memory->node);
    arch_reduce(world, self->sums, self->sums, memory->stride + 1, arch_sum(ARCH_INT32), 0);
    if (arch_node_id(memory->node) == 0) {
        memory->kernels->threshold(self->sums, (bits + 7) / 8, (uint8_t *)self->answer);
        nn_memory_charge(memory, bits);
        self->answer[words] = (uint64_t)self->sums[memory->stride];
    }
    arch_broadcast(world, self->answer, (words + 1) * sizeof *out, 0);
    memcpy(out, self->answer, words * sizeof *out);
    recall->selected = self->answer[words];
}

const nn_memory_ops nn_sdm_ops = {
    .size = sizeof(sdm),
    .grain = 1,
    .least_band = 1,
    .plan = plan,
    .init = init,
    .store = store,
    .step = step,
};
