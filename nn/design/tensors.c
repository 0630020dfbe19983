/* The list of a design's parameter tensors: for each member, the weights and then the biases of
 * each layer. */
#include "nn/design/design_impl.h"

static void draw_uniform(const nn_part *part, uint64_t key, double range, void *values)
{
    for (size_t i = 0, start = nn_part_start(part); i < part->count; i++)
        spread_store(part->tensor.type, values, i,
                     range * (2 * spread_random_uniform(key, start + i) - 1));
}

static void glorot_uniform(const nn_part *part, uint64_t key, void *values)
{
    draw_uniform(part, key, sqrt(6 / ((double)part->tensor.columns + (double)part->tensor.units)),
                 values);
}

/* For the weights and the biases of a member's first hidden layer. With few inputs, Glorot's
 * weights are small, and without biases every ReLU would bend at the same point. */
static void by_inputs(const nn_part *part, uint64_t key, void *values)
{
    size_t inputs = part->tensor.rank == 1 ? part->tensor.first_input : part->tensor.columns;
    draw_uniform(part, key, sqrt(4 / (double)inputs), values);
}

static void zeros(const nn_part *part, uint64_t key, void *values)
{
    (void)key;
    memset(values, 0, part->count * arch_type_size(part->tensor.type));
}

bool nn_design_next_tensor(const nn_design *design, nn_design_tensor *tensor)
{
    size_t index = tensor->kind ? tensor->index + 1 : 0;
    size_t member = index / 2 / design->layers, layer = index / 2 % design->layers;
    if (member == nn_design_nets(design))
        return false;
    size_t inputs = design->widths[layer];
    const nn_design_tensor of_layer[] = {
        {.kind = "weight", .rank = 2, .columns = inputs, .initialise = glorot_uniform},
        {.kind = "bias", .rank = 1, .columns = 1, .first_input = inputs, .initialise = zeros},
    };
    nn_design_tensor next = of_layer[index % 2];
    next.index = index;
    next.member = member;
    next.layer = layer;
    next.in_ensemble = design->members > 0;
    if (next.in_ensemble && layer == 0 && design->layers > 1)
        next.initialise = by_inputs;
    next.type = design->type;
    next.units = design->widths[layer + 1];
    next.offset = tensor->offset + tensor->count;
    next.count = next.units * next.columns;
    *tensor = next;
    return true;
}

/* In a PyTorch Sequential, activations take the odd places. */
nn_tensor_name nn_design_tensor_name(const nn_design_tensor *tensor, const char *prefix)
{
    nn_tensor_name name;
    char member[32] = "";
    if (tensor->in_ensemble)
        snprintf(member, sizeof member, "members.%zu.", tensor->member);
    snprintf(name.text, sizeof name.text, "%s%s%zu.%s", prefix, member, 2 * tensor->layer,
             tensor->kind);
    return name;
}

bool nn_design_next_part(const nn_design *design, nn_part *part)
{
    const nn_design_tensor *tensor = &part->tensor;
    part->first += part->units;
    if (part->first == tensor->units) {
        if (!nn_design_next_tensor(design, &part->tensor))
            return false;
        part->first = 0;
    }
    size_t row_bytes = tensor->columns * arch_type_size(tensor->type);
    size_t most = row_bytes && row_bytes < NN_PART_BYTES ? NN_PART_BYTES / row_bytes : 1;
    size_t left = tensor->units - part->first;
    part->units = most < left ? most : left;
    part->offset = part->first * tensor->columns;
    part->count = part->units * tensor->columns;
    return true;
}

size_t nn_design_largest_part(const nn_design *design)
{
    size_t largest = 0;
    for (nn_part part = {0}; nn_design_next_part(design, &part);)
        largest = part.count > largest ? part.count : largest;
    return largest;
}
