/* Split-phase reductions. */
#include "tests/arch/machines.h"

#include <string.h>

NODE_TEST(started_reductions_have_the_bits_of_blocking_ones)
{
    size_t length = count > 32 ? 3 : 5000;
    test_random random = {test_seed() + (uint64_t)id};
    double *in = NEW(double, length), *want = NEW(double, length), *got = NEW(double, length);
    for (size_t i = 0; i < length; i++)
        in[i] = test_random_uniform(&random, -1e6, 1e6);
    double first = in[0], largest = 0, wanted_largest;
    arch_request sums = {0}, maximum = {0};
    arch_allreduce_start(world, in, got, length, arch_sum(ARCH_DOUBLE), &sums);
    arch_reduce_start(world, in, &largest, 1, arch_max(ARCH_DOUBLE), count - 1, &maximum);
    arch_allreduce_start(world, &first, &first, 1, arch_sum(ARCH_DOUBLE), &sums);
    arch_allreduce(world, in, want, length, arch_sum(ARCH_DOUBLE));
    arch_allreduce(world, in, &wanted_largest, 1, arch_max(ARCH_DOUBLE));
    while (!arch_test(node, &maximum))
        continue;
    arch_wait(node, &sums);
    EXPECT(memcmp((char *)got, (char *)want, length * sizeof *got) == 0 && first == want[0]);
    EXPECT(largest == (id == count - 1 ? wanted_largest : 0));
}

/* Each node starts only when the one before it has, and node 0 waits only when all others have
 * their result. */
GRID_TEST(a_start_does_not_wait_and_the_result_needs_no_other_members_wait, 1, 5)
{
    arch_team *team;
    EXPECT_OK(arch_team_split(world, 0, id, &team));
    int32_t sum = id;
    arch_request request = {0};
    arch_receive(node, id - 1, 0, NULL, 0, NULL);
    arch_allreduce_start(team, &sum, &sum, 1, arch_sum(ARCH_INT32), &request);
    arch_send(node, id + 1 < count ? id + 1 : ARCH_NONE, 0, NULL, 0);
    for (int other = 1; other < count && id == 0; other++)
        arch_receive(node, other, 1, NULL, 0, NULL);
    arch_wait(node, &request);
    arch_send(node, id ? 0 : ARCH_NONE, 1, NULL, 0);
    EXPECT_EQ(sum, 10);
    arch_team_destroy(team);
}

FAILING_TEST(a_reduction_that_nobody_waits_for_is_caught, 1, 3, ARCH_EMISUSE, BLAME,
             "not completed with arch_wait")
{
    int32_t *sum = NEW(int32_t, 1);
    arch_request *request = NEW(arch_request, 1);
    arch_allreduce_start(world, sum, sum, 1, arch_sum(ARCH_INT32), request); /* blamed */
}

FAILING_TEST(started_reductions_that_differ_are_caught, 1, 3, ARCH_EMISUSE, BLAME,
             "differ in operation")
{
    arch_request request = {0};
    const arch_op *op = id ? arch_sum(ARCH_INT32) : arch_max(ARCH_INT32);
    arch_allreduce_start(world, &id, &id, 1, op, &request); /* blamed */
    arch_wait(node, &request);
}

FAILING_TEST(a_started_reduction_does_not_match_a_blocking_one, 1, 3, ARCH_EDEADLOCK, BLAME,
             "the body waits for a split-phase operation to end",
             "a split-phase reduction waits in arch_allreduce")
{
    arch_request request = {0};
    if (id)
        arch_allreduce(world, &id, &id, 1, arch_sum(ARCH_INT32));
    arch_allreduce_start(world, &id, &id, 1, arch_sum(ARCH_INT32), &request); /* blamed */
    arch_wait(node, &request);
}

FAILING_TEST(a_request_that_was_never_cleared_is_suspected, 1, 3, ARCH_EDEADLOCK, BLAME,
             "did it start as {0}?")
{
    arch_wait(node, &(arch_request){.pending = 3}); /* blamed */
}

FAILING_TEST(a_team_outlives_its_reductions, 1, 3, ARCH_EMISUSE, BLAME, "split-phase reduction")
{
    arch_team *team;
    arch_request request = {0};
    EXPECT_OK(arch_team_split(world, 0, id, &team));
    if (id == 0)
        arch_allreduce_start(team, &id, &id, 1, arch_sum(ARCH_INT32), &request);
    arch_team_destroy(team); /* blamed */
}
