/* The decimal mark of a table. It comes from the options, or else from a number in the sample that
 * only one mark can read, or else from the model. Without any, 1,234 is always in doubt, and 1.234
 * is in doubt where the table looks as if points might mark its thousands. */
#include "nn/read/table/table_impl.h"

void nn_sample_note_number(nn_sample_row *row, size_t column, const char *text)
{
    double value = fabsf(row->cells[column].number);
    if (!strpbrk(text, ".,")) {
        row->cells[column].bare_hundreds = value >= 100 && value < 1000;
        return;
    }
    if (row->has_point && !strchr(text, ','))
        return;
    bool point = nn_number_read(text, '.', &value), comma = nn_number_read(text, ',', &value);
    row->has_point |= point && !comma;
    row->has_comma |= comma && !point;
}

/* Semicolons are the separator of the lands that write 1.234 for a thousand and more. Elsewhere it
 * takes a column that has 985 as well. A model that expects such numbers casts doubt on all. */
static arch_status choose_watched(nn_decimal_watch *watch, const nn_sample *sample, size_t width,
                                  bool all)
{
    watch->columns = calloc(width, sizeof *watch->columns);
    if (!watch->columns)
        return NN_OUT_OF_MEMORY();
    for (size_t j = 0; j < width; j++) {
        bool watched = all || sample->separator == ';';
        for (size_t i = 0; !watched && i < sample->count; i++)
            watched = j < sample->rows[i].count && sample->rows[i].cells[j].bare_hundreds;
        if (watched)
            watch->columns[watch->count++] = j;
    }
    return ARCH_OK;
}

arch_status nn_decimal_choose(nn_decimal_watch *watch, nn_reader *reader, const nn_sample *sample,
                              const nn_table_plan *plan, char given, char expected)
{
    bool point = false, comma = false;
    for (size_t i = 0; i < sample->count; i++) {
        const nn_sample_row *row = &sample->rows[i];
        point |= row->line >= plan->first_line && !row->marked && row->has_point;
        comma |= row->line >= plan->first_line && !row->marked && row->has_comma;
    }
    char shown = point == comma ? 0 : point ? '.' : ',';
    reader->notation.decimal = given ? given : shown;
    watch->told = given || (shown && shown == expected);
    if (given || point || comma)
        return ARCH_OK;
    /* A program that puts commas between fields seldom puts them in numbers. */
    if (expected == '.' || (expected == ',' && sample->separator != ',')) {
        reader->notation.decimal = expected;
        watch->told = true;
        return ARCH_OK;
    }
    return choose_watched(watch, sample, plan->width, expected == ',');
}

static arch_status fail_doubt(const nn_reader *reader, size_t column, const char *text,
                              const char *mark)
{
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_DECIMAL),
                   "%s: the %s in '%s' could mark decimals or thousands",
                   nn_reader_place(reader, column).text, mark, nn_excerpt_of(text).text);
}

/* A number that only a decimal point can explain ends the watch. */
static arch_status check_points(nn_decimal_watch *watch, const nn_reader *reader,
                                const nn_fields *fields)
{
    for (size_t i = 0; i < watch->count; i++) {
        size_t column = watch->columns[i];
        const char *text = fields->texts[column];
        double as_point, as_comma;
        if (!strchr(text, '.') || !nn_number_read(text, '.', &as_point))
            continue;
        if (nn_number_read(text, ',', &as_comma))
            return fail_doubt(reader, column, text, "point");
        watch->count = 0;
    }
    return ARCH_OK;
}

arch_status nn_decimal_check(nn_decimal_watch *watch, nn_reader *reader, const nn_fields *fields,
                             bool has_point)
{
    if (has_point)
        ARCH_TRY(check_points(watch, reader, fields));
    if (!fields->doubtful || watch->told)
        return ARCH_OK;
    size_t column = fields->doubtful - 1;
    if (reader->notation.decimal == 0)
        return fail_doubt(reader, column, fields->texts[column], "comma");
    watch->told = true;
    nn_remarks_add(
        &reader->remarks, NN_NOTE, NN_REMEDY(NN_REMEDY_DECIMAL),
        "%s: took '%s' and its like for thousands, since other numbers have a decimal %s",
        nn_reader_place(reader, column).text, nn_excerpt_of(fields->texts[column]).text,
        reader->notation.decimal == ',' ? "comma" : "point");
    return ARCH_OK;
}
