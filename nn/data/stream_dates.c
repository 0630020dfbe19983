/* The order of day and month in a file that is read for a model. The options have the first word,
 * then the file's own dates, and then the training file's. */
#include "nn/data/data_impl.h"

/* A pipe need never end. A live one seems to end where its writer has paused. */
enum { ROWS_AHEAD_IN_A_PIPE = 4096 };

/* The order for a column, given its dates so far. */
static nn_date_order order_for(const nn_stream *stream, size_t index, const nn_order_clues *clues)
{
    nn_date_order given = stream->reader->date_order;
    nn_date_order trained = stream->schema->columns[index].date_order;
    if (given)
        return given;
    return trained && !clues->ruled_out[trained] ? trained : nn_order_clues_verdict(clues);
}

/* Whether the reader gives a column's dates as numbers, which need no order. */
static bool has_seconds(const nn_stream *stream, size_t index)
{
    return nn_reader_declared(stream->reader, stream->sources[index]) == NN_DECLARED_DATES;
}

static bool read_date(const nn_stream *stream, size_t index, nn_date *date)
{
    nn_cell cell = nn_record_cell(&stream->reader->record, stream->sources[index]);
    const nn_column *column = &stream->schema->columns[index];
    return column->time && nn_time_of_word(column, cell.word, date);
}

/* A column is settled by a date that fits one order only, or by a first date that needs none. */
static bool is_settled(const nn_order_clues *clues, const nn_date *date)
{
    return clues->count == 0 ? !isnan(date->seconds[NN_DATES_AUTO])
                             : clues->day_and_month_differ && nn_order_clues_verdict(clues);
}

static arch_status read_clues(nn_stream *stream, size_t open)
{
    size_t most = nn_reader_is_finite(stream->reader) ? SIZE_MAX : ROWS_AHEAD_IN_A_PIPE;
    for (const nn_record *record; open > 0 && stream->reader->row < most;) {
        ARCH_TRY(nn_reader_next(stream->reader, &record));
        if (!record)
            break;
        for (size_t i = 0; i < stream->schema->input_count; i++) {
            nn_date date;
            nn_dated_column *dated = &stream->dated[i];
            if (dated->settled || !read_date(stream, i, &date))
                continue;
            nn_order_clues_add(&dated->clues, &date);
            dated->settled = is_settled(&dated->clues, &date);
            open -= dated->settled;
        }
    }
    return nn_reader_restart(stream->reader);
}

arch_status nn_stream_look_at_dates(nn_stream *stream)
{
    size_t open = 0;
    for (size_t i = 0; i < stream->schema->input_count; i++)
        open += stream->schema->columns[i].time && !has_seconds(stream, i);
    if (open == 0 || stream->reader->date_order)
        return ARCH_OK;
    return read_clues(stream, open);
}

arch_status nn_stream_read_time(nn_stream *stream, size_t index, double *seconds)
{
    nn_date date;
    bool is_given =
        has_seconds(stream, index) && stream->schema->columns[index].time & NN_TIME_DATE;
    *seconds = is_given ? stream->reader->record.numbers[stream->sources[index]] : NAN;
    if (!read_date(stream, index, &date))
        return ARCH_OK;
    *seconds = date.seconds[NN_DATES_AUTO];
    if (!isnan(*seconds))
        return ARCH_OK;
    nn_dated_column *dated = &stream->dated[index];
    nn_order_clues_add(&dated->clues, &date);
    nn_date_order order = order_for(stream, index, &dated->clues);
    nn_date_order used = dated->used ? dated->used : order;
    *seconds = date.seconds[used];
    if (dated->clues.day_and_month_differ)
        dated->used = used;
    if (!isnan(*seconds))
        return ARCH_OK;
    size_t column = stream->sources[index];
    return nn_fail_date_order(nn_reader_place(stream->reader, column),
                              nn_excerpt_of(stream->reader->record.words[column]), used,
                              nn_order_clues_conflict(&dated->clues));
}

arch_status nn_fail_date_order(nn_place place, nn_excerpt date, nn_date_order order, bool conflict)
{
    static const char *const words[] = {"", "day, month, year", "month, day, year",
                                        "year, month, day"};
    if (order)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(conflict ? NN_REMEDY_NONE : NN_REMEDY_DATES),
                       "%s: '%s' is no date in the order %s, in which its column is read",
                       place.text, date.text, words[order]);
    if (conflict)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: '%s' has its day and month in another order than the dates above it",
                         place.text, date.text);
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_DATES),
                   "%s: '%s' could be read in more than one order of day, month and year, and its "
                   "column does not show which",
                   place.text, date.text);
}
