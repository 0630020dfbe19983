/* Weka's ARFF. */
#include "nn/read/read_impl.h"
#include "tests/nn/data_support.h"

#include <string.h>

#define HEADER "@relation r\n@attribute x numeric\n@attribute c {no,yes}\n@data\n"

static const char *transcribe(const char *text)
{
    return test_transcribe(text, strlen(text), NULL);
}

TEST(rows_are_read_as_weka_reads_them)
{
    static const char *const cases[][2] = {
        {HEADER "1.5,yes\n?,?\n", "[x,c] 1.5,yes; ?,?"},
        {HEADER " 1 , 'yes' % so\n% between\n\n'2'\t\"no\",\n3,\n,no",
         "[x,c] 1,yes; 2,no; 3,?; ?,no"},
        {HEADER "{0 7, 1 yes}\n{}\n{1 ?}, {1}\n4,no,{1}\n", "[x,c] 7,yes; 0,no; 0,?; 4,no"},
        {"\xEF\xBB\xBF%a, b\r\n@RELATION 'a b'\r\n@Attribute 'x y'\tREAL [0,1]\r\n"
         "@ATTRIBUTE c{ 'a, b' , 'it\\'s', '50%', NA, '?', #1}\r\n@DATA\r\n"
         "1,'a, b'\r\n2,\"it's\"\r\n3,'50%'\r\n4,NA\r\n5,'?'\r\n6,#1\r\n",
         "[x y,c] 1,a, b; 2,it's; 3,0.5; 4,NA; 5,?; 6,#1"},
        {"@relation r\n@attribute s string\n@attribute x integer\n@data\n'a\\\\b',1\n{1 2}\n",
         "[s,x] a\\b,1; ?,2"},
        {"@relation keel\n@attribute a real[0,1]\n@attribute b {p,n}\n@inputs a\n@outputs b\n"
         "@data\n<null>, p\n",
         "[a,b] ?,p"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(transcribe(cases[i][0]), cases[i][1]);
}

TEST(a_fault_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {HEADER "1,maybe\n", "line 5, column 2 (c): 'maybe' is not among the values declared"},
        {HEADER "one,no\n", "line 5, column 1 (x): 'one' is not a number"},
        {HEADER "1\n", "line 5 has 1 value for 2 attributes"},
        {HEADER "1,no,2\n", "line 5 has more values than the 2 attributes"},
        {HEADER "1,'no\n2,no'\n", "line 5: a quote opens here"},
        {HEADER "{0 1\n", "line 5: a brace opens here"},
        {HEADER "{2 1}\n", "'2' is not the index of an attribute"},
        {HEADER "{0 1,0 2}\n", "'0' repeats an index"},
        {"@relation r\n@attribute bag relational\n", "line 2: 'bag' is a relational attribute"},
        {"@relation r\n@attribute a b numeric\n", "line 2: 'b' is no type"},
        {"@relation r\n@attribute a {x,y\n", "line 2: 'a' has a list of values that does not"},
        {"@relation r\n@attribute a real\n1\n", "line 3: '1' is neither an @attribute nor @data"},
        {"@relation r\n@attribute a real\n", "no line @data"},
        {"@relation r\n@data\n", "has 0 columns"},
        {"@relation r\n@attribute a real\n@attribute b real\n@outputs a\n", "'a' is an output"},
        {"My plants\n\n" HEADER, ".skip = 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_HOLDS(transcribe(cases[i][0]), cases[i][1]);
}

TEST(a_date_follows_its_declared_pattern)
{
    static const char *const cases[][3] = {
        {"", "2001-04-03T12:12:12", "2001-04-03T12:12:12"},
        {"dd/MM/yyyy", "03/04/2001", "2001-04-03"},
        {"'M/d/yy H:mm'", "'3/4/99 7:05'", "1999-03-04T07:05:00"},
        {"yyyyMMdd", "20010403", "2001-04-03"},
        {"\"yyyy-MM-dd'T'HH:mm:ss.SSS\"", "2001-04-03T01:02:03.040", "2001-04-03T01:02:03.040"},
        {"'dd MMM yyyy'", "'03 Apr 2001'", "03 Apr 2001"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[200];
        snprintf(text, sizeof text, "@relation r\n@attribute d date %s\n@data\n%s\n", cases[i][0],
                 cases[i][1]);
        nn_reader *reader;
        const nn_record *record;
        ASSERT_OK(nn_reader_open_memory(text, strlen(text), NULL, &reader));
        ASSERT_OK(nn_reader_next(reader, &record));
        ck_assert_str_eq(record->texts[0], cases[i][2]);
        nn_reader_close(reader);
    }
}

TEST(declared_types_hold_unless_the_options_differ)
{
    static const char text[] = "@relation r\n@attribute zone {1,2,3}\n@attribute land {NA,EU,'?'}\n"
                               "@attribute n numeric\n@data\n1,NA,0\n2,EU,1,{3}\n3,'?',1\n";
    static const struct {
        nn_dataset_options options;
        nn_task task;
        size_t inputs, outputs;
    } cases[] = {
        {{.reader.separator = ','}, NN_TASK_REGRESS, 6, 1},
        {{.task = NN_TASK_CLASSIFY}, NN_TASK_CLASSIFY, 6, 2},
        {{.categorical = "n"}, NN_TASK_CLASSIFY, 6, 2},
        {{.target = "zone"}, NN_TASK_CLASSIFY, 4, 3},
        {{.target = "land"}, NN_TASK_CLASSIFY, 4, 3},
        {{.target = "zone", .task = NN_TASK_REGRESS}, NN_TASK_REGRESS, 4, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nn_schema *schema;
        const char *remarks;
        ASSERT_OK(test_infer(text, &cases[i].options, &schema, &remarks));
        ck_assert_int_eq(nn_schema_task(schema), cases[i].task);
        ck_assert_uint_eq(nn_schema_inputs(schema), cases[i].inputs);
        ck_assert_uint_eq(nn_schema_outputs(schema), cases[i].outputs);
        ASSERT_HOLDS(remarks, "line 7 gives its row a weight");
        nn_schema_destroy(schema);
    }
}

TEST(dense_and_sparse_rows_give_the_values_that_were_written)
{
    static const char *const words[] = {"red", "dark blue", "a,b", "{c}"};
    test_random random = {5};
    for (int trial = 0; trial < 200; trial++) {
        size_t columns = 1 + test_random_below(&random, 6);
        uint64_t is_nominal = test_random_bits(&random);
        nn_buffer file = {0}, want = {0};
        nn_buffer_add(&file, "@relation r\n");
        for (size_t j = 0; j < columns; j++) {
            nn_buffer_add(&file, "@attribute c%zu %s\n", j,
                          is_nominal >> j & 1 ? "{red,'dark blue','a,b','{c}'}" : "numeric");
            nn_buffer_add(&want, "%sc%zu%s", j ? "," : "[", j, j + 1 < columns ? "" : "] ");
        }
        nn_buffer_add(&file, "@data\n");
        for (size_t k = 0, sparse = 0; k < 5 * columns; k++) {
            size_t j = k % columns, value = test_random_below(&random, COUNT_OF(words));
            sparse = j ? sparse : test_random_below(&random, 2);
            const char *text = is_nominal >> j & 1
                                   ? words[value]
                                   : (const char *[]){"0", "-1", "2.5", "300"}[value];
            nn_buffer_add(&want, "%s%s", j ? "," : k ? "; " : "", text);
            nn_buffer_add(&file, "%s", sparse && !j ? "{" : "");
            if (sparse && value)
                nn_buffer_add(&file, "%zu ", j);
            if (!sparse || value)
                nn_buffer_add(&file, is_nominal >> j & 1 ? "'%s'%s" : "%s%s", text,
                              test_random_below(&random, 2) ? "," : " ");
            nn_buffer_add(&file, "%s", j + 1 < columns ? "" : sparse ? "}\n" : "\n");
        }
        ck_assert_str_eq(transcribe(file.text), want.text);
        nn_buffer_release(&file);
        nn_buffer_release(&want);
    }
}
