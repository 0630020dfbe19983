/* Blocks, tiled arrays and their ghost cells, against arithmetic on global indices. */
#include "tests/arch/machines.h"

#include <string.h>

TEST(blocks_cover_the_indices_in_order_and_differ_by_at_most_one)
{
    for (size_t total = 0; total < 40; total++)
        for (int parts = 1; parts < 12; parts++) {
            size_t next = 0, previous = total / (size_t)parts + 1;
            for (int part = 0; part < parts; part++) {
                arch_range block = arch_block_range(total, parts, part);
                ck_assert(block.first == next && block.end == next + block.count);
                ck_assert(block.count <= previous && block.count >= total / (size_t)parts);
                for (; next < block.end; next++)
                    ck_assert_int_eq(arch_block_owner(total, parts, next), part);
                previous = block.count;
            }
            ck_assert_uint_eq(next, total);
        }
    ck_assert_uint_eq(arch_block_range(SIZE_MAX, 7, 6).end, SIZE_MAX);
    ck_assert_int_eq(arch_block_owner(SIZE_MAX, 7, SIZE_MAX - 1), 6);
    ck_assert_int_eq(arch_block_owner(SIZE_MAX, 1, SIZE_MAX - 1), 0);
}

static arch_array *new_tiled(const arch_tiling *tiling)
{
    arch_array *array;
    EXPECT_OK(arch_array_create_tiled(arch_self(), tiling, &array));
    return array;
}

static arch_array *new_ring(size_t extent)
{
    return new_tiled(&(arch_tiling){sizeof(int64_t), 1, {{extent, 1, true, 0}}, false});
}

/* Short axes, so that blocks are often empty or narrower than their ghost cells. */
static arch_tiling random_tiling(test_random *random)
{
    arch_tiling tiling = {sizeof(int64_t), .dimensions = 1 + test_random_below(random, 4)};
    tiling.faces_only = test_random_below(random, 2);
    for (size_t d = 0; d < tiling.dimensions; d++) {
        tiling.axes[d].extent = 1 + test_random_below(random, 24 / tiling.dimensions);
        tiling.axes[d].ghosts = test_random_below(random, 9 / tiling.dimensions + 1);
        tiling.axes[d].periodic = test_random_below(random, 2);
    }
    return tiling;
}

/* One element of a tile or of its ghost cells. */
typedef struct {
    ptrdiff_t offset;   /* from the tile's data */
    ptrdiff_t position; /* of the element that it is or mirrors, or -1 */
    bool is_ghost;
} cell;

static size_t count_cells(const arch_tiling *tiling, const arch_tile *tile)
{
    size_t cells = 1;
    for (size_t d = 0; d < tiling->dimensions; d++)
        cells *= (size_t)tile->count[d] + 2 * tiling->axes[d].ghosts;
    return cells;
}

static cell cell_at(const arch_tiling *tiling, const arch_tile *tile, size_t number)
{
    ptrdiff_t offset = 0, position = 0, apart = 1;
    int outside = 0;
    bool mirrors = true;
    for (size_t d = tiling->dimensions; d-- > 0;) {
        const arch_axis *axis = &tiling->axes[d];
        size_t width = (size_t)tile->count[d] + 2 * axis->ghosts;
        ptrdiff_t i = (ptrdiff_t)(number % width - axis->ghosts), n = (ptrdiff_t)axis->extent;
        ptrdiff_t global = tile->first[d] + i;
        number /= width;
        outside += i < 0 || i >= tile->count[d];
        mirrors &= tile->count[d] && (axis->periodic || (global >= 0 && global < n));
        offset += i * tile->stride[d];
        position += (global % n + n) % n * apart;
        apart *= n;
    }
    mirrors &= outside < 2 || !tiling->faces_only;
    return (cell){offset, mirrors ? position : -1, outside > 0};
}

/* Gives each element its position plus base, and each ghost cell the value of ghosts. */
static void fill(const arch_tiling *tiling, const arch_tile *tile, int64_t base, int64_t ghosts)
{
    for (size_t i = 0; i < count_cells(tiling, tile); i++) {
        cell at = cell_at(tiling, tile, i);
        ((int64_t *)tile->data)[at.offset] = at.is_ghost ? ghosts : at.position + base;
    }
}

static int rounds_on(int nodes)
{
    return nodes > 32 ? 1 : test_full() ? 200 : 20;
}

NODE_TEST(ghost_cells_mirror_what_their_owners_held_at_the_start)
{
    test_random random = {test_seed() + (uint64_t)count};
    for (int round = 0; round < rounds_on(count); round++) {
        arch_tiling tiling = random_tiling(&random);
        arch_array *array = new_tiled(&tiling);
        arch_tile tile = arch_array_tile(array);
        fill(&tiling, &tile, 0, -7);
        arch_ghosts_exchange(array);
        fill(&tiling, &tile, 1000, -7);
        arch_ghosts_start(array);
        fill(&tiling, &tile, 2000, -7);
        arch_ghosts_wait(array);
        int64_t held = 0;
        for (size_t i = 0; i < count_cells(&tiling, &tile); i++) {
            cell at = cell_at(&tiling, &tile, i);
            int64_t want = at.position < 0 ? -7 : at.position + (at.is_ghost ? 1000 : 2000);
            EXPECT_EQ(((int64_t *)tile.data)[at.offset], want);
            held += !at.is_ghost;
        }
        EXPECT_EQ(total(held), arch_array_count(array));
        arch_array_destroy(array);
    }
}

NODE_TEST(ghost_cells_accumulate_into_their_owners)
{
    test_random random = {test_seed() + 2 * (uint64_t)count};
    for (int round = 0; round < rounds_on(count) / 4; round++) {
        arch_tiling tiling = random_tiling(&random);
        arch_array *array = new_tiled(&tiling);
        arch_tile tile = arch_array_tile(array);
        int64_t *want = NEW(int64_t, arch_array_count(array));
        for (size_t i = 0; i < count_cells(&tiling, &tile); i++) {
            cell at = cell_at(&tiling, &tile, i);
            if (at.position >= 0)
                want[at.position] += at.is_ghost ? id + 1 : at.position;
        }
        arch_allreduce(world, want, want, arch_array_count(array), arch_sum(ARCH_INT64));
        fill(&tiling, &tile, 0, id + 1);
        arch_ghosts_accumulate(array, arch_sum(ARCH_INT64));
        for (size_t i = 0; i < count_cells(&tiling, &tile); i++) {
            cell at = cell_at(&tiling, &tile, i);
            EXPECT_EQ(((int64_t *)tile.data)[at.offset], at.is_ghost ? id + 1 : want[at.position]);
        }
        arch_array_destroy(array);
    }
}

/* Fills in a random patch, and the positions of its elements. Returns their number. */
static size_t random_patch(test_random *random, const arch_tiling *tiling, size_t *first,
                           size_t *counts, int64_t *positions)
{
    size_t elements = 1;
    positions[0] = 0;
    for (size_t d = 0; d < tiling->dimensions; elements *= counts[d++]) {
        size_t extent = tiling->axes[d].extent;
        first[d] = test_random_below(random, extent);
        counts[d] = 1 + test_random_below(random, extent - first[d]);
        for (size_t i = elements * counts[d]; i-- > 0;)
            positions[i] =
                (int64_t)((size_t)positions[i / counts[d]] * extent + first[d] + i % counts[d]);
    }
    return elements;
}

NODE_TEST(patches_and_pointers_reach_across_tiles)
{
    test_random random = {test_seed() + 3 * (uint64_t)count};
    for (int round = 0; round < rounds_on(count) / 4; round++) {
        arch_tiling tiling = random_tiling(&random);
        arch_array *array = new_tiled(&tiling);
        arch_tile tile = arch_array_tile(array);
        size_t all = arch_array_count(array), first[ARCH_MAX_AXES], counts[ARCH_MAX_AXES];
        int64_t *positions = NEW(int64_t, all), *got = NEW(int64_t, all);
        size_t elements = random_patch(&random, &tiling, first, counts, positions);
        fill(&tiling, &tile, 0, -7);
        arch_barrier(world);
        arch_array_get(array, first, counts, got);
        EXPECT(memcmp(got, positions, elements * sizeof *got) == 0);
        arch_barrier(world);

        for (size_t i = 0; i < elements; i++)
            got[i] = -1 - positions[i];
        if (id == count / 2)
            arch_array_put(array, first, counts, got);
        arch_barrier(world);
        if (id < 3)
            arch_array_accumulate_patch(array, first, counts, got, arch_sum(ARCH_INT64));
        arch_barrier(world);
        if (id == 0)
            arch_pointer_get((arch_pointer){array, 0}, got, all);
        for (size_t i = 0, k = 0; id == 0 && i < all; i++) {
            bool written = k < elements && positions[k] == (int64_t)i;
            EXPECT_EQ(got[i],
                      written ? (count < 3 ? count + 1 : 4) * (-1 - positions[k++]) : (int64_t)i);
        }
        arch_array_destroy(array);
    }
}

GRID_TEST(tiles_are_nearly_square_unless_the_parts_are_given, 3, 4)
{
    arch_tiling tiling = {1, 2, {{.extent = 120}, {.extent = 40}}, false};
    arch_tile tile = arch_array_tile(new_tiled(&tiling));
    EXPECT(tile.count[0] == 20 && tile.count[1] == 20);

    tiling.axes[0].parts = 3;
    arch_array *array = new_tiled(&tiling);
    for (int owner = 0; owner < count; owner++) {
        tile = arch_array_tile_of(array, owner);
        EXPECT(tile.first[0] == owner / 4 * 40 && tile.first[1] == owner % 4 * 10);
        EXPECT(!tile.data == !arch_segment_direct(arch_array_segment(array), owner));
    }

    tiling.axes[1].parts = 2;
    EXPECT_STATUS(arch_array_create_tiled(node, &tiling, &array), ARCH_EINVAL, "3 by 2 parts",
                  "12 nodes");
    tiling.axes[0].parts = 0;
    tiling.axes[1].parts = 5;
    EXPECT_STATUS(arch_array_create_tiled(node, &tiling, &array), ARCH_EINVAL, "any by 5 parts");
    tiling.axes[1] = (arch_axis){.extent = 1, .ghosts = SIZE_MAX / 2, .periodic = true};
    EXPECT_STATUS(arch_array_create_tiled(node, &tiling, &array), ARCH_ENOMEM, "out of memory");
    EXPECT(!array);
    tiling.axes[1] = (arch_axis){.extent = 0, .ghosts = 2, .periodic = true};
    arch_ghosts_exchange(new_tiled(&tiling));
}

GRID_TEST(an_exchange_is_one_message_for_each_neighbour, 4, 4)
{
    for (int corners = 0; corners < 2; corners++) {
        arch_axis axis = {.extent = 40, .ghosts = 2, .periodic = true};
        arch_array *array = new_tiled(&(arch_tiling){3, 2, {axis, axis}, .faces_only = !corners});
        arch_stats stats;
        arch_stats_restart(node);
        arch_ghosts_exchange(array);
        arch_node_stats(node, &stats);
        EXPECT_EQ(stats.messages, corners ? 8 : 4);
        EXPECT_EQ(stats.bytes, 3 * (4 * 2 * 10 + corners * 4 * 2 * 2));
    }
}

FAILING_TEST(a_node_that_skips_an_exchange_is_named, 1, 3, ARCH_EDEADLOCK, BLAME,
             "for node 1 to start this exchange of ghost cells")
{
    arch_array *array = new_ring(9);
    if (id != 1)
        arch_ghosts_exchange(array); /* blamed */
}

FAILING_TEST(starting_twice_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "must be waited for")
{
    arch_array *array = new_ring(9);
    arch_ghosts_start(array);
    arch_ghosts_start(array); /* blamed */
}

FAILING_TEST(waiting_without_a_start_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "none to wait for")
{
    arch_array *array = new_ring(9);
    arch_ghosts_wait(array); /* blamed */
}

FAILING_TEST(destroying_within_an_exchange_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "and its wait")
{
    arch_array *array = new_ring(9);
    arch_ghosts_start(array);
    arch_array_destroy(array); /* blamed */
}

FAILING_TEST(widths_that_differ_between_nodes_are_caught, 1, 3, ARCH_EMISUSE, BLAME, "mismatched")
{
    arch_array *array;
    arch_tiling tiling = {8, 1, {{.extent = 9, .ghosts = id == 2}}, false};
    arch_array_create_tiled(node, &tiling, &array); /* blamed */
}

FAILING_TEST(an_array_of_cells_has_no_ghost_cells, 1, 3, ARCH_EMISUSE, BLAME, "create_tiled")
{
    arch_array *array;
    EXPECT_OK(arch_array_create(node, 8, 1, 1, (size_t[]){9}, &array));
    arch_ghosts_exchange(array); /* blamed */
}

FAILING_TEST(a_tiled_array_has_no_cells, 1, 3, ARCH_EMISUSE, BLAME, "use arch_array_tile")
{
    arch_array *array = new_ring(9);
    arch_array_local(array); /* blamed */
}

FAILING_TEST(a_block_that_does_not_exist_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "no block 3 among 3")
{
    arch_block_range(10, count, count); /* blamed */
}
