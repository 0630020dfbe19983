/* Both memories against a plain version on one node. */
#include "nn/base/base_impl.h"
#include "nn/memory/experiment.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

enum { MOST = 650, WORDS = (MOST + 63) / 64, PATTERNS = 24 };

typedef struct {
    nn_memory_design design;
    size_t rows, cue_bits;
    int8_t counters[MOST][MOST];
    uint64_t addresses[MOST][WORDS];
} plain;

static int sign_of(const uint64_t *pattern, size_t i)
{
    return nn_bits_get(pattern, i) ? 1 : -1;
}

/* How a cue weighs a row. */
static int plain_weight(const plain *p, const uint64_t *cue, size_t row)
{
    if (p->design.kind == NN_HOPFIELD)
        return sign_of(cue, row);
    size_t distance = 0;
    for (size_t i = 0; i < p->cue_bits; i++)
        distance += nn_bits_get(cue, i) != nn_bits_get(p->addresses[row], i);
    return distance <= p->design.radius;
}

static void plain_store(plain *p, const uint64_t *pattern, const uint64_t *address)
{
    bool hollow = p->design.kind == NN_HOPFIELD && !p->design.diagonal;
    for (size_t row = 0; row < p->rows; row++) {
        int weight = plain_weight(p, address, row);
        for (size_t i = 0; i < p->design.bits; i++)
            p->counters[row][i] += hollow && i == row ? 0 : weight * sign_of(pattern, i);
    }
}

static void plain_step(const plain *p, const uint64_t *in, uint64_t *out)
{
    int sums[MOST] = {0};
    for (size_t row = 0; row < p->rows; row++) {
        int weight = plain_weight(p, in, row);
        for (size_t i = 0; weight && i < p->design.bits; i++)
            sums[i] += weight * p->counters[row][i];
    }
    for (size_t i = 0; i < p->design.bits; i++)
        if (sums[i] >= 0)
            nn_bits_flip(out, i);
}

static void plain_sweep(const plain *p, const uint64_t *in, uint64_t order, uint64_t *out)
{
    memcpy(out, in, WORDS * sizeof *in);
    for (size_t turn = 0; turn < p->rows; turn++) {
        size_t i = nn_shuffle(order, p->rows, turn);
        int sum = 0;
        for (size_t j = 0; j < p->rows; j++)
            sum += p->counters[i][j] * sign_of(out, j);
        if ((sum >= 0) != nn_bits_get(out, i))
            nn_bits_flip(out, i);
    }
}

static nn_recall plain_recall(const plain *p, const uint64_t *cue, nn_recall_options options,
                              uint64_t *answer)
{
    uint64_t states[101][WORDS] = {{0}};
    memcpy(states[0], cue, sizeof *states);
    for (size_t t = 1;; t++) {
        if (options.asynchronous)
            plain_sweep(p, states[t - 1], spread_random_key(options.seed, t - 1), states[t]);
        else
            plain_step(p, states[t - 1], states[t]);
        memcpy(answer, states[t], sizeof *states);
        if (p->design.address_bits)
            return (nn_recall){.ending = NN_RECALL_READ, .steps = t};
        if (!memcmp(states[t], states[t - 1], sizeof *states))
            return (nn_recall){.ending = NN_RECALL_FIXED_POINT, .steps = t};
        if (t > 1 && !memcmp(states[t], states[t - 2], sizeof *states))
            return (nn_recall){.ending = NN_RECALL_CYCLE, .steps = t};
        if (t == (options.steps ? options.steps : 100))
            return (nn_recall){.ending = NN_RECALL_UNSETTLED, .steps = t};
    }
}

static void litter(uint64_t *pattern, size_t bits)
{
    if (bits % 64)
        pattern[bits / 64] |= UINT64_MAX << bits % 64;
}

/* Node 0 alone works the answers out; all nodes must agree with it. */
static void expect_same_recall(arch_node *node, nn_memory *memory, const plain *p, uint64_t *cue,
                               nn_recall_options options, size_t *endings)
{
    struct {
        nn_recall recall;
        uint64_t answer[WORDS];
    } want = {0};
    if (arch_node_id(node) == 0)
        want.recall = plain_recall(p, cue, options, want.answer);
    arch_broadcast(arch_world(node), &want, sizeof want, 0);
    litter(cue, p->cue_bits);
    nn_recall got = nn_memory_recall(memory, cue, &options, cue);
    EXPECT_EQ(got.ending, want.recall.ending);
    EXPECT_EQ(got.steps, want.recall.steps);
    EXPECT(!memcmp(cue, want.answer, nn_bits_words(p->design.bits) * sizeof *cue));
    endings[got.ending]++;
}

static void compare_design(arch_node *node, const nn_memory_design *design, size_t *endings)
{
    nn_memory *memory;
    EXPECT_OK(nn_memory_create(node, design, &memory));
    const nn_memory_info *info = nn_memory_describe(memory);
    plain *p = arch_alloc(node, 1, sizeof *p);
    p->design = info->design;
    p->cue_bits = info->cue_bits;
    p->rows = design->kind == NN_SDM ? info->design.locations : design->bits;
    for (size_t row = 0; row < p->rows; row++)
        nn_bits_random(p->addresses[row], p->cue_bits, design->seed + 1000000, row);

    for (size_t k = 0; k < PATTERNS; k++) {
        uint64_t pattern[WORDS] = {0}, cue[WORDS] = {0};
        nn_bits_random(pattern, design->bits, 5, k);
        nn_bits_random(cue, p->cue_bits, 5, k);
        if (arch_node_id(node) == 0)
            plain_store(p, pattern, cue);
        uint64_t address[WORDS];
        memcpy(address, cue, sizeof cue);
        litter(pattern, design->bits);
        litter(address, p->cue_bits);
        nn_memory_store(memory, pattern, design->address_bits ? address : NULL, 1);

        nn_bits_corrupt(cue, p->cue_bits, p->cue_bits * (k % 4) / 6, k);
        nn_recall_options options = {.steps = k % 5 == 4 ? 2 : 0, .seed = k};
        options.asynchronous = design->kind == NN_HOPFIELD && k % 3 == 2;
        expect_same_recall(node, memory, p, cue, options, endings);
    }
    EXPECT_EQ(info->stored, PATTERNS);
    arch_free(p);
    nn_memory_destroy(memory);
}

static arch_status compare(arch_node *node, void *unused)
{
    (void)unused;
    static const nn_memory_design designs[] = {
        {NN_HOPFIELD, .bits = 1},
        {NN_HOPFIELD, .bits = 13},
        {NN_HOPFIELD, .bits = 64, .diagonal = true},
        {NN_HOPFIELD, .bits = 131},
        {NN_HOPFIELD, .bits = MOST}, /* a ring of up to five */
        {NN_SDM, .bits = 1},
        {NN_SDM, .bits = 64, .seed = 3},
        {NN_SDM, .bits = 77, .locations = 2, .radius = 38},
        {NN_SDM, .bits = 9, .address_bits = 130, .locations = 101},
        {NN_SDM, .bits = 200, .address_bits = 20, .locations = MOST},
    };
    size_t endings[NN_RECALL_READ + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(designs); i++)
        compare_design(node, &designs[i], endings);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        EXPECT_MSG(endings[i] > 0, "no recall ended as %s", nn_recall_ending_names[i]);
    return ARCH_OK;
}

static const arch_options machines[] = {
    {.rows = 1, .columns = 1},
    {.rows = 1, .columns = 3, .kernel = "portable"},
    {.rows = 1, .columns = 7, .private_memory = ARCH_ON},
    {.rows = 4, .columns = 8},
};

TEST_OVER(recalls_match_plain_loops_on_any_grid, COUNT_OF(machines))
{
    test_run(&machines[_i], compare, NULL);
}

static arch_status measure_capacities(arch_node *node, void *unused)
{
    (void)unused;
    static const struct {
        nn_memory_design design;
        size_t capacity;
    } known[] = {
        {{NN_HOPFIELD, 256, .seed = 1}, 35},
        {{NN_HOPFIELD, 256, .diagonal = true, .seed = 1}, 47},
        {{NN_SDM, 256, .seed = 1}, 39},
        {{NN_SDM, 256, .radius = 115, .seed = 1}, 24},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        nn_capacity result;
        EXPECT_OK(
            nn_capacity_measure(node, &known[i].design, &(nn_recall_options){.steps = 1}, &result));
        EXPECT_EQ(result.capacity, known[i].capacity);
        EXPECT(result.reached && result.exact[0] == 1 && result.exact[result.capacity] < 0.5);
        nn_capacity_release(&result);
    }

    nn_capacity result;
    nn_memory_design trivial = {NN_HOPFIELD, 1, .diagonal = true};
    EXPECT_OK(nn_capacity_measure(node, &trivial, NULL, &result));
    EXPECT(!result.reached && result.capacity == result.info.stored);
    nn_capacity_release(&result);

    double exact[3];
    const nn_memory_design *design = &known[0].design;
    EXPECT_OK(nn_noise_measure(node, design, 5, (double[]){0, 0.1, 1}, 3, NULL, exact));
    EXPECT(exact[0] == 1 && exact[1] == 1 && exact[2] == 0);
    EXPECT_STATUS(nn_noise_measure(node, design, 5, (double[]){2}, 1, NULL, exact), ARCH_EINVAL,
                  "2");
    return ARCH_OK;
}

TEST(experiments_give_the_reference_figures)
{
    test_run_on(1, 3, measure_capacities, NULL);
}

static arch_status check_radii(arch_node *node, void *unused)
{
    (void)unused;
    /* The selections are from exact binomial sums. */
    static const struct {
        size_t bits, locations, radius;
        double selection;
    } known[] = {
        {256, 256, 111, 4.9858},
        {512, 512, 229, 4.8839},
        {1024, 1024, 471, 5.8007},
        {512, 1024, 226, 4.6367},
        {512, 2048, 224, 5.4423},
        {4, 1600, 0, 100},
        {8, 3, 8, 3},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        nn_memory *memory;
        nn_memory_design design = {NN_SDM, known[i].bits, .locations = known[i].locations};
        EXPECT_OK(nn_memory_create(node, &design, &memory));
        EXPECT_EQ(nn_memory_describe(memory)->design.radius, known[i].radius);
        EXPECT_NEAR(nn_memory_describe(memory)->selection, known[i].selection, 1e-4);
        nn_memory_destroy(memory);
    }
    return ARCH_OK;
}

TEST(the_default_radius_selects_about_five)
{
    test_run_on(1, 3, check_radii, NULL);
}

static arch_status overfill(arch_node *node, void *unused)
{
    (void)unused;
    uint64_t *copies = arch_alloc(node, INT16_MAX, sizeof *copies), answer;
    for (size_t i = 0; i < INT16_MAX; i++)
        copies[i] = 0x2d1;
    for (nn_memory_kind kind = NN_HOPFIELD; kind <= NN_SDM; kind++) {
        nn_memory *memory;
        EXPECT_OK(nn_memory_create(node, &(nn_memory_design){kind, .bits = 10}, &memory));
        nn_memory_store(memory, copies, NULL, INT16_MAX);
        EXPECT(!nn_memory_describe(memory)->saturated);
        nn_memory_store(memory, copies, NULL, 5);
        EXPECT(nn_memory_describe(memory)->saturated);
        EXPECT_EQ(nn_memory_recall(memory, copies, NULL, &answer).ending, NN_RECALL_FIXED_POINT);
        EXPECT_EQ(answer, copies[0]);
    }

    /* Full 16-bit counters in all these locations would add up to over 2^31. */
    nn_memory *wide;
    EXPECT_OK(nn_memory_create(node, &(nn_memory_design){NN_SDM, 10, .locations = 1 << 17}, &wide));
    EXPECT_EQ(nn_memory_describe(wide)->limit, 16383);
    return ARCH_OK;
}

TEST(counters_saturate_and_never_wrap)
{
    test_run_on(1, 3, overfill, NULL);
}

static arch_status miss_every_location(arch_node *node, void *unused)
{
    (void)unused;
    nn_memory *memory;
    EXPECT_OK(nn_memory_create(node, &(nn_memory_design){NN_SDM, 60, .radius = 1}, &memory));
    uint64_t patterns[2] = {12345}, answer;
    nn_bits_random(&patterns[1], 60, 1000000, 59);
    nn_memory_store(memory, patterns, NULL, 2);
    EXPECT_EQ(nn_memory_describe(memory)->lost, 1);
    EXPECT_EQ(nn_memory_recall(memory, &patterns[0], NULL, &answer).selected, 0);
    EXPECT_EQ(answer, (UINT64_C(1) << 60) - 1);
    EXPECT_EQ(nn_memory_recall(memory, &patterns[1], NULL, &answer).selected, 1);
    EXPECT_EQ(answer, patterns[1]);
    return ARCH_OK;
}

TEST(an_empty_selection_is_reported)
{
    test_run_on(1, 3, miss_every_location, NULL);
}

static arch_status refuse_designs(arch_node *node, void *unused)
{
    (void)unused;
    static const struct {
        nn_memory_design design;
        arch_status status;
        const char *words;
    } bad[] = {
        {{NN_SDM, .bits = 0}, ARCH_EINVAL, "at least one bit"},
        {{(nn_memory_kind)2, .bits = 8}, ARCH_EINVAL, "numbered 2"},
        {{NN_HOPFIELD, .bits = SIZE_MAX}, ARCH_EINVAL, "limit"},
        {{NN_HOPFIELD, 8, .width = 3}, ARCH_EINVAL, "width 3"},
        {{NN_HOPFIELD, 8, .radius = 3}, ARCH_EINVAL, "no radius"},
        {{NN_SDM, 8, .diagonal = true}, ARCH_EINVAL, "no diagonal"},
        {{NN_SDM, 80, .address_bits = 8, .radius = 9}, ARCH_EINVAL, "9 exceeds the 8 bits"},
        {{NN_HOPFIELD, .bits = NN_MAX_BITS}, ARCH_ENOMEM, "MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        nn_memory *memory;
        EXPECT_STATUS(nn_memory_create(node, &bad[i].design, &memory), bad[i].status, bad[i].words);
        EXPECT(memory == NULL);
    }
    return ARCH_OK;
}

TEST(a_bad_design_fails_on_every_node)
{
    test_run_on(1, 3, refuse_designs, NULL);
}

static arch_status misuse(arch_node *node, void *which)
{
    nn_memory *memory;
    uint64_t word = 0;
    nn_memory_design design = {NN_SDM, 8, .address_bits = *(int *)which == 0 ? 8 : 0};
    EXPECT_OK(nn_memory_create(node, &design, &memory));
    nn_memory_store(memory, &word, *(int *)which == 1 ? &word : NULL, 1);
    nn_memory_recall(memory, &word, &(nn_recall_options){.asynchronous = true}, &word);
    return ARCH_OK;
}

TEST_OVER(misuse_ends_the_run_at_the_callers_line, 3)
{
    const char *words[] = {"needs an address", "without separate addresses", "asynchronous"};
    test_run_fails(TEST_GRID(1, 3), misuse, &_i, ARCH_EMISUSE, words[_i], __FILE__);
}

static arch_status follow_the_curves(arch_node *node, void *kind)
{
    nn_memory_design design = {.kind = *(const int *)kind, .bits = 128, .seed = 3};
    nn_capacity whole;
    EXPECT_OK(nn_capacity_measure(node, &design, NULL, &whole));
    size_t loads[] = {2, whole.capacity, whole.capacity + 1, 4 * whole.capacity};
    double exact[COUNT_OF(loads)], close[COUNT_OF(loads)];
    EXPECT_OK(nn_loads_measure(node, &design, loads, COUNT_OF(loads), NULL, exact, close));
    for (size_t i = 0; i < 3; i++)
        EXPECT(exact[i] == whole.exact[loads[i] - 1] && close[i] == whole.close[loads[i] - 1]);
    EXPECT(exact[3] < exact[2] / 2);
    loads[1] = loads[0];
    EXPECT_STATUS(nn_loads_measure(node, &design, loads, 2, NULL, exact, close), ARCH_EINVAL,
                  "rise");
    return ARCH_OK;
}

TEST_OVER(chosen_loads_lie_on_the_curves_of_the_capacity_and_reach_their_tails, 2)
{
    test_run_on(1, 3, follow_the_curves, &_i);
}
