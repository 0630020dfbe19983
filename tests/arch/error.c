/* How a failure reaches every node, and the caller of arch_run. */
#include "tests/arch/machines.h"

#include <stdio.h>
#include <string.h>

TEST(a_failure_is_recorded_outside_a_run)
{
    ck_assert_int_eq(ARCH_FAIL(ARCH_EIO, "cannot open %s", "50%s.csv"), ARCH_EIO);
    ck_assert_int_eq(arch_error_status(), ARCH_EIO);
    ck_assert_int_eq(arch_error_node(), -1);
    arch_error_set(ARCH_EFORMAT, "while loading: %s", arch_error_message());
    ck_assert_str_eq(arch_error_message(), "while loading: cannot open 50%s.csv");
}

TEST(statuses_and_types_have_names)
{
    ck_assert_str_eq(arch_status_name(ARCH_OK), "ARCH_OK");
    ck_assert_str_eq(arch_status_name(ARCH_ECLOSED), "ARCH_ECLOSED");
    ck_assert_str_eq(arch_status_name(ARCH_EOVERFLOW), "ARCH_EOVERFLOW");
    ck_assert_ptr_nonnull(arch_status_name((arch_status)99));
    ck_assert_str_eq(arch_type_name(ARCH_FLOAT), "float");
    ck_assert_uint_eq(arch_type_size(ARCH_INT32), 4);
    ck_assert_uint_eq(arch_type_size(ARCH_UINT64), 8);
    ck_assert(!arch_type_name((arch_type)99) && !arch_type_size((arch_type)-1));
}

TEST(a_very_long_message_is_cut_safely)
{
    arch_error_set(ARCH_EIO, "start%100000s", "end");
    ck_assert_mem_eq(arch_error_message(), "start ", 6);
}

NODE_TEST(each_node_has_its_own_record)
{
    char mine[32];
    snprintf(mine, sizeof mine, "only %d", id);
    EXPECT(!*arch_error_message());
    arch_error_set(ARCH_EIO, "%s", mine);
    arch_barrier(world);
    EXPECT(strcmp(arch_error_message(), mine) == 0);
}

NODE_TEST(agreeing_spreads_the_first_failure)
{
    EXPECT_OK(arch_agree(world, ARCH_OK));
    char first[32];
    snprintf(first, sizeof first, "failure %d.", count / 2);
    arch_status status = ARCH_OK;
    if (id >= count / 2)
        status = ARCH_FAIL(id == count / 2 ? ARCH_EFORMAT : ARCH_EIO, "failure %d.", id);
    EXPECT_STATUS(arch_agree(world, status), ARCH_EFORMAT, first);
    EXPECT_EQ(arch_error_node(), count / 2);
    EXPECT_OK(arch_agree(world, ARCH_OK));
}

GRID_TEST(agreeing_stays_within_the_team, 3, 4)
{
    arch_status status = id == 6 ? ARCH_FAIL(ARCH_EIO, "six") : ARCH_OK;
    EXPECT_EQ(arch_agree(arch_row_team(node), status), id / 4 == 1 ? ARCH_EIO : ARCH_OK);
}

static arch_status last_node_fails(arch_node *node, UNUSED void *arg)
{
    if (arch_node_id(node) == arch_node_count(node) - 1)
        return ARCH_FAIL(ARCH_EIO, "cannot open weights.bin");
    arch_barrier(arch_world(node));
    return ARCH_FAIL(ARCH_EFAIL, "a node was resumed");
}

static const int node_counts[] = {1, 2, 7, 32, 1024};

TEST_OVER(a_body_that_fails_ends_the_run, COUNT_OF(node_counts))
{
    int count = node_counts[_i];
    char name[32];
    snprintf(name, sizeof name, "node %d", count - 1);
    if (test_run_fails(TEST_GRID(1, count), last_node_fails, NULL, ARCH_EIO, name, "weights.bin")) {
        ck_assert_int_eq(arch_error_status(), ARCH_EIO);
        ck_assert_int_eq(arch_error_node(), count - 1);
        ck_assert_str_eq(arch_error_cause(), "cannot open weights.bin");
    }
}

static arch_status fail_silently(arch_node *node, UNUSED void *arg)
{
    return arch_node_id(node) == 2 ? ARCH_ENUMERIC : ARCH_OK;
}

TEST(a_status_without_a_message_still_gets_one)
{
    test_run_fails(NULL, fail_silently, NULL, ARCH_ENUMERIC, "node 2", "ARCH_ENUMERIC");
}

FAILING_TEST(a_failure_ends_loops_that_would_never_stop, 1, 7, ARCH_ENUMERIC, "node 6", "diverged")
{
    arch_segment *segment = new_segment(8);
    int64_t flag = 0;
    if (id == 6) {
        arch_sleep(node, 0.001);
        arch_abort(ARCH_ENUMERIC, "diverged");
    }
    while (!flag) {
        if (id == 0)
            arch_yield(node);
        else if (id == 1)
            arch_poll(node, ARCH_ANY, ARCH_ANY, NULL);
        else if (id == 2)
            arch_sleep(node, 1e6);
        else if (id == 3)
            flag = arch_fetch_add(arch_at(segment, 6, 0), 0);
        else
            arch_get(arch_at(segment, 0, 0), &flag, sizeof flag);
    }
}

FAILING_TEST(when_all_nodes_fail_one_is_reported, 4, 8, ARCH_EIO, "no disk")
{
    arch_abort(ARCH_EIO, "no disk");
}

FAILING_TEST(a_failed_creation_is_quoted_at_the_first_use, 1, 3, ARCH_EMISUSE, BLAME, "NULL",
             "memory")
{
    arch_segment *segment;
    arch_segment_create(node, SIZE_MAX / 2, &segment);
    arch_segment_local(segment); /* blamed */
}
