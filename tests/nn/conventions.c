/* What doc/api.md says of all calls alike. */
#include "nn/nn.h"
#include "tests/support/test.h"

#include <stdio.h>

static max_align_t stale;

/* Makes the call with a stale pointer in `made`, and checks that its failure leaves NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define FAILS(T, status, call)                       \
    {                                                \
        T *made = (void *)&stale;                    \
        EXPECT_STATUS(call, status, NULL);           \
        EXPECT_MSG(!made, "%s left a value", #call); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void fail_locally(const char *absent, const nn_schema *schema)
{
    const nn_reader_options bad = {.decimal = '!'};
    FAILS(arch_balancer, ARCH_EINVAL, arch_balancer_create(1, 0, NULL, &made));
    FAILS(nn_controller, ARCH_EINVAL, nn_controller_create(&(nn_plant){0}, NULL, &made));
    FAILS(nn_model, ARCH_EIO, nn_model_load(absent, NULL, &made));
    FAILS(nn_rbf, ARCH_EINVAL, nn_rbf_create(0, 1, NULL, &made));
    FAILS(nn_reader, ARCH_EIO, nn_reader_open(absent, NULL, &made));
    FAILS(nn_reader, ARCH_EINVAL, nn_reader_open_memory("1", 1, &bad, &made));
    FAILS(nn_schema, ARCH_EINVAL, nn_schema_create(0, 1, NN_TASK_REGRESS, &made));
    FAILS(nn_schema, ARCH_EFORMAT, nn_schema_from_json("[", &made));
    FAILS(nn_stream, ARCH_EIO, nn_stream_open(schema, absent, NULL, &made));
    FAILS(nn_table, ARCH_EINVAL, nn_table_create(0, &made));
    FAILS(nn_confusion, ARCH_ENOMEM, nn_confusion_create(SIZE_MAX / 2, &made));
}

static arch_status fail_to_construct(arch_node *node, void *arg)
{
    (void)arg;
    const char *absent = test_path("absent");
    const size_t vast[] = {SIZE_MAX / 2, SIZE_MAX / 2};
    nn_dataset *data;
    EXPECT_OK(
        nn_dataset_generate(node, &(nn_synthetic){.rows = 4, .inputs = 2, .outputs = 1}, &data));
    fail_locally(absent, nn_dataset_schema(data));
    FAILS(arch_segment, ARCH_ENOMEM, arch_segment_create(node, vast[0], &made));
    FAILS(arch_array, ARCH_ENOMEM, arch_array_create(node, 8, 2, 1, vast, &made));
    FAILS(spread_matrix, ARCH_ENOMEM,
          spread_matrix_create(node, ARCH_FLOAT, vast[0], vast[1], NULL, &made));
    FAILS(spread_matrix, ARCH_EIO, spread_matrix_load(node, absent, ARCH_FLOAT, NULL, &made));
    FAILS(nn_dataset, ARCH_EIO, nn_dataset_load(node, absent, NULL, &made));
    FAILS(nn_dataset, ARCH_EINVAL, nn_dataset_create(node, &(nn_arrays){0}, NULL, &made));
    FAILS(nn_dataset, ARCH_EINVAL, nn_dataset_generate(node, &(nn_synthetic){0}, &made));
    FAILS(nn_net, ARCH_EIO, nn_net_create(data, &(nn_net_options){.init = absent}, &made));
    FAILS(nn_memory, ARCH_EINVAL, nn_memory_create(node, &(nn_memory_design){0}, &made));
    FAILS(nn_memory, ARCH_EIO, nn_memory_load(node, absent, &made));
    return ARCH_OK;
}

TEST(a_failed_constructor_leaves_null)
{
    test_run_on(1, 3, fail_to_construct, NULL);
}

static arch_status bench_by_default(arch_node *node, void *arg)
{
    (void)arg;
    nn_bench_result result;
    EXPECT_OK(nn_bench(node, &(nn_design){.layers = 1, .widths = {3, 2}}, NULL, &result));
    EXPECT_NEAR(result.mcups * 1e6 * result.step_seconds, 3 * 2 * 4096, 1e-6);
    return ARCH_OK;
}

TEST_ALONE(a_benchmark_needs_no_options)
{
    test_run(&((arch_options){.rows = 2, .model = "cm5"}), bench_by_default, NULL);
}

static arch_status use_no_algorithm(arch_node *node, void *arg)
{
    (void)arg;
    int count = 0;
    while (arch_algorithm_names[count])
        EXPECT_OK(arch_team_use(arch_world(node), (arch_algorithm)count++));
    EXPECT_STATUS(arch_team_use(arch_world(node), (arch_algorithm)count), ARCH_EINVAL, "algorithm");
    return ARCH_OK;
}

TEST(the_named_algorithms_are_all_that_there_are)
{
    test_run_on(2, 2, use_no_algorithm, NULL);
}

TEST(the_version_is_the_same_as_text_and_as_a_number)
{
    char text[40];
    int number = arch_version();
    snprintf(text, sizeof text, "%d.%d.%d", number / 10000, number / 100 % 100, number % 100);
    ck_assert_str_eq(text, ARCH_VERSION);
}
