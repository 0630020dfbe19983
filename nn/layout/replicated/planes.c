/* The replicated layout's copies, and how parameters get in and out of its planes. */
#include "nn/layout/replicated/replicated_impl.h"

#include <string.h>

arch_status nn_copies_create(nn_copies *copies, size_t bytes)
{
    arch_node *node = arch_self();
    int id = arch_node_id(node);
    arch_segment *probe;
    *copies = (nn_copies){0};
    arch_status status = arch_segment_create(node, 1, &probe);
    if (status != ARCH_OK)
        return status;
    while (copies->holder < id && !arch_segment_direct(probe, copies->holder))
        copies->holder++;
    arch_segment_destroy(probe);

    status = arch_segment_create(node, copies->holder == id ? bytes : 0, &copies->segment);
    if (status != ARCH_OK)
        return status;
    copies->data = copies->holder == id ? arch_segment_local(copies->segment)
                                        : arch_segment_direct(copies->segment, copies->holder);
    for (int other = 0; other < arch_node_count(node); other++)
        copies->count += arch_segment_size(copies->segment, other) > 0;
    return ARCH_OK;
}

void nn_copies_publish(const nn_copies *copies, const void *first, size_t bytes)
{
    if (copies->count == 1 || bytes == 0)
        return;
    size_t offset = (size_t)((const char *)first - (const char *)copies->data);
    int nodes = arch_node_count(arch_self());
    /* Each starts with its neighbour, so that they do not all write to one node at once. */
    for (int step = 1; step < nodes; step++) {
        int node = (copies->holder + step) % nodes;
        if (arch_segment_size(copies->segment, node) > 0)
            arch_put(arch_at(copies->segment, node, offset), first, bytes);
    }
}

/* Copies a run of a plane to or from buffer. A run of state may have several owners. */
static void move_run(const nn_replicated *self, int plane, size_t first, size_t count, char *buffer,
                     bool writing)
{
    const nn_crew *crew = &self->crew;
    size_t size = self->base.kernels->element_size;
    if (plane == NN_PLANE_WEIGHTS) {
        char *weights = nn_packing_at(&self->packing, self->weights.data, first);
        memcpy(writing ? weights : buffer, writing ? buffer : weights, count * size);
        if (writing)
            nn_copies_publish(&self->weights, weights, count * size);
        return;
    }
    size_t state = (size_t)(plane - NN_PLANE_STATE) * crew->share;
    for (size_t done = 0, piece; done < count; done += piece) {
        size_t member = (first + done) / crew->share, within = (first + done) % crew->share;
        arch_address owned =
            arch_at(crew->segment, nn_crew_node(self, member), (state + within) * size);
        piece = nn_least(count - done, crew->share - within);
        if (writing)
            arch_put(owned, buffer + done * size, piece * size);
        else
            arch_get(owned, buffer + done * size, piece * size);
    }
}

/* A part's units are columns of a few panels, each of which passes through buffer. */
static void move_part(const nn_replicated *self, int plane, const nn_part *part, char *values,
                      char *buffer, bool writing)
{
    const spread_kernels *kernels = self->base.kernels;
    const nn_packed_layer *layer = &self->packing.layer[part->layer];
    size_t panel = kernels->panel, size = kernels->element_size, end = part->first + part->units;
    size_t rows = part->biases ? 1 : layer->inputs, skipped = part->biases ? layer->inputs : 0;
    for (size_t unit = part->first, units; unit < end; unit += units) {
        size_t first = layer->offset + unit / panel * layer->panel_size + skipped * panel;
        char *columns = buffer + unit % panel * size;
        units = nn_least(end - unit, panel - unit % panel);
        move_run(self, plane, first, rows * panel, buffer, false);
        if (writing) {
            kernels->transpose(units, rows, values, rows, columns, panel);
            move_run(self, plane, first, rows * panel, buffer, true);
        } else {
            kernels->transpose(rows, units, columns, panel, values, rows);
        }
        values += units * rows * size;
    }
}

static arch_status transfer(nn_layout *layout, int plane, const nn_part *part, void *values,
                            bool writing)
{
    const nn_replicated *self = (nn_replicated *)layout;
    arch_status status = ARCH_OK;
    if (arch_node_id(self->node) == 0) {
        char *buffer = arch_alloc(self->node, self->packing.layer[part->layer].panel_size,
                                  layout->kernels->element_size);
        if (buffer)
            move_part(self, plane, part, values, buffer, writing);
        else
            status = ARCH_ENOMEM;
        arch_free(buffer);
    }
    return arch_agree(arch_world(self->node), status);
}

arch_status nn_replicated_write(nn_layout *layout, int plane, const nn_part *part,
                                const void *values)
{
    return transfer(layout, plane, part, (void *)values, true);
}

arch_status nn_replicated_read(nn_layout *layout, int plane, const nn_part *part, void *values)
{
    return transfer(layout, plane, part, values, false);
}

size_t nn_replicated_bytes(const nn_design *design)
{
    enum { PLANES = 5, TILE_ROWS = 3 * 256, PADDING = 32 }; /* two states, and the transposed */
    double elements = 0;
    for (size_t l = 0; l < design->layers; l++) {
        double inputs = (double)design->widths[l], units = (double)design->widths[l + 1] + PADDING;
        elements += PLANES * inputs * units + TILE_ROWS * (l == 0 ? inputs + units : units);
    }
    double bytes = elements * (double)arch_type_size(design->type);
    return bytes < (double)(SIZE_MAX / 2) ? (size_t)bytes : SIZE_MAX / 2;
}
