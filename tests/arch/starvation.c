/* Each allocation of a program fails in turn. The run must then end with that cause, or recover:
 * never crash, hang, leak or go on with a wrong result. */
#include "tests/arch/machines.h"

#include <string.h>

static arch_status send_one(arch_process *process, void *channel)
{
    int index = (int)arch_process_index(process);
    return arch_channel_send(channel, &index, 1);
}

static arch_status receive_two(UNUSED arch_node *node, void *channel)
{
    int first, second;
    TRY(arch_channel_receive(channel, &first, 1));
    EXPECT_EQ(arch_alt(node, (arch_channel *[]){channel}, NULL, 1, ARCH_FOREVER), 0);
    TRY(arch_channel_receive(channel, &second, 1));
    EXPECT_EQ(first + second, 1);
    return ARCH_OK;
}

static arch_status use_threads_and_channels(arch_node *node, UNUSED void *arg)
{
    static const arch_process_ops sender = {.body = send_one};
    int id = arch_node_id(node), got;
    arch_channel *channel;
    arch_thread *receiver;
    *(int *)arch_local(node, &sender, sizeof(int)) = id;
    TRY(arch_channel_open(node, 3 - id, 0, ARCH_ELEMENT(int), &channel));
    TRY(arch_thread_create(node, receive_two, channel, NULL, &receiver));
    TRY(arch_par(node, &(arch_part){.ops = &sender, .self = channel, .copies = 2}, 1));
    arch_thread_join(receiver);
    arch_channel_destroy(channel);
    arch_send(node, 3 - id, 0, &id, sizeof id);
    arch_receive(node, ARCH_ANY, 0, &got, sizeof got, NULL);
    EXPECT_EQ(got, 3 - id);
    return ARCH_OK;
}

static arch_status use_remote_memory(arch_node *node, UNUSED void *arg)
{
    size_t id = (size_t)arch_node_id(node), got[4];
    arch_array *array;
    TRY(arch_array_create(node, sizeof id, 2, 1, (size_t[]){4, 4}, &array));
    memset(arch_scratch(node, 100), 0, 100);
    arch_array_put(array, (size_t[]){0, id}, (size_t[]){4, 1}, (size_t[]){id, id, id, id});
    arch_barrier(arch_world(node));
    arch_array_get(array, (size_t[]){3 - id, 0}, (size_t[]){1, 4}, got);
    EXPECT(got[1] == 1 && got[2] == 2 && got[3] == 3);
    arch_array_destroy(array);
    return ARCH_OK;
}

static arch_status use_collectives(arch_node *node, UNUSED void *arg)
{
    static const arch_algorithm algorithms[] = {ARCH_ALGORITHM_HIERARCHICAL,
                                                ARCH_ALGORITHM_HYPERCUBE_GATHERING,
                                                ARCH_ALGORITHM_ALTERNATE_DIRECTION};
    int32_t id = arch_node_id(node), all[4], back[4], sum;
    arch_team *team;
    TRY(arch_team_split(arch_world(node), 0, -id, &team));
    arch_barrier(arch_row_team(node));
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        TRY(arch_team_use(team, algorithms[i]));
        arch_allreduce(team, &id, &sum, 1, arch_sum(ARCH_INT32));
        arch_allgather(team, &id, all, sizeof id);
        EXPECT(sum == 6 && all[0] == 3 && all[3] == 0);
    }
    arch_alltoall(team, all, back, sizeof id);
    arch_scan(arch_world(node), &id, &sum, 1, arch_sum(ARCH_INT32));
    EXPECT(back[1] == id && sum == id * (id + 1) / 2);
    arch_team_destroy(team);
    return ARCH_OK;
}

static arch_status use_ghost_cells_and_lists(arch_node *node, UNUSED void *arg)
{
    size_t id = (size_t)arch_node_id(node), opposite = 3 - id, vector[2] = {id};
    arch_halo *halo;
    TRY(arch_halo_create(node, sizeof id, 1, &opposite, 1, &halo));
    arch_halo_exchange(halo, vector);
    EXPECT_EQ(vector[1], opposite);
    arch_halo_destroy(halo);

    arch_array *array;
    TRY(arch_array_create_tiled(node, &(arch_tiling){sizeof id, 1, {{4, 1, true, 0}}, false},
                                &array));
    arch_array_scatter(array, &opposite, 1, &opposite);
    arch_request request = {0};
    arch_allreduce_start(arch_world(node), &id, vector, 1, arch_sum(ARCH_UINT64), &request);
    arch_barrier(arch_world(node));
    arch_ghosts_exchange(array);
    arch_wait(node, &request);
    EXPECT(((size_t *)arch_array_tile(array).data)[1] == (id + 1) % 4 && vector[0] == 6);
    arch_array_destroy(array);
    return ARCH_OK;
}

static arch_body *const bodies[] = {use_threads_and_channels, use_remote_memory, use_collectives,
                                    use_ghost_cells_and_lists};

static const arch_options machines[] = {
    {.rows = 2, .columns = 2, .workers = 1},
    {.rows = 2, .columns = 2, .workers = 2, .private_memory = ARCH_ON},
    {.rows = 2, .columns = 2, .model = "ipsc2"},
};

static arch_status run_case(UNUSED const char *result, void *index)
{
    size_t i = *(int *)index;
    return arch_run(&machines[i % COUNT_OF(machines)], bodies[i / COUNT_OF(machines)], NULL);
}

TEST_ALONE_OVER(every_allocation_may_fail, COUNT_OF(machines) * COUNT_OF(bodies))
{
    ck_assert_int_gt(test_starve(run_case, &_i), 20);
}
