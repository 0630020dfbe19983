/* Inferring a schema, storing it, and encoding by it. */
#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"
#include "tests/support/comma_locale.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char pets[] = "age,coat,weight,pet\n"
                           "1,short,10,dog\n"
                           "3,long,NA,cat\n"
                           "5,short,30,dog\n"
                           "9,bald,99,\n";

/* "inputs -> labels", or "inputs -> target names" for regression; unnamed columns by number. */
static const char *outline(const char *text, const nn_dataset_options *options)
{
    static nn_buffer log;
    log.size = 0;
    nn_schema *schema;
    if (test_infer(text, options, &schema, NULL) != ARCH_OK)
        return arch_error_message();
    const nn_column *column;
    for (size_t i = 0; (column = nn_schema_input_column(schema, i)); i++)
        nn_buffer_add(&log, column->categories ? "%zu(%zu) " : "%zu ", column->position + 1,
                      column->category_count);
    nn_buffer_add(&log, nn_schema_task(schema) == NN_TASK_MULTILABEL ? "-> any of" : "->");
    for (size_t i = 0; nn_schema_label(schema, i); i++)
        nn_buffer_add(&log, " '%s'", nn_schema_label(schema, i));
    for (size_t i = 0; nn_schema_task(schema) != NN_TASK_CLASSIFY && i < nn_schema_outputs(schema);
         i++)
        nn_buffer_add(&log, " %zu", nn_schema_target_column(schema, i)->position + 1);
    nn_schema_destroy(schema);
    return nn_buffer_text(&log);
}

TEST(the_targets_decide_the_task)
{
    static const struct {
        const char *text;
        nn_dataset_options options;
        const char *outline;
    } cases[] = {
        {pets, {0}, "1 2(2) 3 -> 'cat' 'dog'"},
        {"7,+1\n8,-1\n9,1.0\n", {0}, "1 -> '-1' '+1'"},
        {"7,10\n8,4\n9,2\n", {0}, "1 -> '2' '4' '10'"},
        {"7,1\n8,2\n", {.task = NN_TASK_REGRESS}, "1 -> 2"},
        {"7,1.5\n8,2\n", {0}, "1 -> 2"},
        {"7;1,5\n8;2\n", {.task = NN_TASK_CLASSIFY}, "1 -> '1.5' '2'"},
        {"7,3.10\n8,3.1\n9,3.2\n", {.task = NN_TASK_CLASSIFY}, "1 -> '3.1' '3.10' '3.2'"},
        {"7;3,10\n8;3,1\n", {.task = NN_TASK_CLASSIFY}, "1 -> '3.1' '3.10'"},
        {"7,+\n8,-\n9,None\n", {0}, "1 -> '+' '-' 'None'"},
        {"7,1\n8,-\n9,2\n", {0}, "1 -> '1' '2'"},
        {"x,a,b\n7,0,1\n8,1,0\n", {.target = "a,b"}, "1 -> 'a' 'b'"},
        {"2 1 2\n7\n0 1\n8\n1 0\n", {0}, "1 -> '0' '1'"},
        {"2 1 2\n7\n0 1\n8\n1 1\n", {0}, "1 -> any of 2 3"},
        {"2 1 2\n7\n0 1\n8\n1 1\n", {.task = NN_TASK_REGRESS}, "1 -> 2 3"},
        {"2 1 2\n7\n0 2\n8\n1 1\n", {0}, "1 -> 2 3"},
        {"7,1\n8,2\n", {.counts = true}, "1 -> 2"},
        {"2 1 2\n7\n.1 .9\n8\n.9 .1\n", {.task = NN_TASK_CLASSIFY}, "1 -> '0' '1'"},
        {"2,a\n4,b\n5more,a\n2,a\n5more,b\n", {0}, "1(3) -> 'a' 'b'"},
        {"2,a\n4,b\n6,a\n", {.categorical = "1"}, "1(3) -> 'a' 'b'"},
        {",x,y\n4,1,a\n0,2,b\n", {0}, "2 -> 'a' 'b'"},
        {"Unnamed: 0,x,y\n0,1,a\n1,2,b\n", {0}, "2 -> 'a' 'b'"},
        {",x,y\n0.5,1,a\n1,2,b\n", {0}, "1 2 -> 'a' 'b'"},
        {"2,,a\nNone,,b\n6,,a\n", {0}, "1 -> 'a' 'b'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(outline(cases[i].text, &cases[i].options), cases[i].outline);
}

TEST_OVER(versions_are_told_apart_by_their_final_zeros, 2)
{
    const char *texts[] = {"3.10,a\n3.1,b\n3.2,a\n",
                           "3.10,a\n3.1,b\n3.2,a\n4,b\n5,a\n6,b\n7,a\n8,b\n"};
    nn_schema *schema, *copy;
    const char *remarks;
    ASSERT_OK(test_infer(texts[_i], &(nn_dataset_options){.categorical = "1"}, &schema, &remarks));
    ASSERT_HOLDS(remarks, "both '3.1' and '3.10', which are equal as numbers");
    ASSERT_OK(nn_schema_copy(schema, &copy));
    const char *cells[] = {"3.1", "3.10", "3.20"};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        double inputs[8];
        ASSERT_OK(nn_schema_encode(copy, &cells[i], inputs, NULL));
        ck_assert(inputs[i] == 1);
    }
    nn_schema_destroy(schema);
    nn_schema_destroy(copy);
}

TEST_OVER(twenty_integers_are_classes_and_more_are_values, 2)
{
    nn_buffer text = {0};
    for (int i = 0; i < 20 + _i; i++)
        nn_buffer_add(&text, "0.5,%d\n", i);
    ASSERT_HOLDS(outline(text.text, NULL), _i ? "1 -> 2" : "'18' '19'");
    nn_buffer_release(&text);
}

TEST(columns_are_listed_by_name_number_and_range)
{
    static const char text[] = "a,Body Mass,c-d,\"e,f\",g\n.1,.2,.3,.4,.5\n.6,.7,.8,.9,.0\n";
    static const char *const cases[][3] = {
        {"a", NULL, "2 3 4 5 -> 1"},
        {"body_mass", "1", "3 4 5 -> 2"},
        {"5, 1", "c-d", "2 4 -> 5 1"},
        {"e,f", "1-3", "5 -> 4"},
        {"4-", "a-Body Mass", "3 -> 4 5"},
        {NULL, "g", "1 2 3 -> 4"},
        {"z", NULL, "the data has no column 'z'; its columns are 1 to 5: a, Body Mass"},
        {NULL, "6", "the data has no column '6'"},
        {"0", NULL, "no column '0'"},
        {"3-2", NULL, "no column '3-2'"},
        {"a", "1", "both a target and ignored; see .target and .ignore"},
        {"1-", NULL, "no column for an input"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nn_dataset_options options = {.target = cases[i][0], .ignore = cases[i][1]};
        ASSERT_HOLDS(outline(text, &options), cases[i][2]);
    }
}

TEST(useless_data_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"x,y\n1,a\n2,b\noops,a\n4,b\n5,a\n", "line 4, column 1 (x): 'oops' is not a number"},
        {"x,y\n1,2\n2,3\n3,inf\n4,5\n5,6\n", "line 4, column 2 (y): 'inf' is not a number"},
        {"x,y\n1.5,a\n2.5,b\nlow,a\nlow,b\n3.5,a\n4,b\n", "'low' is not a number"},
        {"x,y\n", "no rows of data"},
        {"x,y\n1,NA\n2,\n", "no rows with a target in column 2 (y)"},
        {"1,a\n2,a\n", "only one class"},
        {"1e200,a\n-1e200,b\n", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_HOLDS(outline(cases[i][0], NULL), cases[i][1]);
    ASSERT_HOLDS(outline(pets, &(nn_dataset_options){.task = NN_TASK_REGRESS}), "needs numbers");
}

TEST_OVER(suspect_columns_draw_a_remark, 2)
{
    test_random random = {3};
    nn_buffer text = {0};
    nn_buffer_add(&text, "name,ticket,leak,noise,hue,mass,y\n");
    for (int i = 0; i < (_i ? 3000 : 40); i++) {
        double y = (double)test_random_below(&random, 3),
               blur = test_random_uniform(&random, 0, 0.9);
        nn_buffer_add(&text, "p%d,%d,%g,%g,%s,%d kg,%g\n", i, 7 * i, y + blur,
                      test_random_uniform(&random, 0, 1),
                      i == 5  ? "Red"
                      : i % 2 ? "red"
                              : "blue",
                      i % 4, _i ? 3 * (y + blur) : y);
    }
    nn_schema *schema;
    const char *remarks;
    ASSERT_OK(test_infer(text.text, NULL, &schema, &remarks));
    ck_assert_uint_eq(nn_schema_input_columns(schema), 5);
    ASSERT_HOLDS(remarks, "note: left out column 1 (name)");
    ASSERT_HOLDS(remarks, "warning: column 2 (ticket) looks like an ID");
    ASSERT_HOLDS(remarks, "warning: column 3 (leak) alone gives away the target");
    ASSERT_HOLDS(remarks, "both 'Red' and 'red'");
    ASSERT_HOLDS(remarks, "values like '0 kg'");
    ck_assert_ptr_null(strstr(remarks, "noise"));
    nn_schema_destroy(schema);
    nn_buffer_release(&text);
}

static void assert_encodes(const nn_schema *schema, const char *const *cells, const double *want,
                           size_t want_unknown)
{
    double got[4];
    size_t unknown;
    ASSERT_OK(nn_schema_encode(schema, cells, got, &unknown));
    for (size_t i = 0; i < nn_schema_inputs(schema); i++)
        ck_assert_double_eq_tol(got[i], want[i], 1e-12);
    ck_assert_uint_eq(unknown, want_unknown);
}

TEST(rows_are_standardised_filled_in_and_one_hot)
{
    nn_schema *schema;
    ASSERT_OK(test_infer(pets, NULL, &schema, NULL));
    assert_encodes(schema, (const char *[]){"5", " long", "40"}, (double[]){sqrt(1.5), 1, 0, 2}, 0);
    assert_encodes(schema, (const char *[]){NULL, "?", "None"}, (double[]){0, 0, 0, 0}, 0);
    assert_encodes(schema, (const char *[]){"3", "bald", "15,0"}, (double[]){0, 0, 0, -0.5}, 1);
    double got[4];
    ASSERT_STATUS(nn_schema_encode(schema, (const char *[]){"old", "", ""}, got, NULL),
                  ARCH_EFORMAT, "(age): 'old'");
    nn_schema_encode_numbers(schema, (double[]){NAN, 0, 10}, got);
    ck_assert(got[0] == 0 && got[1] == 1 && got[2] == 0 && got[3] == -1);
    ck_assert_uint_eq(nn_schema_decode(schema, (double[]){0.2, 0.8}), 1);
    nn_schema_destroy(schema);
}

TEST(constant_and_nearly_constant_columns_stay_finite)
{
    nn_schema *schema;
    ASSERT_OK(test_infer("5,0.3,1000.00000001,990.5\n5,0.30000000000000004,999.99999999,1010.5\n",
                         NULL, &schema, NULL));
    assert_encodes(schema, (const char *[]){"6", "0.3", "1000"}, (double[]){1, 0, 0}, 0);
    ck_assert_double_eq_tol(nn_schema_input_column(schema, 2)->scale, 1e-8, 1e-12);
    double output = 0.5;
    nn_schema_decode(schema, &output);
    ck_assert_double_eq(output, 1005.5);
    nn_schema_destroy(schema);
}

TEST_ALONE(json_is_exact_in_any_locale)
{
    static const char text[] = "\"é\"\"\\\",b,y\n0.1,*/,=1+1\n0.10000002,<b>,-9\n1e-7,x,2\n";
    nn_dataset_options options = {.reader.missing = (const char *const[]){"x", NULL},
                                  .categorical = "y"};
    nn_schema *schema, *again, *loaded;
    char *json, *json_again;
    ASSERT_OK(test_infer(text, &options, &schema, NULL));
    ASSERT_OK(nn_schema_to_json(schema, &json));
    test_comma_locale_enter();
    ASSERT_OK(test_infer(text, &options, &again, NULL));
    ASSERT_OK(nn_schema_from_json(json, &loaded));
    ASSERT_OK(nn_schema_to_json(again, &json_again));
    test_comma_locale_leave();
    ck_assert_str_eq(json, json_again);
    const nn_column *a = nn_schema_input_column(schema, 0), *b = nn_schema_input_column(loaded, 0);
    ck_assert(a->mean == b->mean && a->scale == b->scale && a->fill == b->fill);
    ck_assert_str_eq(b->name, "é\"\\");
    ck_assert_str_eq(nn_schema_label(loaded, 2), "=1+1");
    assert_encodes(loaded, (const char *[]){"x", "x"}, (double[]){0, 0, 0, 1}, 0);
    free(json);
    free(json_again);
    nn_schema_destroy(schema);
    nn_schema_destroy(again);
    nn_schema_destroy(loaded);
}

#define SCHEMA(task, input, target)                                         \
    "{\"version\":1,\"task\":\"" task "\",\"columns\":2,\"inputs\":[" input \
    "],\"targets\":[" target "]}"
#define NUMBERS(column, scale) "{\"column\":" #column ",\"fill\":0,\"mean\":0,\"scale\":" #scale "}"
#define LABELS(list, fill) "{\"column\":2,\"categories\":[" list "],\"fill\":" #fill "}"

TEST(damaged_and_newer_json_is_refused)
{
    static const char *const damaged[] = {
        "",
        "[]",
        "{\"version\":1}",
        SCHEMA("regress", "", NUMBERS(2, 1)),
        SCHEMA("regress", NUMBERS(1, 0), NUMBERS(2, 1)),
        SCHEMA("regress", NUMBERS(3, 1), NUMBERS(2, 1)),
        SCHEMA("regress", NUMBERS(2, 1), NUMBERS(2, 1)),
        SCHEMA("classify", NUMBERS(1, 1), NUMBERS(2, 1)),
        SCHEMA("classify", NUMBERS(1, 1), LABELS("\"a\",\"a\"", 0)),
        SCHEMA("classify", NUMBERS(1, 1), LABELS("\"a\",\"b\"", 2)),
    };
    nn_schema *schema;
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        ASSERT_STATUS(nn_schema_from_json(damaged[i], &schema), ARCH_EFORMAT, "damaged");
        ck_assert_ptr_null(schema);
    }
    ASSERT_STATUS(nn_schema_from_json("{\"version\":99}", &schema), ARCH_EUNSUPPORTED,
                  "version 99");
    ASSERT_OK(
        nn_schema_from_json(SCHEMA("classify", NUMBERS(1, 1), LABELS("\"a\",\"b\"", 1)), &schema));
    ck_assert_uint_eq(nn_schema_outputs(schema), 2);
    nn_schema_destroy(schema);
}

/* Version 1 kept these letters apart from their accents, and knew an ID by its nearest double. */
TEST(categories_of_version_1_still_match)
{
    static const char json[] =
        SCHEMA("regress",
               "{\"column\":1,\"fill\":2,\"categories\":[\"1234567890123456789\",\"\u03b7\u0301\","
               "\"\u1109\u1165\",\"x\"]}",
               NUMBERS(2, 1));
    static const struct {
        const char *cell;
        double units[4];
    } cases[] = {
        {"1234567890123456790", {1, 0, 0, 0}},
        {"\u03b7\u0301", {0, 1, 0, 0}},
        {"\u03ae", {0, 1, 0, 0}},
        {"\u1109\u1165", {0, 0, 1, 0}},
        {"\uc11c", {0, 0, 1, 0}},
        {"NA", {0, 0, 1, 0}},
    };
    nn_schema *schema;
    ASSERT_OK(nn_schema_from_json(json, &schema));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_encodes(schema, &cases[i].cell, cases[i].units, 0);
    nn_schema_destroy(schema);
}

TEST(a_plain_schema_changes_nothing)
{
    nn_schema *schema;
    ASSERT_STATUS(nn_schema_create(0, 1, NN_TASK_REGRESS, &schema), ARCH_EINVAL, "not 0 and 1");
    ASSERT_OK(nn_schema_create(2, 12, NN_TASK_CLASSIFY, &schema));
    assert_encodes(schema, (const char *[]){"-3", "0.25"}, (double[]){-3, 0.25}, 0);
    ck_assert_str_eq(nn_schema_label(schema, 10), "10");
    nn_schema_destroy(schema);
}
