/* From bytes to text. */
#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"

#include <stdlib.h>
#include <string.h>

static const char *read_as(test_bytes file, const char *encoding)
{
    return test_transcribe(file.data, file.size, &(nn_reader_options){.encoding = encoding});
}

TEST(a_named_encoding_is_read_and_none_is_guessed)
{
    static const struct {
        test_bytes file;
        const char *encoding, *want, *refusal;
    } cases[] = {
        {BYTES("1,tea\n2,caf\xE9\n"), "windows-1252", "1,tea; 2,café", "line 2: the byte 0xE9"},
        {BYTES("1,tea\r2,caf\xE9"), "latin1", "1,tea; 2,café", "line 2: the text ends inside"},
        {BYTES("1,\xE4\xE0\n2,\xED\xE5\xF2\n"), "windows-1251", "1,да; 2,нет", "line 1: "},
        {BYTES("1,\"a\nb\x94\x4C\"\n"), "Shift_JIS", "1,a\nb猫", "line 2: the byte 0x94"},
        {BYTES("1,\xF9\xEC"), "windows-1255", "1,של", "line 1: "},
        {BYTES("1\0,\0a\0\n\0002\0,\0b\0"), "UTF-16LE", "1,a; 2,b", "line 1"},
        {BYTES("\0001\0,\4\x34\0\n"), "UTF-16BE", "1,д", "line 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_str_eq(read_as(cases[i].file, cases[i].encoding), cases[i].want);
        ASSERT_HOLDS(read_as(cases[i].file, NULL), cases[i].refusal);
        ASSERT_HOLDS(read_as(cases[i].file, NULL), ".encoding");
    }
}

TEST(bytes_that_do_not_fit_are_refused_with_their_line)
{
    static const char *const faults[] = {"\x80",     "\xC0\x80",         "\xED\xA0\x80",
                                         "\xE2\x82", "\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        char text[64];
        int size = snprintf(text, sizeof text, "1,é\n2,é\n3,%s\n4,é\n", faults[i]);
        ASSERT_HOLDS(test_transcribe(text, (size_t)size, NULL), "line 3: the byte");
    }
    ASSERT_HOLDS(read_as((test_bytes)BYTES("1,a\n2,\x98\n"), "windows-1251"),
                 "line 2: the byte 0x98 is not windows-1251");
    ASSERT_HOLDS(read_as((test_bytes)BYTES("1,a\n"), "klingon"), "no encoding 'klingon'");
    ASSERT_HOLDS(read_as((test_bytes)BYTES("1,a\n"), "UTF-8//IGNORE"), "not the name");
    ASSERT_HOLDS(read_as((test_bytes)BYTES("1,a\n"), ""), "not the name");
}

TEST(a_byte_order_mark_outranks_the_option)
{
    static const test_bytes marked[] = {
        BYTES("\xEF\xBB\xBF\x31,😀"),
        BYTES("\xFF\xFE\x31\0,\0\x3D\xD8\0\xDE"),
        BYTES("\xFE\xFF\0\x31\0,\xD8\x3D\xDE\0"),
        BYTES("\xFF\xFE\0\0\x31\0\0\0,\0\0\0\0\xF6\1\0"),
        BYTES("\0\0\xFE\xFF\0\0\0\x31\0\0\0,\0\1\xF6\0"),
    };
    for (size_t i = 0; i < COUNT_OF(marked); i++) {
        ck_assert_str_eq(read_as(marked[i], NULL), "1,😀");
        ck_assert_str_eq(read_as(marked[i], "windows-1252"), "1,😀");
        ASSERT_HOLDS(test_transcribe(marked[i].data, marked[i].size - 1, NULL), "ends inside");
    }
}

/* Long enough that characters of every length fall across the reader's chunks. */
TEST_OVER(random_text_comes_back_and_a_fault_in_it_is_found, 6)
{
    static const char *const spellings[][2] = {{"a", "a"},
                                               {"д", "\xA7\xD5"},
                                               {"猫", "\xC3\xA8"},
                                               {"😀", "\x94\x39\xFC\x36"},
                                               {"plainplainplain", "plainplainplain"}};
    int form = _i % 2;
    const char *encoding = form ? "GB18030" : NULL;
    test_random random = {(uint64_t)_i};
    nn_buffer file = {0}, want = {0};
    size_t spoilt = test_random_below(&random, 9000), place = 0;
    for (size_t row = 0; row < 9000; row++) {
        nn_buffer_add(&file, "%zu,w", row % 3);
        nn_buffer_add(&want, "%s%zu,w", row ? "; " : "", row % 3);
        place = row == spoilt ? file.size - 1 : place;
        for (size_t n = test_random_below(&random, row % 1000 ? 12 : 3000); n > 0; n--) {
            size_t which = test_random_below(&random, row % 1000 ? 5 : 4);
            nn_buffer_add(&file, "%s", spellings[which][form]);
            nn_buffer_add(&want, "%s", spellings[which][0]);
        }
        nn_buffer_add(&file, "\r\n");
    }
    ck_assert(strcmp(read_as((test_bytes){file.text, file.size}, encoding), want.text) == 0);
    file.text[place] = '\xFF';
    char line[64];
    snprintf(line, sizeof line, "line %zu: the byte 0xFF", spoilt + 1);
    ASSERT_HOLDS(read_as((test_bytes){file.text, file.size}, encoding), line);
    nn_buffer_release(&file);
    nn_buffer_release(&want);
}
