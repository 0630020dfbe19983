/* Memory that belongs to a node. */
#include "tests/arch/machines.h"

#include <string.h>
#include <sys/resource.h>

NODE_TEST(allocations_are_zeroed_and_aligned)
{
    for (size_t size = 0; size < 3000; size = 3 * size + 1)
        for (int again = 0; again < 2; again++) {
            unsigned char *bytes = arch_alloc(node, size, 1);
            EXPECT(bytes && (uintptr_t)bytes % 64 == 0);
            for (size_t i = 0; i < size; i++)
                EXPECT(bytes[i] == 0);
            memset(bytes, 0xff, size);
            arch_free(bytes);
        }
    arch_free(NULL);
}

GRID_TEST(an_impossible_allocation_is_an_error, 1, 3)
{
    static const size_t sizes[][2] = {{SIZE_MAX / 2 + 2, 2}, {SIZE_MAX - 8, 1}, {1, SIZE_MAX / 4}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        arch_error_set(ARCH_EFAIL, "an older failure");
        EXPECT(!arch_alloc(node, sizes[i][0], sizes[i][1]));
        EXPECT_EQ(arch_error_status(), ARCH_ENOMEM);
    }
}

typedef struct {
    char *log;
    char name;
} resource;

static void close_resource(void *memory)
{
    resource *self = memory;
    strncat(self->log, &self->name, 1);
}

static resource *open_resource(arch_node *node, char *log, char name)
{
    resource *self = arch_alloc(node, 1, sizeof *self);
    self->log = log;
    self->name = name;
    arch_on_free(self, close_resource);
    return self;
}

static arch_status open_three_then_wait(arch_node *node, void *log)
{
    if (arch_node_id(node) == 0) {
        open_resource(node, log, 'a');
        resource *second = open_resource(node, log, 'b');
        open_resource(node, log, 'c');
        arch_free(second);
    }
    arch_barrier(arch_world(node));
    if (arch_node_id(node) == 2)
        return ARCH_FAIL(ARCH_EIO, "elsewhere");
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

TEST(finalizers_run_once_and_newest_first_when_a_run_is_ended)
{
    char log[8] = "";
    if (test_run_fails(TEST_GRID(1, 3), open_three_then_wait, log, ARCH_EIO, "elsewhere"))
        ck_assert_str_eq(log, arch_hosts_node_zero() ? "bca" : "");
}

TEST(memory_from_outside_a_run_outlives_runs)
{
    char log[8] = "", other[8] = "";
    resource *mine = open_resource(NULL, log, 'x');
    test_run_fails(TEST_GRID(1, 3), open_three_then_wait, other, ARCH_EIO, NULL);
    ck_assert_str_eq(log, "");
    arch_free(mine);
    ck_assert_str_eq(log, "x");
}

static const char keys[40];

static arch_status bump_first_slot(arch_node *node, UNUSED void *arg)
{
    *(int *)arch_local(node, &keys[0], sizeof(int)) += 1000000;
    return ARCH_OK;
}

NODE_TEST(local_storage_is_per_node_and_per_key)
{
    for (int k = 0; k < (int)sizeof keys; k++) {
        int *slot = arch_local(node, &keys[k], sizeof *slot);
        EXPECT_EQ(*slot, 0);
        *slot = 100 * id + k;
    }
    arch_thread_join(new_thread(bump_first_slot, NULL, NULL));
    arch_barrier(world);
    for (int k = 0; k < (int)sizeof keys; k++)
        EXPECT_EQ(*(int *)arch_local(node, &keys[k], sizeof(int)),
                  100 * id + k + (k ? 0 : 1000000));
}

NODE_TEST(scratch_grows_and_belongs_to_the_caller_meanwhile)
{
    for (size_t size = 1; size < 20000; size *= 7) {
        unsigned char *bytes = arch_scratch(node, size);
        EXPECT((uintptr_t)bytes % 64 == 0);
        memset(bytes, id, size);
        EXPECT(bytes[0] == (id & 255) && memcmp(bytes, bytes + 1, size - 1) == 0);
        arch_yield(node);
    }
}

TEST_ALONE(the_memory_limit_follows_the_address_space_limit)
{
    size_t limit = arch_memory_limit();
    ck_assert_uint_gt(limit, 1 << 20);
    if (!test_sanitized()) {
        ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit / 2, limit / 2}), 0);
        ck_assert_uint_eq(arch_memory_limit(), limit / 2);
    }
}

static arch_status free_what_node_zero_allocated(arch_node *node, UNUSED void *arg)
{
    void *memory = NEW(char, 1);
    arch_broadcast(arch_world(node), &memory, sizeof memory, 0);
    if (arch_node_id(node) == 1)
        arch_free(memory);
    return ARCH_OK;
}

TEST_ALONE(freeing_the_memory_of_another_worker_is_caught)
{
    arch_options options = {.rows = 2, .workers = 2};
    test_run_fails(&options, free_what_node_zero_allocated, NULL, ARCH_EMISUSE, "node 1",
                   "arch_free", "memory of node 0");
}
