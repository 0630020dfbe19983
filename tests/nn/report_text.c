#include "nn/base/text_impl.h"
#include "nn/report/table.h"

#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>

#define BAD "\xEF\xBF\xBD"

static void put_csv(FILE *out, const char *text)
{
    nn_text_put_csv(out, text, false);
}

static void put_verbatim(FILE *out, const char *text)
{
    nn_text_put_csv(out, text, true);
}

static const struct {
    void (*put)(FILE *, const char *);
    const char *text, *written;
} cases[] = {
    {put_csv, "=1+1", "'=1+1"},
    {put_csv, "@SUM(A1)", "'@SUM(A1)"},
    {put_csv, "-1+2", "'-1+2"},
    {put_csv, "+e", "'+e"},
    {put_csv, "\t=1", "\"'\t=1\""},
    {put_csv, "a;=1", "\"a;=1\""},
    {put_csv, "+1", "+1"},
    {put_csv, "-2.5e-3", "-2.5e-3"},
    {put_csv, "-", "-"},
    {put_csv, "*/\"", "\"*/\"\"\""},
    {put_csv, "two\nlines", "\"two\nlines\""},
    {put_verbatim, "=1+1", "=1+1"},
    {nn_text_put_xml, "<b>&é", "&#60;b&#62;&#38;é"},
    {nn_text_put_markdown, "a|*b*", "a&#124;&#42;b&#42;"},
    {nn_text_put_plain, "\033[2J\xC2\x9B", BAD "[2J" BAD},
    {nn_text_put_plain, "\xE9 \xC0\x80 \xED\xA0\x80 \xF0\x9F",
     BAD " " BAD BAD " " BAD BAD BAD " " BAD BAD},
    {nn_text_put_plain, "é鳥🐧", "é鳥🐧"},
    {nn_text_put_c, "*/\"é1?\\", "\"\\052/\\042\\303\\2511\\077\\134\""},
};

TEST(text_stays_text)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char written[128] = "";
        FILE *out = fmemopen(written, sizeof written, "w");
        ck_assert_ptr_nonnull(out);
        cases[i].put(out, cases[i].text);
        fclose(out);
        ck_assert_str_eq(written, cases[i].written);
    }
}

TEST(exact_numbers_are_short_and_read_back)
{
    nn_numeral tenth = nn_text_exact(0.1F, true);
    ck_assert_str_eq(tenth.text, "0.1");
    test_random random = {2};
    for (int i = 0; i < 2000; i++) {
        double value = ldexp(test_random_uniform(&random, -1, 1), i % 200 - 100);
        ck_assert(strtod(nn_text_exact(value, false).text, NULL) == value);
        ck_assert(strtof(nn_text_exact(value, true).text, NULL) == (float)value);
    }
}

TEST_OVER(a_table_comes_in_three_formats, 3)
{
    static const char *const expected[] = {
        [NN_TABLE_TEXT] = "name  value  note\n鳥     1.50  =x|\né\n",
        [NN_TABLE_MARKDOWN] = ("| name | value | note |\n|---|--:|---|\n"
                               "| 鳥 | 1.50 | =x&#124; |\n| é |  |  |\n"),
        [NN_TABLE_CSV] = "name,value,note\n鳥,1.50,'=x|\né,,\n",
    };
    nn_table *table;
    ASSERT_OK(nn_table_create_headed("name|value|note", &table));
    nn_table_add_text(table, "鳥");
    nn_table_add_number(table, 1.5, 2);
    nn_table_add_text(table, "=x|");
    nn_table_add_text(table, "é");
    nn_table_add_number(table, NAN, 2);

    char written[256] = "";
    FILE *out = fmemopen(written, sizeof written, "w");
    ASSERT_OK(nn_table_write(table, out, (nn_table_format)_i));
    fclose(out);
    ck_assert_str_eq(written, expected[_i]);

    out = fmemopen(written, 8, "w");
    ASSERT_STATUS(nn_table_write(table, out, (nn_table_format)_i), ARCH_EIO, "cannot write");
    fclose(out);
    nn_table_destroy(table);
}
