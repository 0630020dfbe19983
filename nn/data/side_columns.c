/* The columns that say something about a row: its group, its time and its weight. */
#include "nn/data/dataset_impl.h"

static const double MOST_WEIGHT = 1e30;

static arch_status find(const nn_reader *reader, nn_remedy_kind option, const char *name,
                        size_t *column)
{
    nn_selection found;
    arch_status status = nn_selection_parse(reader, 0, option, name, &found);
    *column = found.count ? found.columns[0] : NN_NOWHERE;
    free(found.columns);
    if (status == ARCH_OK && found.count > 1)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(option), "'%s' names %zu columns, and not one",
                       nn_excerpt_of(name).text, found.count);
    return status;
}

arch_status nn_side_columns_find(const nn_reader *reader, const nn_dataset_options *options,
                                 nn_side_columns *side)
{
    if (options->group && options->split_by)
        return ARCH_FAIL(ARCH_EINVAL,
                         "rows are held out by their group or by their time, not both");
    ARCH_TRY(find(reader, NN_REMEDY_GROUP, options->group, &side->group));
    ARCH_TRY(find(reader, NN_REMEDY_SPLIT_BY, options->split_by, &side->time));
    return find(reader, NN_REMEDY_ROW_WEIGHTS, options->row_weights, &side->weight);
}

static arch_status fail_cell(const nn_reader *reader, size_t column, nn_remedy_kind remedy,
                             const char *needed)
{
    nn_cell cell = nn_record_cell(&reader->record, column);
    nn_numeral number = nn_text_number(cell.number, -8);
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(remedy), "%s: '%s' is not %s",
                   nn_reader_place(reader, column).text,
                   nn_excerpt_of(cell.text ? cell.text : number.text).text, needed);
}

/* Larger numbers get larger keys. */
static uint64_t key_of_number(double number)
{
    uint64_t bits;
    number += 0.0; /* makes a negative zero positive */
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

/* 0 for a row without a group. */
static uint64_t group_of(nn_cell cell)
{
    if (nn_cell_is_missing(cell) && !nn_cell_is_na(cell))
        return 0;
    if (isnan(cell.number) || nn_is_long_id(cell.number, cell.text))
        return nn_hash_text(0, cell.text);
    return key_of_number(cell.number);
}

/* Dates that are an input are read in the order of day and month that their column showed. */
static arch_status read_time(nn_stream *stream, size_t column, double *time)
{
    const nn_reader *reader = stream->reader;
    nn_cell cell = nn_record_cell(&reader->record, column);
    nn_date date;
    *time = cell.number;
    if (!cell.word || !nn_date_read(cell.word, &date))
        return isnan(*time) ? fail_cell(reader, column, NN_REMEDY_SPLIT_BY, "a number or a date")
                            : ARCH_OK;
    *time = nn_date_seconds(&date, reader->date_order);
    for (size_t i = 0; i < stream->schema->input_count; i++)
        if (stream->sources[i] == column && stream->schema->columns[i].time)
            ARCH_TRY(nn_stream_read_time(stream, i, time));
    return isnan(*time) ? fail_cell(reader, column, NN_REMEDY_DATES, "a date with a known order")
                        : ARCH_OK;
}

arch_status nn_side_columns_read(const nn_side_columns *side, nn_stream *stream, uint64_t *key,
                                 double *weight)
{
    const nn_record *record = &stream->reader->record;
    *weight = side->weight == NN_NOWHERE ? 1 : record->numbers[side->weight];
    if (!(*weight >= 0 && *weight <= MOST_WEIGHT))
        return fail_cell(stream->reader, side->weight, NN_REMEDY_ROW_WEIGHTS,
                         "a weight from 0 to 1e30");
    if (side->group != NN_NOWHERE)
        *key = group_of(nn_record_cell(record, side->group));
    if (side->time != NN_NOWHERE) {
        double time;
        ARCH_TRY(read_time(stream, side->time, &time));
        *key = key_of_number(time);
    }
    return ARCH_OK;
}
