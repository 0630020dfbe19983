#include "nn/base/text_impl.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_like_strtod(const char *text)
{
    double got = 0, want = strtod(text, NULL);
    const char *end = nn_number_scan(text, '.', &got);
    if (!end || *end != '\0' || got != want || signbit(got) != signbit(want))
        ck_abort_msg("%s reads as %a, not %a", text, got, want);
}

TEST(random_numbers_round_as_strtod_does)
{
    test_random random = {1};
    for (int i = 0; i < (test_full() ? 3000000 : 60000); i++) {
        char text[400];
        double reach = i % 3 ? 12 : 300;
        double value = test_random_uniform(&random, -1, 1) *
                       pow(10, test_random_uniform(&random, -reach, reach));
        int digits = (int)test_random_below(&random, 22);
        snprintf(text, sizeof text, i % 2 ? "%.*e" : "%.*f", digits, value);
        assert_like_strtod(text);
    }
}

TEST(halfway_cases_and_extremes_round_as_strtod_does)
{
    static const char *const texts[] = {"9007199254740993",
                                        "9007199254740993.001",
                                        "4503599627370496.5",
                                        "4503599627370497.5",
                                        "2251799813685248.25",
                                        "2251799813685248.251",
                                        "1.00000000000000011102230246251565404236316680908203125",
                                        "1.000000000000000111022302462515654042363166809082031251",
                                        "4.9e-324",
                                        "1.7976931348623157e308",
                                        "1e-400",
                                        "-0",
                                        "-0.0e5",
                                        "+.5",
                                        "5.",
                                        "000000000000000000000012",
                                        "1e23",
                                        "9999999999999999999e-27"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_like_strtod(texts[i]);
}

TEST(a_digit_far_past_a_halfway_point_still_counts)
{
    char text[1200] = "9007199254740993.";
    memset(text + strlen(text), '0', 1000);
    text[strlen(text)] = '1';
    assert_like_strtod(text);
}

TEST(small_integers_are_read_up_to_their_separator)
{
    double value = NAN;
    for (int i = 0; i < 1000; i++) {
        char text[16];
        int size = snprintf(text, sizeof text, "%d;987", i) - 4;
        if (nn_number_scan_small(text, ';', &value) != text + size || value != i)
            ck_abort_msg("%s reads as %g", text, value);
    }
    static const char *const others[] = {"1234", ";123", "1.5;", "12,3", "1:;;", "1/;;", "1\xB1;;"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_ptr_null(nn_number_scan_small(others[i], ';', &value));
}

TEST(numbers_are_read_as_people_write_them)
{
    static const struct {
        const char *text;
        char decimal;
        double value;
    } cases[] = {{"1,234.5", '.', 1234.5}, {"1.234,5", ',', 1234.5}, {"1 234 567", '.', 1234567},
                 {"1'234.5", '.', 1234.5}, {"-$5", '.', -5},         {"$-5", '.', -5},
                 {"5,5 €", ',', 5.5},      {"12.5%", '.', 0.125},    {"(3.5)", '.', -3.5},
                 {"3.5-", '.', -3.5},      {"1.5D+02", '.', 150},    {"1,5E-1", ',', 0.15}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = NAN;
        ck_assert_msg(nn_number_read(cases[i].text, cases[i].decimal, &value), "%s", cases[i].text);
        ck_assert_double_eq(value, cases[i].value);
    }
}

TEST(other_texts_are_not_numbers)
{
    static const char *const texts[] = {"",       "-",     ".",          "inf",        "1e999",
                                        "0x10",   "1e",    "1D2",        "1,23",       "0,123",
                                        "1,2345", "12 kg", "2020-01-05", "31.01.2024", "--3",
                                        "(3",     "$",     "%",          "1-2"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double value;
        ck_assert_msg(!nn_number_read(texts[i], '.', &value), "%s", texts[i]);
    }
}
