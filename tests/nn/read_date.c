/* The spellings of dates and times. */
#include "nn/read/read_impl.h"
#include "tests/support/test.h"

#include <time.h>

/* The date as the C library spells it, or "" if the text is none in this order. */
static const char *respell(const char *text, nn_date_order order)
{
    static char iso[32];
    nn_date date;
    if (!nn_date_read(text, &date) || isnan(nn_date_seconds(&date, order)))
        return "";
    time_t seconds = (time_t)nn_date_seconds(&date, order);
    strftime(iso, sizeof iso, date.is_clock ? "%T" : "%F %T", gmtime_r(&seconds, &(struct tm){0}));
    return iso;
}

TEST(the_usual_spellings_are_read)
{
    static const char *const cases[][2] = {
        {"2024-01-31T09:30:15.250Z", "2024-01-31 09:30:15"},
        {"2024-01-31 00:30+01:00", "2024-01-30 23:30:00"},
        {"2024-01-31T09", "2024-01-31 09:00:00"},
        {"20240131T093015", "2024-01-31 09:30:15"},
        {"2021-W01-1", "2021-01-04 00:00:00"},
        {"2020-W53-7", "2021-01-03 00:00:00"},
        {"2024-Q3", "2024-07-01 00:00:00"},
        {"2024-02", "2024-02-01 00:00:00"},
        {"02/2024", "2024-02-01 00:00:00"},
        {"Feb-24", "2024-02-01 00:00:00"},
        {"Feb-03-24", "2024-02-03 00:00:00"},
        {"2024年1月31日", "2024-01-31 00:00:00"},
        {"31-Jan-69", "1969-01-31 00:00:00"},
        {"31JAN68", "2068-01-31 00:00:00"},
        {"Wednesday, January 31st, 2024", "2024-01-31 00:00:00"},
        {"Wed, 31 Jan 2024 09:30:15 -0500", "2024-01-31 14:30:15"},
        {"1/31/2024 12:05 AM", "2024-01-31 00:05:00"},
        {"31.01.2024 12:05 p.m.", "2024-01-31 12:05:00"},
        {"9:30 PM", "21:30:00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(respell(cases[i][0], NN_DATES_AUTO), cases[i][1]);
}

TEST(versions_codes_and_impossible_days_are_no_dates)
{
    static const char *const texts[] = {
        "",           "May",   "May 24",       "1.2.10",     "10.0.0.1",    "2023-02-29",
        "1900-02-29", "25:10", "2024-13",      "13/13/2024", "2024-01-31x", "2024-01-31 9",
        "2024-005",   "3/4",   "2024-01-31T9", "12/0345",    "20240131"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(!nn_date_read(texts[i], &(nn_date){0}), "'%s' was read", texts[i]);
}

TEST(three_small_numbers_need_an_order)
{
    ck_assert_str_eq(respell("01-02-03", NN_DATES_AUTO), "");
    ck_assert_str_eq(respell("01-02-03", NN_DATES_DMY), "2003-02-01 00:00:00");
    ck_assert_str_eq(respell("01-02-03", NN_DATES_MDY), "2003-01-02 00:00:00");
    ck_assert_str_eq(respell("01-02-03", NN_DATES_YMD), "2001-02-03 00:00:00");
}

TEST(the_calendar_is_that_of_the_c_library)
{
    for (time_t seconds = -4000000000; seconds < 8000000000; seconds += 1000003) {
        char text[32];
        nn_date date;
        struct tm parts;
        strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));
        ck_assert(nn_date_read(text, &date) && date.seconds[NN_DATES_AUTO] == (double)seconds);
        ck_assert(nn_weekday((double)seconds / NN_DAY) == (parts.tm_wday + 6) % 7);
    }
}
