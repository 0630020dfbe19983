/* The Hopfield network. Row j of the weights is the effect of neuron j on all others, and belongs
 * to the node of that neuron.
 *
 * With states of +-1, the potentials are the rows of the neurons that are on, less the other rows.
 * The sum of all rows is kept, so the first step of a recall reads only the rows of the rarer
 * state, and each later step only those of the neurons that have just changed. */
#include "nn/memory/memory_impl.h"

enum {
    GRAIN = 8,        /* so that a band's states are whole bytes */
    LEAST_BAND = 128, /* a ring of N takes N^2 hops, which smaller bands do not repay */
    PACKETS_AT = 64   /* in an inbox, on the cache line after its counter */
};

typedef struct {
    int node;
    nn_band band;
} member;

typedef struct {
    nn_memory base;
    member *ring;       /* the nodes that hold a band */
    size_t place;       /* this node's among them, if it is one */
    size_t *band_bytes; /* of a pattern, for every node */
    int16_t *row;       /* spare */

    int32_t *all;      /* the sum of this node's rows */
    size_t all_stored; /* when that was taken: the patterns stored so far */
    int32_t *on;       /* the sum of its rows whose neurons are on in `state` */
    uint64_t *state;

    int32_t *potentials;
    /* A count of arrivals, and a place for the packet of each band. The gathering that ends a step
     * makes the places free again. */
    arch_segment *inbox;
    int64_t arrivals;
} hopfield;

static arch_status plan(nn_memory_info *info, size_t *rows)
{
    const nn_memory_design *design = &info->design;
    const char *foreign = design->address_bits ? "separate addresses"
                          : design->locations  ? "locations"
                          : design->radius     ? "radius"
                                               : NULL;
    if (foreign)
        return ARCH_FAIL(ARCH_EINVAL, "a Hopfield network has no %s; an SDM does", foreign);
    info->design.seed = 0;
    *rows = design->bits;
    return ARCH_OK;
}

static void init(nn_memory *memory)
{
    hopfield *self = (hopfield *)memory;
    int nodes = arch_node_count(memory->node);
    self->ring = nn_memory_alloc(memory, memory->holders, sizeof(member));
    self->band_bytes = nn_memory_alloc(memory, (size_t)nodes, sizeof(size_t));
    size_t place = 0;
    for (int node = 0; self->band_bytes && node < nodes; node++) {
        nn_band band = nn_memory_band(memory, node);
        self->band_bytes[node] = (band.count + 7) / 8;
        if (node == arch_node_id(memory->node))
            self->place = place;
        if (band.count > 0)
            self->ring[place++] = (member){node, band};
    }
    self->row = nn_memory_alloc(memory, memory->stride, sizeof(int16_t));
    self->all = nn_memory_alloc(memory, memory->stride, sizeof(int32_t));
    self->all_stored = SIZE_MAX;
    self->on = nn_memory_alloc(memory, memory->stride, sizeof(int32_t));
    self->state = nn_memory_alloc(memory, nn_bits_words(memory->rows), sizeof(uint64_t));
    self->potentials = nn_memory_alloc(memory, memory->stride, sizeof(int32_t));
}

static arch_status join(nn_memory *memory)
{
    return arch_segment_create(memory->node, PACKETS_AT + memory->stride * sizeof(int32_t),
                               &((hopfield *)memory)->inbox);
}

static void leave(nn_memory *memory)
{
    arch_segment_destroy(((hopfield *)memory)->inbox);
}

static size_t store(nn_memory *memory, const uint64_t *pattern, const int16_t *steps)
{
    int16_t *opposite = ((hopfield *)memory)->row;
    for (size_t i = 0; i < memory->stride; i++)
        opposite[i] = (int16_t)-steps[i];
    for (size_t row = 0; row < memory->band.count; row++) {
        size_t neuron = memory->band.first + row;
        nn_memory_count(memory, row, nn_bits_get(pattern, neuron) ? steps : opposite);
        if (!memory->info.design.diagonal)
            memory->counters[row * memory->stride + neuron] = 0;
    }
    return memory->band.count;
}

/* Lists this node's neurons that are on in a and off in b. */
static size_t choose(nn_memory *memory, const uint64_t *a, const uint64_t *b)
{
    size_t count = 0;
    for (size_t row = 0; row < memory->band.count; row += 8) {
        size_t byte = (memory->band.first + row) / 8;
        unsigned ones = ((const uint8_t *)a)[byte] & ~((const uint8_t *)b)[byte];
        for (; ones; ones &= ones - 1)
            memory->chosen[count++] = (uint32_t)row + (uint32_t)__builtin_ctz(ones);
    }
    return count;
}

/* Starts a recall from all neurons off or all on, whichever is nearer to the cue. */
static void restart(hopfield *self, const uint64_t *cue)
{
    nn_memory *memory = &self->base;
    size_t sum_bytes = memory->stride * sizeof(int32_t);
    if (self->all_stored != memory->info.stored) {
        for (size_t row = 0; row < memory->band.count; row++)
            memory->chosen[row] = (uint32_t)row;
        memset(self->all, 0, sum_bytes);
        nn_memory_sum(memory, memory->band.count, false, self->all);
        self->all_stored = memory->info.stored;
    }
    size_t state_bytes = nn_bits_words(memory->rows) * sizeof(uint64_t);
    memset(self->state, 0, state_bytes);
    if (2 * choose(memory, cue, self->state) <= memory->band.count) {
        memset(self->on, 0, sum_bytes);
        return;
    }
    memset(self->state, 0xff, state_bytes);
    nn_bits_trim(self->state, memory->rows);
    memcpy(self->on, self->all, sum_bytes);
}

/* These two work on whole grains, which compilers vectorise at -O2. The padding stays zero. */
static void add(int32_t *restrict to, const int32_t *restrict from, size_t count)
{
    for (size_t at = 0; at < count; at += GRAIN)
        for (size_t i = 0; i < GRAIN; i++)
            to[at + i] += from[at + i];
}

static void subtract_rest(int32_t *restrict to, const int32_t *restrict part,
                          const int32_t *restrict whole, size_t count)
{
    for (size_t at = 0; at < count; at += GRAIN)
        for (size_t i = 0; i < GRAIN; i++)
            to[at + i] = part[at + i] - (whole[at + i] - part[at + i]);
}

/* Sets the potentials to the effect of this node's neurons alone. */
static void find_local_potentials(hopfield *self, const uint64_t *in)
{
    nn_memory *memory = &self->base;
    nn_memory_sum(memory, choose(memory, self->state, in), true, self->on);
    nn_memory_sum(memory, choose(memory, in, self->state), false, self->on);
    memcpy(self->state, in, nn_bits_words(memory->rows) * sizeof *in);

    subtract_rest(self->potentials, self->on, self->all, memory->stride);
    nn_memory_charge(memory, 2 * memory->rows);
}

/* The ring algorithm. The packet of each band starts at the node after its owner and visits every
 * node, each of which adds its effect, until it comes home complete. */
static void sum_round_the_ring(hopfield *self)
{
    nn_memory *memory = &self->base;
    size_t length = memory->holders;
    int me = arch_node_id(memory->node), next = self->ring[(self->place + 1) % length].node;
    const int32_t *visitors = (int32_t *)((char *)arch_segment_local(self->inbox) + PACKETS_AT);
    for (size_t home = (self->place + length - 1) % length; home != self->place;) {
        nn_band band = self->ring[home].band;
        arch_put_signal(arch_at(self->inbox, next, PACKETS_AT + band.first * sizeof(int32_t)),
                        self->potentials + band.first, band.count * sizeof(int32_t),
                        arch_at(self->inbox, next, 0));
        home = (home ? home : length) - 1;
        band = self->ring[home].band;
        arch_signal_wait(arch_at(self->inbox, me, 0), ++self->arrivals);
        add(self->potentials + band.first, visitors + band.first, band.count);
        nn_memory_charge(memory, band.count);
    }
}

static void step_synchronously(hopfield *self, const uint64_t *in, uint64_t *out)
{
    nn_memory *memory = &self->base;
    if (memory->band.count > 0) {
        find_local_potentials(self, in);
        sum_round_the_ring(self);
    }
    uint8_t *mine = (uint8_t *)out + (memory->band.first + 7) / 8;
    memory->kernels->threshold(self->potentials + memory->band.first,
                               self->band_bytes[arch_node_id(memory->node)], mine);
    nn_memory_charge(memory, memory->band.count);
    arch_allgather_varying(arch_world(memory->node), mine, out, self->band_bytes);
}

/* Has the owner of a neuron that has changed tell all nodes its effect. */
static void broadcast_change(hopfield *self, size_t neuron, bool now_on)
{
    nn_memory *memory = &self->base;
    const member *holder = self->ring;
    while (neuron >= holder->band.first + holder->band.count)
        holder++;
    int owner = holder->node;
    int16_t *row = owner == arch_node_id(memory->node)
                       ? memory->counters + (neuron - memory->band.first) * memory->stride
                       : self->row;
    arch_broadcast(arch_world(memory->node), row, memory->stride * sizeof *row, owner);
    /* From -1 to +1 is twice the row. */
    memory->kernels->sum(row, memory->stride, (const uint32_t[]){0, 0}, 2, !now_on,
                         self->potentials);
    nn_memory_charge(memory, 2 * memory->rows);
}

/* Every node follows all potentials through the sweep, so only a change needs communication. */
static void step_asynchronously(hopfield *self, const uint64_t *in, uint64_t seed, size_t sweep,
                                uint64_t *out)
{
    nn_memory *memory = &self->base;
    if (sweep == 0) {
        find_local_potentials(self, in);
        arch_allreduce(arch_world(memory->node), self->potentials, self->potentials, memory->rows,
                       arch_sum(ARCH_INT32));
    }
    memcpy(out, in, nn_bits_words(memory->rows) * sizeof *in);
    uint64_t order = spread_random_key(seed, sweep);
    for (size_t turn = 0; turn < memory->rows; turn++) {
        size_t neuron = nn_shuffle(order, memory->rows, turn);
        bool on = self->potentials[neuron] >= 0;
        if (on != nn_bits_get(out, neuron)) {
            nn_bits_flip(out, neuron);
            broadcast_change(self, neuron, on);
        }
    }
    nn_memory_charge(memory, memory->rows);
}

static void step(nn_memory *memory, const uint64_t *in, const nn_recall_options *options,
                 nn_recall *recall, uint64_t *out)
{
    hopfield *self = (hopfield *)memory;
    if (recall->steps == 0)
        restart(self, in);
    if (options->asynchronous)
        step_asynchronously(self, in, options->seed, recall->steps, out);
    else
        step_synchronously(self, in, out);
}

const nn_memory_ops nn_hopfield_ops = {
    .size = sizeof(hopfield),
    .grain = GRAIN,
    .least_band = LEAST_BAND,
    .plan = plan,
    .init = init,
    .join = join,
    .leave = leave,
    .store = store,
    .step = step,
};
