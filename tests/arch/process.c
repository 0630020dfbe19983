/* Processes and par. */
#include "tests/arch/machines.h"

#include <string.h>

static arch_status square_index(arch_process *process, void *self)
{
    arch_node *node = arch_process_node(process);
    EXPECT(node == arch_self() && arch_process_thread(process) == arch_thread_self(node));
    arch_yield(node);
    *(size_t *)self += arch_process_index(process) * arch_process_index(process);
    return ARCH_OK;
}

static const arch_process_ops squarer = {.name = "squarer", .body = square_index};

NODE_TEST(replicated_processes_get_their_own_state_or_share_one)
{
    size_t own[4] = {0}, shared = 0;
    arch_part parts[] = {{.ops = &squarer, .self = own, .copies = 4, .stride = sizeof own[0]},
                         {.ops = &squarer, .self = &shared, .copies = 3}};
    EXPECT_OK(arch_par(node, parts, 2));
    EXPECT(own[0] == 0 && own[1] == 1 && own[2] == 4 && own[3] == 9);
    EXPECT_EQ(shared, 5);
    EXPECT_OK(arch_par(node, NULL, 0));
}

static arch_status log_priority(arch_process *process, void *log)
{
    char digit = (char)('0' + arch_thread_priority(arch_process_thread(process)));
    strncat(log, &digit, 1);
    return ARCH_OK;
}

GRID_TEST(parts_run_by_priority, 1, 3)
{
    static const arch_process_ops logger = {.body = log_priority};
    char log[8] = "";
    arch_part parts[] = {{.ops = &logger, .self = log, .priority = 1},
                         {.ops = &logger, .self = log, .priority = 3, .copies = 2},
                         {.ops = &logger, .self = log, .priority = 2}};
    EXPECT_OK(arch_par(node, parts, 3));
    EXPECT(strcmp(log, "3321") == 0);
}

typedef struct {
    int n, result;
} fibonacci;

static arch_status fibonacci_body(arch_process *process, void *arg)
{
    static const arch_process_ops ops = {.name = "fibonacci", .body = fibonacci_body};
    fibonacci *self = arg, halves[] = {{self->n - 1, 0}, {self->n - 2, 0}};
    self->result = self->n;
    if (self->n < 2)
        return ARCH_OK;
    arch_part part = {.ops = &ops, .self = halves, .copies = 2, .stride = sizeof halves[0]};
    arch_status status = arch_par(arch_process_node(process), &part, 1);
    self->result = halves[0].result + halves[1].result;
    return status;
}

GRID_TEST(par_nests, 1, 3)
{
    fibonacci top = {8, 0};
    arch_part part = {.ops = &(arch_process_ops){.body = fibonacci_body}, .self = &top};
    EXPECT_OK(arch_par(node, &part, 1));
    EXPECT_EQ(top.result, 21);
}

GRID_TEST(a_par_that_cannot_start_all_starts_none, 1, 3)
{
    size_t sum = 0;
    arch_part parts[] = {{.ops = &squarer, .self = &sum, .copies = 3},
                         {.ops = &squarer, .self = &sum, .stack = SIZE_MAX / 2}};
    EXPECT_STATUS(arch_par(node, parts, 2), ARCH_ENOMEM, "stack");
    parts[1] = (arch_part){.ops = &squarer, .self = &sum, .copies = SIZE_MAX - 1};
    EXPECT_STATUS(arch_par(node, parts, 2), ARCH_ENOMEM, NULL);
    arch_sleep(node, 0.001);
    EXPECT_EQ(sum, 0);
}

static arch_status fail_in_third_copy(arch_process *process, UNUSED void *self)
{
    return arch_process_index(process) == 2 ? ARCH_FAIL(ARCH_EIO, "third copy") : ARCH_OK;
}

FAILING_TEST(a_process_that_fails_ends_the_run, 1, 3, ARCH_EIO, "node 1", "third copy")
{
    static const arch_process_ops ops = {.body = fail_in_third_copy};
    if (id == 1)
        arch_par(node, &(arch_part){.ops = &ops, .copies = 4}, 1);
}

FAILING_TEST(a_process_needs_a_body, 1, 3, ARCH_EMISUSE, BLAME, "body")
{
    static const arch_process_ops abstract = {.name = "abstract"};
    arch_par(node, &(arch_part){.ops = &abstract}, 1); /* blamed */
}
