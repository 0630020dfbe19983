#include "arch/collective/collective_impl.h"
#include "arch/core/transport/region_impl.h"
#include "arch/remote/remote_impl.h"

#include <sys/mman.h>

enum { SEGMENT_KEYS = 1, PAGE = 4096 };

static void init_segment(void *object, const void *prototype)
{
    *(arch_segment *)object = *(const arch_segment *)prototype;
}

/* From the heap if possible, where the other ranks of this host reach it without our help. */
static char *allocate(arch_node *node, size_t bytes)
{
    char *start = node->machine->heap ? arch_heap_take(node->machine->heap, bytes) : NULL;
    return start ? start : arch_alloc(node, bytes, 1);
}

static void release(arch_machine *machine, char *start)
{
    if (arch_heap_holds(machine->heap, start))
        arch_heap_give_back(machine->heap, start);
    else
        arch_free(start);
}

/* The system places a page near the core that first writes to it. */
static void touch(arch_machine *machine, arch_block_of_node block)
{
    if (arch_heap_holds(machine->heap, block.start))
        arch_heap_clear(block.start);
    for (size_t at = 0; at < block.bytes; at += PAGE)
        ((volatile char *)block.start)[at] = 0;
}

static arch_status publish(const char *caller, uint64_t digest, arch_node *node, arch_status status,
                           arch_block_of_node block, bool attached, arch_segment **result)
{
    ARCH_REQUIRE(result);
    arch_machine *machine = node->machine;
    arch_segment prototype = {machine, .attached = attached};
    size_t bytes = sizeof prototype + (size_t)machine->node_count * sizeof block;
    uint64_t key = arch_mix(SEGMENT_KEYS, node->segments_made++);
    arch_segment *segment = arch_shared_acquire(machine, key, bytes, init_segment, &prototype);
    if (segment)
        segment->blocks[node->id] = block;

    *result = NULL;
    arch_status own = segment ? status : ARCH_ENOMEM;
    status = arch_agree_as(caller, arch_world(node), digest, own);
    if (own != ARCH_OK || status != ARCH_OK) {
        arch_shared_release(machine, segment);
        return status;
    }
    /* Only now: a request too large for the machine must fail before anybody touches it. */
    if (!attached)
        touch(machine, block);
    if (node->id == arch_world(node)->roster->clerk)
        arch_merge_between_ranks(arch_world(node), segment->blocks,
                                 (size_t)machine->node_count * sizeof block);
    arch_barrier_as(caller, arch_world(node), digest);
    *result = segment;
    return ARCH_OK;
}

arch_status arch_segment_create_as(const char *caller, uint64_t digest, arch_node *node,
                                   arch_status status, size_t bytes, arch_segment **segment)
{
    arch_enter(node);
    arch_block_of_node block = {.bytes = bytes};
    if (status == ARCH_OK && !(block.start = allocate(node, bytes)))
        status = ARCH_ENOMEM;
    status = publish(caller, digest, node, status, block, false, segment);
    if (status != ARCH_OK)
        release(node->machine, block.start);
    return status;
}

arch_status(arch_segment_create)(arch_node *node, size_t bytes, arch_segment **segment)
{
    return arch_segment_create_as(__func__, 0, node, ARCH_OK, bytes, segment);
}

arch_status(arch_segment_attach)(arch_node *node, void *memory, size_t bytes,
                                 arch_segment **segment)
{
    arch_enter(node);
    if (bytes)
        ARCH_REQUIRE(memory);
    arch_statics_lend(node, memory, bytes);
    return publish(__func__, 0, node, ARCH_OK, (arch_block_of_node){memory, bytes}, true, segment);
}

/* Address space that takes no memory unless the program writes to it. */
static void unmap(void *mapping)
{
    const arch_block_of_node *block = mapping;
    if (block->start)
        munmap(block->start, block->bytes);
}

static arch_status map(arch_node *node, size_t bytes, arch_block_of_node **mapping)
{
    if (!(*mapping = arch_alloc(node, 1, sizeof **mapping)))
        return ARCH_ENOMEM;
    arch_on_free(*mapping, unmap);
    bytes += bytes == 0;
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory: no address space for %zu bytes", bytes);
    **mapping = (arch_block_of_node){start, bytes};
    return ARCH_OK;
}

/* A model runs in one process, so node 0 can lay all blocks over one mapping. */
arch_status(arch_segment_create_hollow)(arch_node *node, size_t bytes, arch_segment **segment)
{
    arch_enter(node);
    if (!node->machine->simulation)
        ARCH_MISUSE("a hollow segment needs a machine model");
    arch_block_of_node *mapping = NULL;
    arch_status status = node->id == 0 ? map(node, bytes, &mapping) : ARCH_OK;
    status =
        publish(__func__, bytes, node, status, (arch_block_of_node){NULL, bytes}, true, segment);
    if (!*segment) {
        arch_free(mapping);
        return status;
    }
    if (mapping) {
        (*segment)->hollow = mapping;
        for (int id = 0; id < node->machine->node_count; id++)
            (*segment)->blocks[id].start = mapping->start;
    }
    arch_barrier_as(__func__, arch_world(node), 0);
    return ARCH_OK;
}

void(arch_segment_destroy)(arch_segment *segment)
{
    if (!segment)
        return;
    arch_node *node = arch_enter_segment(segment);
    arch_requests_check_segment(node, segment);
    arch_barrier_as(__func__, arch_world(node), arch_shared_key(segment));
    if (!segment->attached)
        release(node->machine, segment->blocks[node->id].start);
    if (node->id == 0)
        arch_free(segment->hollow);
    arch_shared_release(node->machine, segment);
}

void *(arch_segment_local)(const arch_segment *segment)
{
    ARCH_REQUIRE(segment);
    if (!arch_running)
        arch_refuse_entry(NULL);
    return segment->blocks[arch_running->node->id].start;
}

size_t(arch_segment_size)(const arch_segment *segment, int owner)
{
    ARCH_REQUIRE(segment);
    arch_check_node(segment->machine->nodes, owner, "owner");
    return segment->blocks[owner].bytes;
}

void *(arch_segment_direct)(const arch_segment *segment, int owner)
{
    arch_node *node = arch_enter_segment(segment);
    arch_check_node(node, owner, "owner");
    return arch_shares(node->machine, node->id, owner) ? segment->blocks[owner].start : NULL;
}
