/* Every node says hello, and together they count themselves. */
#include <arch/arch.h>
#include <stdio.h>

static arch_status hello(arch_node *node, void *arg)
{
    int32_t nodes = 1;
    arch_allreduce(arch_world(node), &nodes, &nodes, 1, arch_sum(ARCH_INT32));
    arch_print_ordered(arch_world(node), "%s from node %d of %d", (char *)arg, arch_node_id(node),
                       nodes);
    return nodes == arch_node_count(node) ? ARCH_OK : ARCH_FAIL(ARCH_EFAIL, "counted %d", nodes);
}

int main(void)
{
    arch_status status = arch_run(NULL, hello, "Hello");
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "hello: %s\n", arch_error_message());
    return status != ARCH_OK;
}
