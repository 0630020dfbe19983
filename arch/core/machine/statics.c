/* With private memory, ends the run when two nodes write the same static data.
 *
 * The nodes of the process run one at a time. After each turn the program's data is compared with a
 * copy, and every byte that has changed belongs to the node that ran. Protecting the pages would be
 * quicker, but then read() into a static buffer would fail. */
#include "arch/core/machine/machine_impl.h"
#include "arch/host/image_impl.h"

#include <stdlib.h>

enum {
    BLOCK = 256,          /* bytes that are searched for a change at a time */
    HEAD = 16 << 10,      /* of a large variable, the bytes that are watched for the whole run */
    TURNS_PER_OFFER = 16, /* of the right to run, to the other workers */
    LENT = 0x8000         /* in a byte's owner: the runtime writes it, during any node's turn */
};
_Static_assert((int)ARCH_MAX_NODES < LENT, "an owner fits below the flag");

/* The rest of large variables is watched until so many bytes have been compared, both in the
 * process and in the run. The first takes about a quarter of a second. */
static const double PROCESS_BUDGET = 4e9, RUN_BUDGET = 3e7;

static const char *const SECTIONS[] = {".data", ".bss", ".ldata", ".lbss"};
enum { SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS };

/* Bytes of an area that are no longer watched. */
typedef struct {
    size_t first, end;
} gap;

typedef struct {
    const unsigned char *data;
    size_t bytes;
    unsigned char *copy;
    uint16_t *owners; /* of each byte: its node plus one, or 0 */
    gap *gaps;        /* in rising order */
    size_t gap_count;
} area;

struct arch_statics {
    arch_image image;
    area areas[SECTION_COUNT];
    double compared;
    bool sparing;
    unsigned turns;
};

/* A worker waits for the right to run while it holds the gate, so one that offers the right cannot
 * take it straight back. */
static ARCH_SHARED pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static ARCH_SHARED pthread_mutex_t right_to_run = PTHREAD_MUTEX_INITIALIZER;
static ARCH_SHARED const arch_statics *last_to_run;
static ARCH_SHARED double compared_in_process;

/* Every sanitizer has this. Its own state is among the program's data, and it guards the gaps. */
extern void __sanitizer_print_stack_trace(void) __attribute__((weak));

arch_status arch_statics_open(arch_machine *machine, arch_body *body)
{
    if (machine->options.private_memory != ARCH_ON || machine->hosted == 1 ||
        __sanitizer_print_stack_trace)
        return ARCH_OK;
    arch_statics *self = machine->statics = arch_alloc(NULL, 1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    machine->may_spin = false;
    ARCH_TRY(arch_image_open((uintptr_t)body, &self->image));
    for (int i = 0; i < SECTION_COUNT; i++) {
        arch_image_part section = arch_image_section(&self->image, SECTIONS[i]);
        size_t bytes = section.bytes;
        if (!bytes)
            continue;
        area *a = &self->areas[i];
        *a = (area){(const unsigned char *)section.start,
                    bytes,
                    calloc(bytes, 1),
                    calloc(bytes, sizeof *a->owners),
                    calloc(bytes / HEAD + 1, sizeof *a->gaps),
                    0};
        if (!a->copy || !a->owners || !a->gaps)
            return ARCH_FAIL(ARCH_ENOMEM, "out of memory to watch %zu bytes of static data", bytes);
    }
    return ARCH_OK;
}

void arch_statics_close(arch_machine *machine)
{
    arch_statics *self = machine->statics;
    if (!self)
        return;
    pthread_mutex_lock(&right_to_run);
    if (last_to_run == self)
        last_to_run = NULL;
    pthread_mutex_unlock(&right_to_run);
    for (area *a = self->areas; a < self->areas + SECTION_COUNT; a++) {
        free(a->gaps);
        free(a->owners);
        free(a->copy);
    }
    arch_image_close(&self->image);
    arch_free(self);
}

/* ---- Owners ---- */

/* Has no name if none is known. */
static arch_image_part variable_at(const arch_statics *self, uintptr_t address)
{
    arch_image_part variable;
    for (size_t cursor = 0; arch_image_next_variable(&self->image, &cursor, &variable);)
        if (address - variable.start < variable.bytes)
            return variable;
    return (arch_image_part){0};
}

static void report(const arch_node *node, int other, uintptr_t address, arch_image_part variable)
{
    char buffer[400];
    arch_text what = arch_text_in(buffer, sizeof buffer);
    if (variable.name)
        arch_text_add(&what, "the static variable %s (byte %zu of %zu)", variable.name,
                      (size_t)(address - variable.start), variable.bytes);
    else
        arch_text_add(&what, "the static data at %p (%#zx in the program's file)", (void *)address,
                      (size_t)(address - node->machine->statics->image.bias));
    const arch_site *site = arch_running && arch_running->node == node ? &arch_running->site : NULL;
    arch_machine_fail(
        node->machine, ARCH_EMISUSE, node->id, site,
        "nodes %d and %d both write %s, which the nodes of a process share; give each "
        "node its own, as with arch_local, or declare it ARCH_SHARED if that is meant",
        other, node->id, buffer);
}

static void claim(const arch_node *node, area *a, size_t at, uint16_t flags)
{
    int owner = (a->owners[at] & ~LENT) - 1;
    if (owner != ARCH_NONE && owner != node->id && !atomic_load(&node->machine->failed)) {
        arch_image_part variable = variable_at(node->machine->statics, (uintptr_t)(a->data + at));
        /* Such names are the compiler's, as for the counters of gcov. */
        if (variable.name && strncmp(variable.name, "__", 2) == 0)
            flags = LENT;
        else
            report(node, owner, (uintptr_t)(a->data + at), variable);
    }
    a->owners[at] = (uint16_t)(node->id + 1) | flags;
}

void arch_statics_lend_now(const arch_node *node, const void *memory, size_t bytes)
{
    area *areas = node->machine->statics->areas;
    for (area *a = areas; a < areas + SECTION_COUNT; a++) {
        size_t first = (uintptr_t)memory - (uintptr_t)a->data;
        for (size_t at = first; at < a->bytes && at - first < bytes; at++)
            claim(node, a, at, LENT);
    }
}

/* ---- Comparing ---- */

/* Brings the copy up to date. The changes are the writer's, or with NULL nobody's. */
static void compare(area *a, size_t first, size_t end, const arch_node *writer)
{
    if (memcmp(a->data + first, a->copy + first, end - first) == 0)
        return;
    for (size_t at = first; at < end; at += BLOCK) {
        size_t bytes = arch_least(BLOCK, end - at);
        if (memcmp(a->data + at, a->copy + at, bytes) == 0)
            continue;
        for (size_t i = at; writer && i < at + bytes; i++)
            if (a->data[i] != a->copy[i] && !(a->owners[i] & LENT))
                claim(writer, a, i, 0);
        memcpy(a->copy + at, a->data + at, bytes);
    }
}

static void watch_only_head(area *a, arch_image_part variable)
{
    size_t first = variable.start - (uintptr_t)a->data;
    if (first < a->bytes && variable.bytes > HEAD && a->gap_count < a->bytes / HEAD)
        a->gaps[a->gap_count++] = (gap){first + HEAD, first + variable.bytes};
}

static int by_first(const void *left, const void *right)
{
    const gap *a = left;
    const gap *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* Keeps the cost of a turn in proportion to the number of variables, and not to their size. */
static void spare_large_variables(arch_statics *self)
{
    for (area *a = self->areas; a < self->areas + SECTION_COUNT; a++) {
        arch_image_part variable;
        size_t cursor = 0;
        while (arch_image_next_variable(&self->image, &cursor, &variable))
            watch_only_head(a, variable);
        if (cursor == 0) /* a stripped program */
            watch_only_head(a, (arch_image_part){NULL, (uintptr_t)a->data, a->bytes});
        if (a->gap_count)
            qsort(a->gaps, a->gap_count, sizeof *a->gaps, by_first);
    }
    self->sparing = true;
}

static void compare_all(arch_statics *self, const arch_node *writer)
{
    for (area *a = self->areas; a < self->areas + SECTION_COUNT; a++) {
        size_t at = 0;
        for (size_t i = 0; i <= a->gap_count; i++) {
            gap next = i < a->gap_count ? a->gaps[i] : (gap){a->bytes, a->bytes};
            if (at < next.first)
                compare(a, at, next.first, writer);
            at = next.end;
        }
        self->compared += (double)a->bytes;
        compared_in_process += (double)a->bytes;
    }
    if (!self->sparing && self->compared > RUN_BUDGET && compared_in_process > PROCESS_BUDGET)
        spare_large_variables(self);
}

void arch_statics_acquire(arch_statics *self)
{
    pthread_mutex_lock(&gate);
    pthread_mutex_lock(&right_to_run);
    pthread_mutex_unlock(&gate);
    if (last_to_run != self)
        compare_all(self, NULL);
    last_to_run = self;
}

void arch_statics_release(void)
{
    pthread_mutex_unlock(&right_to_run);
}

void arch_statics_end_turn(const arch_node *node)
{
    arch_statics *self = node->machine->statics;
    compare_all(self, node);
    if (++self->turns % TURNS_PER_OFFER == 0) {
        arch_statics_release();
        arch_statics_acquire(self);
    }
}
