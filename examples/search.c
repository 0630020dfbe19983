/* Counts the ways to place ten queens, sharing the work by asynchronous messages. A node that gets
 * a board with few queens sends its continuations to other nodes, and finishes any other itself.
 *
 * No node knows how much work there is, so the end is detected as Dijkstra and Scholten did: every
 * board is acknowledged, but the one that woke a node only once that node's own boards have been.
 * When node 0 has all its acknowledgements, no work is left anywhere. */
#include <arch/arch.h>
#include <stdio.h>

enum { QUEENS = 10, SOLUTIONS = 724, SHARED_ROWS = 3 };
enum { BOARD, ACKNOWLEDGEMENT, STOP };

/* The squares of the next row that are attacked, straight and along each diagonal. */
typedef struct {
    unsigned row, straight, left, right;
} board;

typedef struct {
    arch_node *node;
    int waker;  /* the node whose board is not yet acknowledged, or ARCH_NONE */
    int owed;   /* acknowledgements still to come */
    int target; /* the node that was last given a board */
    int32_t solutions;
} searcher;

static void explore(searcher *self, board b)
{
    self->solutions += b.row == QUEENS;
    arch_charge(self->node, &(arch_work){.scalar_flops = QUEENS}); /* a test for each square */
    for (unsigned queen = 1; queen < 1U << QUEENS; queen <<= 1) {
        if (queen & (b.straight | b.left | b.right))
            continue;
        board next = {b.row + 1, b.straight | queen, (b.left | queen) << 1, (b.right | queen) >> 1};
        if (b.row >= SHARED_ROWS) {
            explore(self, next);
            continue;
        }
        self->target = (self->target + 1) % arch_node_count(self->node);
        arch_send(self->node, self->target, BOARD, &next, sizeof next);
        self->owed++;
    }
}

/* Handles one message, and returns whether more are to come. */
static bool serve(searcher *self)
{
    bool first_node = arch_node_id(self->node) == 0;
    board b;
    arch_envelope envelope;
    arch_receive(self->node, ARCH_ANY, ARCH_ANY, &b, sizeof b, &envelope);
    if (envelope.tag == ACKNOWLEDGEMENT) {
        self->owed--;
    } else if (envelope.tag == BOARD) {
        explore(self, b);
        if (self->waker == ARCH_NONE && !first_node)
            self->waker = envelope.from;
        else
            arch_send(self->node, envelope.from, ACKNOWLEDGEMENT, NULL, 0);
    }
    if (self->owed == 0) {
        arch_send(self->node, self->waker, ACKNOWLEDGEMENT, NULL, 0);
        self->waker = ARCH_NONE;
    }
    return first_node ? self->owed > 0 : envelope.tag != STOP;
}

static arch_status search(arch_node *node, void *arg)
{
    (void)arg;
    int id = arch_node_id(node);
    searcher self = {.node = node, .waker = ARCH_NONE, .target = id * QUEENS};
    if (id == 0)
        explore(&self, (board){0});
    while (serve(&self))
        continue;
    for (int other = 1; id == 0 && other < arch_node_count(node); other++)
        arch_send(node, other, STOP, NULL, 0);

    arch_allreduce(arch_world(node), &self.solutions, &self.solutions, 1, arch_sum(ARCH_INT32));
    if (self.solutions != SOLUTIONS)
        return ARCH_FAIL(ARCH_EFAIL, "found %d solutions, not %d", self.solutions, SOLUTIONS);
    if (id == 0)
        arch_print(node, "%d queens can be placed in %d ways.", QUEENS, self.solutions);
    return ARCH_OK;
}

int main(void)
{
    arch_status status = arch_run(NULL, search, NULL);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "search: %s\n", arch_error_message());
    return status != ARCH_OK;
}
