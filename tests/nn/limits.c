/* The limits in doc/limits.md: with _i = 0 a file is just within one, and with 1 just beyond. */
#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"

#include <stdlib.h>
#include <string.h>

/* These are large and have one thread, so ThreadSanitizer is spared them. */
#define SIDES (test_thread_sanitized() ? 0 : 2)

/* Reads a table of `count` times a unit between a start and an end. */
static arch_status read_repeated(const char *start, const char *unit, size_t count, const char *end)
{
    size_t size = strlen(unit), total = count * size;
    char *text = malloc(strlen(start) + total + strlen(end) + 1), *units = stpcpy(text, start);
    memcpy(units, unit, size);
    for (size_t done = size; done < total; done *= 2)
        memcpy(units + done, units, done < total - done ? done : total - done);
    size_t length = (size_t)(stpcpy(units + total, end) - text);

    nn_reader *reader;
    arch_status status =
        nn_reader_open_memory(text, length, &(nn_reader_options){.separator = ','}, &reader);
    const nn_record *record;
    while (status == ARCH_OK && (status = nn_reader_next(reader, &record)) == ARCH_OK && record)
        continue;
    nn_reader_close(reader);
    free(text);
    return status;
}

static void assert_limit(int beyond, arch_status status, const char *message)
{
    ASSERT_STATUS(status, beyond ? ARCH_EFORMAT : ARCH_OK, beyond ? message : NULL);
}

TEST_ALONE_OVER(a_line_has_up_to_32_mib, SIDES)
{
    assert_limit(_i, read_repeated("1,2\n", "#", NN_MAX_LINE + (size_t)_i, "\n3,4\n"),
                 "line 2: the row is longer than the limit of 33554432 bytes");
}

TEST_ALONE_OVER(a_row_has_up_to_a_million_fields, SIDES)
{
    assert_limit(_i, read_repeated("0", ",0", NN_MAX_COLUMNS - 1 + (size_t)_i, "\n"),
                 "line 1 has more fields than the limit of 1048576");
}

TEST_ALONE_OVER(two_million_lines_may_hold_nothing, SIDES)
{
    assert_limit(_i, read_repeated("1,2\n", "\n", (2 << 20) + (size_t)_i, "3,4\n"),
                 "no data from line 2 on for over the limit of 2097152 lines");
}

/* Every column of words, and the target, has `categories` different values. */
static arch_status infer_words(size_t columns, size_t categories, nn_dataset_options options)
{
    nn_buffer text = {0};
    for (size_t i = 0; i < categories; i++) {
        nn_buffer_add(&text, "0.5");
        for (size_t j = 0; j < columns; j++)
            nn_buffer_add(&text, ",w%zu", i);
        nn_buffer_add(&text, "\n");
    }
    nn_schema *schema;
    options.reader = (nn_reader_options){.header = NN_HEADER_NO, .separator = ','};
    arch_status status = test_infer(text.text, &options, &schema, NULL);
    nn_schema_destroy(schema);
    nn_buffer_release(&text);
    return status;
}

TEST_ALONE_OVER(a_target_has_up_to_ten_thousand_classes, SIDES)
{
    assert_limit(_i, infer_words(1, NN_MAX_CATEGORIES + (size_t)_i, (nn_dataset_options){0}),
                 "column 2, has more classes than the limit of 10000");
}

TEST_ALONE_OVER(a_column_has_up_to_ten_thousand_categories, SIDES)
{
    nn_dataset_options options = {.target = "1", .categorical = "2"};
    assert_limit(_i, infer_words(1, NN_MAX_CATEGORIES + (size_t)_i, options),
                 "column 2 has more categories than the limit of 10000");
}

TEST_ALONE_OVER(columns_encode_to_at_most_a_million_inputs, SIDES / 2)
{
    nn_dataset_options options = {.target = "1", .categorical = "2-"};
    assert_limit(true, infer_words(105, NN_MAX_CATEGORIES, options),
                 "1050000 inputs, over the limit of 1048576");
}

TEST_ALONE_OVER(a_grid_has_up_to_16384_nodes, 2)
{
    ASSERT_STATUS(arch_grid_parse(_i ? "5x3277" : "128x128", &(arch_options){0}),
                  _i ? ARCH_EINVAL : ARCH_OK, _i ? "1 to 16384 nodes" : NULL);
}
