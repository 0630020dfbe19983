/* Making sense of a safetensors file as a net. */
#include "nn/model/model_impl.h"

#include "blas/element_impl.h"
#include "nn/base/text_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *path_of(const nn_model_file *file)
{
    return nn_tensor_file_path(file->tensors);
}

/* Looks up the metadata under key among names, of which the first means "unspecified". */
static int read_name(const nn_model_file *file, const char *key, const char *const *names,
                     arch_status *status)
{
    const char *text = nn_tensor_file_metadata(file->tensors, key);
    int index = text ? nn_name_find(names, text) : 0;
    if (index > 0)
        return index;
    *status = ARCH_FAIL(ARCH_EFORMAT, "%s has an unknown %s, \"%.40s\"", path_of(file), key,
                        text ? text : "");
    return 0;
}

static arch_status read_metadata(nn_model_file *file)
{
    arch_status status = ARCH_OK;
    nn_design *design = &file->design;
    design->activation = read_name(file, NN_KEY_ACTIVATION, nn_activation_names, &status);
    design->output_activation =
        read_name(file, NN_KEY_OUTPUT_ACTIVATION, nn_activation_names, &status);
    design->loss = read_name(file, NN_KEY_LOSS, nn_loss_names, &status);
    file->layout = read_name(file, NN_KEY_LAYOUT, nn_layout_names, &status);
    file->schema = nn_tensor_file_metadata(file->tensors, NN_KEY_SCHEMA);
    if (status != ARCH_OK)
        return status;

    const char *text = nn_tensor_file_metadata(file->tensors, NN_KEY_GRID);
    arch_options grid = {0};
    if (!text || arch_grid_parse(text, &grid) != ARCH_OK || grid.rows < 1)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged %s", path_of(file), NN_KEY_GRID);
    file->grid_rows = grid.rows;
    file->grid_columns = grid.columns;

    if (nn_design_check(design) != ARCH_OK)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: %s", path_of(file), arch_error_message());
    return ARCH_OK;
}

/* The length of what precedes a final "weight" or "bias", such as "2." or "fc1."; or -1. */
static ptrdiff_t stem(const char *name, const char *ending)
{
    ptrdiff_t length = (ptrdiff_t)strlen(name) - (ptrdiff_t)strlen(ending);
    return length >= 0 && strcmp(name + length, ending) == 0 ? length : -1;
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Whether a tensor is a checkpoint's own, or belongs to a member after the first. */
static bool is_beside_net(const nn_model_file *file, const nn_tensor *tensor)
{
    return (file->checkpoint && starts_with(tensor->name, NN_CHECKPOINT_PREFIX)) ||
           (file->design.members && starts_with(tensor->name, "members.") &&
            !starts_with(tensor->name, "members.0."));
}

static bool is_weights(const nn_tensor *tensor)
{
    return tensor->rank == 2 && tensor->dtype != NN_I16 && stem(tensor->name, "weight") >= 0;
}

/* Returns whether some layer has these biases. A layer that runs twice has them twice. */
static bool attach_biases(nn_model_file *file, const nn_tensor *tensor)
{
    ptrdiff_t length = stem(tensor->name, "bias");
    bool attached = false;
    for (size_t l = 0; length >= 0 && tensor->rank == 1 && l < file->design.layers; l++) {
        const char *name = file->weights[l]->name;
        if (stem(name, "weight") == length && memcmp(name, tensor->name, (size_t)length) == 0) {
            file->biases[l] = tensor;
            attached = true;
        }
    }
    return attached;
}

static arch_status fail_layers(const nn_model_file *file)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s has more than %d layers", path_of(file), NN_MAX_LAYERS);
}

/* safetensors.torch.save_model stores a shared tensor once, and has the metadata map each of its
 * other names to the stored one. */
static arch_status add_alias(const char *key, const char *value, void *arg)
{
    nn_model_file *file = arg;
    const char *ending = stem(key, "weight") >= 0 ? "weight" : "bias";
    if (stem(key, ending) < 0 || stem(value, ending) < 0 || nn_tensor_file_has(file->tensors, key))
        return ARCH_OK;
    const nn_tensor *tensor = nn_tensor_file_find(file->tensors, value);
    if (!tensor)
        return ARCH_FAIL(ARCH_EFORMAT, "%s ties %s to %s, which it does not hold", path_of(file),
                         nn_excerpt_of(key).text, nn_excerpt_of(value).text);
    if (file->alias_count == sizeof file->aliases / sizeof *file->aliases)
        return fail_layers(file);
    file->aliases[file->alias_count] = *tensor;
    file->aliases[file->alias_count++].name = key;
    return ARCH_OK;
}

static arch_status add_weights(nn_model_file *file, const nn_tensor *tensors, size_t count)
{
    for (const nn_tensor *t = tensors; t < tensors + count; t++) {
        if (is_beside_net(file, t) || !is_weights(t))
            continue;
        if (file->design.layers == NN_MAX_LAYERS)
            return fail_layers(file);
        file->weights[file->design.layers++] = t;
    }
    return ARCH_OK;
}

static arch_status add_biases(nn_model_file *file, const nn_tensor *tensors, size_t count)
{
    for (const nn_tensor *t = tensors; t < tensors + count; t++)
        if (!is_beside_net(file, t) && !is_weights(t) && !attach_biases(file, t))
            return ARCH_FAIL(ARCH_EFORMAT, "%s: tensor %s is not part of a Linear layer",
                             path_of(file), t->name);
    return ARCH_OK;
}

static arch_status find_layers(nn_model_file *file, const char *order)
{
    size_t count;
    const nn_tensor *tensors = nn_tensor_file_list(file->tensors, &count);
    ARCH_TRY(add_weights(file, tensors, count));
    if (file->design.layers == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not a model: it has no matrix such as 0.weight",
                         path_of(file));
    /* A file that is no dense net is refused for that, before anything is asked of its order. */
    if (!file->version) {
        ARCH_TRY(nn_tensor_file_visit_metadata(file->tensors, add_alias, file));
        ARCH_TRY(add_weights(file, file->aliases, file->alias_count));
        ARCH_TRY(add_biases(file, tensors, count));
        memset(file->biases, 0, sizeof file->biases);
    }
    ARCH_TRY(nn_model_file_order(file, order));
    ARCH_TRY(add_biases(file, tensors, count));
    return add_biases(file, file->aliases, file->alias_count);
}

static arch_status measure_layers(nn_model_file *file)
{
    nn_design *design = &file->design;
    design->type = nn_precision_for_dtype(file->weights[0]->dtype)->type;
    nn_remedy if_unchained = NN_REMEDY(file->version ? NN_REMEDY_NONE : NN_REMEDY_LAYER_ORDER);
    design->widths[0] = file->weights[0]->shape[1];
    for (size_t l = 0; l < design->layers; l++) {
        const nn_tensor *weights = file->weights[l], *biases = file->biases[l];
        size_t units = weights->shape[0];
        if (nn_tensor_elements(weights) == 0)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: tensor %s is empty", path_of(file), weights->name);
        if (weights->shape[1] != design->widths[l])
            return NN_FAIL(ARCH_EFORMAT, if_unchained,
                           "%s: %s takes %zu inputs, but %s before it gives %zu", path_of(file),
                           weights->name, weights->shape[1], file->weights[l - 1]->name,
                           design->widths[l]);
        if (biases && biases->shape[0] != units)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: %s has %zu elements for %zu units", path_of(file),
                             biases->name, biases->shape[0], units);
        design->widths[l + 1] = units;
    }
    return ARCH_OK;
}

static arch_status count_members(nn_model_file *file)
{
    const char *text = nn_tensor_file_metadata(file->tensors, NN_KEY_MEMBERS);
    char *end;
    if (text && (!(file->design.members = strtoul(text, &end, 10)) || *end))
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged %s", path_of(file), NN_KEY_MEMBERS);
    return ARCH_OK;
}

/* An ensemble must hold just the members that it declares, all of the first one's shape. */
static arch_status check_members(const nn_model_file *file)
{
    size_t count, left = 0;
    const nn_tensor *tensors = nn_tensor_file_list(file->tensors, &count);
    for (size_t i = 0; i < count; i++)
        left += starts_with(tensors[i].name, "members.");
    for (nn_design_tensor t = {0}; nn_design_next_tensor(&file->design, &t); left--) {
        nn_tensor_name name = nn_design_tensor_name(&t, "");
        const nn_tensor *found = nn_tensor_file_find(file->tensors, name.text);
        if (!found || found->shape[0] != t.units || found->shape[1] != t.columns)
            return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: it has no tensor %s of %zu by %zu",
                             path_of(file), name.text, t.units, t.columns);
    }
    if (left > 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: it has more than its %zu members",
                         path_of(file), file->design.members);
    return ARCH_OK;
}

static arch_status understand(nn_model_file *file, const char *layer_order)
{
    file->version = nn_version_of(file->tensors, NN_FORMAT_MODEL);
    if (file->version) {
        file->checkpoint = nn_tensor_file_metadata(file->tensors, NN_KEY_CHECKPOINT);
        ARCH_TRY(count_members(file));
    }
    ARCH_TRY(find_layers(file, layer_order));
    ARCH_TRY(measure_layers(file));
    if (file->version)
        ARCH_TRY(read_metadata(file));
    return file->design.members ? check_members(file) : ARCH_OK;
}

arch_status nn_model_file_open(const char *path, const char *layer_order, nn_model_file **out)
{
    *out = NULL;
    if (!path)
        return ARCH_FAIL(ARCH_EINVAL, "no model file was named");
    nn_store *store;
    ARCH_TRY(nn_store_open(path, &store));
    return nn_model_file_open_store(store, layer_order, out);
}

arch_status nn_model_file_open_store(nn_store *store, const char *layer_order, nn_model_file **out)
{
    *out = NULL;
    nn_model_file *file = calloc(1, sizeof *file);
    if (!file) {
        arch_error_set(ARCH_ENOMEM, "no memory to open %s", nn_store_name(store));
        nn_store_close(store);
        return ARCH_ENOMEM;
    }
    arch_status status = nn_tensor_file_open_store(store, &file->tensors);
    if (status == ARCH_OK)
        status = understand(file, layer_order);
    if (status == ARCH_OK)
        *out = file;
    else
        nn_model_file_close(file);
    return status;
}

void nn_model_file_close(nn_model_file *file)
{
    if (file)
        nn_tensor_file_close(file->tensors);
    free(file);
}

arch_status nn_model_file_read(nn_model_file *file, const nn_part *part, void *values)
{
    arch_type type = part->tensor.type;
    const nn_tensor *tensor =
        part->tensor.member > 0
            ? nn_tensor_file_find(file->tensors, nn_design_tensor_name(&part->tensor, "").text)
            : (part->tensor.rank == 1 ? file->biases : file->weights)[part->tensor.layer];
    if (!tensor) {
        memset(values, 0, part->count * arch_type_size(type));
        return ARCH_OK;
    }
    ARCH_TRY(nn_tensor_file_read(file->tensors, tensor, part->offset, part->count, type, values));
    for (size_t i = 0; i < part->count; i++)
        if (!isfinite(spread_load(type, values, i)))
            return ARCH_FAIL(ARCH_EFORMAT, "%s: element %zu of %s is not a finite %s",
                             path_of(file), part->offset + i, tensor->name, arch_type_name(type));
    return ARCH_OK;
}

arch_status nn_model_read_schema(const nn_model_file *file, nn_schema **schema)
{
    arch_status status = nn_schema_from_json(file->schema, schema);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "%s: %s", path_of(file), arch_error_message());
    size_t inputs = file->design.widths[0], outputs = nn_design_outputs(&file->design);
    if (inputs == nn_schema_inputs(*schema) && outputs == nn_schema_outputs(*schema))
        return ARCH_OK;
    status = ARCH_FAIL(
        ARCH_EFORMAT, "%s has %zu inputs and %zu outputs, but its columns need %zu and %zu",
        path_of(file), inputs, outputs, nn_schema_inputs(*schema), nn_schema_outputs(*schema));
    nn_schema_destroy(*schema);
    *schema = NULL;
    return status;
}
