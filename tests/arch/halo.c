/* Halos that are planned from lists of indices. */
#include "tests/arch/machines.h"

enum { MOST_NEEDED = 60 };

/* What any node owns and needs, which every node can work out. */
typedef struct {
    size_t first, owned, needed;
    size_t indices[MOST_NEEDED];
} wishes;

static size_t owned_by(int node, uint64_t seed)
{
    test_random random = {seed * 9973 + (uint64_t)node};
    return node && test_random_below(&random, 4) == 0 ? 0 : 1 + test_random_below(&random, 40);
}

/* Some nodes own nothing and some need nothing. Half need runs, and half single elements. */
static wishes wishes_of(int node, int nodes, uint64_t seed)
{
    wishes own = {.owned = owned_by(node, seed)};
    size_t all = 0;
    for (int other = 0; other < nodes; all += owned_by(other++, seed))
        own.first = other == node ? all : own.first;
    test_random random = {seed * 31 + (uint64_t)node};
    own.needed = test_random_below(&random, 5) ? test_random_below(&random, MOST_NEEDED) : 0;
    for (size_t i = 0; i < own.needed; i++)
        own.indices[i] =
            node % 2 && i % 30 ? (own.indices[i - 1] + 1) % all : test_random_below(&random, all);
    return own;
}

static arch_halo *new_halo(size_t element_size, size_t owned, const size_t *indices, size_t count)
{
    arch_halo *halo;
    EXPECT_OK(arch_halo_create(arch_self(), element_size, owned, indices, count, &halo));
    return halo;
}

static bool is_listed(const size_t *indices, size_t count, size_t index)
{
    while (count && indices[count - 1] != index)
        count--;
    return count > 0;
}

NODE_TEST(each_listed_index_has_a_place_that_an_exchange_fills)
{
    for (uint64_t round = 0; round < (count > 32 ? 1 : 8); round++) {
        wishes own = wishes_of(id, count, test_seed() + round);
        arch_halo *halo = new_halo(3 * sizeof(int), own.owned, own.indices, own.needed);
        size_t ghosts = 0;
        for (size_t i = 0; i < own.needed; i++)
            ghosts += own.indices[i] - own.first >= own.owned &&
                      !is_listed(own.indices, i, own.indices[i]);
        EXPECT_EQ(arch_halo_length(halo), own.owned + ghosts);

        for (int step = 0; step < 3; step++) {
            int(*vector)[3] = new_memory(arch_halo_length(halo), sizeof *vector);
            for (size_t i = 0; i < own.owned; i++)
                vector[i][step] = 1 + (int)(own.first + i);
            arch_halo_exchange(halo, vector);
            for (size_t i = 0; i < own.needed; i++) {
                const int *got = vector[arch_halo_place(halo, own.indices[i])];
                EXPECT(got[step] == 1 + (int)own.indices[i] && got[(step + 1) % 3] == 0);
            }
        }
        arch_halo_destroy(halo);
    }
    arch_halo_destroy(NULL);
}

/* It neither commutes nor associates, so the result shows the order. */
static void fold_in_order(void *left, const void *right, size_t count, UNUSED void *self)
{
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)left)[i] = 31 * ((uint64_t *)left)[i] + ((const uint64_t *)right)[i];
}

GRID_TEST(an_element_takes_its_ghost_cells_in_the_order_of_their_nodes, 3, 3)
{
    const arch_op op = {"fold", sizeof(uint64_t), fold_in_order, NULL};
    for (uint64_t seed = test_seed(); seed < test_seed() + 8; seed++) {
        wishes own = wishes_of(id, count, seed);
        arch_halo *halo = new_halo(op.size, own.owned, own.indices, own.needed);
        uint64_t *vector = NEW(uint64_t, arch_halo_length(halo)), *want = NEW(uint64_t, own.owned);
        for (size_t i = own.owned; i < arch_halo_length(halo); i++)
            vector[i] = (uint64_t)id + 1;
        arch_halo_accumulate(halo, vector, &op);
        for (int other = 0; other < count; other++) {
            wishes theirs = wishes_of(other, count, seed);
            for (size_t i = 0; i < own.owned && other != id; i++)
                if (is_listed(theirs.indices, theirs.needed, own.first + i))
                    want[i] = 31 * want[i] + (uint64_t)other + 1;
        }
        for (size_t i = 0; i < own.owned; i++)
            EXPECT_EQ(vector[i], want[i]);
        arch_halo_destroy(halo);
    }
}

GRID_TEST(two_halos_and_a_collective_may_overlap, 1, 5)
{
    size_t left = (size_t)(id + 4) % 5, right = (size_t)(id + 1) % 5;
    arch_halo *halos[] = {new_halo(sizeof id, 1, &left, 1), new_halo(sizeof id, 1, &right, 1)};
    int vectors[2][2] = {{id}, {-id}};
    arch_halo_start(halos[id % 2], vectors[id % 2]);
    arch_halo_start(halos[1 - id % 2], vectors[1 - id % 2]);
    EXPECT_EQ(total(1), 5);
    arch_halo_wait(halos[1]);
    arch_halo_wait(halos[0]);
    EXPECT(vectors[0][1] == (int)left && vectors[1][1] == -(int)right);
}

/* Node 3 is nobody's neighbour, and it exchanges only once the others have told it that they have.
 */
GRID_TEST(an_exchange_waits_only_for_neighbours, 1, 4)
{
    arch_halo *halo = new_halo(sizeof id, 1, &(size_t){0}, id < 3);
    int vector[2] = {id + 10};
    for (int other = 0; other < 3 && id == 3; other++)
        arch_receive(node, other, 0, NULL, 0, NULL);
    arch_halo_exchange(halo, vector);
    if (id < 3) {
        arch_send(node, 3, 0, NULL, 0);
        EXPECT_EQ(vector[arch_halo_place(halo, 0)], 10);
    }
}

FAILING_TEST(an_index_that_nobody_owns_is_caught, 1, 3, ARCH_EMISUSE, BLAME,
             "index 12 is out of range", "own 12 elements")
{
    arch_halo *halo;
    arch_halo_create(node, 8, 4, (size_t[]){11, 12}, 2, &halo); /* blamed */
}

FAILING_TEST(an_index_that_was_not_listed_has_no_place, 1, 3, ARCH_EMISUSE, BLAME, "not listed")
{
    arch_halo *halo = new_halo(8, 4, (size_t[]){0}, 1);
    arch_halo_place(halo, 1); /* blamed */
}

FAILING_TEST(elements_that_differ_between_nodes_are_caught, 1, 3, ARCH_EMISUSE, BLAME, "mismatched")
{
    arch_halo *halo;
    arch_halo_create(node, id ? 4 : 8, 4, NULL, 0, &halo); /* blamed */
}

FAILING_TEST(an_exchange_that_meets_an_accumulate_is_explained, 1, 3, ARCH_EDEADLOCK,
             "for node 1 to accumulate", "for node 0 to start this exchange")
{
    arch_halo *halo = new_halo(sizeof id, 1, &(size_t){0}, 1);
    int vector[2] = {0};
    if (id == 0)
        arch_halo_accumulate(halo, vector, arch_sum(ARCH_INT32));
    else
        arch_halo_exchange(halo, vector);
}

FAILING_TEST(an_operation_must_fit_the_elements, 1, 3, ARCH_EMISUSE, BLAME, "divides the 4 bytes")
{
    arch_halo *halo = new_halo(sizeof id, 1, NULL, 0);
    arch_halo_accumulate(halo, &id, arch_sum(ARCH_DOUBLE)); /* blamed */
}
