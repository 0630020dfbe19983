#include "nn/layout/replicated/replicated_impl.h"

#include "blas/element_impl.h"

_Static_assert(offsetof(nn_replicated, base) == 0, "base comes first");

enum {
    /* Another member must save more than it costs: the barriers of a step, and moving its share of
     * the gradient and the weights between caches. */
    LEAST_ROWS = 16,
    LEAST_WORK = 1 << 17, /* weights times rows; twice that where every step ends an epoch */
    ROW_WORK = 1024,      /* what a row costs besides its weights */

    CHUNK_BYTES = 64 * 1024, /* is added up and applied while in the cache; also a message's size */
    SLICE_UNIT = 64,         /* elements; slices share no cache line */
    JOURNAL_PLANES = 3,
    SAMPLE_ROWS = 256,
};

/* Below this share of nonzero inputs, skipping the zeros pays. */
static const double SPARSE_DENSITY = 0.15;

static size_t bytes_of(const nn_replicated *self, size_t elements)
{
    return elements * self->base.kernels->element_size;
}

/* What turns a sum of losses over so many rows into E. */
static double scale_of(const nn_replicated *self, size_t rows)
{
    const nn_design *design = self->base.design;
    size_t outputs = design->loss == NN_CROSS_ENTROPY ? 1 : design->widths[design->layers];
    return 1 / ((double)rows * (double)outputs);
}

static double sum_over_nodes(const nn_replicated *self, double value)
{
    arch_allreduce(arch_world(self->node), &value, &value, 1, arch_sum(ARCH_DOUBLE));
    return value;
}

static nn_pass_plan plan_pass(const nn_replicated *self, const nn_patterns *patterns, size_t rows)
{
    return (nn_pass_plan){
        .packing = &self->packing,
        .weights = self->weights.data,
        .cross_entropy = self->base.design->loss == NN_CROSS_ENTROPY,
        .patterns = *patterns,
        .rows = rows,
    };
}

static void publish_weights(const nn_replicated *self, size_t first, size_t count)
{
    nn_copies_publish(&self->weights, nn_packing_at(&self->packing, self->weights.data, first),
                      bytes_of(self, count));
}

/* ---- Getting ready ---- */

size_t nn_crew_limit(size_t parameters, size_t batch, bool whole)
{
    double work = (double)(parameters + ROW_WORK) * (double)batch;
    double affordable = work / (whole ? 2 * LEAST_WORK : LEAST_WORK);
    size_t members = batch / LEAST_ROWS;
    if (affordable < (double)members)
        members = (size_t)affordable;
    return members ? members : 1;
}

/* Judges by a sample of each node's rows. A wrong answer costs only time. */
static bool mostly_zero(const nn_replicated *self, const spread_matrix *inputs)
{
    spread_block own = spread_matrix_local(inputs);
    double surplus = 0;
    for (size_t i = 0; i < own.rows; i += own.rows / SAMPLE_ROWS + 1) {
        for (size_t j = 0; j < own.columns; j++)
            surplus += spread_load(self->base.design->type, own.data, i * own.stride + j) != 0;
        surplus -= SPARSE_DENSITY * (double)own.columns;
    }
    return sum_over_nodes(self, surplus) < 0 && spread_matrix_columns(inputs) <= UINT32_MAX;
}

/* A journal holds the whole batch, undropped and dense. It is only read by the others, whereas
 * gradients move between caches twice, so it pays even when somewhat larger than they are. */
static bool journal_pays(const nn_replicated *self, const nn_plan *plan, bool sparse)
{
    nn_journal one_row;
    nn_journal_init(&one_row, &self->packing, 1);
    return self->crew.members > 1 && !sparse && !plan->dropout &&
           plan->batch <= JOURNAL_PLANES * self->packing.count / one_row.count;
}

/* Where the first layer has most of the weights, each member can take the whole batch through some
 * of its units. Those weights then stay in their owner's cache, and only the outputs travel. A
 * product's bits do not depend on how it is divided, so this choice may depend on the ranks. */
static bool leading_pays(const nn_replicated *self, const nn_plan *plan)
{
    const nn_packed_layer *first = &self->packing.layer[0];
    size_t panels = first->padded / self->base.kernels->panel, members = self->crew.members;
    bool even = 8 * nn_pieces(panels, members) * members <= 9 * panels;
    bool dominant = self->packing.layers > 1 && first->inputs >= 2 * plan->batch &&
                    3 * panels * first->panel_size >= 2 * self->packing.count;
    return self->crew.journalled && self->weights.count == 1 && even && dominant;
}

static arch_status join_crew(nn_replicated *self, size_t member, bool sparse)
{
    nn_crew *crew = &self->crew;
    crew->member = member;
    crew->first = nn_least(member * crew->share, self->packing.count);
    crew->count = nn_least(crew->share, self->packing.count - crew->first);

    nn_pass_plan plan =
        plan_pass(self, &crew->plan.patterns, nn_pieces(crew->plan.batch, crew->members));
    plan.backward = true;
    if (sparse) {
        size_t tile = nn_pass_tile(&plan),
               kept = crew->plan.shuffled ? 0 : nn_pieces(plan.rows, tile);
        plan.sparse = crew->sparse = nn_sparse_tiles_create(&self->packing, tile, kept);
        if (!crew->sparse)
            return ARCH_ENOMEM;
    }
    if (crew->led) {
        size_t stride = nn_journal_inputs(&crew->journal, 0, 0).stride;
        crew->journal.own_inputs = arch_alloc(self->node, crew->plan.batch, bytes_of(self, stride));
        if (!crew->journal.own_inputs)
            return ARCH_ENOMEM;
    }
    plan.journal = crew->journalled ? &crew->journal : NULL;
    crew->pass = nn_pass_create(&plan);
    size_t piece = crew->journalled ? bytes_of(self, crew->journal.longest) : CHUNK_BYTES;
    crew->piece = arch_alloc(self->node, 1, piece);
    crew->fetched = arch_alloc(self->node, self->weights.count > 1, CHUNK_BYTES);
    return crew->pass && crew->piece && crew->fetched ? ARCH_OK : ARCH_ENOMEM;
}

static arch_status replicated_prepare(nn_layout *layout, const nn_plan *plan)
{
    nn_replicated *self = (nn_replicated *)layout;
    nn_crew *crew = &self->crew;
    bool sparse = mostly_zero(self, plan->patterns.inputs);
    /* A sparse row is far less work, but the gradients to exchange are as large. */
    size_t rows = sparse ? plan->batch / 2 : plan->batch;
    size_t limit = nn_crew_limit(self->packing.count, rows, !plan->shuffled);
    *crew =
        (nn_crew){.plan = *plan, .members = nn_least((size_t)arch_node_count(self->node), limit)};
    crew->journalled = journal_pays(self, plan, sparse);
    crew->led = leading_pays(self, plan);
    crew->share = nn_pieces(self->packing.count, crew->members * SLICE_UNIT) * SLICE_UNIT;

    arch_status status = ARCH_OK;
    if (crew->journalled) {
        nn_journal_init(&crew->journal, &self->packing, plan->batch);
        status = nn_copies_create(&crew->journal_copies, bytes_of(self, crew->journal.count));
        crew->journal.data = crew->journal_copies.data;
    }
    for (size_t member = 0; member < crew->members && status == ARCH_OK; member++)
        if (nn_crew_node(self, member) == arch_node_id(self->node))
            status = join_crew(self, member, sparse);
    layout->resting = !crew->pass;
    status = arch_agree(arch_world(self->node), status);
    if (status != ARCH_OK)
        return status;
    size_t held =
        plan->states * crew->share + (crew->journalled ? crew->share : self->packing.count);
    return arch_segment_create(self->node, crew->pass ? bytes_of(self, held) : 0, &crew->segment);
}

static void replicated_finish(nn_layout *layout)
{
    nn_crew *crew = &((nn_replicated *)layout)->crew;
    arch_segment_destroy(crew->segment);
    arch_segment_destroy(crew->journal_copies.segment);
    arch_free(crew->journal.own_inputs);
    arch_free(crew->pass);
    arch_free(crew->sparse);
    arch_free(crew->piece);
    arch_free(crew->fetched);
    *crew = (nn_crew){0};
}

/* ---- A step ---- */

/* An element of this member's slice of state k. Its gradient comes after the last state. */
static void *state_at(const nn_replicated *self, size_t k, size_t index)
{
    const nn_crew *crew = &self->crew;
    return nn_packing_at(&self->packing, arch_segment_local(crew->segment),
                         k * crew->share + index);
}

static void publish_journal(const nn_replicated *self, size_t row, size_t rows)
{
    const nn_crew *crew = &self->crew;
    for (size_t l = 0; l < self->packing.layers; l++) {
        nn_rows inputs = nn_journal_inputs(&crew->journal, l, row);
        nn_copies_publish(&crew->journal_copies, inputs.data, bytes_of(self, rows * inputs.stride));
        nn_copies_publish(&crew->journal_copies, nn_journal_deltas(&crew->journal, l, row),
                          bytes_of(self, rows * self->packing.layer[l].stride));
    }
}

static void lead(const nn_replicated *self, const nn_batch *batch, size_t first, size_t count)
{
    const nn_crew *crew = &self->crew;
    size_t panels = self->packing.layer[0].padded / self->base.kernels->panel;
    size_t begin = crew->member * panels / crew->members;
    size_t end = (crew->member + 1) * panels / crew->members;
    if (crew->pass)
        nn_pass_lead(crew->pass, batch, first, count, begin, end - begin);
    arch_barrier(arch_world(self->node));
}

/* Members take blocks as large as the patterns' own, so in a full batch each finds its rows at
 * home. Returns this node's sum of losses. */
static double take_share(nn_replicated *self, const nn_batch *batch, size_t first, size_t count)
{
    nn_crew *crew = &self->crew;
    crew->pending = count;
    if (crew->led)
        lead(self, batch, first, count);
    if (!crew->pass)
        return 0;
    size_t block = nn_pieces(count, crew->members);
    size_t row = nn_least(crew->member * block, count), rows = nn_least(block, count - row);
    if (!crew->journalled)
        return nn_pass_gradient(crew->pass, batch, first + row, rows, scale_of(self, count),
                                state_at(self, crew->plan.states, 0));
    double loss = nn_pass_record(crew->pass, batch, first + row, rows, scale_of(self, count), row);
    publish_journal(self, row, rows);
    return loss;
}

/* Sets sum to `own` plus the same elements of the other members' gradients, in their order. */
static void add_gradients(const nn_replicated *self, size_t first, size_t count, const void *own,
                          void *sum)
{
    const nn_crew *crew = &self->crew;
    size_t offset = bytes_of(self, crew->plan.states * crew->share + first);
    for (size_t member = 0; member < crew->members; member++) {
        if (member == crew->member)
            continue;
        int node = nn_crew_node(self, member);
        const char *block = arch_segment_direct(crew->segment, node);
        if (!block)
            arch_get(arch_at(crew->segment, node, offset), crew->fetched, bytes_of(self, count));
        self->base.kernels->combine(count, 1, own, 1, block ? block + offset : crew->fetched, sum);
        own = sum;
    }
}

/* The next piece of this member's slice, with its gradient collected. Unless it is to be kept for
 * another update, that gradient never leaves the cache. */
static nn_slice next_piece(const nn_replicated *self, size_t done, bool keep)
{
    const nn_crew *crew = &self->crew;
    size_t first = crew->first + done, left = crew->count - done;
    void *home = state_at(self, crew->plan.states, crew->journalled ? done : first);
    void *room = keep ? home : crew->piece;
    nn_slice piece = {
        .count = nn_least(left, CHUNK_BYTES / bytes_of(self, 1)),
        .weights = nn_packing_at(&self->packing, self->weights.data, first),
        .gradient = home,
    };
    for (size_t k = 0; k < crew->plan.states; k++)
        piece.state[k] = state_at(self, k, done);
    if (crew->pending && crew->journalled) {
        piece.count = nn_journal_gradient(&crew->journal, crew->pending, first, left, room);
        piece.gradient = room;
    } else if (crew->pending && crew->members > 1) {
        add_gradients(self, first, piece.count, home, room);
        piece.gradient = room;
    }
    return piece;
}

static void update_slice(nn_replicated *self, const nn_update *update, bool keep, double *sums)
{
    for (size_t done = 0; done < self->crew.count;) {
        nn_slice piece = next_piece(self, done, keep);
        update->apply(update, &piece, sums);
        done += piece.count;
    }
    self->crew.pending = 0;
}

static double replicated_gradient(nn_layout *layout, const nn_batch *batch, double limit,
                                  bool *complete)
{
    nn_replicated *self = (nn_replicated *)layout;
    (void)limit; /* each tile goes backward before E is known */
    *complete = true;
    double loss = take_share(self, batch, 0, batch->count);
    return sum_over_nodes(self, loss) * scale_of(self, batch->count);
}

static void replicated_update(nn_layout *layout, const nn_update *update, double *sums)
{
    nn_replicated *self = (nn_replicated *)layout;
    double own[NN_MAX_SUMS] = {0};
    update_slice(self, update, true, own);
    if (!update->keeps_weights)
        publish_weights(self, self->crew.first, self->crew.count);
    if (update->sum_count > 0)
        arch_allreduce(arch_world(self->node), own, sums, update->sum_count, arch_sum(ARCH_DOUBLE));
    else
        arch_barrier(arch_world(self->node));
}

/* ---- Many steps ---- */

/* A crew of one has nobody to wait for, or to tell, until the sweep ends. */
static double sweep_batches(nn_replicated *self, const nn_batch *run, size_t size,
                            const spread_update *rule)
{
    nn_rule_update update = nn_rule_update_make(&self->base, rule);
    nn_batch batch = *run;
    double loss = 0;
    for (size_t first = 0; first < run->count; first += size, batch.step++, update.rule.step++) {
        loss += take_share(self, &batch, first, nn_least(size, run->count - first));
        if (self->crew.members > 1)
            arch_barrier(arch_world(self->node));
        update_slice(self, &update.base, false, NULL);
        if (self->crew.members > 1) {
            publish_weights(self, self->crew.first, self->crew.count);
            arch_barrier(arch_world(self->node));
        }
    }
    return loss;
}

static double replicated_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                               const spread_update *rule)
{
    nn_replicated *self = (nn_replicated *)layout;
    nn_crew *crew = &self->crew;
    double loss = 0;
    if (crew->members > 1) {
        loss = sweep_batches(self, run, size, rule);
    } else if (crew->pass) {
        bool online = size == 1 && rule->rule == SPREAD_RULE_MOMENTUM && rule->shrink == 0;
        loss = online ? nn_pass_learn(crew->pass, run, 0, run->count, scale_of(self, 1), rule,
                                      state_at(self, 0, 0))
                      : sweep_batches(self, run, size, rule);
        publish_weights(self, 0, self->packing.count);
    }
    return sum_over_nodes(self, loss) * scale_of(self, 1);
}

/* ---- The class ---- */

static arch_status replicated_forward(nn_layout *layout, const nn_patterns *patterns,
                                      const double *class_weights, spread_matrix *outputs,
                                      double *error)
{
    nn_replicated *self = (nn_replicated *)layout;
    size_t rows = spread_matrix_local(patterns->inputs).rows;
    nn_pass_plan plan = plan_pass(self, patterns, rows);
    nn_pass *pass = rows ? nn_pass_create(&plan) : NULL;
    arch_status status = arch_agree(arch_world(self->node), rows && !pass ? ARCH_ENOMEM : ARCH_OK);
    if (status == ARCH_OK) {
        spread_block block = outputs ? spread_matrix_local(outputs) : (spread_block){0};
        double loss =
            pass ? nn_pass_forward(pass, class_weights, (nn_rows){block.data, block.stride}) : 0;
        loss = sum_over_nodes(self, loss);
        if (patterns->targets)
            *error = loss * scale_of(self, patterns->count);
    }
    arch_free(pass);
    return status;
}

static void replicated_destroy(nn_layout *layout)
{
    arch_segment_destroy(((nn_replicated *)layout)->weights.segment);
    arch_free(layout);
}

static const nn_layout_ops replicated_ops = {
    .kind = NN_LAYOUT_REPLICATED,
    .prepare = replicated_prepare,
    .gradient = replicated_gradient,
    .update = replicated_update,
    .sweep = replicated_sweep,
    .finish = replicated_finish,
    .forward = replicated_forward,
    .write = nn_replicated_write,
    .read = nn_replicated_read,
    .destroy = replicated_destroy,
};

arch_status nn_replicated_layout_create(const nn_design *design, const spread_kernels *kernels,
                                        nn_layout **out)
{
    arch_node *node = arch_self();
    *out = NULL;
    nn_replicated *self = arch_alloc(node, 1, sizeof *self);
    arch_status status = self ? nn_packing_init(&self->packing, design, kernels) : ARCH_ENOMEM;
    status = arch_agree(arch_world(node), status);
    if (status == ARCH_OK && self) {
        self->base = (nn_layout){&replicated_ops, design, .kernels = kernels};
        self->node = node;
        status = nn_copies_create(&self->weights, bytes_of(self, self->packing.count));
    }
    if (status == ARCH_OK)
        *out = &self->base;
    else
        arch_free(self);
    return status;
}
