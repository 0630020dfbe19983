/* Gathers, scatters and accumulates by lists of positions, on arrays of both kinds. */
#include "tests/arch/machines.h"

#include <string.h>

enum { ROWS = 37, COLUMNS = 11, ALL = ROWS * COLUMNS, KINDS = 3 };

static arch_array *new_array(int kind, size_t element_size)
{
    const arch_tiling tilings[] = {
        {element_size, 1, {{.extent = ALL}}, false},
        {element_size,
         2,
         {{.extent = ROWS, .ghosts = 1}, {.extent = COLUMNS, .ghosts = 2}},
         false}};
    arch_array *array;
    if (kind < 2)
        EXPECT_OK(arch_array_create_tiled(arch_self(), &tilings[kind], &array));
    else
        EXPECT_OK(
            arch_array_create(arch_self(), element_size, 2, 1, (size_t[]){ROWS, COLUMNS}, &array));
    return array;
}

static size_t *random_positions(int node, size_t count)
{
    test_random random = {test_seed() + (uint64_t)node};
    size_t *positions = NEW(size_t, count);
    for (size_t i = 0; i < count; i++)
        positions[i] = test_random_below(&random, ALL);
    return positions;
}

/* The last node's list is longer than a batch, and writes each position many times. */
NODE_TEST(a_scatter_keeps_the_last_value_and_a_gather_finds_it)
{
    static const size_t sizes[] = {8, 4, 3, 16, 4000};
    for (int round = 0; round < (count > 32 ? 1 : 5); round++) {
        size_t size = sizes[round], written = 700000 / (size + 16), read = id % 3 ? 50 : 0;
        arch_array *array = new_array(round % KINDS, size);
        char *want = NEW(char, ALL *size), *got = NEW(char, written *size);
        if (id == count - 1) {
            size_t *positions = random_positions(id, read = written);
            for (size_t i = 0; i < written * size; i++)
                want[positions[i / size] * size + i % size] = got[i] = (char)(i % 251);
            arch_array_scatter(array, positions, written, got);
            memset(got, 0, written * size);
        }
        arch_broadcast(world, want, ALL * size, count - 1);
        size_t *positions = random_positions(id + count, read);
        arch_array_gather(array, read ? positions : NULL, read, read ? got : NULL);
        for (size_t i = 0; i < read; i++)
            EXPECT(memcmp(got + i * size, want + positions[i] * size, size) == 0);
        arch_pointer_get((arch_pointer){array, ALL - 1}, got, 1);
        EXPECT(memcmp(got, want + (ALL - 1) * size, size) == 0);
        arch_array_destroy(array);
        arch_free(want);
        arch_free(got);
    }
}

NODE_TEST(accumulates_from_all_nodes_lose_nothing)
{
    const arch_op *ops[KINDS] = {arch_bit_xor(ARCH_INT32), arch_sum(ARCH_INT32),
                                 arch_min(ARCH_INT32)};
    size_t each = count > 32 ? 4 : 300, *positions = random_positions(id, each);
    for (int kind = 0; kind < KINDS; kind++) {
        arch_array *array = new_array(kind, sizeof(int32_t));
        int32_t *values = NEW(int32_t, each), want[ALL] = {0}, got[ALL];
        for (size_t i = 0; i < each; i++) {
            int32_t value = values[i] = (int32_t)(i * 7919 + (size_t)id * 31) % 1000 - 500;
            int32_t *own = &want[positions[i]];
            *own = kind == 0      ? *own ^ value
                   : kind == 1    ? *own + value
                   : value < *own ? value
                                  : *own;
        }
        arch_array_accumulate(array, positions, each, values, ops[kind]);
        arch_allreduce(world, want, want, ALL, ops[kind]);
        if (id == 0) {
            arch_pointer_get((arch_pointer){array, 0}, got, ALL);
            EXPECT(memcmp(got, want, sizeof want) == 0);
        }
        arch_array_destroy(array);
    }
}

GRID_TEST(a_list_is_one_transfer_for_each_owner_and_reads_its_own_writes, 1, 4)
{
    arch_array *array = new_array(0, sizeof(arch_located));
    size_t positions[100];
    arch_located values[100], got[100];
    for (size_t i = 0; i < 100; i++) {
        positions[i] = i * 37 % 100 * 4 + (size_t)id;
        values[i] = (arch_located){1 + (double)i, id};
    }
    arch_stats stats;
    arch_stats_restart(node);
    arch_array_accumulate(array, positions, 100, values, arch_max_location());
    arch_array_gather(array, positions, 100, got);
    arch_node_stats(node, &stats);
    EXPECT_EQ(stats.messages, 2 * 3);
    for (size_t i = 0; i < 100; i++)
        EXPECT(got[i].value == values[i].value && got[i].location == id);
}

GRID_TEST(a_patch_accumulates_into_cells_too, 1, 3)
{
    arch_array *array = new_array(2, sizeof(float));
    float patch[4][2], got[ROWS][COLUMNS];
    for (int i = 0; i < 8; i++)
        patch[i / 2][i % 2] = (float)(i % 3 == id ? i : -1);
    arch_array_accumulate_patch(array, (size_t[]){5, 9}, (size_t[]){4, 2}, patch,
                                arch_max(ARCH_FLOAT));
    arch_barrier(world);
    arch_pointer_get((arch_pointer){array, 0}, got, ALL);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            EXPECT_EQ(got[i][j], i >= 5 && i < 9 && j >= 9 ? 2 * (i - 5) + j - 9 : 0);
}

FAILING_TEST(a_position_out_of_range_is_named, 1, 3, ARCH_EMISUSE, BLAME,
             "position 407, entry 1 of the list")
{
    arch_array *array = new_array(0, 1);
    arch_array_gather(array, (size_t[]){0, ALL}, 2, NEW(char, 2)); /* blamed */
}

FAILING_TEST(an_operation_of_another_size_is_caught, 1, 3, ARCH_EMISUSE, BLAME,
             "elements of 8 bytes, but the operation takes 4")
{
    arch_array *array = new_array(2, sizeof(double));
    arch_array_accumulate(array, &(size_t){0}, 1, &id, arch_sum(ARCH_FLOAT)); /* blamed */
}
