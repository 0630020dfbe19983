/* Spread arrays and spread pointers. */
#include "tests/arch/machines.h"

#include <string.h>

static arch_array *new_array(size_t element_size, size_t dimensions, size_t spread,
                             const size_t *extents)
{
    arch_array *array;
    EXPECT_OK(arch_array_create(arch_self(), element_size, dimensions, spread, extents, &array));
    return array;
}

/* Figure 3 of Adamo's parallel BLAS report: an 8 by 9 matrix on a 2 by 3 grid is an array with
 * spread dimensions 4, 2 and 3 and an internal one of 3, and node i holds block i, by rows. */
GRID_TEST(a_matrix_lies_in_blocks_as_in_figure_3, 2, 3)
{
    arch_array *matrix = new_array(sizeof(int), 4, 3, (size_t[]){4, 2, 3, 3});
    for (size_t v = 0; v < 8 && id == 0; v++)
        for (size_t h = 0; h < 9; h++) {
            arch_pointer element = arch_array_at(matrix, (size_t[]){v % 4, v / 4, h / 3, h % 3});
            EXPECT_EQ(arch_pointer_address(element).owner, v / 4 * 3 + h / 3);
            arch_pointer_put(element, &(int){(int)(10 * v + h)}, 1);
        }
    arch_barrier(world);
    const int *block = arch_array_local(matrix);
    EXPECT_EQ(arch_array_local_count(matrix), 12);
    for (int v = 0; v < 4; v++)
        for (int h = 0; h < 3; h++)
            EXPECT_EQ(block[3 * v + h], 10 * (id / 3 * 4 + v) + id % 3 * 3 + h);
    arch_array_destroy(matrix);
    arch_array_destroy(NULL);
}

NODE_TEST(cells_are_dealt_like_cards)
{
    arch_array *array = new_array(sizeof(short), 3, 2, (size_t[]){5, 9, 2});
    EXPECT(arch_array_count(array) == 90 && arch_array_extent(array, 1) == 9);
    EXPECT(arch_array_local(array) == arch_segment_local(arch_array_segment(array)));
    size_t held = 0, index[3];
    for (size_t cell = (size_t)id; cell < 45; cell += (size_t)count)
        for (size_t k = 0; k < 2; k++, held++) {
            arch_pointer element = arch_array_local_at(array, held);
            arch_pointer_index(element, index);
            EXPECT(index[0] == cell / 9 && index[1] == cell % 9 && index[2] == k);
            EXPECT_EQ(arch_array_at(array, index).position, 2 * cell + k);
            arch_address address = arch_pointer_address(element);
            EXPECT(address.owner == id && address.offset == held * sizeof(short));
            EXPECT_EQ(((short *)arch_array_local(array))[held], 0);
        }
    EXPECT_EQ(arch_array_local_count(array), held);
    arch_array_destroy(array);
}

NODE_TEST(pointers_walk_across_nodes)
{
    enum { COUNT = 33 };
    arch_array *array = new_array(sizeof(int64_t), 2, 1, (size_t[]){11, 3});
    arch_pointer start = arch_array_at(array, (size_t[]){0, 0});
    arch_pointer end = arch_pointer_add(start, COUNT);
    int64_t values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    if (id == count - 1)
        arch_pointer_put(start, values, COUNT);
    arch_barrier(world);
    arch_pointer_get(end, NULL, 0);
    arch_pointer_get(arch_pointer_add(end, -20), values, 17);
    for (int i = 0; i < 17; i++)
        EXPECT_EQ(values[i], 13 + i);
    arch_fetch_add(arch_pointer_address(arch_pointer_add(start, 4)), 1);
    arch_barrier(world);
    arch_pointer_get(arch_array_at(array, (size_t[]){1, 1}), values, 1);
    EXPECT_EQ(values[0], 4 + count);
    arch_array_destroy(array);
}

enum { MOST_DIMENSIONS = 5 };

typedef struct {
    size_t element_size, dimensions;
    size_t extents[MOST_DIMENSIONS], first[MOST_DIMENSIONS], counts[MOST_DIMENSIONS];
} patch;

/* Returns the number of elements in the new patch. */
static size_t choose_patch(patch *p, test_random *random)
{
    size_t elements = 1;
    for (size_t d = 0; d < p->dimensions; d++) {
        p->first[d] = test_random_below(random, p->extents[d]);
        bool empty = test_random_below(random, 30) == 0;
        p->counts[d] = empty ? 0 : 1 + test_random_below(random, p->extents[d] - p->first[d]);
        elements *= p->counts[d];
    }
    return elements;
}

/* Where element i of the patch lies in a plain array of the whole, in bytes. */
static size_t place(const patch *p, size_t i)
{
    size_t offset = 0, stride = p->element_size;
    for (size_t d = p->dimensions; d-- > 0; stride *= p->extents[d]) {
        offset += (p->first[d] + i % p->counts[d]) * stride;
        i /= p->counts[d];
    }
    return offset;
}

/* All nodes draw the same numbers, so each keeps a plain copy of the whole array. */
static void check_patches(test_random *random)
{
    arch_node *node = arch_self();
    patch p = {.element_size = 1 + test_random_below(random, 13),
               .dimensions = 1 + test_random_below(random, MOST_DIMENSIONS)};
    for (size_t d = 0; d < p.dimensions; d++)
        p.extents[d] = 1 + test_random_below(random, 24 / p.dimensions);
    size_t spread = test_random_below(random, p.dimensions + 1), size = p.element_size;
    arch_array *array = new_array(size, p.dimensions, spread, p.extents);
    size_t bytes = arch_array_count(array) * size;
    unsigned char *whole = NEW(unsigned char, bytes), *box = NEW(unsigned char, bytes);
    for (int round = 0; round < 3; round++) {
        size_t elements = choose_patch(&p, random);
        for (size_t i = 0; i < elements * size; i++)
            whole[place(&p, i / size) + i % size] = box[i] =
                (unsigned char)test_random_bits(random);
        if (arch_node_id(node) == (int)test_random_below(random, (size_t)arch_node_count(node)))
            arch_array_put(array, p.first, p.counts, box);
        arch_barrier(arch_world(node));
        elements = choose_patch(&p, random);
        arch_array_get(array, p.first, p.counts, box);
        for (size_t i = 0; i < elements; i++)
            EXPECT(memcmp(box + i * size, whole + place(&p, i), size) == 0);
        arch_barrier(arch_world(node));
    }
    arch_array_get(array, (size_t[MOST_DIMENSIONS]){0}, p.extents, box);
    EXPECT(memcmp(box, whole, bytes) == 0);
    arch_array_destroy(array);
}

NODE_TEST(patches_of_random_arrays_match_a_plain_array)
{
    test_random random = {(uint64_t)count};
    for (int trial = 0; trial < (count > 7 ? 1 : 15) * (test_full() ? 5 : 1); trial++)
        check_patches(&random);
}

GRID_TEST(an_array_may_be_empty, 1, 3)
{
    for (size_t spread = 0; spread <= 2; spread++) {
        arch_array *array = new_array(8, 2, spread, (size_t[]){4, 0});
        EXPECT(arch_array_count(array) == 0 && arch_array_local_count(array) == 0);
        arch_array_get(array, (size_t[]){0, 0}, (size_t[]){4, 0}, NULL);
        arch_array_destroy(array);
    }
}

GRID_TEST(an_array_too_large_to_count_is_an_error, 1, 3)
{
    arch_array *array;
    size_t extents[] = {(size_t)1 << 32, (size_t)1 << 32};
    EXPECT_STATUS(arch_array_create(node, 1, 2, 1, extents, &array), ARCH_ENOMEM, NULL);
    EXPECT_STATUS(arch_array_create(node, extents[0], 1, 0, extents, &array), ARCH_ENOMEM, NULL);
    EXPECT(!array);
}

FAILING_TEST(an_index_out_of_range_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "19", "17")
{
    arch_array *array = new_array(8, 2, 1, (size_t[]){6, 17});
    arch_array_at(array, (size_t[]){0, 19}); /* blamed */
}

FAILING_TEST(a_patch_over_the_edge_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "17")
{
    arch_array *array = new_array(1, 2, 1, (size_t[]){6, 17});
    arch_array_get(array, (size_t[]){0, 10}, (size_t[]){1, 8}, NEW(char, 8)); /* blamed */
}

FAILING_TEST(a_pointer_before_the_start_is_caught, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_pointer second = arch_array_at(new_array(8, 1, 1, (size_t[]){6}), (size_t[]){1});
    arch_pointer_add(second, -2); /* blamed */
}

FAILING_TEST(reading_past_the_last_element_is_caught, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_pointer last = arch_array_at(new_array(1, 1, 1, (size_t[]){6}), (size_t[]){5});
    arch_pointer_get(last, NEW(char, 2), 2); /* blamed */
}

FAILING_TEST(shapes_that_differ_between_nodes_are_caught, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_array *array;
    size_t extents[] = {id == 2 ? 6 : 3, id == 2 ? 3 : 6};
    arch_array_create(node, 8, 2, 1, extents, &array); /* blamed */
}

GRID_TEST(a_column_of_a_tile_is_one_transfer, 2, 2)
{
    arch_array *array;
    arch_stats before, after;
    EXPECT_OK(arch_array_create(node, sizeof(int), 3, 1, (size_t[]){4, 5, 6}, &array));
    const int column[] = {id, 10 + id, 20 + id};
    arch_node_stats(node, &before);
    arch_array_put(array, (size_t[]){(size_t)id ^ 1, 1, 4}, (size_t[]){1, 3, 1}, column);
    arch_node_stats(node, &after);
    EXPECT_EQ(after.messages - before.messages, 1);
    arch_barrier(world);
    int(*tile)[6] = arch_array_local(array);
    for (int i = 0; i < 3; i++)
        EXPECT_EQ(tile[1 + i][4], 10 * i + (id ^ 1));
}
