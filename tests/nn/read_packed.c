/* Packed files. tests/cli/test_reading.py has those that other programs write. */
#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"

#include <stdlib.h>
#include <string.h>

enum { CONTAINERS = 5, STREAMS = 4 }; /* all but zip can be joined end to end */

/* Random rows, and what a reader makes of them. */
static void add_rows(test_random *random, size_t rows, nn_buffer *file, nn_buffer *want)
{
    for (size_t i = 0; i < rows; i++) {
        int a = (int)test_random_below(random, 100000), b = (int)test_random_below(random, 7);
        nn_buffer_add(file, "%d,%d\n", a, b);
        nn_buffer_add(want, "%s%d,%d", want->size ? "; " : "", a, b);
    }
}

static bool is_error(const char *transcript)
{
    return strncmp(transcript, "error: ", 7) == 0;
}

/* The longest is more than a source keeps of its start. */
TEST_OVER(a_packed_table_reads_as_the_plain_one, CONTAINERS)
{
    test_random random = {1};
    nn_buffer file = {0}, want = {0};
    for (size_t rows = 1; rows < 50000; rows *= 35) {
        add_rows(&random, rows, &file, &want);
        size_t size;
        unsigned char *packed = fuzz_pack(fuzz_containers[_i], file.text, file.size, &size);
        ck_assert(strcmp(test_transcribe(packed, size, NULL), want.text) == 0);
        free(packed);
    }
    nn_buffer_release(&file);
    nn_buffer_release(&want);
}

/* zstd is left out of the changed bits, since it may come without a checksum. */
TEST_OVER(a_cut_or_a_changed_bit_never_gives_other_rows, CONTAINERS)
{
    test_random random = {2};
    nn_buffer file = {0}, want = {0};
    add_rows(&random, 40, &file, &want);
    size_t size;
    unsigned char *packed = fuzz_pack(fuzz_containers[_i], file.text, file.size, &size);
    for (size_t cut = 10; cut < size; cut++)
        ASSERT_HOLDS(test_transcribe(packed, cut, NULL), "cut off");
    for (size_t at = 10; at < size && strcmp(fuzz_containers[_i], "zstd") != 0; at++) {
        unsigned char bit = (unsigned char)(1 << test_random_below(&random, 8));
        packed[at] ^= bit;
        const char *got = test_transcribe(packed, size, NULL);
        ck_assert_msg(is_error(got) || strcmp(got, want.text) == 0, "byte %zu: %s", at, got);
        packed[at] ^= bit;
    }
    free(packed);
    nn_buffer_release(&file);
    nn_buffer_release(&want);
}

typedef struct {
    unsigned char *bytes;
    size_t size;
} joined;

static void join(joined *file, const char *container, const char *text, size_t length)
{
    size_t size;
    unsigned char *member = fuzz_pack(container, text, length, &size);
    file->bytes = realloc(file->bytes, file->size + size + 8);
    ck_assert_ptr_nonnull(file->bytes);
    memcpy(file->bytes + file->size, member, size);
    file->size += size;
    free(member);
}

/* Some are empty, and some end just where one of libarchive's blocks of 64 KiB does. */
TEST_OVER(members_are_joined_and_each_is_checked, STREAMS)
{
    static const size_t lengths[] = {65536, 0, 1, 65535, 5, 0, 70000, 300, 300};
    test_random random = {3};
    nn_buffer text = {0}, want = {0};
    add_rows(&random, 28000, &text, &want);
    joined file = {0};
    size_t ends[COUNT_OF(lengths)], done = 0;
    for (size_t i = 0; i < COUNT_OF(lengths); done += lengths[i++]) {
        join(&file, fuzz_containers[_i], text.text + done, lengths[i]);
        ends[i] = file.size;
    }
    join(&file, fuzz_containers[_i], text.text + done, text.size - done);
    ck_assert(strcmp(test_transcribe(file.bytes, file.size, NULL), want.text) == 0);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        ck_assert(is_error(test_transcribe(file.bytes, ends[i] + 2, NULL)));
        file.bytes[ends[i]] ^= 1; /* in the magic of the next */
        ck_assert(is_error(test_transcribe(file.bytes, file.size, NULL)));
        file.bytes[ends[i]] ^= 1;
        if (_i > 0 || lengths[i] == 0)
            continue;
        file.bytes[ends[i] - 6] ^= 1; /* in the checksum of gzip */
        ASSERT_HOLDS(test_transcribe(file.bytes, file.size, NULL), "checksum");
        file.bytes[ends[i] - 6] ^= 1;
    }
    free(file.bytes);
    nn_buffer_release(&text);
    nn_buffer_release(&want);
}

TEST(zeros_may_follow_gzip)
{
    joined file = {0};
    join(&file, "gzip", "1,2\n", 4);
    memset(file.bytes + file.size, 0, 8);
    ck_assert_str_eq(test_transcribe(file.bytes, file.size + 8, NULL), "1,2");
    free(file.bytes);
}

TEST_OVER(an_empty_file_and_one_packed_twice_are_named, CONTAINERS)
{
    joined empty = {0}, twice = {0};
    join(&empty, fuzz_containers[_i], "", 0);
    ASSERT_HOLDS(test_transcribe(empty.bytes, empty.size, NULL), "is empty");
    join(&twice, fuzz_containers[_i], (char *)empty.bytes, empty.size);
    ASSERT_HOLDS(test_transcribe(twice.bytes, twice.size, NULL), "packed twice");
    free(empty.bytes);
    free(twice.bytes);
}

TEST_ALONE_OVER(a_bomb_is_refused, STREAMS)
{
    enum { SIZE = 1 << 20, COPIES = 4096 };
    char *comment = malloc(SIZE);
    ck_assert_ptr_nonnull(comment);
    memset(comment, '#', SIZE);
    comment[SIZE - 1] = '\n';
    size_t size;
    unsigned char *member = fuzz_pack(fuzz_containers[_i], comment, SIZE, &size);
    unsigned char *file = malloc(COPIES * size);
    ck_assert_ptr_nonnull(file);
    for (size_t i = 0; i < COPIES; i++)
        memcpy(file + i * size, member, size);
    ASSERT_HOLDS(test_transcribe(file, COPIES * size, NULL), " bomb");
    free(comment);
    free(member);
    free(file);
}
