#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/blas/sample.h"
#include "tests/support/comma_locale.h"

PROPERTY(saved_matrices_read_back_exactly, 4)
{
    /* The first two need several chunks, cut between lines and within one. */
    bool large = t->number < 2 && arch_node_count(t->node) == 4;
    size_t rows = large ? 2 : draw_size(t), columns = large ? 66000 : draw_size(t);
    const char *path = test_path(t->number % 2 ? "a.MTX" : "a.npy");
    spread_matrix *a = new_matrix(t->node, t->type, rows, columns, draw_options(t)), *b = NULL;
    spread_options options = draw_options(t);
    spread_fill_random(a, 1, -1e-3, 1e5);
    EXPECT_OK(spread_matrix_save(a, path, SPREAD_FORMAT_BY_NAME));
    EXPECT_OK(spread_matrix_load(t->node, path, t->type, &options, &b));
    spread_add(b, 1, a, -1, b);
    EXPECT_NEAR(spread_norm(b, SPREAD_NORM_MAX), 0, 0);
}

typedef struct {
    const char *text;
    size_t rows, columns;
    double values[9];
} readable;

static arch_status load_readable(arch_node *node, void *arg)
{
    const readable *file = arg;
    spread_matrix *a = NULL;
    double got[9];
    EXPECT_OK(spread_matrix_load(node, test_path("in"), ARCH_DOUBLE, NULL, &a));
    EXPECT_EQ(spread_matrix_rows(a), file->rows);
    EXPECT_EQ(spread_matrix_columns(a), file->columns);
    spread_matrix_gather(a, got, file->columns);
    for (size_t i = 0; i < file->rows * file->columns; i++)
        EXPECT_NEAR(got[i], file->values[i], 0);
    return ARCH_OK;
}

#define BANNER "%%MatrixMarket matrix "

static const readable markets[] = {
    {BANNER "array real general\n2 3\n1\n2\n3\n4\n5\n6.5", 2, 3, {1, 3, 5, 2, 4, 6.5}},
    {BANNER "array integer symmetric\n2 2\n1\n2\n3\n", 2, 2, {1, 2, 2, 3}},
    {BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
    {BANNER "coordinate real general\n2 2 3\n1 2 .5\n2 1 1D+1\n1 2 2\n", 2, 2, {0, 2.5, 10, 0}},
    {BANNER "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", 2, 2, {1, 1, 1, 0}},
    {BANNER "coordinate real symmetric\n2 2 1\n1 2 7\n", 2, 2, {0, 7, 7, 0}},
    {BANNER "coordinate real general\n1 2 0\n", 1, 2, {0, 0}},
    {"\xef\xbb\xbf%%matrixmarket MATRIX Array Real General\r\n% note\r\n\r\n 1\t2 \r\n+1\r\n% "
     "note\r\n-2\r\n\r\n",
     1,
     2,
     {1, -2}},
    {BANNER "array real general\r1 2\r1\r2\r", 1, 2, {1, 2}},
};

TEST_OVER(matrix_market_files_are_read, COUNT_OF(markets))
{
    test_write_text("in", markets[_i].text);
    test_run_on(2, 2, load_readable, (void *)&markets[_i]);
}

static void write_npy(const char *dictionary, const void *data, size_t size)
{
    char file[256] = "\x93NUMPY\x01";
    int length = snprintf(file + 10, 128, "%s\n", dictionary);
    file[8] = (char)length;
    memcpy(file + 10 + length, data, size);
    test_write_file("in", file, 10 + (size_t)length + size);
}

#define NPY(descr, order, shape) \
    "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }"
#define BYTES(text) text, sizeof(text) - 1

static const struct {
    readable file;
    const char *data;
    size_t size;
} arrays[] = {
    {{NPY("|u1", "False", "(2, 3)"), 2, 3, {1, 2, 3, 4, 5, 255}}, BYTES("\1\2\3\4\5\377")},
    {{NPY("|i1", "True", "(2, 3)"), 2, 3, {1, 3, 5, 2, 4, -1}}, BYTES("\1\2\3\4\5\377")},
    {{NPY(">i2", "False", "(2,)"), 2, 1, {258, -2}}, BYTES("\1\2\377\376")},
    {{NPY("<u4", "False", "(1L, 1L)"), 1, 1, {4294967295.0}}, BYTES("\377\377\377\377")},
    {{NPY("<i8", "False", "()"), 1, 1, {-256}}, BYTES("\0\377\377\377\377\377\377\377")},
    {{NPY("|b1", "False", "(1, 2)"), 1, 2, {1, 0}}, BYTES("\1\0")},
    {{NPY("<f2", "False", "(2,)"), 2, 1, {-2.5, 0x1p-24}}, BYTES("\0\301\1\0")},
    {{NPY(">f4", "False", "(1,)"), 1, 1, {1.5}}, BYTES("\77\300\0\0")},
    {{NPY("<f4", "False", "(1,)"), 1, 1, {1.5}}, BYTES("\0\0\300\77")},
    {{NPY(">f8", "False", "(1,)"), 1, 1, {-2}}, BYTES("\300\0\0\0\0\0\0\0")},
    {{NPY("<f8", "True", "(0, 3)"), 0, 3, {0}}, BYTES("")},
};

TEST_OVER(npy_files_are_read, COUNT_OF(arrays))
{
    write_npy(arrays[_i].file.text, arrays[_i].data, arrays[_i].size);
    test_run_on(2, 2, load_readable, (void *)&arrays[_i].file);
}

typedef struct {
    const char *text, *cause;
} faulty;

static arch_status load_faulty(arch_node *node, void *arg)
{
    spread_matrix *a = NULL;
    EXPECT_STATUS(spread_matrix_load(node, test_path("in"), ARCH_FLOAT, NULL, &a), ARCH_EFORMAT,
                  test_path("in"), ((const faulty *)arg)->cause);
    EXPECT(!a);
    return ARCH_OK;
}

static const faulty faults[] = {
    {"", "is empty"},
    {"1,2\n3,4\n", "neither"},
    {"\x1f\x8b", "gzip"},
    {BANNER "array complex general\n1 1\n1 0\n", "complex"},
    {BANNER "array real symmetric\n2 3\n", "cannot be 2 x 3"},
    {BANNER "array real general\n900000 900000\n1\n", "cut off"},
    {BANNER "coordinate real general\n900000 900000 99999999\n1 1 1\n", "promises 99999999"},
    {BANNER "array real general\n2 2\n1 2\n3 4\n", "line 3: found 2 fields"},
    {BANNER "array real general\n1 1\n1,5\n", "line 3: '1,5' is not a number"},
    {BANNER "array real general\n1 1\n1e60\n", "too large for a float"},
    {BANNER "coordinate real general\n2 2 2\n1 1 1\n", "1 of its 2 entries"},
    {BANNER "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: more than"},
    {BANNER "coordinate real general\n2 2 1\n0 1 1\n", "line 3: (0, 1) lies outside"},
    {BANNER "coordinate real general\n2 -2 1\n", "line 2: '-2'"},
    {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "one triangle"},
    {NPY("|O", "False", "(2,)"), "pickled"},
    {NPY("<c8", "False", "(2,)"), "complex"},
    {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (2,), }", "records"},
    {NPY("<f4", "False", "(2, 2, 2)"), "3 dimensions"},
    {NPY("<f4", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"),
     "33 dimensions, over the limit of 32"},
    {NPY("<f4", "False", "(900000, 900000)"), "cut off"},
    {NPY("<f4", "False", "(9999999999999, 9999999999999)"), "impossibly large"},
    {"{'descr': '<f4', 'shape': (2,", "damaged"},
};

TEST_OVER(a_faulty_file_fails_on_every_node_with_its_cause, COUNT_OF(faults))
{
    if (faults[_i].text[0] == '{')
        write_npy(faults[_i].text, BYTES("\0\0\0\0"));
    else
        test_write_text("in", faults[_i].text);
    test_run_on(2, 2, load_faulty, (void *)&faults[_i]);
}

TEST(null_bytes_in_a_number_are_damage)
{
    test_write_file("in", BYTES(BANNER "array real general\n1 1\n1\0\0005\n"));
    test_run_on(2, 2, load_faulty, &(faulty){.cause = "line 3: null bytes"});
}

static arch_status load_from_pipe(arch_node *node, void *cause)
{
    spread_matrix *a = NULL;
    arch_status status = spread_matrix_load(node, "/dev/stdin", ARCH_DOUBLE, NULL, &a);
    EXPECT_STATUS(status, cause ? ARCH_EFORMAT : ARCH_OK, cause);
    EXPECT(cause || *(double *)spread_matrix_local(a).data == 125);
    return ARCH_OK;
}

/* The honest file has more bytes than entries, so its number lies across what was read ahead. */
TEST_ALONE_OVER(a_pipe_is_held_to_its_header, 2)
{
    const char *text = _i ? BANNER "array real general\n900000 900000\n1\n"
                          : BANNER "array real general\n1 1\n125\n";
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], text, strlen(text)) > 0);
    ck_assert(close(ends[1]) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    test_run_on(1, 1, load_from_pipe, _i ? "only 2 bytes follow" : NULL);
}

TEST(an_endless_line_is_refused)
{
    enum { LENGTH = (1 << 20) + 1 };
    char *line = arch_alloc(NULL, LENGTH, 1);
    test_write_file("in", line, LENGTH);
    arch_free(line);
    test_run_on(2, 2, load_faulty, &(faulty){.cause = "line 1: longer than the limit of 1048576"});
}

TEST(a_header_beyond_the_limit_is_not_called_damaged)
{
    test_write_file("in", BYTES("\x93NUMPY\2\0\0\0\2\0"));
    test_run_on(2, 2, load_faulty, &(faulty){.cause = "131084 bytes, over the limit of 65536"});
}

static arch_status save_as_csv(arch_node *node, void *path)
{
    spread_vector *x;
    TRY(spread_vector_create(node, ARCH_DOUBLE, 3, &x));
    EXPECT_STATUS(spread_matrix_save(x, path, SPREAD_FORMAT_BY_NAME), ARCH_EINVAL, ".CSV", ".npy");
    EXPECT(access(path, F_OK) != 0);
    arch_barrier(arch_world(node));
    return spread_matrix_save(x, path, SPREAD_FORMAT_NPY);
}

TEST(the_ending_of_another_format_is_refused_unless_the_format_is_named)
{
    test_run_on(2, 2, save_as_csv, (void *)test_path("x.CSV"));
}

TEST(utf16_is_read)
{
    char wide[256] = "\xff\xfe";
    size_t length = strlen(markets[0].text);
    for (size_t i = 0; i < length; i++)
        wide[2 + 2 * i] = markets[0].text[i];
    test_write_file("in", wide, 2 + 2 * length);
    test_run_on(2, 2, load_readable, (void *)&markets[0]);
}

TEST_OVER(a_double_too_large_for_a_float_is_refused, 2)
{
    /* Infinity, 1e300, 0 and 0. */
    const char data[32] = "\x7f\xf0\0\0\0\0\0\0\x7e\x37\xe4\x3c\x88\0\x75\x9c";
    const faulty files[] = {{NPY(">f8", "False", "(2, 2)"), "row 1, column 2 is too large"},
                            {NPY(">f8", "True", "(2, 2)"), "row 2, column 1 is too large"}};
    write_npy(files[_i].text, data, sizeof data);
    test_run_on(2, 2, load_faulty, (void *)&files[_i]);
}

static arch_status load_cyclic_and_save(arch_node *node, void *arg)
{
    (void)arg;
    spread_vector *x = NULL;
    const spread_options cyclic = {.distribution = SPREAD_ROWS, .block_rows = 1};
    EXPECT_OK(spread_matrix_load(node, test_path("in"), ARCH_FLOAT, &cyclic, &x));
    return spread_matrix_save(x, test_path("out"), SPREAD_FORMAT_NPY);
}

TEST_ALONE(a_vector_keeps_its_one_dimension_in_any_distribution)
{
    write_npy(NPY("|u1", "False", "(3,)"), BYTES("\1\2\3"));
    test_run_on(2, 1, load_cyclic_and_save, NULL);
    char *npy = test_read_file(test_path("out"), NULL);
    ck_assert_ptr_nonnull(strstr(npy + 10, "'shape': (3,)"));
    free(npy);
}

static arch_status use_missing_folder(arch_node *node, void *arg)
{
    (void)arg;
    const char *path = test_path("missing/a.npy");
    spread_matrix *a = new_matrix(node, ARCH_FLOAT, 2, 2, (spread_options){0}), *b = NULL;
    EXPECT_STATUS(spread_matrix_save(a, path, SPREAD_FORMAT_NPY), ARCH_EIO, path, "No such file");
    EXPECT_STATUS(spread_matrix_load(node, path, ARCH_FLOAT, NULL, &b), ARCH_EIO, path,
                  "No such file");
    return ARCH_OK;
}

TEST(a_missing_file_fails_on_every_node)
{
    test_run_on(2, 2, use_missing_folder, NULL);
}

static arch_status save_vector(arch_node *node, void *arg)
{
    (void)arg;
    spread_vector *x = NULL;
    EXPECT_OK(spread_vector_create(node, ARCH_FLOAT, 3, &x));
    spread_matrix_scatter(x, 0, (const float[]){0.5F, -0.0F, INFINITY}, 1);
    EXPECT_OK(spread_matrix_save(x, test_path("x.npy"), SPREAD_FORMAT_BY_NAME));
    EXPECT_OK(spread_matrix_save(x, test_path("x"), SPREAD_FORMAT_MATRIX_MARKET));
    EXPECT_OK(spread_matrix_load(node, test_path("x"), ARCH_FLOAT, NULL, &x));
    EXPECT_NEAR(spread_matrix_get(x, 0, 0), 0.5, 0);
    EXPECT(signbit(spread_matrix_get(x, 1, 0)) && isinf(spread_matrix_get(x, 2, 0)));
    return ARCH_OK;
}

TEST_ALONE_OVER(files_are_written_as_their_formats_ask_in_any_locale, 2)
{
    if (_i == 1)
        test_comma_locale_enter();
    test_run_on(2, 2, save_vector, NULL);
    if (_i == 1)
        test_comma_locale_leave();

    size_t size;
    char *npy = test_read_file(test_path("x.npy"), &size),
         *market = test_read_file(test_path("x"), NULL);
    ck_assert_uint_eq(size, 128 + 3 * sizeof(float));
    ck_assert_ptr_nonnull(strstr(npy + 10, "f4', 'fortran_order': False, 'shape': (3,), }"));
    ck_assert_str_eq(market, BANNER "array real general\n3 1\n0.5\n-0\ninf\n");
    free(npy);
    free(market);
}

static const struct {
    const char *name;
    size_t size;
    double norm; /* Frobenius, from SciPy */
} published[] = {
    {"LFAT5", 14, 25132818.099574342},
    {"full", 3, 1.6561784324160245},
    {"nist_ex1", 5, 377.5602238385288},
    {"west0067", 67, 13.121668969819032},
};

static arch_status load_published(arch_node *node, void *folder)
{
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        char path[4096];
        spread_matrix *a = NULL;
        snprintf(path, sizeof path, "%s/mtx/%s.mtx", (const char *)folder, published[i].name);
        EXPECT_OK(spread_matrix_load(node, path, ARCH_DOUBLE, NULL, &a));
        EXPECT_EQ(spread_matrix_rows(a), published[i].size);
        EXPECT_NEAR(spread_norm(a, SPREAD_NORM_EUCLID) / published[i].norm, 1, 1e-13);
    }
    return ARCH_OK;
}

TEST_OVER(published_matrices_have_their_norms, getenv("DATA") && *getenv("DATA"))
{
    test_run_on(4, 8, load_published, getenv("DATA"));
}
