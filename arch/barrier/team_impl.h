/* Teams, and the meeting with which every collective begins.
 *
 * An island is a run of members that share an address space; a crew is a run within it that shares
 * a worker. A crew counts its arrivals without atomics, and only its last member counts itself into
 * the island. Then one member, the delegate, acts for the island and releases the crews. If the
 * team has several islands, the delegate is the island's first member, its leader, to which the
 * others address their messages. Otherwise it is whoever comes last.
 *
 * What a meeting costs is the cache lines that pass between cores. In a quick one that is only the
 * island's board: arrivals, a check of the calls, small operands and the release all go through it.
 */
#ifndef ARCH_BARRIER_TEAM_IMPL_H
#define ARCH_BARRIER_TEAM_IMPL_H

#include "arch/barrier/barrier.h"
#include "arch/base/op.h"
#include "arch/core/channel/message_impl.h"

typedef enum {
    ARCH_BROADCAST,
    ARCH_REDUCE,
    ARCH_ALLREDUCE,
    ARCH_GATHER,
    ARCH_ALLGATHER,
    ARCH_SELECTABLE /* the number of collectives that have a choice of algorithms */
} arch_collective;

/* One member's call of a collective. The others may read it until the member's last meeting in that
 * collective is over. */
typedef struct {
    /* What the members must agree on. */
    const char *name;
    const char *algorithm; /* NULL for the default */
    const arch_op *op;
    int root;          /* or ARCH_NONE */
    size_t bytes;      /* per member; in all, where the sizes vary */
    uint64_t digest;   /* of any other arguments */
    uint64_t sameness; /* the node's digest from arch_require_same, in a call of all nodes */

    const char *in;
    char *out;
    size_t read, written;      /* the bytes of each that this member's call uses */
    const char *piece, *whole; /* which of them is short and which long, in a gather or a scatter */
    const size_t *offsets;     /* of each member's piece and of the end, where the sizes vary */
    bool exclusive;            /* of a scan */
    bool is_internal;          /* its size and operation would mean nothing to the user */
    arch_site site;
    int node;
} arch_call;

typedef struct {
    alignas(ARCH_CACHE_LINE) arch_event release;
    arch_worker *worker;
    const arch_call *first; /* to arrive, which the others are compared with */
    atomic_uint asks;       /* for the release event of this meeting; cleared by whoever sends it */

    alignas(ARCH_CACHE_LINE) int size;
    int arrived;
    unsigned meetings; /* that are over */
    arch_thread *waiting;
} arch_crew;

typedef struct {
    _Atomic uint64_t
        arrivals;          /* the crews in the low bits, above them the sum of their calls' marks */
    atomic_uint meetings;  /* that are over */
    atomic_bool check_due; /* of the buffers, at the next meeting */
    uint64_t result, operands[]; /* of a reduction of one word, by member */
} arch_board;

typedef struct {
    alignas(ARCH_CACHE_LINE) int first; /* its members, up to end */
    int end;
    arch_board *board;
    arch_crew *crews; /* none, if the island is on another rank */
    int crew_count;
    char *workspace;          /* what the delegate has to show the others */
    double arrived, released; /* on a modelled host: when the last member came, and all could go */

    /* These belong to the leader's worker. */
    arch_event summons;
    bool summoned;
    arch_thread *leader;
} arch_island;

enum { ARCH_CLEARED_CALLS = 16 };

/* What the members in one process share. */
typedef struct {
    int *members;
    int *island_of, *crew_of; /* by member */
    int *by_node;             /* node * ARCH_MAX_NODES + member, ascending */
    const arch_call **calls;  /* by member */
    arch_island *islands;
    int island_count, islands_here;
    int clerk; /* the node of the first member here */

    /* For buffers.c. */
    alignas(ARCH_CACHE_LINE) atomic_int islands_met;
    uint64_t cleared[ARCH_CLEARED_CALLS]; /* digests of buffers that were found apart */
} arch_roster;

/* Grows, and is kept from one collective to the next. */
typedef struct {
    void *memory;
    size_t bytes;
} arch_buffer;

struct arch_team {
    arch_node *node;
    arch_roster *roster;
    arch_island *island;
    arch_crew *crew;
    int size, index;
    uint64_t id;       /* the same on every member and rank */
    unsigned sequence; /* counts collectives, and tags their messages */
    arch_call *call;   /* in progress */
    unsigned ticket;   /* the crew's count of meetings when this member arrived */
    size_t progress;   /* through the data of a collective that takes several rounds */
    const char *title;
    bool standing;
    arch_transfer transfer; /* what its messages count as, for now */
    const struct arch_algorithm_ops *algorithms[ARCH_SELECTABLE]; /* NULL for the default */
    arch_buffer workspace, offsets, rows;
    size_t loans; /* that have not been returned */

    arch_call split_barrier;
    arch_thread *stand_in; /* leads the island while this member is between arrive and wait */

    arch_team *twin;              /* makes its split-phase reductions; see started.c */
    struct arch_backlog *backlog; /* those that are not complete, or NULL */
};

/* What a delegate does for its island, while the other members wait. */
typedef void arch_act(arch_team *team);

/* Where the piece of a member begins in the long buffer; for the team's size, where that ends. */
static inline size_t arch_piece_offset(const arch_call *call, int member)
{
    return call->offsets ? call->offsets[member] : (size_t)member * call->bytes;
}

/* ---- team.c ---- */

/* The caller's handle on the team of these nodes; NULL with ARCH_ENOMEM. */
arch_team *arch_team_create(arch_node *node, uint64_t id, const char *title, const int *members,
                            int size);

/* At least so many bytes, with arbitrary contents. Ends the run if memory runs out. */
void *arch_buffer_reserve(arch_node *node, arch_buffer *buffer, size_t bytes);

/* The member that a node is. */
int arch_team_index_of(const arch_team *team, int node);

/* ---- meeting.c ---- */

/* Bracket a collective. Beginning completes the node's puts. */
void arch_call_begin(arch_team *team, arch_call *call);
static inline void arch_call_end(arch_team *team)
{
    team->call = NULL;
}

/* Blocks until the island's members have all come with matching calls, and the delegate has done
 * act, which may be NULL. */
void arch_meet(arch_team *team, arch_act *act);

/* The same in two halves, for any member but a leader. */
void arch_meeting_arrive(arch_team *team, arch_act *act);
void arch_meeting_await(arch_team *team);

static inline bool arch_is_leader(const arch_team *team)
{
    return team->roster->island_count > 1 && team->index == team->island->first;
}

/* ---- buffers.c ---- */

/* Bracket a collective that has buffers, within its call. */
void arch_buffers_enter(arch_team *team);
void arch_buffers_leave(arch_team *team);

/* For the delegate of a meeting at which a check is due: ends the run if a member's call writes
 * memory that another's uses. */
void arch_buffers_check(arch_team *team);

/* ---- sameness.c ---- */

/* Says that two nodes differ in what they gave to arch_require_same, by the last call of node. */
void arch_sameness_describe(const arch_node *node, int one, int other, arch_text *text);

/* Fails the run if its nodes ended with different digests. All ranks call it, after their workers
 * have stopped. */
void arch_sameness_conclude(arch_machine *machine);

/* ---- call.c ---- */

/* A call in a form that can travel. */
typedef struct {
    uint64_t fingerprint, sameness, bytes;
    int32_t root, node, line;
    char name[28], algorithm[24], op[24], file[48];
} arch_call_note;
_Static_assert(sizeof(arch_call_note) % 16 == 0, "the data that follows a note stays aligned");

void arch_call_take_note(const arch_call *call, arch_call_note *note);

/* Equal on any ranks for calls that match. */
uint64_t arch_call_digest(const arch_call *call);

/* End the run unless the calls match. */
void arch_call_compare_fully(const arch_team *team, const arch_call *call, const arch_call *other);
void arch_call_compare_notes(const arch_team *team, const arch_call_note *note,
                             const arch_call_note *other);

static inline void arch_call_compare(const arch_team *team, const arch_call *a, const arch_call *b)
{
    if (a->name != b->name || a->algorithm != b->algorithm || a->op != b->op ||
        a->root != b->root || a->bytes != b->bytes || a->digest != b->digest ||
        a->sameness != b->sameness)
        arch_call_compare_fully(team, a, b);
}

/* Describes the wait of a team's member in its collective. */
void arch_describe_call(const void *team, arch_text *text);

/* ---- post.c: messages between members, within the collective in progress ---- */

/* Send a copy of data. The head that comes before it is not accounted for. */
void arch_team_send_after(arch_team *team, int to, arch_bytes head, const void *data, size_t bytes);
static inline void arch_team_send(arch_team *team, int to, const void *data, size_t bytes)
{
    arch_team_send_after(team, to, ARCH_NO_BYTES, data, bytes);
}

/* Sends data that must stay as it is until the receiver has it. Reclaiming waits until that holds
 * for all that was lent, and must come before the collective ends. */
void arch_team_lend(arch_team *team, int to, const void *data, size_t bytes);
void arch_team_reclaim(arch_team *team);

/* from may be ARCH_ANY. See arch_mailbox_take for the packet, which lacks any data that was lent.
 */
arch_packet *arch_team_take(arch_team *team, int from);

/* Frees a packet that was taken, and returns the size of its data. If that is bytes, it first
 * copies the data, which may block. */
size_t arch_team_accept(arch_team *team, arch_packet *packet, void *data, size_t bytes);

static inline void arch_team_receive(arch_team *team, int from, void *data, size_t bytes)
{
    arch_team_accept(team, arch_team_take(team, from), data, bytes);
}

/* ---- tree.c ---- */

enum { ARCH_TREE_LEVELS = 15 };
_Static_assert(1 << (ARCH_TREE_LEVELS - 1) >= ARCH_MAX_NODES, "the tree is no deeper");

/* Applies the operation of the call in progress. */
static inline void arch_combine(const arch_team *team, void *left, const void *right, size_t bytes)
{
    const arch_op *op = team->call->op;
    if (!bytes)
        return;
    op->combine(left, right, bytes / op->size, op->self);
    arch_account_reduction(team->node, bytes / op->size, bytes);
}

/* The fixed tree has a subtree of span members, a power of two, at each multiple of span. This is
 * the span of the largest that starts at member first and has no member from end on. */
int arch_subtree_span(const arch_team *team, int first, int end);

/* An island's parts are its largest subtrees. */
int arch_island_parts(const arch_team *team, const arch_island *island);

/* Combines the values of all islands' parts, in order, into the first, and returns that. It spoils
 * those that are left operands. */
char *arch_parts_fold(const arch_team *team, char *const *parts, size_t bytes);

/* For a leader. parts holds bytes for each of the island's parts in turn; they are
 * combined with the other islands' by the call's op, which spoils them, and island 0 is left with
 * the result at parts. It is also where calls that differ between islands are caught. */
void arch_islands_combine(arch_team *team, char *parts, size_t bytes);

/* For a leader: copies data from the leader of island source to all the others. */
void arch_islands_broadcast(arch_team *team, int source, void *data, size_t bytes);

/* As arch_islands_combine, but they return only once all islands have come, and leave the result
 * with every island or with one. */
void arch_islands_allcombine(arch_team *team, char *parts, size_t bytes);
void arch_islands_combine_at(arch_team *team, int target, char *parts, size_t bytes);

/* An act: returns once all islands have met with matching calls. The second is the same for a call
 * that is about to move data, where it is the runtime's own check and is not accounted for. */
void arch_islands_barrier(arch_team *team);
void arch_islands_confirm(arch_team *team);

/* ---- barrier.c ---- */

/* arch_barrier on behalf of the call named caller, whose arguments have this digest. */
void arch_barrier_as(const char *caller, arch_team *team, uint64_t digest);

#endif
