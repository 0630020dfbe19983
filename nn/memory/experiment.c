#include "nn/memory/experiment.h"

#include "nn/memory/memory_impl.h"

enum { LEAST_STORED = 10, LEAST_TRIALS = 100 };

/* A memory under test. Its patterns are made again whenever they are needed. */
typedef struct {
    nn_memory *memory;
    size_t bits;
    uint64_t seed;
    const nn_recall_options *options;
    uint64_t *pattern, *answer; /* freed with the memory */
} subject;

static arch_status subject_create(arch_node *node, const nn_memory_design *design,
                                  const nn_recall_options *options, subject *s)
{
    ARCH_REQUIRE(design);
    *s = (subject){.bits = design->bits, .seed = design->seed, .options = options};
    if (design->address_bits)
        return ARCH_FAIL(ARCH_EINVAL, "the experiments store each pattern under itself");
    ARCH_TRY(nn_memory_create(node, design, &s->memory));
    s->pattern = nn_memory_alloc(s->memory, nn_bits_words(s->bits), sizeof *s->pattern);
    s->answer = nn_memory_alloc(s->memory, nn_bits_words(s->bits), sizeof *s->answer);
    arch_status status = arch_agree(arch_world(node), s->answer ? ARCH_OK : ARCH_ENOMEM);
    if (status != ARCH_OK)
        nn_memory_destroy(s->memory);
    return status;
}

static void store_next(subject *s)
{
    nn_bits_random(s->pattern, s->bits, s->seed, s->memory->info.stored);
    nn_memory_store(s->memory, s->pattern, NULL, 1);
}

typedef struct {
    nn_recall_ending ending;
    size_t wrong;
    bool exact; /* passing through the pattern in a cycle does not count */
} outcome;

static outcome try_recall(subject *s, size_t index, size_t flips, uint64_t noise_seed)
{
    nn_bits_random(s->pattern, s->bits, s->seed, index);
    memcpy(s->answer, s->pattern, nn_bits_words(s->bits) * sizeof *s->answer);
    nn_bits_corrupt(s->answer, s->bits, flips, noise_seed);
    nn_recall recall = nn_memory_recall(s->memory, s->answer, s->options, s->answer);
    size_t wrong = nn_bits_distance(s->answer, s->pattern, s->bits);
    return (outcome){recall.ending, wrong, wrong == 0 && recall.ending == NN_RECALL_FIXED_POINT};
}

/* Recalls all that is stored, and gives a point of each curve. */
static void examine(subject *s, nn_capacity *result, double *exact, double *close)
{
    *result =
        (nn_capacity){.info = s->memory->info, .exact = result->exact, .close = result->close};
    size_t count = result->info.stored;
    for (size_t k = 0; k < count; k++) {
        outcome got = try_recall(s, k, 0, 0);
        if (got.exact)
            continue;
        result->failures++;
        result->endings[got.ending]++;
        result->far += got.wrong * 100 > s->bits;
        result->wrong_bits += got.wrong;
    }
    *exact = (double)(count - result->failures) / (double)count;
    *close = (double)(count - result->far) / (double)count;
    result->reached = count >= LEAST_STORED && 2 * result->failures > count;
    result->capacity = count - result->reached;
}

static arch_status fill_up(subject *s, nn_capacity *result)
{
    size_t most = 2 * s->memory->rows + LEAST_STORED;
    result->exact = nn_alloc_everywhere(2 * most, sizeof(double));
    if (!result->exact)
        return ARCH_ENOMEM;
    result->close = result->exact + most;
    while (!result->reached && result->info.stored < most) {
        size_t before = result->info.stored;
        store_next(s);
        examine(s, result, &result->exact[before], &result->close[before]);
    }
    return ARCH_OK;
}

arch_status(nn_capacity_measure)(arch_node *node, const nn_memory_design *design,
                                 const nn_recall_options *options, nn_capacity *result)
{
    ARCH_REQUIRE(result);
    *result = (nn_capacity){0};
    subject s;
    ARCH_TRY(subject_create(node, design, options, &s));
    arch_status status = fill_up(&s, result);
    nn_memory_destroy(s.memory);
    return status;
}

void nn_capacity_release(nn_capacity *result)
{
    arch_free(result->exact);
    *result = (nn_capacity){0};
}

arch_status(nn_loads_measure)(arch_node *node, const nn_memory_design *design, const size_t *loads,
                              size_t count, const nn_recall_options *options, double *exact,
                              double *close)
{
    for (size_t i = 0; i < count; i++)
        if (loads[i] <= (i ? loads[i - 1] : 0))
            return ARCH_FAIL(ARCH_EINVAL, "the loads must rise from 1, but one is %zu", loads[i]);
    subject s;
    ARCH_TRY(subject_create(node, design, options, &s));
    for (size_t i = 0; i < count; i++) {
        while (s.memory->info.stored < loads[i])
            store_next(&s);
        examine(&s, &(nn_capacity){0}, &exact[i], &close[i]);
    }
    nn_memory_destroy(s.memory);
    return ARCH_OK;
}

/* The share of cues with so many bits flipped that come back exactly. */
static double share_restored(subject *s, size_t flips)
{
    size_t load = s->memory->info.stored, trials = nn_pieces(LEAST_TRIALS, load) * load,
           restored = 0;
    for (size_t trial = 0; trial < trials; trial++)
        restored += try_recall(s, trial % load, flips, spread_random_key(s->seed, trial)).exact;
    return (double)restored / (double)trials;
}

arch_status(nn_noise_measure)(arch_node *node, const nn_memory_design *design, size_t load,
                              const double *levels, size_t count, const nn_recall_options *options,
                              double *exact)
{
    if (load == 0)
        return ARCH_FAIL(ARCH_EINVAL, "recall from noisy cues needs at least one stored pattern");
    for (size_t i = 0; i < count; i++)
        if (!(levels[i] >= 0 && levels[i] <= 1))
            return ARCH_FAIL(ARCH_EINVAL, "a level of noise is from 0 to 1, not %g", levels[i]);
    subject s;
    ARCH_TRY(subject_create(node, design, options, &s));
    for (size_t k = 0; k < load; k++)
        store_next(&s);
    for (size_t i = 0; i < count; i++)
        exact[i] = share_restored(&s, (size_t)lround(levels[i] * (double)s.bits));
    nn_memory_destroy(s.memory);
    return ARCH_OK;
}
