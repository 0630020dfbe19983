/* Typed columns, and models in memory. */
#include "nn/nn.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 60, DAY = 86400 };

static const char *const towns[] = {"Oslo", " Nice", "?"}, *const answers[] = {"yes", "NA"};
static const nn_fit_options quick = {.members = 2, .training.epochs = 2};

/* A frame, and the same table as a file. */
typedef struct {
    float sizes[ROWS];
    double dates[ROWS];
    int32_t towns[ROWS], answers[ROWS];
    nn_frame_series series[4];
    nn_frame frame;
    char text[ROWS * 40];
} sample;

static void make_sample(sample *s)
{
    static const char *const names[] = {"size", "day", "town", "answer"};
    char *end = stpcpy(s->text, "size,day,town,answer\n");
    for (int i = 0; i < ROWS; i++) {
        s->sizes[i] = i == 7 ? NAN : (float)(i * 7 % 13);
        s->dates[i] = i % 28 * DAY;
        s->towns[i] = i % 4 - 1;
        s->answers[i] = i % 3 == 0;
        end += sprintf(end, "%.0f,1970-01-%02d,%s,\"%s\"\n", (double)s->sizes[i], i % 28 + 1,
                       i % 4 ? towns[s->towns[i]] : "", answers[s->answers[i]]);
    }
    const nn_frame_series series[] = {
        {NN_FRAME_NUMBERS, 1, &names[0], s->sizes, .type = ARCH_FLOAT},
        {NN_FRAME_DATES, 1, &names[1], s->dates, .type = ARCH_DOUBLE},
        {NN_FRAME_TEXTS, 1, &names[2], s->towns, .texts = towns, .text_count = 3},
        {NN_FRAME_LABELS, 1, &names[3], s->answers, .texts = answers, .text_count = 2},
    };
    s->frame = (nn_frame){ROWS, memcpy(s->series, series, sizeof series), .series_count = 4};
}

TEST(a_frame_trains_the_model_of_its_file_which_survives_as_bytes)
{
    sample s;
    make_sample(&s);
    nn_model *models[3];
    ASSERT_OK(nn_fit_job(&(nn_fit_data){.frame = &s.frame}, &quick, &models[0], NULL));
    ASSERT_OK(nn_fit_file(test_write_text("table.csv", s.text), &quick, &models[1]));
    if (!arch_hosts_node_zero())
        return;
    char *bytes;
    size_t size, index;
    ASSERT_OK(nn_model_save_memory(models[0], &bytes, &size));
    ASSERT_STATUS(nn_model_load_memory(bytes, size - 1, NULL, &models[2]), ARCH_EFORMAT, "data");
    ASSERT_OK(nn_model_load_memory(bytes, size, NULL, &models[2]));
    free(bytes);
    ASSERT_OK(nn_schema_find_label(nn_model_schema(models[2]), " yes", &index));
    ck_assert_str_eq(nn_schema_label(nn_model_schema(models[2]), index), "yes");

    double outputs[3][2 * ROWS];
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(nn_model_predict_frame(models[i], &s.frame, outputs[i], NULL));
        ck_assert_mem_eq(outputs[i], outputs[0], sizeof outputs[0]);
        nn_model_destroy(models[i]);
    }
}

/* Reads all rows, and keeps the numbers of the last. */
static arch_status read_frame(const nn_frame *frame, double *numbers)
{
    nn_reader *reader;
    arch_status status = nn_reader_open_frame(frame, &reader);
    for (const nn_record *record; status == ARCH_OK;) {
        status = nn_reader_next(reader, &record);
        if (!record)
            break;
        memcpy(numbers, record->numbers, nn_reader_columns(reader) * sizeof *numbers);
    }
    nn_reader_close(reader);
    return status;
}

TEST(sparse_and_strided_series_lie_side_by_side_from_the_first_row)
{
    const double values[] = {1, 2, 3, 4, 5, 6}, expected[] = {0, 0, 5, 2, 5};
    const nn_frame_series series[] = {
        {NN_FRAME_SPARSE, 3, NULL, values, ARCH_DOUBLE, .starts = (const int64_t[]){0, 1, 3, 4},
         .indices = (const int32_t[]){0, 2, 2, 1}},
        {NN_FRAME_NUMBERS, 2, NULL, values, ARCH_DOUBLE, .row_stride = 8, .column_stride = 24},
    };
    double numbers[5];
    ASSERT_OK(read_frame(&(nn_frame){1, series, 2, .first_row = 1}, numbers));
    ck_assert_mem_eq(numbers, expected, sizeof expected);
}

TEST(a_faulty_frame_is_refused)
{
    sample s;
    double numbers[4];
    make_sample(&s);
    ASSERT_STATUS(read_frame(NULL, numbers), ARCH_EINVAL, "needs a series");
    s.towns[9] = 3;
    ASSERT_STATUS(read_frame(&s.frame, numbers), ARCH_EFORMAT, "row 10, column 3 (town)");
    s.sizes[2] = INFINITY;
    ASSERT_STATUS(read_frame(&s.frame, numbers), ARCH_EFORMAT, "infinite");
    sig_atomic_t interrupt = 1;
    s.frame.interrupt = &interrupt;
    ASSERT_STATUS(read_frame(&s.frame, numbers), ARCH_EINTERRUPTED, "the frame");
    s.series[1].type = ARCH_INT32;
    ASSERT_STATUS(read_frame(&s.frame, numbers), ARCH_EINVAL, "series 2");
}
