/* A time as inputs of a network: a trend, and its place in each cycle. */
#include "nn/data/data_impl.h"

const char *const nn_time_part_names[] = {"date", "clock", "hour", "weekday", "year", NULL};

enum { WEEK = 7 };

size_t nn_time_units(unsigned parts)
{
    return 1 + (parts & NN_TIME_HOUR ? 2 : 0) + (parts & NN_TIME_WEEKDAY ? WEEK : 0) +
           (parts & NN_TIME_YEAR ? 2 : 0);
}

/* The sine and the cosine of so many turns, or zeros for NaN. */
static double *put_turns(double turns, double *units)
{
    double angle = 2 * M_PI * (turns - floor(turns));
    units[0] = isnan(angle) ? 0 : sin(angle);
    units[1] = isnan(angle) ? 0 : cos(angle);
    return units + 2;
}

/* Each weekday has a unit of its own, since a Saturday is no blend of its neighbours. */
void nn_time_encode_cycles(unsigned parts, double seconds, double *units)
{
    double days = seconds / NN_DAY;
    if (parts & NN_TIME_HOUR)
        units = put_turns(days, units);
    for (int day = 0; parts & NN_TIME_WEEKDAY && day < WEEK; day++)
        *units++ = nn_weekday(days) == day;
    if (parts & NN_TIME_YEAR)
        put_turns(days / NN_YEAR_IN_DAYS, units);
}

bool nn_time_of_word(const nn_column *column, const char *word, nn_date *date)
{
    return word && nn_date_read(word, date) && date->is_clock == !(column->time & NN_TIME_DATE);
}
