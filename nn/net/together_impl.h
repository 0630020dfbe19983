/* Small things that all nodes do together. */
#ifndef NN_NET_TOGETHER_IMPL_H
#define NN_NET_TOGETHER_IMPL_H

#include "arch/arch.h"

static inline arch_team *nn_world(void)
{
    return arch_world(arch_self());
}

/* Whether this is node 0, which reads and writes files. */
static inline bool nn_is_root(void)
{
    return arch_node_id(arch_self()) == 0;
}

/* As arch_alloc, but collective: if it fails on any node, all get NULL and its ARCH_ENOMEM. The
 * nodes may ask for different counts. */
static inline void *nn_alloc_everywhere(size_t count, size_t size)
{
    void *memory = arch_alloc(arch_self(), count, size);
    if (arch_agree(nn_world(), memory ? ARCH_OK : ARCH_ENOMEM) == ARCH_OK)
        return memory;
    arch_free(memory);
    return NULL;
}

#endif
