#include "nn/layout/replicated_impl.h"

#include <stdlib.h>

_Static_assert(offsetof(nn_replicated, base) == 0, "base comes first");

enum {
    /* Another member must save more than it costs: the barriers of a step, and moving its share of
     * the gradient and the weights between caches. */
    LEAST_ROWS = 16,
    LEAST_WORK = 1 << 17, /* weights times rows */

    CHUNK_BYTES = 64 * 1024, /* is added up and applied while in the cache; also a message's size */
    SLICE_UNIT = 64,         /* elements; slices share no cache line */
    SAMPLE_ROWS = 256,
};

/* Below this share of nonzero inputs, skipping the zeros pays. */
static const double SPARSE_DENSITY = 0.15;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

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

static nn_pass *create_pass(const nn_replicated *self, const nn_patterns *patterns, size_t rows,
                            bool backward, bool sparse)
{
    return nn_pass_create(&(nn_pass_plan){
        .packing = &self->packing,
        .weights = self->weights,
        .cross_entropy = self->base.design->loss == NN_CROSS_ENTROPY,
        .patterns = *patterns,
        .rows = rows,
        .backward = backward,
        .sparse = sparse,
    });
}

/* ---- Getting ready ---- */

static size_t crew_size(const nn_replicated *self, size_t batch)
{
    if (getenv("CREW"))
        return atoi(getenv("CREW"));
    double affordable = (double)self->packing.count * (double)batch / LEAST_WORK;
    size_t members = least((size_t)arch_node_count(self->node), batch / LEAST_ROWS);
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
            surplus += nn_packing_value(&self->packing, own.data, i * own.stride + j) != 0;
        surplus -= SPARSE_DENSITY * (double)own.columns;
    }
    return sum_over_nodes(self, surplus) < 0 && spread_matrix_columns(inputs) <= UINT32_MAX;
}

static arch_status replicated_prepare(nn_layout *layout, const nn_plan *plan)
{
    nn_replicated *self = (nn_replicated *)layout;
    nn_crew *crew = &self->crew;
    size_t total = self->packing.count, members = crew_size(self, plan->batch), bytes = 0;
    *crew = (nn_crew){.plan = *plan, .members = members, .summed = true};
    crew->share = (total + members * SLICE_UNIT - 1) / (members * SLICE_UNIT) * SLICE_UNIT;
    bool sparse = mostly_zero(self, plan->patterns.inputs);

    arch_status status = ARCH_OK;
    for (size_t member = 0; member < members; member++) {
        if (nn_crew_node(self, member) != arch_node_id(self->node))
            continue;
        crew->member = member;
        crew->first = least(member * crew->share, total);
        crew->count = least(crew->share, total - crew->first);
        crew->pass =
            create_pass(self, &plan->patterns, (plan->batch + members - 1) / members, true, sparse);
        crew->room = arch_alloc(self->node, members > 1, CHUNK_BYTES);
        status = crew->pass && crew->room ? ARCH_OK : ARCH_ENOMEM;
        bytes = bytes_of(self, total + plan->states * crew->share);
    }
    status = arch_agree(arch_world(self->node), status);
    return status == ARCH_OK ? arch_segment_create(self->node, bytes, &crew->segment) : status;
}

static void replicated_finish(nn_layout *layout)
{
    nn_crew *crew = &((nn_replicated *)layout)->crew;
    arch_segment_destroy(crew->segment);
    arch_free(crew->pass);
    arch_free(crew->room);
    *crew = (nn_crew){0};
}

/* ---- A step ---- */

/* Members take blocks as large as the patterns' own, so in a full batch each finds its rows at
 * home. Returns this node's sum of losses. */
static double take_share(nn_replicated *self, const nn_batch *batch, size_t first, size_t count)
{
    nn_crew *crew = &self->crew;
    crew->summed = false;
    if (!crew->pass)
        return 0;
    size_t block = (count + crew->members - 1) / crew->members;
    size_t skip = least(crew->member * block, count);
    return nn_pass_gradient(crew->pass, batch, first + skip, least(block, count - skip),
                            scale_of(self, count), arch_segment_local(crew->segment));
}

/* Adds the other members' gradients to some elements of this one's, in the members' order. */
static void add_gradients(const nn_replicated *self, size_t first, size_t count, void *sum)
{
    const nn_crew *crew = &self->crew;
    for (size_t member = 0; member < crew->members; member++) {
        if (member == crew->member)
            continue;
        int node = nn_crew_node(self, member);
        const void *plane = arch_segment_direct(crew->segment, node), *addend = crew->room;
        if (plane)
            addend = nn_packing_at(&self->packing, plane, first);
        else
            arch_get(arch_at(crew->segment, node, bytes_of(self, first)), crew->room,
                     bytes_of(self, count));
        self->base.kernels->combine(count, 1, sum, 1, addend, sum);
    }
}

static void update_slice(nn_replicated *self, const nn_update *update, double *sums)
{
    nn_crew *crew = &self->crew;
    const nn_packing *packing = &self->packing;
    size_t chunk = CHUNK_BYTES / bytes_of(self, 1);
    for (size_t done = 0; done < crew->count; done += chunk) {
        void *own = arch_segment_local(crew->segment);
        void *gradient = nn_packing_at(packing, own, crew->first + done);
        nn_slice slice = {least(chunk, crew->count - done),
                          nn_packing_at(packing, self->weights, crew->first + done),
                          gradient,
                          {0}};
        for (size_t k = 0; k < crew->plan.states; k++)
            slice.state[k] = nn_packing_at(packing, own, packing->count + k * crew->share + done);
        if (!crew->summed)
            add_gradients(self, crew->first + done, slice.count, gradient);
        update->apply(update, &slice, sums);
    }
    crew->summed = true;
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
    update_slice(self, update, own);
    if (!update->keeps_weights)
        nn_replicated_publish(self, self->crew.first, self->crew.count);
    if (update->sum_count > 0)
        arch_allreduce(arch_world(self->node), own, sums, update->sum_count, arch_sum(ARCH_DOUBLE));
    else
        arch_barrier(arch_world(self->node));
}

/* ---- Many steps ---- */

typedef struct {
    nn_update base;
    const spread_kernels *kernels;
    spread_update rule;
} rule_update;

static void apply_rule(const nn_update *update, const nn_slice *slice, double *sums)
{
    const rule_update *self = (const rule_update *)update;
    (void)sums;
    self->kernels->update(&self->rule, slice->count, slice->gradient, slice->weights,
                          slice->state[0], slice->state[1]);
}

/* A crew of one has nobody to wait for, or to tell, until the sweep ends. */
static double sweep_batches(nn_replicated *self, const nn_batch *run, size_t size,
                            const spread_update *rule)
{
    rule_update update = {{.apply = apply_rule}, self->base.kernels, *rule};
    nn_batch batch = *run;
    double loss = 0;
    for (size_t first = 0; first < run->count; first += size, batch.step++, update.rule.step++) {
        loss += take_share(self, &batch, first, least(size, run->count - first));
        if (self->crew.members == 1) {
            update_slice(self, &update.base, NULL);
        } else {
            arch_barrier(arch_world(self->node));
            replicated_update(&self->base, &update.base, NULL);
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
        void *velocity =
            nn_packing_at(&self->packing, arch_segment_local(crew->segment), self->packing.count);
        bool online = size == 1 && rule->rule == SPREAD_RULE_MOMENTUM && rule->shrink == 0;
        loss = online ? nn_pass_learn(crew->pass, run, scale_of(self, 1), rule, velocity)
                      : sweep_batches(self, run, size, rule);
        nn_replicated_publish(self, 0, self->packing.count);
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
    nn_pass *pass = rows ? create_pass(self, patterns, rows, false, false) : NULL;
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
    arch_segment_destroy(((nn_replicated *)layout)->copies);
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
        self->base = (nn_layout){&replicated_ops, design, kernels};
        self->node = node;
        status = nn_replicated_create_copies(self);
    }
    if (status == ARCH_OK)
        *out = &self->base;
    else
        arch_free(self);
    return status;
}

size_t nn_replicated_bytes(const nn_design *design)
{
    enum { PLANES = 5, TILE_ROWS = 3 * 256, PADDING = 32 }; /* two states, and the transposed */
    double elements = 0;
    for (size_t l = 0; l < design->layers; l++) {
        double inputs = (double)design->widths[l], units = (double)design->widths[l + 1] + PADDING;
        elements += PLANES * inputs * units + TILE_ROWS * (l == 0 ? inputs + units : units);
    }
    double bytes = elements * (design->type == ARCH_FLOAT ? sizeof(float) : sizeof(double));
    return bytes < (double)(SIZE_MAX / 2) ? (size_t)bytes : SIZE_MAX / 2;
}
