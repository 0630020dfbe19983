#include "nn/base/text_impl.h"
#include "tests/nn/data_support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const arch_options machines[] = {
    {.rows = 1, .columns = 1},
    {.rows = 3, .columns = 5, .private_memory = ARCH_ON},
    {.rows = 4, .columns = 8},
};

/* Enough rows for several chunks, and a prime, so that the blocks are ragged. */
enum { ROWS = 10007, INPUTS = 4, CLASSES = 3 };

static double raw_value(size_t row)
{
    return (double)(row * 37 % 101) / 4;
}

static double element(spread_matrix *matrix, size_t local_row, size_t column)
{
    spread_block block = spread_matrix_local(matrix);
    size_t at = local_row * block.stride + column;
    return spread_matrix_type(matrix) == ARCH_FLOAT ? ((float *)block.data)[at]
                                                    : ((double *)block.data)[at];
}

static void expect_table(const nn_dataset *data)
{
    double mean = 0, variance = 0;
    for (size_t row = 0; row < ROWS; row++)
        mean += raw_value(row) / ROWS;
    for (size_t row = 0; row < ROWS; row++)
        variance += pow(raw_value(row) - mean, 2) / ROWS;

    spread_matrix *inputs = nn_dataset_inputs(data), *targets = nn_dataset_targets(data);
    EXPECT_EQ(nn_dataset_rows(data), ROWS);
    EXPECT_EQ(spread_matrix_columns(inputs), INPUTS);
    size_t first, count = nn_dataset_local_rows(data, &first);
    for (size_t i = 0, row = first; i < count; i++, row++) {
        EXPECT_NEAR(element(inputs, i, 0), (raw_value(row) - mean) / sqrt(variance),
                    spread_matrix_type(inputs) == ARCH_FLOAT ? 1e-6 : 1e-12);
        EXPECT(element(inputs, i, 1) == 0 && element(inputs, i, 2 + row % 2) == 1 &&
               element(inputs, i, 3 - row % 2) == 0);
        EXPECT_EQ(nn_dataset_classes(data)[i], row % CLASSES);
        for (size_t j = 0; j < CLASSES; j++)
            EXPECT(element(targets, i, j) == (j == row % CLASSES));
    }
    EXPECT_EQ(nn_dataset_class_counts(data)[2], ROWS / CLASSES);
}

static arch_status load_table(arch_node *node, void *path)
{
    nn_dataset *data, *again;
    EXPECT_OK(nn_dataset_load(node, path, NULL, &data));
    expect_table(data);
    EXPECT(strstr(nn_dataset_account(data), "10007 rows from "));
    EXPECT(
        strstr(nn_dataset_account(data), "3 classes in y: 2 (3336), 4 (3336), 6 (3335)\nnote: "));
    EXPECT(strcmp(nn_dataset_remarks(data),
                  "note: filled in 1 missing value: 1 in column 2 (five)\n"
                  "note: dropped 1 row without a target\n") == 0);

    nn_dataset_options options = {.type = ARCH_DOUBLE, .schema = nn_dataset_schema(data)};
    EXPECT_OK(nn_dataset_load(node, path, &options, &again));
    nn_dataset_destroy(data);
    expect_table(again);
    nn_dataset_destroy(again);
    return ARCH_OK;
}

TEST_OVER(every_row_reaches_its_owner_encoded, COUNT_OF(machines))
{
    nn_buffer text = {0};
    nn_buffer_add(&text, "x,five,side,y\n1e9,6,top,\n");
    for (size_t row = 0; row < ROWS; row++)
        nn_buffer_add(&text, "%g,%s,%s,%zu\n", raw_value(row), row == 77 ? "?" : "5",
                      row % 2 ? "right" : "left", 2 + row % CLASSES * 2);
    const char *path = test_write_text("table.csv", text.text);
    nn_buffer_release(&text);
    test_run(&machines[_i], load_table, (void *)path);
}

static arch_status load_images(arch_node *node, void *arg)
{
    (void)arg;
    nn_dataset *data;
    const char *images = test_path("images.gz");
    EXPECT_STATUS(nn_dataset_load(node, images, NULL, &data), ARCH_EFORMAT, "in .targets");
    nn_dataset_options options = {.targets = test_path("short"), .scale = NN_SCALE_NONE};
    EXPECT_STATUS(nn_dataset_load(node, images, &options, &data), ARCH_EFORMAT, "has 2 rows",
                  "short has 1");
    options.targets = test_path("absent");
    EXPECT_STATUS(nn_dataset_load(node, images, &options, &data), ARCH_EIO, "absent",
                  "No such file");
    EXPECT(!data);

    options.targets = test_path("labels");
    EXPECT_OK(nn_dataset_load(node, images, &options, &data));
    EXPECT(spread_matrix_get(nn_dataset_inputs(data), 1, 1) == 255);
    EXPECT(spread_matrix_get(nn_dataset_targets(data), 0, 1) == 1);
    EXPECT(strcmp(nn_schema_label(nn_dataset_schema(data), 1), "9") == 0);
    arch_barrier(arch_world(node));
    nn_dataset_destroy(data);
    return ARCH_OK;
}

TEST_OVER(images_need_labels_that_match, COUNT_OF(machines))
{
    size_t size;
    unsigned char *packed =
        fuzz_pack("gzip", "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\xFF", 20, &size);
    test_write_file("images.gz", packed, size);
    free(packed);
    test_write_file("labels", "\0\0\x08\1\0\0\0\2\x09\0", 10);
    test_write_text("short", "9\n");
    test_run(&machines[_i], load_images, NULL);
}

static arch_status load_new_labels(arch_node *node, void *path)
{
    nn_schema *schema;
    nn_dataset *data;
    EXPECT_OK(nn_schema_create(1, 2, NN_TASK_CLASSIFY, &schema));
    EXPECT_OK(nn_dataset_load(node, path, &(nn_dataset_options){.schema = schema}, &data));
    EXPECT_EQ(nn_dataset_rows(data), 2);
    EXPECT_EQ(nn_dataset_unknown_labels(data), 3);
    nn_dataset_destroy(data);
    nn_schema_destroy(schema);
    return ARCH_OK;
}

TEST(every_node_knows_how_many_rows_had_an_unknown_label)
{
    const char *path = test_write_text("new", "5,0\n4,7\n3,1\n2,8\n1,\n9,7\n");
    test_run_on(2, 2, load_new_labels, (void *)path);
}

static arch_status load_decimal_commas(arch_node *node, void *arg)
{
    (void)arg;
    nn_dataset *data;
    nn_dataset_options options = {.targets = test_path("y"), .scale = NN_SCALE_NONE};
    EXPECT_OK(nn_dataset_load(node, test_path("x"), &options, &data));
    EXPECT_EQ(spread_matrix_columns(nn_dataset_targets(data)), 1);
    EXPECT(spread_matrix_get(nn_dataset_targets(data), 1, 0) == 2.125);
    nn_dataset_destroy(data);
    return ARCH_OK;
}

TEST(a_lone_column_of_targets_has_the_decimal_comma_of_its_inputs)
{
    test_write_text("x", "0,5;1\n2;3\n");
    test_write_text("y", "1,375\n2,125\n");
    test_run_on(1, 3, load_decimal_commas, NULL);
}

static arch_status load_vast(arch_node *node, void *path)
{
    nn_dataset *data;
    return nn_dataset_load(node, path, &(nn_dataset_options){.type = ARCH_DOUBLE}, &data);
}

TEST_ALONE(a_sparse_file_too_large_for_memory_is_refused_unread)
{
    nn_buffer text = {0};
    for (size_t row = 0; row <= arch_memory_limit() / 8000000; row++)
        nn_buffer_add(&text, "1 1000000:1\n");
    const char *path = test_write_text("vast", text.text);
    nn_buffer_release(&text);
    test_run_fails(TEST_GRID(1, 2), load_vast, (void *)path, ARCH_ENOMEM, "of 1000001 values");
}

static arch_status copy_arrays(arch_node *node, void *arg)
{
    (void)arg;
    const double inputs[] = {0.1, 2, NAN, 4, 0.3, 1e300}, targets[] = {-1, 1, 1};
    nn_arrays arrays = {3, 2, 1, inputs, targets, .type = ARCH_DOUBLE};
    const nn_arrays *own = arch_node_id(node) == 0 ? &arrays : NULL;
    nn_dataset_options options = {.task = NN_TASK_REGRESS, .scale = NN_SCALE_NONE};
    nn_schema *plain;
    nn_dataset *data;
    EXPECT_STATUS(nn_dataset_create(node, NULL, NULL, &data), ARCH_EINVAL, "needs a row");
    EXPECT_OK(nn_schema_create(2, 1, NN_TASK_REGRESS, &plain));
    EXPECT_STATUS(nn_dataset_create(node, own, &(nn_dataset_options){.schema = plain}, &data),
                  ARCH_EFORMAT, "row 3", "too large for float");
    nn_schema_destroy(plain);

    arrays.rows = 2;
    options.type = ARCH_DOUBLE;
    EXPECT_OK(nn_dataset_create(node, own, &options, &data));
    double got[4];
    spread_matrix_gather(nn_dataset_inputs(data), got, 2);
    EXPECT(got[0] == 0.1 && got[1] == 2 && got[2] == 0.1 && got[3] == 4);
    spread_matrix_gather(nn_dataset_targets(data), got, 1);
    EXPECT(got[0] == -1 && got[1] == 1 && !nn_dataset_classes(data));
    return ARCH_OK; /* the end of the run frees the dataset */
}

TEST_OVER(arrays_are_copied_from_node_zero, COUNT_OF(machines))
{
    test_run(&machines[_i], copy_arrays, NULL);
}

enum { POINTS = 400, WIDTH = 20 };

static void gather_task(nn_synthetic task, double *inputs, double *targets)
{
    nn_dataset *data;
    EXPECT_OK(nn_dataset_generate(arch_self(), &task, &data));
    spread_matrix_gather(nn_dataset_inputs(data), inputs, WIDTH);
    spread_matrix_gather(nn_dataset_targets(data), targets, 2);
    nn_dataset_destroy(data);
}

static arch_status generate(arch_node *node, void *arg)
{
    (void)arg;
    double(*x)[WIDTH] = arch_alloc(node, POINTS + 1, sizeof *x), y[POINTS + 1][2];
    nn_synthetic task = {NN_SYNTHETIC_CLUSTERS, POINTS, WIDTH, 2, .seed = 5, .type = ARCH_DOUBLE};
    gather_task(task, *x, *y);

    /* The last row alone is the same row, though another node makes it. */
    task.rows = 1;
    task.first_row = POINTS - 1;
    gather_task(task, x[POINTS], y[POINTS]);
    for (size_t j = 0; j < WIDTH; j++)
        EXPECT(x[POINTS][j] == x[POINTS - 1][j]);

    /* A nearest neighbour from the first half nearly always has the class of a row in the second.
     */
    size_t right = 0;
    for (size_t i = POINTS / 2; arch_node_id(node) == 0 && i < POINTS; i++) {
        double least = INFINITY, guess = 0;
        for (size_t k = 0; k < POINTS / 2; k++) {
            double distance = 0;
            for (size_t j = 0; j < WIDTH; j++)
                distance += (x[i][j] - x[k][j]) * (x[i][j] - x[k][j]);
            guess = distance < least ? y[k][0] : guess;
            least = fmin(least, distance);
        }
        right += guess == y[i][0];
    }
    EXPECT(arch_node_id(node) != 0 || right > 0.95 * POINTS / 2);

    nn_dataset *data;
    task.rows = SIZE_MAX / 1024;
    EXPECT_STATUS(nn_dataset_generate(node, &task, &data), ARCH_ENOMEM, "rows of 20 inputs");
    return ARCH_OK;
}

TEST_OVER(generated_rows_follow_from_the_seed_and_can_be_learned, COUNT_OF(machines))
{
    test_run(&machines[_i], generate, NULL);
}
