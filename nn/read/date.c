/* Reads dates and times as ISO 8601, spreadsheets, databases and e-mail spell them. Each step takes
 * a place in the text and returns where its part ends, or NULL if the part is not there. */
#include "nn/read/read_impl.h"

const char *const nn_date_order_names[] = {"auto", "dmy", "mdy", "ymd", NULL};

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

typedef struct {
    int value, digits;
} part;

static const char *take_part(const char *at, int least, int most, part *number)
{
    *number = (part){0};
    for (; at && nn_is_digit(*at) && number->digits < most; at++, number->digits++)
        number->value = number->value * 10 + (*at - '0');
    return number->digits >= least ? at : NULL;
}

/* word is in lower case, and matches any. */
static const char *take(const char *at, const char *word)
{
    for (; at && *word; at++, word++)
        if ((nn_is_letter(*at) ? *at | 0x20 : *at) != *word)
            return NULL;
    return at;
}

static const char *maybe(const char *at, const char *word)
{
    const char *end = take(at, word);
    return end ? end : at;
}

static const char *skip(const char *at, const char *marks)
{
    return at ? at + strspn(at, marks) : NULL;
}

/* A name, or its first three letters or more. Its number is from 1. */
static const char *take_name(const char *at, const char *const *names, int *number)
{
    size_t size = 0;
    while (at && nn_is_letter(at[size]))
        size++;
    for (int i = 0; size >= 3 && names[i]; i++) {
        size_t same = 0;
        while (same < size && (at[same] | 0x20) == names[i][same])
            same++;
        if (same == size) {
            *number = i + 1;
            return at + size;
        }
    }
    return NULL;
}

/* ---- The calendar ---- */

/* Days since 1970, or NaN. As in strptime, the years 69 to 99 are of the 20th century. */
static double days_of(part year, int month, int day)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int y = year.digits == 2 ? year.value + (year.value < 69 ? 2000 : 1900) : year.value;
    if ((year.digits != 2 && year.digits != 4) || y < 1 || month < 1 || month > 12 || day < 1)
        return NAN;
    bool leap = y % 4 == 0 && (y % 100 != 0 || y % 400 == 0);
    if (day > before[month] - before[month - 1] + (leap && month == 2))
        return NAN;
    y--;
    int years = 365 * y + y / 4 - y / 100 + y / 400 - 719162;
    return years + before[month - 1] + (leap && month > 2) + day - 1;
}

static const char *settle(const char *at, nn_date *date, double days)
{
    for (int order = 0; order < NN_DATE_ORDERS; order++)
        date->seconds[order] = days * NN_DAY;
    return isnan(days) ? NULL : at;
}

/* ---- Dates ---- */

/* 2024-W05-3, after the W. The first week is the one with 4 January. */
static const char *take_week(const char *at, part year, nn_date *date)
{
    part week, day = {1, 1};
    at = take_part(at, 2, 2, &week);
    if (take(at, "-"))
        at = take_part(at + 1, 1, 1, &day);
    double fourth = days_of(year, 1, 4);
    if (isnan(fourth) || week.value < 1 || week.value > 53 || day.value < 1 || day.value > 7)
        return NULL;
    return settle(at, date, fourth - nn_weekday(fourth) + 7 * (week.value - 1) + day.value - 1);
}

/* 2024-01-31, 2024/1/31, 2024-Jan-31, 2024-01, 2024-Q1, 20240131T0930 and 2024年1月31日. */
static const char *take_year_first(const char *at, nn_date *date)
{
    part year, month = {0}, day = {1, 1};
    at = take_part(at, 4, 4, &year);
    if (!at)
        return NULL;
    const char mark[] = {*at, '\0'}, *next;
    if ((next = take(at, "-w")))
        return take_week(next, year, date);
    if ((next = take(skip(at, "- "), "q"))) {
        at = take_part(next, 1, 1, &month);
        month.value = 3 * month.value - 2;
    } else if (nn_is_digit(*at)) {
        at = take_part(take_part(at, 2, 2, &month), 2, 2, &day);
        at = take(at, "t") ? at : NULL;
    } else if ((next = take(at, "年"))) {
        at = take(take_part(take(take_part(next, 1, 2, &month), "月"), 1, 2, &day), "日");
    } else if (*at == '-' || *at == '/' || *at == '.') {
        next = take_name(at + 1, months, &month.value);
        at = next ? next : take_part(at + 1, 1, 2, &month);
        if (take(at, mark))
            at = take_part(at + 1, 1, 2, &day);
        else if (at && (*at || *mark == '.' || month.digits == 1))
            return NULL;
    } else {
        return NULL;
    }
    return settle(at, date, days_of(year, month.value, day.value));
}

static const char *take_day(const char *at, part *day)
{
    return maybe(maybe(maybe(maybe(take_part(at, 1, 2, day), "st"), "nd"), "rd"), "th");
}

/* 31 Jan 2024, 31-Jan-24, 31JAN2024, January 31st, 2024, Jan 2024 and Excel's Jan-24. */
static const char *take_named_month(const char *at, nn_date *date)
{
    static const char gap[] = " -/.,";
    part day = {1, 1}, year;
    int month = 0;
    const char *name_end = take_name(at, months, &month), *next = skip(name_end, gap);
    if (!next)
        next = skip(take_name(skip(take_day(at, &day), gap), months, &month), gap);
    else if (strspn(next, "0123456789") != 4 && (*name_end != '-' || strlen(next) != 2))
        next = skip(take_day(next, &day), gap);
    next = take_part(next, 2, 4, &year);
    return settle(next, date, days_of(year, month, day.value));
}

/* 01/2024. */
static const char *take_month_and_year(const char *at, nn_date *date)
{
    part month, year;
    at = take_part(take(take_part(at, 2, 2, &month), "/"), 4, 4, &year);
    return at && !*at && year.value >= 1900 ? settle(at, date, days_of(year, month.value, 1))
                                            : NULL;
}

/* 31/01/2024, 1/31/24 and 31.01.24, in each order that gives a date. */
static const char *take_three_numbers(const char *at, nn_date *date)
{
    part a, b, c;
    at = take_part(at, 1, 2, &a);
    if (!at || (*at != '/' && *at != '-' && *at != '.'))
        return NULL;
    const char mark[] = {*at, '\0'};
    at = take_part(maybe(take(take_part(maybe(at + 1, " "), 1, 2, &b), mark), " "), 2, 4, &c);
    /* 1.2.10 is a version, and 1-2-10 a code. */
    if (!at || (*mark != '/' && a.digits + b.digits + c.digits < 6))
        return NULL;
    double *seconds = date->seconds;
    seconds[NN_DATES_AUTO] = NAN;
    seconds[NN_DATES_DMY] = days_of(c, b.value, a.value) * NN_DAY;
    seconds[NN_DATES_MDY] = days_of(c, a.value, b.value) * NN_DAY;
    seconds[NN_DATES_YMD] = c.digits == 2 ? days_of(a, b.value, c.value) * NN_DAY : NAN;
    date->rarely_year_first = *mark != '-';
    return isnan(seconds[1]) && isnan(seconds[2]) && isnan(seconds[3]) ? NULL : at;
}

/* ---- Times ---- */

/* Z, UTC, +01, +0100 or GMT+01:00, if there is one. */
static const char *take_zone(const char *at, double *seconds)
{
    at = maybe(maybe(maybe(maybe(at, " "), "z"), "utc"), "gmt");
    if (!at || (*at != '+' && *at != '-'))
        return at;
    int sign = *at == '-' ? -1 : 1;
    part hours, minutes = {0};
    at = take_part(at + 1, 2, 2, &hours);
    if (at && *at)
        at = take_part(maybe(at, ":"), 2, 2, &minutes);
    *seconds -= sign * (3600 * hours.value + 60 * minutes.value);
    return hours.value <= 14 && minutes.value < 60 ? at : NULL;
}

static const char *take_fraction(const char *at, double *seconds)
{
    if (!at || (*at != '.' && *at != ',') || !nn_is_digit(at[1]))
        return at;
    part fraction;
    at = take_part(at + 1, 1, 9, &fraction);
    *seconds += fraction.value / nn_powers_of_ten[fraction.digits];
    return skip(at, "0123456789");
}

/* 9:30, 09:30:15.250 and 9:30 PM. After ISO's T the colons, or the minutes, may be left out. */
static const char *take_clock(const char *at, bool after_t, double *seconds)
{
    part hour, minute, second = {0};
    at = take_part(at, 1, 2, &hour);
    const char *colon = after_t && !take(at, ":") ? "" : ":", *next;
    at = take_part(take(at, colon), *colon ? 2 : 0, 2, &minute);
    if (minute.digits < 2 && (minute.digits == 1 || hour.digits < 2))
        return NULL;
    *seconds = 0;
    if ((next = take(at, colon)) && nn_is_digit(*next))
        at = take_fraction(take_part(next, 2, 2, &second), seconds);
    for (int half = 0; half < 2; half++) {
        next = maybe(take(maybe(take(maybe(at, " "), half ? "p" : "a"), "."), "m"), ".");
        if (next && hour.value <= 12) {
            hour.value = hour.value % 12 + 12 * half;
            at = next;
            break;
        }
    }
    *seconds += 3600 * hour.value + 60 * minute.value + second.value;
    return minute.value < 60 && second.value <= 60 && *seconds <= NN_DAY ? at : NULL;
}

bool nn_date_read(const char *text, nn_date *date)
{
    *date = (nn_date){0};
    double seconds = 0;
    int weekday;
    const char *at = take_clock(text, false, &seconds);
    date->is_clock = at != NULL;
    if (!at) {
        seconds = 0;
        at = skip(take_name(text, weekdays, &weekday), "., ");
        text = at ? at : text;
        if (!(at = take_year_first(text, date)) && !(at = take_named_month(text, date)) &&
            !(at = take_month_and_year(text, date)))
            at = take_three_numbers(text, date);
        if (take(at, "t"))
            at = take_zone(take_clock(at + 1, true, &seconds), &seconds);
        else if (take(maybe(at, ","), " "))
            at = take_zone(take_clock(skip(at, ", "), false, &seconds), &seconds);
    }
    for (int order = 0; order < NN_DATE_ORDERS; order++)
        date->seconds[order] += seconds;
    return at && *at == '\0';
}

/* ---- The order of day and month ---- */

double nn_date_seconds(const nn_date *date, nn_date_order order)
{
    if (!isnan(date->seconds[order]))
        return date->seconds[order];
    nn_order_clues clues = {0};
    nn_order_clues_add(&clues, date);
    order = nn_order_clues_verdict(&clues);
    return date->seconds[order];
}

void nn_order_clues_add(nn_order_clues *clues, const nn_date *date)
{
    const double *seconds = date->seconds;
    if (!isnan(seconds[NN_DATES_AUTO]))
        return;
    clues->count++;
    clues->year_first_is_likely |= !date->rarely_year_first;
    clues->day_and_month_differ |= seconds[NN_DATES_DMY] != seconds[NN_DATES_MDY];
    for (int order = NN_DATES_DMY; order < NN_DATE_ORDERS; order++)
        clues->ruled_out[order] |= isnan(seconds[order]);
}

bool nn_order_clues_conflict(const nn_order_clues *clues)
{
    const bool *out = clues->ruled_out;
    return out[NN_DATES_DMY] && out[NN_DATES_MDY] && out[NN_DATES_YMD];
}

nn_date_order nn_order_clues_verdict(const nn_order_clues *clues)
{
    bool dmy = !clues->ruled_out[NN_DATES_DMY], mdy = !clues->ruled_out[NN_DATES_MDY];
    bool ymd = !clues->ruled_out[NN_DATES_YMD] && (clues->year_first_is_likely || !(dmy || mdy));
    if (clues->count == 0 || dmy + (mdy && (!dmy || clues->day_and_month_differ)) + ymd != 1)
        return NN_DATES_AUTO;
    return dmy ? NN_DATES_DMY : mdy ? NN_DATES_MDY : NN_DATES_YMD;
}
