/* The order in which the layers of a model file run. A safetensors file does not record it, so it
 * comes from the user, from numbers in the names, or from shapes that chain in only one way. */
#include "nn/model/model_impl.h"

#include "nn/base/text_impl.h"

#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

enum { NAMES_SHOWN = 8 };

/* ---- Names ---- */

/* The length of a layer's name: "fc1" of fc1.weight. A bare "weight" names itself. */
static size_t name_length(const nn_tensor *weights)
{
    size_t length = strlen(weights->name) - strlen("weight");
    if (length > 0 && strchr("._/", weights->name[length - 1]))
        length--;
    return length > 0 ? length : strlen(weights->name);
}

/* Compares what two names hold besides their numbers. */
static int compare_families(const char *a, const char *b)
{
    for (;;) {
        size_t m = strspn(a, DIGITS), n = strspn(b, DIGITS);
        int difference = (m ? '0' : (unsigned char)*a) - (n ? '0' : (unsigned char)*b);
        if (difference || !*a)
            return difference;
        a += m ? m : 1;
        b += n ? n : 1;
    }
}

/* For two names of one family: layer 10 follows layer 8, and also layer 008. */
static int compare_numbers(const char *a, const char *b)
{
    while (*a) {
        a += strcspn(a, DIGITS);
        b += strcspn(b, DIGITS);
        a += strspn(a, "0");
        b += strspn(b, "0");
        size_t m = strspn(a, DIGITS), n = strspn(b, DIGITS);
        int difference = m != n ? (m < n ? -1 : 1) : memcmp(a, b, m);
        if (difference)
            return difference;
        a += m;
        b += n;
    }
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    const char *a = (*(const nn_tensor *const *)left)->name;
    const char *b = (*(const nn_tensor *const *)right)->name;
    int difference = compare_families(a, b);
    difference = difference ? difference : compare_numbers(a, b);
    return difference ? difference : strcmp(a, b);
}

typedef struct {
    char text[NAMES_SHOWN * (sizeof(nn_excerpt) + 2) + 32];
} name_list;

static name_list list_names(const nn_model_file *file)
{
    name_list list = {""};
    size_t count = file->design.layers;
    for (size_t l = 0, used = 0; l < count && l <= NAMES_SHOWN; l++, used = strlen(list.text)) {
        char name[sizeof(nn_excerpt) + 8];
        snprintf(name, sizeof name, "%.*s", (int)name_length(file->weights[l]),
                 file->weights[l]->name);
        if (l < NAMES_SHOWN)
            snprintf(list.text + used, sizeof list.text - used, "%s%s", l > 0 ? ", " : "",
                     nn_excerpt_of(name).text);
        else
            snprintf(list.text + used, sizeof list.text - used, " and %zu more", count - l);
    }
    return list;
}

/* ---- The user's order ---- */

static size_t find_layer(const nn_model_file *file, const char *name, size_t length)
{
    size_t l = 0;
    for (; l < file->design.layers; l++) {
        const nn_tensor *weights = file->weights[l];
        if ((length == name_length(weights) || length == strlen(weights->name)) &&
            memcmp(name, weights->name, length) == 0)
            break;
    }
    return l;
}

static arch_status follow_list(nn_model_file *file, const char *list)
{
    const char *path = nn_tensor_file_path(file->tensors);
    const nn_remedy remedy = NN_REMEDY(NN_REMEDY_LAYER_ORDER);
    const nn_tensor *order[NN_MAX_LAYERS];
    bool named[NN_MAX_LAYERS] = {false}, is_as_stored = true;
    size_t count = 0, layers = file->design.layers;
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ",");
        while (list[length - 1] == ' ')
            length--;
        size_t l = find_layer(file, list, length);
        if (l == layers)
            return NN_FAIL(ARCH_EINVAL, remedy, "%s has no layer '%.*s', but %s", path,
                           length < 60 ? (int)length : 60, list, list_names(file).text);
        if (count == NN_MAX_LAYERS)
            return ARCH_FAIL(ARCH_EINVAL, "the order for %s has more than %d layers", path,
                             NN_MAX_LAYERS);
        named[l] = true;
        is_as_stored &= l == count;
        order[count++] = file->weights[l];
        list += length;
    }
    for (size_t l = 0; l < layers; l++)
        if (!named[l])
            return NN_FAIL(ARCH_EINVAL, remedy, "the order leaves out %s, one of the layers of %s",
                           nn_excerpt_of(file->weights[l]->name).text, path);
    if (file->version && !is_as_stored)
        return ARCH_FAIL(ARCH_EINVAL, "%s has its own order of layers: %s", path,
                         list_names(file).text);
    memcpy(file->weights, order, count * sizeof(const nn_tensor *));
    file->design.layers = count;
    return ARCH_OK;
}

/* ---- Shapes ---- */

/* Layers that stay together, as one step from a width to a width. */
typedef struct {
    size_t first, count;
    size_t inputs, outputs;
} block;

typedef struct {
    block blocks[NN_MAX_LAYERS];
    size_t count;
    size_t trail[NN_MAX_LAYERS]; /* the blocks, each taking what the one before it gives */
} chain;

/* With by_numbers, a family of names such as fc1, fc2 is one block if it chains in that order. */
static void make_blocks(const nn_model_file *file, bool by_numbers, chain *self)
{
    const nn_tensor *const *weights = file->weights;
    self->count = 0;
    for (size_t first = 0, end; first < file->design.layers; first = end) {
        bool chains = by_numbers;
        for (end = first + 1; end < file->design.layers &&
                              compare_families(weights[first]->name, weights[end]->name) == 0;
             end++)
            chains &= weights[end]->shape[1] == weights[end - 1]->shape[0];
        size_t size = chains ? end - first : 1;
        for (size_t l = first; l < end; l += size)
            self->blocks[self->count++] =
                (block){l, size, weights[l]->shape[1], weights[l + size - 1]->shape[0]};
    }
}

/* A chain must start at a width that more blocks take than give, if there is one. */
static size_t first_width(const chain *self)
{
    for (size_t i = 0; i < self->count; i++) {
        size_t width = self->blocks[i].inputs, takers = 0, givers = 0;
        for (size_t j = 0; j < self->count; j++) {
            takers += self->blocks[j].inputs == width;
            givers += self->blocks[j].outputs == width;
        }
        if (takers > givers)
            return width;
    }
    return self->blocks[0].inputs;
}

/* With widths for vertices and blocks for edges, a chain is an Euler trail. This is Hierholzer's
 * method: go on until stuck, and fill in the trail from its end while backing up. */
static bool find_trail(chain *self)
{
    size_t stack[NN_MAX_LAYERS], depth = 0, left = self->count, width = first_width(self);
    bool used[NN_MAX_LAYERS] = {false};
    for (;;) {
        size_t next = 0;
        while (next < self->count && (used[next] || self->blocks[next].inputs != width))
            next++;
        if (next < self->count) {
            used[next] = true;
            stack[depth++] = next;
            width = self->blocks[next].outputs;
        } else if (depth > 0) {
            self->trail[--left] = stack[--depth];
            width = self->blocks[stack[depth]].inputs;
        } else {
            break;
        }
    }
    for (size_t i = 1; left == 0 && i < self->count; i++)
        if (self->blocks[self->trail[i]].inputs != self->blocks[self->trail[i - 1]].outputs)
            return false;
    return left == 0;
}

/* Another trail exists if this one is closed, so that it may start anywhere, or if the returns to
 * two widths interleave (a..b..a..b, or a..a..a), so that two stretches may change places. */
static bool is_only_trail(const chain *self)
{
    size_t count = self->count, widths[NN_MAX_LAYERS + 1], again[NN_MAX_LAYERS + 1];
    widths[0] = self->blocks[self->trail[0]].inputs;
    for (size_t i = 0; i < count; i++)
        widths[i + 1] = self->blocks[self->trail[i]].outputs;
    for (size_t i = count + 1; i-- > 0;) {
        again[i] = 0;
        for (size_t k = count; k > i; k--)
            again[i] = widths[k] == widths[i] ? k : again[i];
        for (size_t j = i + 1; j <= again[i]; j++)
            if (again[j] > again[i])
                return false;
    }
    return count == 1 || widths[0] != widths[count];
}

static arch_status follow_shapes(nn_model_file *file)
{
    chain self = {0};
    make_blocks(file, true, &self);
    if (!find_trail(&self)) {
        make_blocks(file, false, &self);
        if (!find_trail(&self))
            return ARCH_OK;
    }
    if (!is_only_trail(&self))
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_LAYER_ORDER),
                       "the layers of %s could run in more than one order: %s",
                       nn_tensor_file_path(file->tensors), list_names(file).text);
    const nn_tensor *order[NN_MAX_LAYERS];
    size_t count = 0;
    for (size_t i = 0; i < self.count; i++)
        for (size_t l = 0; l < self.blocks[self.trail[i]].count; l++)
            order[count++] = file->weights[self.blocks[self.trail[i]].first + l];
    memcpy(file->weights, order, count * sizeof(const nn_tensor *));
    return ARCH_OK;
}

arch_status nn_model_file_order(nn_model_file *file, const char *layer_order)
{
    qsort(file->weights, file->design.layers, sizeof(const nn_tensor *), compare_names);
    if (layer_order)
        return follow_list(file, layer_order);
    const char *first = file->weights[0]->name,
               *last = file->weights[file->design.layers - 1]->name;
    bool is_numbered = compare_families(first, last) == 0;
    return file->version || is_numbered ? ARCH_OK : follow_shapes(file);
}
