/* Reading a file under a stored schema. */
#include "nn/data/stream.h"
#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"

#include <stdlib.h>
#include <string.h>

static const char named[] = "id,pet,age,coat\n7,dog,1,short\n8,cat,3,long\n9,dog,5,short\n";
static const nn_dataset_options named_options = {
    .target = "pet", .ignore = "id", .scale = NN_SCALE_NONE};
static const nn_dataset_options unscaled = {.scale = NN_SCALE_NONE};

static void add_row(nn_buffer *log, const nn_schema *schema, const nn_stream *stream,
                    const nn_row *row)
{
    nn_buffer_add(log, "%s", row->empty ? "-" : "");
    for (size_t i = 0; !row->empty && i < nn_schema_inputs(schema); i++)
        nn_buffer_add(log, "%s%g", i ? "," : "", row->inputs[i]);
    if (row->targets)
        nn_buffer_add(log, ">%s",
                      row->targets[row->label] == 1 ? nn_schema_label(schema, row->label) : "!");
    for (size_t i = 0; i < nn_stream_kept(stream); i++)
        nn_buffer_add(log, " %s=%s", nn_stream_kept_name(stream, i), row->kept[i]);
    nn_buffer_add(log, "; ");
}

/* The rows of `text` under the schema of `training`, then the remarks; or the message. */
static const char *read_under(const char *training, const nn_dataset_options *training_options,
                              const char *text, const nn_stream_options *options)
{
    static nn_buffer log;
    log.size = 0;
    nn_schema *schema;
    nn_stream *stream;
    ASSERT_OK(test_infer(training, training_options, &schema, NULL));
    arch_status status = nn_stream_open(schema, test_write_text("new.csv", text), options, &stream);
    for (const nn_row *row; status == ARCH_OK;) {
        status = nn_stream_next(stream, &row);
        if (!row)
            break;
        add_row(&log, schema, stream, row);
    }
    nn_buffer_add(&log, "%s", status == ARCH_OK ? nn_stream_remarks(stream) : arch_error_message());
    nn_stream_close(stream);
    nn_schema_destroy(schema);
    return nn_buffer_text(&log);
}

TEST_ALONE(a_cell_is_encoded_alike_from_a_file_and_from_a_text)
{
    static const char *const rows[][2] = {
        {"$70", "Zu\xCC\x88rich"}, {"10%", " Bern "}, {"(3)", "TRUE"}, {"none", "none"},
        {"-999.0", "-999"},        {"gap", "gap"},    {"1 234", "+7"}, {"\xEF\xBC\x95", "NA"},
    };
    static const double wanted[][5] = {
        {70, 0, 0, 1, 0}, {0.1, 0, 1, 0, 0}, {-3, 0, 0, 0, 1},   {3, 0, 0, 0, 0},
        {3, 0, 0, 0, 0},  {3, 0, 0, 0, 0},   {1234, 1, 0, 0, 0}, {5, 0, 0, 0, 0},
    };
    nn_dataset_options options = {.scale = NN_SCALE_NONE, .categorical = "place"};
    options.reader.missing = (const char *const[]){"-999", "gap", NULL};
    nn_schema *schema;
    ASSERT_OK(test_infer("x,place,y\n1,Bern,a\n2,Bern,b\n3,Zürich,a\n4,true,b\n5,7,a\n", &options,
                         &schema, NULL));
    nn_buffer file = {0};
    nn_buffer_add(&file, "x;place\n");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        nn_buffer_add(&file, "%s;%s\n", rows[i][0], rows[i][1]);
    nn_stream *stream;
    ASSERT_OK(nn_stream_open(schema, test_write_text("new.csv", file.text), NULL, &stream));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const nn_row *row;
        double inputs[5];
        ASSERT_OK(nn_stream_next(stream, &row));
        ASSERT_OK(nn_schema_encode(schema, rows[i], inputs, NULL));
        ck_assert_mem_eq(row->inputs, wanted[i], sizeof inputs);
        ck_assert_mem_eq(inputs, wanted[i], sizeof inputs);
    }
    nn_stream_close(stream);
    nn_buffer_release(&file);
    nn_schema_destroy(schema);
}

enum { WIDE_ROWS = 30, WIDE_COLUMNS = 23 };

/* Writes a table of numbers with a few gaps, and returns their columns' means and deviations. */
static void write_wide_table(nn_buffer *file, double cells[WIDE_ROWS][WIDE_COLUMNS], double *means,
                             double *deviations)
{
    for (size_t i = 0; i < WIDE_ROWS; i++) {
        for (size_t j = 0; j < WIDE_COLUMNS; j++) {
            bool is_gap = i % 3 == 1 && j == i * 5 % WIDE_COLUMNS;
            cells[i][j] = is_gap ? NAN : (double)j + sin((double)(i * WIDE_COLUMNS + j) * 1.7);
            nn_buffer_add(file, is_gap ? "?," : "%.17g,", cells[i][j]);
        }
        nn_buffer_add(file, "%s\n", i % 2 ? "a" : "b");
    }
    for (size_t j = 0; j < WIDE_COLUMNS; j++) {
        double count = 0, sum = 0, squares = 0;
        for (size_t i = 0; i < WIDE_ROWS; i++)
            if (!isnan(cells[i][j]))
                count++, sum += cells[i][j], squares += cells[i][j] * cells[i][j];
        means[j] = sum / count;
        deviations[j] = sqrt(squares / count - means[j] * means[j]);
    }
}

TEST_ALONE_OVER(a_wide_row_is_standardised_wherever_it_has_a_gap, 2)
{
    double cells[WIDE_ROWS][WIDE_COLUMNS], means[WIDE_COLUMNS], deviations[WIDE_COLUMNS];
    nn_buffer file = {0};
    write_wide_table(&file, cells, means, deviations);
    nn_schema *schema;
    nn_stream *stream;
    nn_dataset_options options = {.ignore = _i ? "1,11" : NULL};
    ASSERT_OK(test_infer(file.text, &options, &schema, NULL));
    ck_assert_uint_eq(nn_schema_inputs(schema), WIDE_COLUMNS - 2 * (size_t)_i);
    ASSERT_OK(nn_stream_open(schema, test_write_text("new.csv", file.text), NULL, &stream));
    for (size_t i = 0; i < WIDE_ROWS; i++) {
        const nn_row *row;
        ASSERT_OK(nn_stream_next(stream, &row));
        for (size_t unit = 0; unit < nn_schema_inputs(schema); unit++) {
            size_t j = unit + (_i ? 1 + (unit >= 9) : 0);
            double wanted = isnan(cells[i][j]) ? 0 : (cells[i][j] - means[j]) / deviations[j];
            ck_assert_double_eq_tol(row->inputs[unit], wanted, 1e-9);
        }
    }
    nn_stream_close(stream);
    nn_buffer_release(&file);
    nn_schema_destroy(schema);
}

TEST_ALONE(columns_are_matched_by_name_or_position)
{
    static const char *const files[] = {
        "id,pet,age,coat\n1,cat,4,long\n",
        "coat,extra,age\nlong,x,4\n",
        "AGE;Coat\n4;long\n",
        "id,pet,age,coat\n1,,4,long\n",
        "1,cat,4,long\n",
        "1,4,long\n",
        "4,long\n",
        "# remark\ncoat,age\nlong,4\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        ck_assert_str_eq(read_under(named, &named_options, files[i], NULL), "4,1,0; ");
}

TEST_ALONE(the_values_tell_whether_the_target_or_an_ignored_column_is_lacking)
{
    static const char training[] = "901,1,50,2\n902,3,70,4\n";
    nn_dataset_options options = {.ignore = "1"};
    nn_stream_options scored = {.with_targets = true};
    ck_assert_str_eq(read_under(training, &options, "903,3,50\n", NULL), "1,-1; ");
    ASSERT_HOLDS(read_under(training, &options, "3,50,4\n", NULL), "1,-1; note: ");
    ck_assert_str_eq(read_under(training, &options, "3,50,4\n", &scored), "1,-1>4; ");
    ASSERT_HOLDS(read_under(training, &options, "903,3,4\n", &scored), "no targets");
    static const char alike[] = "901,1,3,2\n902,3,5,4\n";
    ASSERT_HOLDS(read_under(alike, &options, "3,4,4\n", NULL), "either column 1 or column 3");
    ck_assert_str_eq(read_under(alike, &options, "3,4,4\n", &(nn_stream_options){.ignore = "1"}),
                     "2,0; ");
    ck_assert_str_eq(read_under(alike, &options, "3,4,4\n", &(nn_stream_options){.ignore = "3"}),
                     "1,0; ");
    ck_assert_str_eq(read_under(named, &named_options, "cat,4,long\n", &scored), "4,1,0>cat; ");
}

TEST_ALONE(lines_that_could_be_rows_are_not_passed_over_in_silence)
{
    const char *got = read_under(named, &named_options,
                                 "age,coat\n####,long\n# remark\n,\n4,long\n\n# 5,long\n,\n", NULL);
    ASSERT_HOLDS(got, "-; 4,1,0; note: ");
    ASSERT_HOLDS(got, "2 comments with the fields of a row, from line 2");
    ASSERT_HOLDS(got, "left 1 row empty");
}

TEST_ALONE(an_empty_row_keeps_its_place)
{
    static const char *const cases[][2] = {
        {"age,coat\n,\n4,long\n\n,\n\"\", \n5,short\n,\n\n", "-; 4,1,0; -; -; 5,0,1; note"},
        {",\n\n,\n4,long\n5,short\n", "-; -; 4,1,0; 5,0,1; note"},
        {"age\tcoat\n4\tlong\n\t\n  \n5\tshort\n", "4,1,0; -; 5,0,1; note"},
        {"Pets,\n,\nage,coat\n4,long\n,\nNA,long\n", "4,1,0; -; 3,1,0; note"},
        {"# age,coat\n,\n4,long\n", "-; 4,1,0; note"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *got = read_under(named, &named_options, cases[i][0], NULL);
        ck_assert_msg(strstr(got, cases[i][1]) == got, "case %zu: %s", i, got);
    }
    ASSERT_HOLDS(read_under("x,y\n1,a\n2,b\n", &unscaled, "x\n1\n\"\"\n\n2\n\"\"\n", NULL),
                 "1; -; 2; note");
    ASSERT_HOLDS(read_under(named, &named_options, "age,coat,pet\n1,long,cat\n,,\n2,long,dog\n",
                            &(nn_stream_options){.with_targets = true}),
                 "1,1,0>cat; 2,1,0>dog; note");
}

TEST_ALONE(empty_rows_do_not_pair_inputs_with_other_targets)
{
    nn_stream_options options = {.targets = test_write_text("y", ",pet\n0,cat\n1,dog\n,\n2,dog\n")};
    ASSERT_HOLDS(read_under(named, &named_options, "4,long\n,\n5,long\n6,long\n", &options),
                 "empty rows in different places");
    ASSERT_HOLDS(read_under(named, &named_options, "4,long\n5,long\n,\n6,long\n", &options),
                 "5,1,0>dog; 6,1,0>dog; ");
}

/* Three inputs of some scale and a target, as reals or as whole numbers. The same rows with IDs in
 * place of the target must come out right or be refused, and with the target never be refused. */
TEST_ALONE_OVER(a_leading_id_is_never_read_as_an_input, 40)
{
    test_random random = {(uint64_t)_i};
    double unit = _i % 2 ? 1 : 0.013, gap = _i / 2 % 2 ? 300 : 0;
    nn_buffer training = {0}, with_ids = {0}, want = {0};
    size_t first_id = _i / 4 % 2 ? 1 : 70001;
    for (size_t row = 0; row < 30; row++) {
        double x[3];
        for (int j = 0; j < 3; j++)
            x[j] = unit * (gap * j + (double)test_random_below(&random, 100));
        size_t y = test_random_below(&random, _i / 8 % 2 ? 2 : 100);
        nn_buffer_add(&training, "%g,%g,%g,%zu\n", x[0], x[1], x[2], y);
        nn_buffer_add(&with_ids, "%zu,%g,%g,%g\n", first_id + row, x[0], x[1], x[2]);
    }
    nn_buffer_add(&want, "%s", read_under(training.text, NULL, training.text, NULL));
    ck_assert_msg(!strstr(want.text, "names"), "%s", want.text);
    const char *got = read_under(training.text, NULL, with_ids.text, NULL);
    ck_assert_msg(strstr(got, want.text) == got ||
                      (strstr(got, "line 1") && strstr(got, ".ignore")),
                  "%s", got);
    got = read_under(training.text, NULL, with_ids.text, &(nn_stream_options){.ignore = "1"});
    ck_assert_str_eq(got, want.text);
    nn_buffer_release(&training);
    nn_buffer_release(&with_ids);
    nn_buffer_release(&want);
}

TEST_ALONE(ids_that_no_input_could_hold_need_no_option)
{
    static const char training[] = "1,50,a\n3,70,b\n";
    ASSERT_HOLDS(read_under(training, NULL, "k7,1,70\nk9,3,50\n", NULL), "-1,1; 1,-1; note: ");
    ASSERT_HOLDS(
        read_under(training, NULL, "k7,1,70\n", &(nn_stream_options){.with_targets = true}),
        "no targets");
    ASSERT_HOLDS(read_under(named, &named_options, "age,coat\n4,long\n",
                            &(nn_stream_options){.ignore = "age"}),
                 "the model needs column 1 (age)");
}

TEST_ALONE(the_index_in_a_file_of_targets_is_no_target)
{
    nn_stream_options options = {.targets = test_write_text("targets", ",pet\n0,cat\n1,dog\n")};
    ck_assert_str_eq(read_under(named, &named_options, "4,long\n5,long\n", &options),
                     "4,1,0>cat; 5,1,0>dog; ");
}

TEST_ALONE(truth_values_match_as_any_program_spells_them)
{
    ck_assert_str_eq(read_under("x,y\nTrue,False\nFalse,True\nTrue,False\nFalse,True\n", NULL,
                                "x,y\nTRUE,false\n", &(nn_stream_options){.with_targets = true}),
                     "0,1>False; ");
    nn_dataset_options one_hot = {.target = "a,b", .scale = NN_SCALE_NONE};
    ck_assert_str_eq(read_under("x,a,b\n7,False,True\n8,True,False\n", &one_hot,
                                "b,a,x\nTRUE,FALSE,9\n",
                                &(nn_stream_options){.with_targets = true}),
                     "9>b; ");
}

TEST_ALONE(a_header_of_numbers_is_known_again)
{
    static const char training[] = "400,450,500,y\n1,2,3,a\n4,5,6,b\n";
    nn_dataset_options options = {.reader.header = NN_HEADER_YES, .scale = NN_SCALE_NONE};
    ck_assert_str_eq(read_under(training, &options, "400,450,500\n7,8,9\n", NULL), "7,8,9; ");
    ck_assert_str_eq(read_under(training, &options, "400,450,499\n", NULL), "400,450,499; ");
}

TEST_ALONE(a_single_row_is_not_taken_for_a_header)
{
    ck_assert_str_eq(read_under("5,0,a\n5,1,b\n", &unscaled, "6,1", NULL), "6,1; ");
    ck_assert_str_eq(read_under("5,0,a\n5,1,b\n", &unscaled, "x,y\n6,1", NULL), "6,1; ");
    ck_assert_str_eq(read_under("u,x,a\nv,y,b\nu,y,a\n", &unscaled, "v,x", NULL), "0,1,1,0; ");
}

TEST_ALONE(every_row_comes_out_and_oddities_are_counted)
{
    const char *got = read_under(named, &named_options, "id,age,coat\n007,,bald\n\"a,b\",2,\n",
                                 &(nn_stream_options){.keep = "id,2"});
    ASSERT_HOLDS(got, "3,0,0 id=007 age=; 2,0,0 id=a,b age=2; note: filled in 2 missing values");
    ASSERT_HOLDS(got, "line 2, column 3 (coat): the category 'bald' was unseen");
}

TEST_ALONE(rows_without_a_known_target_are_dropped_and_counted)
{
    const char *got =
        read_under(named, &named_options, "age,coat,pet\n1,long,\n2,long,dog\n3,long,emu\n",
                   &(nn_stream_options){.with_targets = true});
    ASSERT_HOLDS(got, "2,1,0>dog; note: dropped 1 row without a target");
    ASSERT_HOLDS(got,
                 "the label 'emu' was unseen in training, so the model cannot give it (1 such");
}

TEST_ALONE(targets_may_come_from_their_own_file)
{
    nn_stream_options options = {.targets = test_write_text("targets", "pet\ncat\ndog\n")};
    ck_assert_str_eq(read_under(named, &named_options, "4,long\n5,long\n", &options),
                     "4,1,0>cat; 5,1,0>dog; ");
    const char *got =
        read_under(named, &named_options, "4,long\n5,long\n6,long\n7,long\n", &options);
    ASSERT_HOLDS(got, "new.csv has 4 rows, but ");
    ASSERT_HOLDS(got, "targets has 2");
}

TEST_ALONE(libsvm_rows_keep_the_width_and_origin_of_training)
{
    nn_stream_options options = {.with_targets = true};
    ck_assert_str_eq(read_under("+1 1:5 3:6\n-1 2:7\n", &unscaled, "1 1:4\n", &options),
                     "4,0,0>+1; ");
    ck_assert_str_eq(read_under("+1 0:5 2:6\n-1 1:7\n", &unscaled, "1 1:4\n", &options),
                     "0,4,0>+1; ");
}

TEST_ALONE(libsvm_indices_that_training_never_saw_are_ignored)
{
    static const char training[] = "+1 1:5 2:0 4:6\n-1 1:7\n";
    const char *got =
        read_under(training, &unscaled, "1 1:4\n1 0:9 2:9 3:9 4:1 99999999:9\n", NULL);
    ASSERT_HOLDS(got, "4,0,0,0; 0,0,0,1; warning: ");
    ASSERT_HOLDS(got, "line 2: index 0 was unseen in training, so it is ignored (4 such values");
    ck_assert_str_eq(read_under(training, &unscaled, "1 1:4 3:0 7:0.0\n", NULL), "4,0,0,0; ");

    nn_schema *schema, *loaded, *copy;
    char *json;
    ASSERT_OK(test_infer(training, &unscaled, &schema, NULL));
    ASSERT_OK(nn_schema_to_json(schema, &json));
    ASSERT_OK(nn_schema_from_json(json, &loaded));
    ASSERT_OK(nn_schema_copy(loaded, &copy));
    nn_stream *stream;
    const nn_row *row;
    ASSERT_OK(nn_stream_open(copy, test_write_text("gap", "1 1:4 3:9\n"), NULL, &stream));
    ASSERT_OK(nn_stream_next(stream, &row));
    ck_assert(row->inputs[0] == 4 && row->inputs[2] == 0);
    nn_stream_close(stream);
    nn_schema_destroy(schema);
    nn_schema_destroy(loaded);
    nn_schema_destroy(copy);
    free(json);
}

TEST_ALONE(a_libsvm_file_that_may_count_differently_must_say_so)
{
    static const char from_0[] = "1 0:5 1:6\n2 0:7\n", from_1[] = "1 1:5 2:6\n2 1:7\n";
    nn_stream_options zero = {.reader.first_index = NN_FIRST_INDEX_ZERO};
    nn_stream_options one = {.reader.first_index = NN_FIRST_INDEX_ONE};
    ASSERT_HOLDS(read_under(from_1, &unscaled, from_0, NULL), "line 1 has index 0");
    ck_assert_int_eq(nn_error_remedy().kind, NN_REMEDY_FIRST_INDEX);
    ASSERT_HOLDS(read_under(from_0, &unscaled, from_1, NULL), "line 1 has index 2");
    ck_assert_str_eq(read_under(from_1, &unscaled, from_0, &zero), "5,6; 7,0; ");
    ck_assert_str_eq(read_under(from_0, &unscaled, from_1, &one), "5,6; 7,0; ");
    ASSERT_HOLDS(read_under(from_1, &unscaled, from_0, &one), "6,0; 0,0; warning");
    ASSERT_HOLDS(read_under(from_0, &unscaled, from_1, &zero), "0,5; 0,7; warning");
}

TEST_ALONE(libsvm_labels_keep_the_targets_that_they_had_in_training)
{
    static const char training[] = "1,5 1:1\n3 1:2\n";
    nn_schema *schema;
    nn_dataset_options classes = {.task = NN_TASK_CLASSIFY};
    ASSERT_STATUS(test_infer(training, &classes, &schema, NULL), ARCH_EINVAL, "several labels");
    ASSERT_OK(test_infer(training, &unscaled, &schema, NULL));
    ck_assert(nn_schema_task(schema) == NN_TASK_MULTILABEL && nn_schema_outputs(schema) == 3);

    static const double wanted[][3] = {{0, 0, 1}, {0, 0, 0}, {0, 1, 0}};
    nn_stream *stream;
    const nn_row *row;
    ASSERT_OK(nn_stream_open(schema, test_write_text("single", "5 1:1\n4 1:1\n3 1:1\n"),
                             &(nn_stream_options){.with_targets = true}, &stream));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        ASSERT_OK(nn_stream_next(stream, &row));
        ck_assert_mem_eq(row->targets, wanted[i], sizeof wanted[i]);
    }
    ASSERT_OK(nn_stream_next(stream, &row));
    ASSERT_HOLDS(nn_stream_remarks(stream), "line 2: the label 4 was unseen in training");
    nn_stream_close(stream);
    nn_schema_destroy(schema);
}

TEST_ALONE(a_file_that_does_not_fit_gives_both_sizes)
{
    static const char eight[] = "2 8 1\n1 2 3 4 5 6 7 8\n0\n8 7 6 5 4 3 2 1\n1\n";
    const char *got =
        read_under(eight, NULL, "1 21 1\n1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7 8 9 1 2 3\n0\n", NULL);
    ASSERT_HOLDS(got, "takes 8 input columns");
    ASSERT_HOLDS(got, "has 21");
    ASSERT_HOLDS(read_under(eight, NULL, "1,2,3\n", NULL), "has 3 columns");
    nn_stream_options options = {.with_targets = true};
    ASSERT_HOLDS(read_under(eight, NULL, "1,2,3,4,5,6,7,8\n", &options), "no targets");
    ASSERT_HOLDS(read_under(eight, NULL, "1 8 2\n1 2 3 4 5 6 7 8\n0 1\n", &options),
                 "1 target column, but");
    ASSERT_HOLDS(read_under(named, &named_options, "id,age\n1,2\n", NULL), "no column 'coat'");
    ASSERT_HOLDS(read_under(named, &named_options, "age,coat\n1,long\n2,long\nold,long\n", NULL),
                 "line 4, column 1 (age): 'old' is not a number");
}
