/* What the accounting hook counts. */
#include "tests/arch/machines.h"

static void expect_traffic(arch_stats *last, uint64_t messages, uint64_t bytes)
{
    arch_stats now;
    arch_node_stats(arch_self(), &now);
    EXPECT_EQ(now.messages - last->messages, messages);
    EXPECT_EQ(now.bytes - last->bytes, bytes);
    *last = now;
}

GRID_TEST(transfers_to_other_nodes_are_counted, 1, 4)
{
    char data[100] = "";
    arch_segment *segment = new_segment(200);
    arch_address there = arch_at(segment, 3 - id, 0);
    arch_stats last;
    arch_node_stats(node, &last);
    arch_put(there, data, 100);
    expect_traffic(&last, 1, 100);
    arch_get_strided(there, data, (arch_strides){3, 10, 20, 10}, NULL);
    expect_traffic(&last, 1, 30);
    arch_fetch_add(arch_at(segment, 3 - id, 104), 1);
    expect_traffic(&last, 1, 8);
    arch_send(node, 3 - id, 0, data, 70);
    arch_receive(node, 3 - id, 0, data, 70, NULL);
    expect_traffic(&last, 1, 70);
    arch_get(arch_at(segment, id, 0), data, 100);
    expect_traffic(&last, 0, 0);
    arch_segment_destroy(segment);
}

NODE_TEST(charged_work_adds_up_per_node)
{
    arch_stats stats;
    arch_charge(node, &(arch_work){.vector_flops = 1000.0 * id, .scalar_flops = 5});
    arch_barrier(world);
    arch_charge(node, &(arch_work){.scalar_flops = 2});
    arch_node_stats(node, &stats);
    EXPECT(stats.flops == 1000.0 * id + 7);
}
