/* Catches a buffer that one node's collective writes while another node's uses it. The nodes of a
 * process share static data, so the result of such a call would depend on the number of ranks.
 *
 * A node's stack is its own, and so a call whose members all keep their buffers there is not looked
 * at. For any other, the last member of a process to arrive compares the buffers of all. */
#include "arch/barrier/team_impl.h"

#include <stdlib.h>

typedef struct {
    uintptr_t start, end;
    int node;
    bool written;
} use;

static const char REMEDY[] = "the nodes of a process share static data, so give each its own "
                             "buffer: a local variable, or memory from arch_alloc";

static bool is_on_stack(const void *buffer, size_t bytes)
{
    const arch_context *stack = arch_running->context;
    return !bytes || (uintptr_t)buffer - (uintptr_t)stack->low < stack->size;
}

/* ---- Between teams ----
 *
 * Teams that work side by side never meet. Their members put what they write in a hash table of the
 * process, which shows when two calls in progress write the very same buffer. */

static _Atomic(const char *) *slot_of(const arch_team *team)
{
    const arch_call *call = team->call;
    arch_machine *machine = team->node->machine;
    if (team->size == machine->node_count || is_on_stack(call->out, call->written))
        return NULL;
    return &machine->being_written[arch_mix(0, (uintptr_t)call->out) % ARCH_WRITE_SLOTS];
}

void arch_buffers_enter(arch_team *team)
{
    const arch_call *call = team->call;
    /* Several islands take turns at a count, so each of them must come to arch_buffers_check. */
    if (team->roster->islands_here == 1 && is_on_stack(call->in, call->read) &&
        is_on_stack(call->out, call->written))
        return;
    atomic_bool *due = &team->island->board->check_due;
    if (!atomic_load_explicit(due, memory_order_relaxed))
        atomic_store_explicit(due, true, memory_order_relaxed);
    _Atomic(const char *) *slot = slot_of(team);
    if (slot && atomic_exchange(slot, call->out) == call->out)
        ARCH_MISUSE("%s writes a buffer that another node's collective is writing too; %s",
                    call->name, REMEDY);
}

void arch_buffers_leave(arch_team *team)
{
    const char *own = team->call->out;
    _Atomic(const char *) *slot = slot_of(team);
    if (slot)
        atomic_compare_exchange_strong(slot, &own, NULL);
}

/* ---- Within a team ---- */

static bool is_here(const arch_team *team, int member)
{
    return team->roster->islands[team->roster->island_of[member]].crew_count > 0;
}

/* In a gather or a scatter, a piece that already lies at its place in the root's long buffer is not
 * copied. An array with a slot for each node can therefore be both. */
static bool lies_in_place(const arch_team *team, int member)
{
    const arch_call *call = team->roster->calls[member];
    int root = call->root;
    if (!call->piece || root == ARCH_NONE || root == member || !is_here(team, root))
        return false;
    const arch_call *at_root = team->roster->calls[root];
    return at_root->whole && call->piece == at_root->whole + arch_piece_offset(at_root, member);
}

static size_t list_uses(const arch_team *team, use *uses)
{
    size_t count = 0;
    for (int member = 0; member < team->size; member++) {
        if (!is_here(team, member) || lies_in_place(team, member))
            continue;
        const arch_call *call = team->roster->calls[member];
        uintptr_t in = (uintptr_t)call->in;
        uintptr_t out = (uintptr_t)call->out;
        if (call->written)
            uses[count++] = (use){out, out + call->written, call->node, true};
        if (call->read && (in != out || call->read > call->written))
            uses[count++] = (use){in, in + call->read, call->node, false};
    }
    return count;
}

static int by_start(const void *left, const void *right)
{
    const use *a = left;
    const use *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->node - b->node;
}

static void refuse_overlap(const arch_team *team, const use *earlier, const use *later)
{
    if (earlier->end <= later->start || earlier->node == later->node)
        return;
    const use *writer = earlier->written ? earlier : later;
    const use *other = earlier->written ? later : earlier;
    ARCH_MISUSE("%s writes a buffer of node %d that node %d has passed too; %s", team->call->name,
                writer->node, other->node, REMEDY);
}

/* Goes up through the addresses, and keeps the write and the two reads that reach furthest. One of
 * those reads may be the writer's own. */
static void find_overlap(const arch_team *team, use *uses, size_t count)
{
    use write = {0};
    use reads[2] = {{0}, {0}};
    qsort(uses, count, sizeof *uses, by_start);
    for (const use *next = uses; next < uses + count; next++) {
        refuse_overlap(team, &write, next);
        if (next->written) {
            refuse_overlap(team, &reads[0], next);
            refuse_overlap(team, &reads[1], next);
        }
        use *nearest = next->written ? &write : &reads[reads[1].end < reads[0].end];
        if (next->end > nearest->end)
            *nearest = *next;
    }
}

void arch_buffers_check(arch_team *team)
{
    arch_roster *roster = team->roster;
    atomic_store_explicit(&team->island->board->check_due, false, memory_order_relaxed);
    if (roster->islands_here > 1) {
        if (atomic_fetch_add(&roster->islands_met, 1) + 1 < roster->islands_here)
            return;
        atomic_store(&roster->islands_met, 0);
    }
    use *uses = arch_scratch(team->node, 2 * (size_t)team->size * sizeof *uses);
    size_t count = list_uses(team, uses);

    /* A loop passes the same buffers again and again, and sorting them is most of the work. */
    uint64_t digest = 0;
    for (const use *next = uses; next < uses + count; next++)
        digest +=
            arch_mix(next->start, (next->end << 15) + 2U * (unsigned)next->node + next->written);
    uint64_t *known = &roster->cleared[digest % ARCH_CLEARED_CALLS];
    if (*known != digest) {
        find_overlap(team, uses, count);
        *known = digest;
    }
}
