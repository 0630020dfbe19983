/* The collectives that move data, by every algorithm. */
#include "tests/arch/machines.h"

#include <string.h>

/* The bytes that one member has for another. */
static void fill(unsigned char *piece, size_t bytes, int from, int to)
{
    for (size_t i = 0; i < bytes; i++)
        piece[i] = (unsigned char)(1 + i + (i >> 8) + (size_t)(31 * from + from / 8 + 17 * to));
}

static bool holds(const unsigned char *piece, size_t bytes, int from, int to)
{
    for (size_t i = 0; i < bytes; i++)
        if (piece[i] !=
            (unsigned char)(1 + i + (i >> 8) + (size_t)(31 * from + from / 8 + 17 * to)))
            return false;
    return true;
}

static void check_broadcast(arch_team *team, size_t bytes, int root)
{
    unsigned char *data = NEW(unsigned char, bytes + 1);
    fill(data, bytes, arch_team_index(team), 0);
    arch_broadcast(team, data, bytes, root);
    EXPECT(holds(data, bytes, root, 0) && data[bytes] == 0);
    arch_free(data);
}

static void check_gathers(arch_team *team, size_t bytes, int root, bool in_place)
{
    int size = arch_team_size(team), me = arch_team_index(team);
    unsigned char *all = NEW(unsigned char, size *bytes + 1), *apart = NEW(unsigned char, bytes);
    unsigned char *mine = in_place ? all + me * bytes : apart;
    for (int everyone = 0; everyone < 2; everyone++) {
        fill(mine, bytes, me, everyone);
        if (everyone)
            arch_allgather(team, mine, all, bytes);
        else
            arch_gather(team, mine, me == root ? all : NULL, bytes, root);
        for (int from = 0; from < size && (everyone || me == root); from++)
            EXPECT(holds(all + from * bytes, bytes, from, everyone));
    }
    for (int to = 0; to < size && me == root; to++)
        fill(all + to * bytes, bytes, root + 5, to);
    arch_scatter(team, me == root ? all : NULL, mine, bytes, root);
    EXPECT(holds(mine, bytes, root + 5, me) && all[size * bytes] == 0);
    arch_free(all);
    arch_free(apart);
}

NODE_TEST(broadcasts_come_from_any_root)
{
    check_broadcast(world, 0, 0);
    check_broadcast(world, 8, count - 1);
    check_broadcast(world, 1001, count / 2);
    check_broadcast(arch_row_team(node), 13, arch_node_row(node) % arch_grid_columns(node));
    check_broadcast(arch_column_team(node), 13, arch_grid_rows(node) - 1);
}

NODE_TEST(gathers_and_scatters_keep_the_members_order)
{
    check_gathers(world, 3, count - 1, false);
    check_gathers(arch_row_team(node), 0, 0, false);
    check_gathers(arch_column_team(node), 24, arch_grid_rows(node) / 2, true);
}

GRID_TEST(long_pieces_arrive_whole, 1, 5)
{
    check_broadcast(world, 600001, 3);
    check_gathers(world, 70001, 4, true);
    check_gathers(world, 70001, 0, false);
    enum { PIECE = 70001 };
    unsigned char *in = NEW(unsigned char, (size_t)count *PIECE),
                  *out = NEW(unsigned char, (size_t)count *PIECE);
    for (int to = 0; to < count; to++)
        fill(in + (size_t)to * PIECE, PIECE, id, to);
    arch_alltoall(world, in, out, PIECE);
    for (int from = 0; from < count; from++)
        EXPECT(holds(out + (size_t)from * PIECE, PIECE, from, id));
}

/* A byte takes a second to leave a host, and one to enter. */
static arch_status time_long_moves(arch_node *node, void *arg)
{
    (void)arg;
    enum { PIECE = 10000 };
    arch_team *world = arch_world(node);
    size_t hosts = (size_t)arch_node_count(node), all = hosts * PIECE;
    char *data = NEW(char, all);
    double start = arch_team_time(world);
    arch_allgather(world, data + (size_t)arch_node_id(node) * PIECE, data, PIECE);
    double gathered = arch_team_time(world);
    arch_broadcast(world, data, all, 1);
    EXPECT(gathered - start <= 2.02 * (double)(all - PIECE));
    EXPECT(arch_team_time(world) - gathered <= 3.0 * (double)all);
    return ARCH_OK;
}

TEST_ALONE_OVER(long_moves_cost_the_same_for_each_byte_on_any_number_of_hosts, 3)
{
    const arch_model model = {.hosts = (const int[]){5, 16, 37}[_i], .cores = 1, .byte_time = 1};
    test_run((&(arch_options){.rows = model.hosts, .machine = &model}), time_long_moves, NULL);
}

NODE_TEST(pieces_may_differ_in_size)
{
    size_t *sizes = NEW(size_t, count), sum = 0;
    for (int i = 0; i < count; i++)
        sum += sizes[i] = (size_t)(i * 7 + 1) % 4;
    unsigned char *all = NEW(unsigned char, sum + 1), mine[4] = {0};
    int root = count / 2;
    for (int everyone = 0; everyone < 2; everyone++) {
        fill(mine, sizes[id], id, everyone);
        if (everyone)
            arch_allgather_varying(world, mine, all, sizes);
        else
            arch_gather_varying(world, mine, id == root ? all : NULL, sizes, root);
        const unsigned char *piece = all;
        for (int from = 0; from < count && (everyone || id == root); piece += sizes[from++])
            EXPECT(holds(piece, sizes[from], from, everyone));
    }
    memset(mine, 0, sizeof mine);
    arch_scatter_varying(world, id == root ? all : NULL, mine, sizes, root);
    EXPECT(holds(mine, sizes[id], id, 1) && mine[sizes[id]] == 0 && all[sum] == 0);
}

NODE_TEST(all_to_all_transposes)
{
    unsigned char *in = NEW(unsigned char, 2 * count), *out = NEW(unsigned char, 2 * count);
    for (int to = 0; to < count; to++)
        fill(in + 2 * to, 2, id, to);
    arch_alltoall(world, in, out, 2);
    for (int from = 0; from < count; from++)
        EXPECT(holds(out + 2 * from, 2, from, id));
}

NODE_TEST(all_to_all_takes_a_size_for_each_pair)
{
    size_t *in_sizes = NEW(size_t, count), *out_sizes = NEW(size_t, count);
    unsigned char *in = NEW(unsigned char, 4 * count), *out = NEW(unsigned char, 4 * count);
    unsigned char *piece = in;
    for (int other = 0; other < count; piece += in_sizes[other++]) {
        in_sizes[other] = (size_t)(id + 2 * other) % 5;
        out_sizes[other] = (size_t)(other + 2 * id) % 5;
        fill(piece, in_sizes[other], id, other);
    }
    arch_alltoall_varying(world, in, in_sizes, out, out_sizes);
    piece = out;
    for (int from = 0; from < count; piece += out_sizes[from++])
        EXPECT(holds(piece, out_sizes[from], from, id));
}

static bool is_power_of_two(int n)
{
    return (n & (n - 1)) == 0;
}

NODE_TEST(hypercube_neighbours_exchange)
{
    int got[12] = {0}, k = 0;
    if (!is_power_of_two(count))
        return;
    arch_exchange_neighbors(world, &id, got, sizeof id);
    for (; 1 << k < count; k++)
        EXPECT_EQ(got[k], id ^ (1 << k));
    EXPECT_EQ(got[k], 0);
}

FAILING_TEST(an_exchange_needs_a_hypercube, 1, 6, ARCH_EMISUSE, BLAME, "6")
{
    arch_exchange_neighbors(world, &id, NEW(int, 3), sizeof id); /* blamed */
}

static const arch_algorithm algorithms[] = {
    ARCH_ALGORITHM_SPANNING_TREE,       ARCH_ALGORITHM_SEQUENTIAL,
    ARCH_ALGORITHM_HYPERCUBE_GATHERING, ARCH_ALGORITHM_ALTERNATE_DIRECTION,
    ARCH_ALGORITHM_DIRECT_COLLECTING,   ARCH_ALGORITHM_HIERARCHICAL};

NODE_TEST(every_algorithm_moves_the_same_data)
{
    arch_team *team = count > 100 && !test_full() ? arch_column_team(node) : world;
    int size = arch_team_size(team);
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        if (algorithms[i] == ARCH_ALGORITHM_ALTERNATE_DIRECTION && !is_power_of_two(size)) {
            EXPECT_STATUS(arch_team_use(team, algorithms[i]), ARCH_EINVAL,
                          arch_algorithm_names[algorithms[i]]);
            continue;
        }
        EXPECT_OK(arch_team_use(team, algorithms[i]));
        check_broadcast(team, 100, size * 2 / 3);
        check_gathers(team, 5, size / 3, i % 2);
    }
}

/* The messages that the root, and all members together, send for one broadcast or gather. */
static void check_traffic(arch_algorithm algorithm, bool gather, int root_sends, int all_send)
{
    arch_node *node = arch_self();
    arch_team *team;
    arch_stats before, after;
    char mine[8] = "", all[8 * sizeof mine];
    EXPECT_OK(arch_team_split(arch_world(node), 0, 0, &team));
    EXPECT_OK(arch_team_use(team, algorithm));
    arch_node_stats(node, &before);
    if (gather)
        arch_allgather(team, mine, all, sizeof mine);
    else
        arch_broadcast(team, mine, sizeof mine, 0);
    arch_node_stats(node, &after);
    int64_t sent = (int64_t)(after.messages - before.messages);
    if (arch_node_id(node) == 0)
        EXPECT_EQ(sent, root_sends);
    EXPECT_EQ(total(sent), all_send);
}

GRID_TEST(algorithms_differ_in_who_sends, 1, 8)
{
    check_traffic(ARCH_ALGORITHM_SPANNING_TREE, false, 3, 7);
    check_traffic(ARCH_ALGORITHM_SEQUENTIAL, false, 7, 7);
    check_traffic(ARCH_ALGORITHM_ALTERNATE_DIRECTION, true, 3, 24);
    check_traffic(ARCH_ALGORITHM_HYPERCUBE_GATHERING, true, 3, 14);
}

GRID_TEST(every_collective_is_a_barrier, 1, 4)
{
    arch_segment *segment = new_segment(sizeof(int));
    for (int i = 0, got; i < (int)COUNT_OF(algorithms); i++) {
        EXPECT_OK(arch_team_use(world, algorithms[i]));
        if (id == 3) {
            arch_sleep(node, 0.0005);
            arch_put(arch_at(segment, 1, 0), &(int){i + 1}, sizeof i);
        }
        arch_broadcast(world, NULL, 0, 0);
        arch_get(arch_at(segment, 1, 0), &got, sizeof got);
        EXPECT_EQ(got, i + 1);
        arch_barrier(world);
    }
}
