/* Memory files, and files of patterns. */
#include "nn/memory/memory.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

/* The first has bands of several chunks on three nodes. */
static const nn_memory_design designs[] = {
    {NN_HOPFIELD, 1001, .width = 7, .diagonal = true},
    {NN_SDM, 35, .address_bits = 70, .address_width = 10, .locations = 300, .radius = 27,
     .seed = UINT64_MAX},
    {NN_SDM, 3, .locations = 999},
};

typedef struct {
    const nn_memory_design *design;
    const char *from, *to;
    size_t first, end; /* the patterns to add */
} errand;

static arch_status extend(arch_node *node, void *arg)
{
    const errand *job = arg;
    const nn_memory_design *design = job->design;
    nn_memory *memory;
    arch_status status = job->from ? nn_memory_load(node, job->from, &memory)
                                   : nn_memory_create(node, design, &memory);
    if (status != ARCH_OK) {
        EXPECT(memory == NULL);
        return status;
    }
    uint64_t pattern[16], address[16], answer[16];
    for (size_t k = 0; k < job->end; k++) {
        nn_bits_random(pattern, design->bits, 1, k);
        nn_bits_random(address, nn_memory_describe(memory)->cue_bits, 1, k);
        if (k >= job->first)
            nn_memory_store(memory, pattern, design->address_bits ? address : NULL, 1);
        nn_memory_recall(memory, address, NULL, answer);
        EXPECT_EQ(nn_bits_distance(answer, pattern, design->bits), 0);
    }
    status = nn_memory_save(memory, job->to);
    nn_memory_destroy(memory);
    return status;
}

TEST_OVER(a_file_has_the_same_bytes_whatever_grids_it_passed_through, COUNT_OF(designs))
{
    const char *direct = test_path("direct"), *staged = test_path("staged");
    test_run_on(1, 3, extend, (&(errand){&designs[_i], NULL, direct, 0, 4}));
    test_run_on(4, 8, extend, (&(errand){&designs[_i], NULL, staged, 0, 2}));
    test_run_on(1, 3, extend, (&(errand){&designs[_i], staged, staged, 2, 3}));
    test_run_on(1, 7, extend, (&(errand){&designs[_i], staged, staged, 3, 4}));
    size_t size, other_size;
    char *one = test_read_file(direct, &size), *other = test_read_file(staged, &other_size);
    ck_assert(size == other_size && memcmp(one, other, size) == 0);
    free(one);
    free(other);
}

static const struct {
    const char *old, *replacement;
    arch_status status;
    const char *words;
} faults[] = {
    {"version\":\"1", "version\":\"2", ARCH_EUNSUPPORTED, "version 2, which is newer"},
    {"arch.memory", "arch.memoir", ARCH_EFORMAT, "not an associative memory"},
    {"\"sdm", "\"sdn", ARCH_EFORMAT, "\"kind\""},
    {"\"bits\":\"35", "\"bits\":\"36", ARCH_EFORMAT, "\"counters\""},
    {"\"bits\":\"35", "\"bits\":\"-5", ARCH_EFORMAT, "\"bits\""},
    {"I16", "F16", ARCH_EFORMAT, "\"counters\""},
    {"address_width\":\"10", "address_width\":\"11", ARCH_EFORMAT, "width 11"},
    {NULL, "cut", ARCH_EFORMAT, "cut off"},
    {NULL, NULL, ARCH_EFORMAT, "-32768"},
};

TEST_OVER(a_damaged_or_newer_file_is_refused_by_name, COUNT_OF(faults))
{
    test_run_on(1, 3, extend, (&(errand){&designs[1], NULL, test_path("good"), 0, 1}));
    size_t size;
    char *bytes = test_read_file(test_path("good"), &size);
    const char *old = faults[_i].old;
    if (old)
        memcpy(memmem(bytes, size, old, strlen(old)), faults[_i].replacement, strlen(old));
    else if (faults[_i].replacement)
        size--;
    else
        memcpy(bytes + size - 2, &(int16_t){INT16_MIN}, 2);
    errand job = {&designs[1], .from = test_write_file("faulty", bytes, size)};
    free(bytes);
    test_run_fails(TEST_GRID(1, 3), extend, &job, faults[_i].status, "faulty", faults[_i].words);
}

TEST(saving_where_no_folder_is_fails)
{
    errand job = {&designs[2], .to = test_path("nowhere/memory")};
    test_run_fails(TEST_GRID(1, 3), extend, &job, ARCH_EIO, "nowhere");
}

#define BYTES(text) text, sizeof(text) - 1

/* Each holds 100 011 and then 010 111, as patterns or as images three wide. */
static const struct {
    const char *bytes;
    size_t size, width;
} spellings[] = {
    {BYTES("100011\n010111"), 0},
    {BYTES("\xEF\xBB\xBFMy patterns, set 1\r\n\r\n\"100 011\"\r\n# more\r\n010_111 # last\r\n"), 0},
    {BYTES("1,0,0,0,1,1\n0,1,0,1,1,1\n"), 0},
    {BYTES("0,1,2,3,4,5\n1,0,0,0,1,1\n0,1,0,1,1,1\n"), 0},
    {BYTES(",0,1,2,3,4,5\n0,1,0,0,0,1,1\n1,0,1,0,1,1,1\n"), 0},
    {BYTES("\"\",a,b,c,d,e,f\nfirst,1,0,0,0,1,1\nsecond,0,1,0,1,1,1\n"), 0},
    {BYTES("P1;P2;P3;P4;P5;P6\n1;-1;-1;-1;+1;1\n-1;1,0;-1;1;1;1\n"), 0},
    {BYTES("1.0 0.0 0.0 0.0 1.0 1e0\n0 1 0 1 1 1\n"), 0},
    {BYTES("True,False,False,False,True,True\nFalse,True,False,True,True,True\n"), 0},
    {BYTES("P1\n# a remark\n3 2\n1 0 0\n0 1 1\nP1 3#\n2 010111"), 3},
    {BYTES("P4\n# a remark\n3 2\n\x9f\x60P4 3 2 \x40\xe0\n"), 3},
};

TEST_ALONE_OVER(patterns_are_read_however_they_are_spelled, COUNT_OF(spellings))
{
    nn_bit_list got = {0};
    const char *path = test_write_file("in", spellings[_i].bytes, spellings[_i].size);
    ASSERT_OK(nn_bit_list_read(&got, path, NULL));
    ck_assert(got.count == 2 && got.bits == 6 && got.width == spellings[_i].width);
    ck_assert(got.words[0] == 0x31 && got.words[1] == 0x3a);
    nn_bit_list_release(&got);
}

static const struct {
    const char *text, *words;
} slips[] = {
    {"", "empty"},
    {"100011\n01011\n", "line 2: the pattern has 5 bits, and 6"},
    {"1O0011\n010111\n", "line 1, character 2: 'O'"},
    {"the first one: 100011\n010111\n", "line 1: a string of bits must be alone"},
    {"1\n0\n0\n1\n", "4 bits, and 6"},
    {"1,0,0,0,1,1\n0,1,2,1,1,1\n", "line 2, column 3"},
    {"1,0,0,0,1,1\n0,1,,1,1,1\n", "missing"},
    {"1,0,0,0,1,1\n0,1,-1,1,1,1\n", "both 0 and -1"},
    {"1 1 0\n1 0 1\n", "3 bits, and 6"},
    {"P1 2 3 100011", "2x3, and 3x2"},
    {"P1 3 2 100011 P1 3 2 10001", "cut off in image 2"},
    {"P1 3 2\n100011\n1", "line 3: found '1'"},
    {"P1 3 2 100021", "'2'"},
    {"P1 0 2 ", "width"},
    {"P4 3 99999999999999999999999 ", "height"},
    {"P4 1000000 1000000 ", "limit"},
    {"P4 3 2\n\x80", "cut off"},
    {"P5 3 2 255\nabcdef", "not PBM"},
};

TEST_ALONE_OVER(a_slip_is_named_and_the_list_is_kept, COUNT_OF(slips))
{
    nn_bit_list got = {0};
    ASSERT_OK(nn_bit_list_read(&got, test_write_text("good", "P1 3 2 111000"), NULL));
    ASSERT_STATUS(nn_bit_list_read(&got, test_write_text("slip", slips[_i].text), NULL),
                  ARCH_EFORMAT, "slip", slips[_i].words);
    ck_assert(got.count == 1 && got.bits == 6 && got.width == 3 && got.words[0] == 7);
    nn_bit_list_release(&got);
}

TEST_ALONE_OVER(what_is_written_reads_back, NN_BITS_PLAIN_PBM + 1)
{
    nn_bit_list sent = {.bits = 75 * 9, .width = 75}, got = {0};
    ASSERT_OK(nn_bit_list_grow(&sent, 50));
    for (size_t k = 0; k < sent.count; k++)
        nn_bits_random(nn_bit_list_at(&sent, k), sent.bits, 9, k);
    ASSERT_OK(nn_bit_list_save(&sent, test_path("out"), (nn_bit_list_format)_i));
    ASSERT_OK(nn_bit_list_read(&got, test_path("out"), NULL));
    ck_assert(got.count == 50 && got.bits == sent.bits);
    ck_assert(got.width == (_i >= NN_BITS_PBM ? 75 : 0));
    ck_assert(!memcmp(got.words, sent.words, 50 * nn_bits_words(sent.bits) * sizeof(uint64_t)));
    nn_bit_list_release(&sent);
    nn_bit_list_release(&got);
}

TEST_ALONE(noise_flips_exactly_as_many_bits_as_asked)
{
    for (size_t count = 0; count <= 101; count++) {
        uint64_t clean[2] = {0}, noisy[2] = {0, UINT64_C(1) << 63};
        nn_bits_corrupt(noisy, 100, count, count);
        ck_assert_uint_eq(nn_bits_distance(clean, noisy, 100), count < 100 ? count : 100);
    }
}
