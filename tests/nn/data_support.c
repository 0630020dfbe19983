#include "tests/nn/data_support.h"

#include "nn/data/survey/survey_impl.h"

#include <stdlib.h>

static void transcribe_record(const nn_record *record, size_t columns, nn_buffer *log)
{
    for (size_t i = 0; i < columns; i++) {
        const char *comma = i > 0 ? "," : "", *word = record->words ? record->words[i] : NULL;
        if (isnan(record->numbers[i]))
            nn_buffer_add(log, "%s%s", comma, word ? word : "?");
        else
            nn_buffer_add(log, "%s%.12g", comma, record->numbers[i]);
    }
}

static const char *transcribe(arch_status status, nn_reader *reader)
{
    static nn_buffer log;
    log.size = 0;
    size_t columns = status == ARCH_OK ? nn_reader_columns(reader) : 0;
    for (size_t i = 0; i < columns && reader->names; i++)
        nn_buffer_add(&log, "%s%s%s", i == 0 ? "[" : ",", reader->names[i] ? reader->names[i] : "",
                      i + 1 == columns ? "] " : "");
    for (size_t row = 0; status == ARCH_OK; row++) {
        const nn_record *record;
        status = nn_reader_next(reader, &record);
        if (!record)
            break;
        nn_buffer_add(&log, "%s", row > 0 ? "; " : "");
        transcribe_record(record, columns, &log);
    }
    if (status != ARCH_OK) {
        log.size = 0;
        nn_buffer_add(&log, "error: %s", arch_error_message());
    }
    nn_reader_close(reader);
    return nn_buffer_text(&log);
}

const char *test_transcribe(const void *bytes, size_t size, const nn_reader_options *options)
{
    nn_reader *reader;
    arch_status status = nn_reader_open_memory(bytes, size, options, &reader);
    return transcribe(status, reader);
}

const char *test_transcribe_file(const char *path)
{
    nn_reader *reader;
    arch_status status = nn_reader_open(path, NULL, &reader);
    return transcribe(status, reader);
}

arch_status test_infer(const char *text, const nn_dataset_options *options, nn_schema **schema,
                       const char **remarks)
{
    static const nn_dataset_options defaults;
    static nn_buffer log;
    log.size = 0;
    options = options ? options : &defaults;
    *schema = NULL;
    nn_reader *reader;
    size_t rows;
    nn_remarks list = {0};
    arch_status status = nn_reader_open_memory(text, strlen(text), &options->reader, &reader);
    if (status == ARCH_OK)
        status = nn_schema_from_data(reader, options, &list, &rows, schema);
    if (status == ARCH_OK)
        nn_reader_add_remarks(reader, &list);
    nn_remarks_write(&list, &log);
    nn_remarks_release(&list);
    nn_reader_close(reader);
    if (remarks)
        *remarks = nn_buffer_text(&log);
    return status;
}

void test_assert_holds(const char *file, int line, const char *text, const char *fragment)
{
    ck_assert_msg(strstr(text, fragment), "%s:%d: \"%.400s\" lacks \"%s\"", file, line, text,
                  fragment);
}
