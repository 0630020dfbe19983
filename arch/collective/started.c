/* Split-phase reductions. A thread of the node makes them in the order of their starts, as blocking
 * calls on a twin of the team. So they have the bits of the blocking calls, and the team itself
 * stays free for other collectives. */
#include "arch/collective/collective_impl.h"

#include <limits.h>

typedef struct {
    arch_link link;
    const void *in;
    void *out;
    size_t count;
    const arch_op *op;
    bool for_all;
    int root;
    const arch_algorithm_ops *algorithms[ARCH_SELECTABLE]; /* the team's, at the start */
    arch_request *request;
    arch_site site;
} reduction;

/* Exists while the team has reductions that are not complete. */
typedef struct arch_backlog {
    arch_thread thread;
    arch_team *team;
    arch_link reductions;
} backlog;

static arch_status work_off(arch_thread *thread)
{
    backlog *self = (backlog *)thread;
    arch_team *twin = self->team->twin;
    for (arch_link *at; (at = arch_list_take(&self->reductions));) {
        reduction *next = ARCH_OWNER(at, reduction, link);
        thread->site = next->site;
        memcpy(twin->algorithms, next->algorithms, sizeof twin->algorithms);
        if (next->for_all)
            arch_allreduce(twin, next->in, next->out, next->count, next->op);
        else
            arch_reduce(twin, next->in, next->out, next->count, next->op, next->root);
        arch_request_complete_one(next->request);
        arch_free(next);
    }
    self->team->backlog = NULL;
    return ARCH_OK;
}

static void discard(arch_thread *thread)
{
    arch_free(thread);
}

static void introduce(const arch_thread *thread, arch_text *text)
{
    (void)thread;
    arch_text_add(text, "a split-phase reduction");
}

static void open_backlog(arch_team *team)
{
    static const arch_thread_ops ops = {work_off, discard, introduce};
    arch_node *node = team->node;
    if (!team->twin)
        team->twin = arch_team_create(node, arch_mix_text(team->id, "twin"), team->title,
                                      team->roster->members, team->size);
    backlog *self = team->twin ? arch_alloc(node, 1, sizeof *self) : NULL;
    if (!self || arch_thread_init(&self->thread, &ops, node, 0, INT_MAX) != ARCH_OK)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    self->team = team;
    arch_list_init(&self->reductions);
    team->backlog = self;
    arch_wake(&self->thread);
}

static void start(const char *caller, arch_team *team, reduction wanted)
{
    if (!team || !wanted.request)
        arch_abort_null(caller, team ? "request" : "team");
    arch_node *node = team->node;
    wanted.site = arch_enter(node)->site;
    memcpy(wanted.algorithms, team->algorithms, sizeof wanted.algorithms);
    /* The team stands for a segment, which is only compared, so that a missing wait is misuse. */
    arch_request_open(node, wanted.request, (const void *)team);
    reduction *kept = arch_alloc_or_abort(node, 1, sizeof *kept);
    *kept = wanted;
    if (!team->backlog)
        open_backlog(team);
    arch_list_append(&team->backlog->reductions, &kept->link);
    wanted.request->pending++;
    arch_yield(node); /* so that this member has made its contribution before it goes on */
}

void(arch_reduce_start)(arch_team *team, const void *in, void *out, size_t count, const arch_op *op,
                        int root, arch_request *request)
{
    start(__func__, team,
          (reduction){
              .in = in, .out = out, .count = count, .op = op, .root = root, .request = request});
}

void(arch_allreduce_start)(arch_team *team, const void *in, void *out, size_t count,
                           const arch_op *op, arch_request *request)
{
    start(__func__, team,
          (reduction){
              .in = in, .out = out, .count = count, .op = op, .for_all = true, .request = request});
}
