/* Memory that belongs to a node, and is freed when the run ends, however it ends. */
#ifndef ARCH_CORE_MACHINE_MEMORY_H
#define ARCH_CORE_MACHINE_MEMORY_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* Returns count elements of size bytes, zeroed and aligned to 64 bytes; count may be 0. On failure
 * it returns NULL and records ARCH_ENOMEM. With a NULL node, as outside a run, the memory is the
 * caller's until arch_free. */
void *arch_alloc(arch_node *node, size_t count, size_t size);

/* Frees what arch_alloc returned, on the node that allocated it. Accepts NULL. */
void arch_free(void *memory);

/* Has finalize(memory) called just before memory is freed, by arch_free or by the end of the run:
 * the way to close a file when a failure elsewhere ends the run. Of the runtime's calls, finalize
 * may make only arch_free. At the end of a run all finalizers are called, newest first, before any
 * memory goes. */
void arch_on_free(void *memory, void (*finalize)(void *memory));

/* Node-local storage: the same bytes, at first zero, whenever this node passes this key, which is
 * usually the address of a static variable. Ends the run if memory runs out. */
void *arch_local(arch_node *node, const void *key, size_t bytes);

/* Workspace that the nodes of a worker take turns to use, so that it stays in the cache: aligned to
 * 64 bytes, with arbitrary contents. It is the caller's only until its next call that communicates,
 * waits, yields or asks for scratch. Ends the run if memory runs out. */
void *arch_scratch(arch_node *node, size_t bytes);

ARCH_END_API

#endif
