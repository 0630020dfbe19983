#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"

#include <stdlib.h>
#include <string.h>

static const char *read_text(const char *text, const nn_reader_options *options)
{
    return test_transcribe(text, strlen(text), options);
}

TEST(a_table_reads_the_same_however_it_was_saved)
{
    static const test_bytes saved[] = {
        BYTES("x,y,kind\n1.5,-2,café\n3,NA,tea\n"),
        BYTES("x,y,kind\r\n1.5,-2,café\r\n3,,tea"),
        BYTES("x,y,kind\r1.5,-2,café\r3,?,tea\r\x1A"),
        BYTES("\xEF\xBB\xBFx;y;kind\n1,5;-2;café\n3;;tea\n"),
        BYTES("x\ty\tkind\n1,5\t-2\tcafé\n3\t\ttea\n"),
        BYTES("x|y|kind\n1.5|-2|café\n3|n/a|tea\n"),
        BYTES("  x    y\tkind\n 1.5  -2 café \n 3\t\tNA   tea\n"),
        BYTES("x y kind\n1,5 -2 café\n3 NA tea\n"),
        BYTES("\"x\",\"y\",\"kind\"\n\"1,5\",\"-2\",\"café\"\n\"3\",\"\",\"tea\"\n"),
        BYTES("x , y , kind \n 1.5 , -2 , \"café\" \n3, , tea\n"),
        BYTES("x,y,kind\n1.5,−2,cafe\xCC\x81\n３,,ｔea\xC2\xA0\0\n"),
        BYTES("\nx,y,kind\n\n1.5,-2,café\n  \n,,\n3,,tea\n\n,,\n"),
        BYTES("x,y,kind,\n1.5,-2,café,\n3,,tea,\n"),
        BYTES("x,y,kind\n1.5,-2,café,\n3,,tea,\n"),
        BYTES("Drinks of 2024\n\nx,y,kind\n1.5,-2,café\n3,,tea\n"),
        BYTES("Drinks,,\n,,\nSizes,,Names\nx,y,kind\n1.5,-2,café\n3,,tea\n"),
        BYTES("x,y,kind\nml,g,\n1.5,-2,café\n3,,tea\n"),
        BYTES("# by \"me, 2024\n%%\nx,y,kind\n1.5,-2,café\n#9,9,soup\n// more\n3,,tea\n"),
        BYTES("# x,y,kind\n1.5,-2,café\n3,,tea\n"),
        BYTES("#x y kind\n1.5 -2 café\n3 ? tea\n"),
        BYTES("sep=;\nx;y;kind\n1.5;-2;café\n3;;tea\n"),
        BYTES("```csv\nx,y,kind\n1.5,-2,café\n3,,tea\n```\n"),
        BYTES("x | y | kind\n--|---|---\n1.5 | -2 | café\n3 | | tea\n"),
        BYTES("x,y,kind\n15e-1,(2),café\nx,y,kind\n+3.0,,tea\n"),
    };
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        const char *got = test_transcribe(saved[i].data, saved[i].size, NULL);
        ck_assert_msg(strcmp(got, "[x,y,kind] 1.5,-2,café; 3,?,tea") == 0, "case %zu: %s", i, got);
    }
}

TEST(headers_titles_and_quotes_are_told_from_data)
{
    static const char *const cases[][2] = {
        {"6,1", "6,1"},
        {"a,b\n-,-\n1,2\n3,4\n", "[a,b] 1,2; 3,4"},
        {"a,b\n-,-\n1,-\n3,4\n5,6\n", "[a,b] -,-; 1,-; 3,4; 5,6"},
        {"5,0,a\n5,1,b\n", "5,0,a; 5,1,b"},
        {"1,2,3\n4.5,5.5,6.5\n", "1,2,3; 4.5,5.5,6.5"},
        {"y\n1\n0\n", "[y] 1; 0"},
        {"a\tb\tc\n\t1\t2\n\t3\t4\n", "[a,b,c] ?,1,2; ?,3,4"},
        {"My data\n1 2 3\n4 5 6\n", "1,2,3; 4,5,6"},
        {"# my own data\n1 2 3\n4 5 6\n", "1,2,3; 4,5,6"},
        {"a,NA,NA\nb,1,2\nc,3,4\n", "a,?,?; b,1,2; c,3,4"},
        {",x\n0,7\n1,8\n", "[,x] 0,7; 1,8"},
        {"\"x\" \"y\"\n\"1\" 7 8\n\"2\" 9 5\n", "[,x,y] 1,7,8; 2,9,5"},
        {"x\ty\n1\t7\t8\n2\t9\t5\n", "[,x,y] 1,7,8; 2,9,5"},
        {",0,1\n0,7,1\n1,8,0\n", "[,0,1] 0,7,1; 1,8,0"},
        {",y\n0,a\n1,b\n", "[,y] 0,a; 1,b"},
        {",0,1\n7,7,1\n7,8,0\n", "?,0,1; 7,7,1; 7,8,0"},
        {"0,1,2\n5,9,0\n7,3,1\n4,4,0\n2,8,1\n6,1,1\n", "0,1,2; 5,9,0; 7,3,1; 4,4,0; 2,8,1; 6,1,1"},
        {"0,1,2\n8,9,0\n7,3,1\n9,4,0\n7,8,1\n8,1,1\n", "[0,1,2] 8,9,0; 7,3,1; 9,4,0; 7,8,1; 8,1,1"},
        {"1,2,3\n2,4,6\n3,6,9\n4,8,12\n5,10,15\n6,12,18\n",
         "1,2,3; 2,4,6; 3,6,9; 4,8,12; 5,10,15; 6,12,18"},
        {"x\n\"\"\n1\n\n\"\"\n2\n", "[x] ?; 1; ?; 2"},
        {"id,2019,2020,2021\n7,1,1,1\n8,2,2,2\n", "[id,2019,2020,2021] 7,1,1,1; 8,2,2,2"},
        {"0,1,2\n.5,.5,.5\n.5,.5,.5\n.5,.5,.5\n.5,.5,.5\n.5,.5,.5\n",
         "[0,1,2] 0.5,0.5,0.5; 0.5,0.5,0.5; 0.5,0.5,0.5; 0.5,0.5,0.5; 0.5,0.5,0.5"},
        {"hue,ok\nred,y\nblue,n\nred,y\nblue,n\n", "[hue,ok] red,y; blue,n; red,y; blue,n"},
        {"red,y\nblue,n\nred,y\nblue,n\n", "red,y; blue,n; red,y; blue,n"},
        {"#ff0000,1\n#00ff00,2\n", "#ff0000,1; #00ff00,2"},
        {"#,x\n1,2\n#N/A,3\n#DIV/0!,4\n5,6\n7,8\n9,1\n",
         "[#,x] 1,2; ?,3; #DIV/0!,4; 5,6; 7,8; 9,1"},
        {"\"a\nb\",c\n1,\"x,\n\"\"y\"\"\"\n2,12\" pipe\n", "[a\nb,c] 1,x,\n\"y\"; 2,12\" pipe"},
        {"New York,1\nSan Jose,2\n", "New York,1; San Jose,2"},
        {"a;b,1,2\nc;d,3,4\n", "a;b,1,2; c;d,3,4"},
        {"12:30 1 2\n12:45 3 4\n", "12:30,1,2; 12:45,3,4"},
        {"\"1,234\",0.5\n\"2,000.5\",1\n", "1234,0.5; 2000.5,1"},
        {"1.234;0,5\n1,234;1\n", "1234,0.5; 1.234,1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(read_text(cases[i][0], NULL), cases[i][1]);
}

TEST(a_doubt_names_the_flag_that_settles_it)
{
    static const struct {
        const char *text, *flag;
        nn_reader_options options;
        const char *settled;
    } cases[] = {
        {"1,234;7\n2,500;8\n", ".decimal", {.decimal = ','}, "1.234,7; 2.5,8"},
        {"1,234;7\n2,500;8\n", ".decimal", {.decimal = '.'}, "1234,7; 2500,8"},
        {"10,20,30,y\n1,1,1,a\n1,1,1,b\n1,1,1,a\n1,1,1,b\n1,1,1,a\n",
         "NN_HEADER_YES",
         {.header = NN_HEADER_YES},
         "[10,20,30,y] 1,1,1,a; 1,1,1,b; 1,1,1,a; 1,1,1,b; 1,1,1,a"},
        {"2019,2020,2021\n1,1,1\n2,1,1\n1,1,1\n1,1,1\n1,1,1\n",
         "NN_HEADER_YES",
         {.header = NN_HEADER_YES},
         "[2019,2020,2021] 1,1,1; 2,1,1; 1,1,1; 1,1,1; 1,1,1"},
        {"a,b\nc,d\n", "NN_HEADER_YES", {.header = NN_HEADER_YES}, "[a,b] c,d"},
        {"a,b\nc,d\n", "NN_HEADER_NO", {.header = NN_HEADER_NO}, "a,b; c,d"},
        {"1,x,3\n4,5,6\n7,8,9\n", "NN_HEADER_NO", {.header = NN_HEADER_NO}, "1,x,3; 4,5,6; 7,8,9"},
        {"2,4\n1,2,3,4\n5,6,7,8\n", ".skip = 1", {.skip = 1}, "1,2,3,4; 5,6,7,8"},
        {"a,b\n1,2,3\n4,5,6\n", ".skip = 1", {.skip = 1}, "1,2,3; 4,5,6"},
        {"\"elbow\t1\ntee\t2\npipe 12\"\t3\n",
         "line 1: a quote opens here and closes in line 3",
         {.quotes = NN_QUOTES_NO},
         "\"elbow,1; tee,2; pipe 12\",3"},
        {"0,z\n1,\"a\n2,b\"\n3,c\n",
         "NN_QUOTES_YES",
         {.quotes = NN_QUOTES_YES},
         "0,z; 1,a\n2,b; 3,c"},
        {"n,k\n0,z\n1,\"\n2,\"\n3,c\n",
         "NN_QUOTES_NO",
         {.quotes = NN_QUOTES_NO},
         "[n,k] 0,z; 1,\"; 2,\"; 3,c"},
        {"a,y\n\"b,n\na,y\nb\",n\na,y\n",
         "NN_QUOTES_NO",
         {.quotes = NN_QUOTES_NO},
         "a,y; \"b,n; a,y; b\",n; a,y"},
        {"1,a\n2,\"b\n3,c\n", "NN_QUOTES_NO", {.quotes = NN_QUOTES_NO}, "1,a; 2,\"b; 3,c"},
        {"a,1\nb,2\nc,4\nTotal,9\n",
         "line 4 could be a row of totals",
         {.totals = NN_TOTALS_DROP},
         "a,1; b,2; c,4"},
        {"a,1\nb,2\nc,4\nTotal,9\n",
         "NN_TOTALS_KEEP",
         {.totals = NN_TOTALS_KEEP},
         "a,1; b,2; c,4; Total,9"},
        {"1,2,9\n1,1,8\n1,2,7\n1,1,6\n1,2,5\n,8,35\n",
         "line 6 could be",
         {.totals = NN_TOTALS_DROP},
         "1,2,9; 1,1,8; 1,2,7; 1,1,6; 1,2,5"},
        {"4 2 1\n0 0 0\n0 1 1\n",
         ".format = \"table\"",
         {.format = "table"},
         "4,2,1; 0,0,0; 0,1,1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_HOLDS(read_text(cases[i].text, NULL), cases[i].flag);
        ck_assert_str_eq(read_text(cases[i].text, &cases[i].options), cases[i].settled);
    }
}

TEST(a_row_that_is_labelled_as_totals_and_holds_them_is_no_data)
{
    static const char *const cases[][2] = {
        {"k,x,y\na,1,5\nb,2.5,6\nTotal,3.5,11\n", "[k,x,y] a,1,5; b,2.5,6"},
        {"1;1;a\n2;2;b\n3;4;a\nSumme:;7;\n", "1,1,a; 2,2,b; 3,4,a"},
        {"a,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nGRAND TOTAL,12\n", "a,1; b,2; c,4; d,5"},
        {"hdl,1\ntotal,5\nldl,2\ntotal,8\n", "hdl,1; total,5; ldl,2; total,8"},
        {"a,1\nb,2\nc,3\n", "a,1; b,2; c,3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(read_text(cases[i][0], NULL), cases[i][1]);
}

TEST(lines_of_prose_in_quotes_are_one_field)
{
    ck_assert_str_eq(read_text("\"Well, yes\nand no\",1\nok,2\n", NULL),
                     "Well, yes\nand no,1; ok,2");
    ck_assert_str_eq(read_text("\"Well, yes\nand no\",a\nok,a\nok,a\n", NULL),
                     "Well, yes\nand no,a; ok,a; ok,a");
}

/* Wherever two strays fall, all rows come back or the file is refused. */
TEST_OVER(stray_quotes_never_swallow_rows, 4)
{
    test_random random = {(uint64_t)_i};
    char separator = ",;\t "[_i];
    for (int trial = 0; trial < 300; trial++) {
        nn_buffer file = {0};
        size_t opens = test_random_below(&random, 36), closes = test_random_below(&random, 36);
        nn_buffer_add(&file, "part%cx%cy\n", separator, separator);
        for (size_t cell = 0; cell < 36; cell++)
            nn_buffer_add(&file, "%s%s%s%c", cell == opens ? "\"" : "", cell % 3 == 1 ? "7" : "tee",
                          cell == closes ? "\"" : "", cell % 3 == 2 ? '\n' : separator);
        const char *got = test_transcribe(file.text, file.size, NULL);
        size_t rows = 1;
        for (const char *at = got; (at = strstr(at, "; ")); at++)
            rows++;
        ck_assert_msg(rows == 12 || (strstr(got, "error: ") == got && strstr(got, "line ")),
                      "%s gave %s", file.text, got);
        nn_buffer_release(&file);
    }
}

TEST(a_model_is_not_read_as_a_table)
{
    static const char model[] =
        "\x90\5\0\0\0\0\0\0{\"__metadata__\":{\"format\":\"pt\",\"a\":\"b\"}}";
    ASSERT_HOLDS(test_transcribe(model, sizeof model - 1, NULL), "such as a model");
}

TEST(the_users_marks_are_missing_too)
{
    nn_reader_options options = {.missing = (const char *const[]){"-999", "unknown", NULL}};
    ck_assert_str_eq(read_text("unknown,-999.0\n1,2\n", &options), "?,?; 1,2");
}

TEST(a_broken_table_names_its_line)
{
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"\n# nothing\n", "no rows"},
        {"a,b,c\n1,2,3\n\n4,5,6\n7,8", "line 5 has 2 fields, but the table has 3"},
        {"1,2\n3,4\n5,6,7\n", "line 3 has 3 fields, but the table has 2"},
        {"1,x,3\n4,5,6\n", "line 1, column 2: 'x' could be a name"},
        {"1,a\"\n2,b\n3\",\"c\n", "line 3: a quote"},
        {"\"part,x\na,1\nb,2\n12\",3\nc,4\n", "line 1: a quote opens here and closes in line 4"},
        {"1,2,3\n4\n", "line 2 has 1 field"},
        {"1,a\n2,b\n3,\"c\n4,d\n", "line 3: a quote"},
        {"1,a\n2,b\n3,\"c\n4,d\n5,\"e\"\n", "line 3: a quote"},
        {"\x80\4\x95 and so on", "pickle"},
        {"\1\2\3\4\5\6\7", "neither text"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_HOLDS(read_text(cases[i][0], NULL), cases[i][1]);
}

/* Long enough that line ends and quotes fall across the reader's chunks. */
TEST_OVER(random_tables_come_back_as_written, 4)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", "\r\n"};
    static const char *const words[][2] = {{"oak", "oak"},
                                           {"\"a;b,\tc|\"", "a;b,\tc|"},
                                           {"\"two\r\nlines\"", "two\nlines"},
                                           {"", "?"}};
    test_random random = {(uint64_t)_i};
    char separator = ",;\t|"[_i];
    nn_buffer file = {0}, want = {0};
    for (int row = 0; row < 12000; row++) {
        double number = (double)test_random_below(&random, 100000) / 8 - 5000;
        const char *const *word = words[test_random_below(&random, COUNT_OF(words))];
        nn_buffer_add(&file, "%.12g%c%s%c%d%s", number, separator, word[0], separator, row,
                      ends[_i]);
        nn_buffer_add(&want, "%s%.12g,%s,%d", row ? "; " : "", number, word[1], row);
    }
    ck_assert(strcmp(test_transcribe(file.text, file.size, NULL), want.text) == 0);
    nn_buffer_release(&file);
    nn_buffer_release(&want);
}
