/* FANN, LIBSVM, IDX and .npy, and the pipes that every format may come through. */
#include "nn/read/read_impl.h"
#include "tests/nn/data_support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IDX_IMAGES "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\3\1\2\3\4\5\xFF"

static void assert_cases(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *got = test_transcribe(cases[i][0], strlen(cases[i][0]), NULL);
        if (strncmp(got, "error", 5) == 0)
            ASSERT_HOLDS(got, cases[i][1]);
        else
            ck_assert_str_eq(got, cases[i][1]);
    }
}

TEST(fann_files_are_held_to_their_header)
{
    static const char *const cases[][2] = {
        {"2 2 1\n-1 .5 \n1\n\n0 1\r\n-1", "-1,0.5,1; 0,1,-1"},
        {"2 2 1\n0 0 7\n0 1 8\n", "0,0,7; 0,1,8"},
        {"1 3 3\n4 5 6\n7 8 9\n", "4,5,6,7,8,9"},
        {"1 4 1\n1 2\n3 4\n5\n", "1,2,3,4,5"},
        {"3 2 1\n4 5 6\n7 8 9\n", "3,2,1; 4,5,6; 7,8,9"},
        {"4 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n", "promises 4 patterns, but the file holds 3"},
        {"4 2 1\n0 0 0\n0 1 1\n1 0 1\n", "promises 4 patterns, but the file holds 3"},
        {"1 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n", "promises 1 pattern, but the file holds 3"},
        {"2 2 1\n0 0\n0\n0 1\n", "holds 1 and part of another"},
        {"999999999999 2 1\n0 0\n0\n", "promises 999999999999 patterns, but the file holds 1"},
        {"2 2 1\n0 0\n0\n0 1 1 1\n1\n", "line 4, with 4 values, is out of step with 2 inputs"},
        {"1 2 1\n0 x\n1\n", "line 2, column 2: 'x' is not a number"},
        {"1 99999999999 1\n0 0\n1\n", "from 1 to 1048576"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

/* The values are halves, which no header holds, and below the number of patterns. */
TEST_OVER(fann_files_may_break_their_lines_anywhere, 4)
{
    test_random random = {(uint64_t)_i};
    for (int trial = 0; trial < 200; trial++) {
        size_t sizes[] = {4 + test_random_below(&random, 9), 1 + test_random_below(&random, 7),
                          1 + test_random_below(&random, 4)};
        size_t width = sizes[1] + sizes[2], wrap = 1 + test_random_below(&random, 12);
        nn_buffer file = {0}, want = {0};
        for (size_t k = 0; k < 3 + sizes[0] * width; k++) {
            double value = k < 3 ? (double)sizes[k] : (double)test_random_below(&random, 7) - 3.5;
            bool breaks[] = {false, (k + 1) % wrap == 0, k >= 2 && (k - 2) % wrap == 0,
                             test_random_below(&random, 3) == 0};
            nn_buffer_add(&file, "%g%s", value, breaks[_i] ? "\n" : " ");
            if (k >= 3)
                nn_buffer_add(&want, "%s%g", k == 3 ? "" : (k - 3) % width ? "," : "; ", value);
        }
        const char *got = test_transcribe(file.text, file.size, NULL);
        ck_assert_msg(strcmp(got, want.text) == 0, "%s\ngave %s", file.text, got);
        nn_buffer_release(&file);
        nn_buffer_release(&want);
    }
}

TEST(a_table_of_integers_is_not_taken_for_fann)
{
    static const char *const cases[][2] = {
        {"1\n1\n1\n2\n0\n", "1; 1; 1; 2; 0"},
        {"1 2 1 5 6 7\n", "1,2,1,5,6,7"},
        {"2 2 1 7\n3 4 5 6\n", "2,2,1,7; 3,4,5,6"},
        {"1 2 4\n5 6 7\n8 9 3\n", "can be a row of a table or a FANN header; name its format"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

TEST(fann_lines_that_lose_step_draw_a_warning)
{
    nn_schema *schema;
    const char *remarks;
    ASSERT_OK(test_infer("4 2 1\n0 0\n0\n0 1\n1\n1\n1 1 1\n0 0\n", NULL, &schema, &remarks));
    ASSERT_HOLDS(remarks, "line 7, with 3 values, is out of step");
    nn_schema_destroy(schema);
}

#define PROBEN(outputs, rows)                                                         \
    "bool_in=1\nreal_in=1\n" outputs "\ntraining_examples=1\nvalidation_examples=1\n" \
    "test_examples=0\n" rows

TEST(proben1_files_are_held_to_their_header)
{
    static const char *const cases[][2] = {
        {PROBEN("bool_out=2\nreal_out=0", "1 .5 0 1\n0 .25 1 0\n"), "1,0.5,0,1; 0,0.25,1,0"},
        {"# note\r\n" PROBEN("real_out = 1 \r\n\nbool_out=0", "1 2\n3\n4 5 6"), "1,2,3; 4,5,6"},
        {PROBEN("bool_out=1\nreal_out=0", "1 2 1\n"), "promises 2 patterns, but the file holds 1"},
        {PROBEN("bool_out=1", "1 2 1\n"), "line 7: the Proben1 header lacks real_out="},
        {PROBEN("bool_out=0\nreal_out=0", "1 2\n"), "gives no outputs"},
        {PROBEN("bool_out=99999999999\nreal_out=0", ""), "from 1 to 1048576"},
        {"My data\n" PROBEN("bool_out=1\nreal_out=0", ""), ".skip = 1"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

TEST_OVER(the_outputs_of_proben1_are_classes_only_if_boolean, 2)
{
    nn_schema *schema;
    ASSERT_OK(test_infer(_i ? PROBEN("bool_out=2\nreal_out=0", "1 .5 0 1\n0 .25 1 0\n")
                            : PROBEN("bool_out=0\nreal_out=2", "1 .5 0 1\n0 .25 1 0\n"),
                         &(nn_dataset_options){.reader.separator = ' '}, &schema, NULL));
    ck_assert(nn_schema_inputs(schema) == 2 && nn_schema_outputs(schema) == 2);
    ck_assert_int_eq(nn_schema_task(schema), _i ? NN_TASK_CLASSIFY : NN_TASK_REGRESS);
    nn_schema_destroy(schema);
}

TEST(text_that_we_do_not_read_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"[\n {\n  \"x\": 1\n }\n]\n", "is JSON"},
        {"\xEF\xBB\xBF\n { \"x\": 1, \"y\": 2 }\n{ \"x\": 2, \"y\": 3 }\n", "is JSON"},
        {"[1, 2, 0]\n[3, 4, 1]\n", "is JSON"},
        {"[[1,2],[3,4]]", "is JSON"},
        {"{\n\"x\": [1, 2]}", "is JSON"},
        {"1 | price:.23 age:5\n0 | price:.18\n", "line 1 is Vowpal Wabbit"},
        {"1 2.0 'first|house red large |size 3:1\n", "Vowpal Wabbit"},
        {"-1 |words one two\n", "Vowpal Wabbit"},
        {"1 | red large\n0 | small age:3\n", "line 2 is Vowpal Wabbit"},
        {"| a:1 b:2\n", "Vowpal Wabbit"},
        {"1 0:12:0.5 1:33:1\n0 0:7:1\n", "libffm"},
        {"1 age:31 height:1.8\n", "name:value"},
        {"1,3:0.5,7:2\n0,2:1,4:1\n", "name:value"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_HOLDS(test_transcribe(cases[i][0], strlen(cases[i][0]), NULL), cases[i][1]);
}

TEST(tables_with_brackets_bars_and_colons_stay_tables)
{
    static const char *const tables[] = {
        "[mm],[kg]\n1,2\n3,4\n",
        "[0-10),1,2\n[10-20),3,4\n",
        "1 | 2 | 3\n4 | 5 | 6\n",
        "1 | New York | 12:30\n2 | Rome | 13:45\n",
        "| a | b |\n|---|---|\n| 1 | 2 |\n",
        "1|big red|2\n3|small blue|4\n",
        "1,12:30,13:45:10\n2,14:00,15:00:00\n",
        "1 08:05 12:30\n2 09:15 13:00\n",
        "id start end\n1 11:15 12:30\n2 12:15 13:45\n",
        "2020-01-01 12:30,5\n2020-01-02 13:30,6\n",
        "1,2020-01-01T12:30,2020-01-01T13:30\n2,2020-01-02T12:30,2020-01-02T13:30\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        nn_lines lines = {0};
        nn_source *source;
        const nn_reader_ops *ops;
        ASSERT_OK(nn_source_open_memory(tables[i], strlen(tables[i]), &source));
        ASSERT_OK(nn_format_find(source, &(nn_reader_options){0}, &lines, &ops));
        ck_assert_msg(ops == &nn_table_reader, "%s", tables[i]);
        nn_lines_release(&lines);
        nn_source_close(source);
    }
}

TEST(libsvm_rows_get_their_omitted_zeros)
{
    static const char *const cases[][2] = {
        {"+1 1:0.5 3:-2 \n-1 2:4\n", "0.5,0,-2,1; 0,4,0,-1"},
        {"# from scikit-learn\n1\n2 qid:3 1:6 0:5 # remark\n", "0,0,1; 5,6,2"},
        {"1:5 2:6\n2:7\n", "5,6,?; 0,7,?"},
        {"1\t1:5#near, and: so on\n\n  # between\n2 2:6\n", "5,0,1; 0,6,2"},
        {"10,2 1:5\n2 1:6\n 1:7\n? 1:8\n3,3,\n",
         "[,2,3,10] 5,1,0,1; 6,1,0,0; 7,0,0,0; 8,?,?,?; 0,0,1,0"},
        {"1,2 1:5 2:6\n1,x 1:5\n", "line 2: '1,x' is not a list of labels"},
        {"1 1:0,5 2:6\n", "line 1: '1:0,5' has a comma in its number"},
        {"Heart data\n1 1:5 2:6\n", ".skip = 1"},
        {"2 9 3\n0,2 1:5 8:6\n1 2:5\n", ".skip = 1"},
        {"1 1:5 2:6\n1 1:5 1:6\n", "line 2: '1:6' repeats an index"},
        {"1 1:5 2:6\n1 1:x\n", "line 2: '1:x' does not hold a number"},
        {"1 1:5 2:6\n1 7\n", "line 2: '7' is not index:value"},
        {"1 99999999999999999999999:1\n", "limit of 1048576 columns"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

TEST(idx_files_are_held_to_their_header)
{
    static const struct {
        test_bytes file;
        const char *result;
    } cases[] = {
        {BYTES(IDX_IMAGES), "1,2,3; 4,5,255"},
        {BYTES("\0\0\x0B\1\0\0\0\2\xFF\xFE\1\0"), "-2; 256"},
        {BYTES("\0\0\x0D\1\0\0\0\1\x3F\xC0\0\0"), "1.5"},
        {BYTES("\0\0\x0D\1\0\0\0\1\x7F\x80\0\0"), "row 1, column 1: the value is infinite"},
        {BYTES("\0\0\x0D\2\0\0\0\1\0\0\0\x09"
               "11112222\xFF\x80\0\0"
               "444455556666777788889999"),
         "row 1, column 3: the value is infinite"},
        {BYTES("\0\0\x08\3\0\0\0\2\0\0"), "cut off inside its header"},
        {BYTES("\0\0\x08\1\xFF\xFF\xFF\xFF\1\2"),
         "promises 4294967295 rows of 1 value, but it holds 2"},
        {BYTES("\0\0\x08\2\0\0\0\1\xFF\xFF\xFF\xFF"), "has 4294967295 columns"},
        {BYTES("\0\0\x08\2\0\0\0\1\0\0\0\0"), "has 0 columns"},
        {BYTES(IDX_IMAGES "\7"), "more than the 2 rows"},
        {BYTES("\0\0\x08\x21\0\0\0\1"), "33 dimensions, over the limit of 32"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_HOLDS(test_transcribe(cases[i].file.data, cases[i].file.size, NULL),
                     cases[i].result);
}

/* Plain or gzip. */
static const char *read_npy(const char *fields, test_bytes elements, bool packed)
{
    char file[256] = "\x93NUMPY\1\0\x76";
    snprintf(file + 10, 119, "{'descr': %-107s\n", fields);
    memcpy(file + 128, elements.data, elements.size);
    size_t size = 128 + elements.size, packed_size;
    unsigned char *gzip = fuzz_pack("gzip", file, size, &packed_size);
    const char *result =
        packed ? test_transcribe(gzip, packed_size, NULL) : test_transcribe(file, size, NULL);
    free(gzip);
    return result;
}

static const char *read_npy_of_rank(int rank)
{
    char file[257] = "\x93NUMPY\1\0\xF6", shape[100] = "";
    for (int i = 0; i < rank; i++)
        memcpy(shape + strlen(shape), "1,", 3);
    snprintf(file + 10, 247, "{'descr': '|u1', 'fortran_order': False, 'shape': (%-192s)}\n",
             shape);
    file[256] = 7;
    return test_transcribe(file, sizeof file, NULL);
}

TEST(an_npy_header_beyond_a_limit_names_the_limit)
{
    ck_assert_str_eq(read_npy_of_rank(32), "7");
    ASSERT_HOLDS(read_npy_of_rank(40), "40 dimensions, over the limit of 32");
    ASSERT_HOLDS(test_transcribe("\x93NUMPY\2\0\0\0\2\0{'descr': ", 22, NULL),
                 "header of 131084 bytes, over the limit of 65536");
}

TEST_OVER(npy_rows_come_in_any_type_and_order, 2)
{
    static const struct {
        const char *fields;
        test_bytes elements;
        const char *result;
    } cases[] = {
        {"'|i1', 'fortran_order': False, 'shape': (2, 3)}", BYTES("\1\2\3\4\5\xFF"),
         "1,2,3; 4,5,-1"},
        {"'|u1', 'fortran_order': True, 'shape': (2, 3)}", BYTES("\1\4\2\5\3\6"), "1,2,3; 4,5,6"},
        {"'|u1', 'fortran_order': True, 'shape': (1, 2, 3)}", BYTES("\1\4\2\5\3\6"), "1,2,3,4,5,6"},
        {"'>i2', 'fortran_order': True, 'shape': (2, 2)}", BYTES("\0\1\0\3\0\2\1\0"), "1,2; 3,256"},
        {"'<f4', 'fortran_order': False, 'shape': (2,)}", BYTES("\0\0\xC0\x3F\0\0\xC0\x7F"),
         "1.5; ?"},
        {"'|O', 'fortran_order': False, 'shape': (1,)}", BYTES("\x80\4"), "pickle"},
        {"'|u1', 'fortran_order': True, 'shape': (4, 2)}", BYTES("\1\2\3\4\5\6"),
         "4 rows of 2 values, but it holds 3"},
        {"'|u1', 'fortran_order': False, 'shape': (4, 2)}", BYTES("\1\2\3\4\5\6"),
         "4 rows of 2 values, but it holds 3"},
        {"'<f8', 'fortran_order': False, 'shape': (99999999999, 9)}", BYTES(""),
         "promises 99999999999 rows"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_HOLDS(read_npy(cases[i].fields, cases[i].elements, _i), cases[i].result);
}

static void pipe_rows_to_stdin(int rows)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        close(ends[0]);
        FILE *out = fdopen(ends[1], "w");
        for (int i = 0; i < rows; i++)
            fprintf(out, "%d,0.125,0.25,0.5\n", i);
        _exit(fclose(out));
    }
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
}

/* A short pipe stays in memory, a long one goes to a temporary file unless it is read once. */
TEST_ALONE_OVER(standard_input_can_be_read_twice, 3)
{
    int rows = _i == 0 ? 3 : 70000, passes = _i == 2 ? 1 : 2;
    pipe_rows_to_stdin(rows);
    nn_reader *reader;
    ASSERT_OK(nn_reader_open("-", NULL, &reader));
    if (passes == 1)
        nn_reader_read_once(reader);
    for (int pass = 0; pass < passes; pass++) {
        ASSERT_OK(nn_reader_restart(reader));
        int count = 0;
        const nn_record *record;
        while (nn_reader_next(reader, &record) == ARCH_OK && record && record->numbers[0] == count)
            count++;
        ck_assert_int_eq(count, rows);
    }
    ck_assert_int_eq(nn_reader_restart(reader), passes == 1 ? ARCH_EIO : ARCH_OK);
    nn_reader_close(reader);
    wait(NULL);
}

TEST(a_file_that_cannot_be_read_is_named)
{
    ASSERT_HOLDS(test_transcribe_file(test_path("absent.csv")), "absent.csv: No such file");
    ASSERT_HOLDS(test_transcribe_file(test_path(".")), "Is a directory");
    ASSERT_HOLDS(test_transcribe("1,2", 3, &(nn_reader_options){.format = "xls"}),
                 "no format 'xls'; there are npy, ");
    ASSERT_HOLDS(test_transcribe("1,2", 3, &(nn_reader_options){.format = "idx"}), "format idx");
}
