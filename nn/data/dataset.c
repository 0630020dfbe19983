/* Making a dataset on all nodes from what node 0 has drafted, and asking about it. */
#include "nn/data/dataset_impl.h"

#include "nn/design/design_impl.h"

enum { PIECE = 1 << 14 };

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "class counts are summed as ARCH_UINT64");

arch_status nn_dataset_check_type(arch_type type)
{
    if (nn_precision_of(type))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "the elements of a dataset must be ARCH_FLOAT or ARCH_DOUBLE");
}

/* Gives a copy of node 0's text, from arch_alloc, to that node and to those that want one. Frees
 * the text, which is from malloc, before it waits. */
static arch_status share_text(arch_node *node, arch_status status, char *text, bool wanted,
                              char **copy)
{
    arch_team *world = arch_world(node);
    size_t size = text ? strlen(text) + 1 : 0;
    *copy = text ? arch_alloc(node, size, 1) : NULL;
    if (*copy)
        memcpy(*copy, text, size);
    free(text);
    arch_broadcast(world, &size, sizeof size, 0);
    wanted |= arch_node_id(node) == 0;
    if (wanted && arch_node_id(node) != 0)
        *copy = arch_alloc(node, size, 1);
    status = arch_agree(world, status == ARCH_OK && wanted && !*copy ? ARCH_ENOMEM : status);
    for (size_t at = 0; status == ARCH_OK && at < size; at += PIECE) {
        char unwanted[PIECE];
        arch_broadcast(world, *copy ? *copy + at : unwanted, size - at < PIECE ? size - at : PIECE,
                       0);
    }
    return status;
}

/* To the first node of each process, or of whatever shares memory. */
static arch_status send_schema(nn_dataset *dataset, const nn_draft *draft)
{
    arch_node *node = dataset->node;
    if (arch_team_size(arch_local_team(node)) == arch_node_count(node))
        return draft ? nn_schema_copy(draft->schema, &dataset->owned_schema) : ARCH_OK;
    char *own = NULL, *json;
    arch_status status = draft ? nn_schema_to_json(draft->schema, &own) : ARCH_OK;
    bool leads = arch_team_index(arch_local_team(node)) == 0;
    status = share_text(node, status, own, leads, &json);
    if (status == ARCH_OK && leads)
        status = nn_schema_from_json(json, &dataset->owned_schema);
    arch_free(json);
    return status;
}

static arch_status share_schema(nn_dataset *dataset, const nn_draft *draft)
{
    arch_node *node = dataset->node;
    arch_status status = send_schema(dataset, draft);
    dataset->schema = dataset->owned_schema;
    arch_broadcast(arch_local_team(node), &dataset->schema, sizeof dataset->schema, 0);
    return arch_agree(arch_world(node), status);
}

static arch_status create_matrix(nn_dataset *dataset, arch_type type, size_t columns,
                                 spread_matrix **matrix)
{
    arch_status status =
        spread_matrix_create(dataset->node, type, dataset->rows, columns,
                             &(spread_options){.distribution = SPREAD_ROWS}, matrix);
    if (status != ARCH_ENOMEM)
        return status;
    return ARCH_FAIL(ARCH_ENOMEM, "out of memory for %zu rows of %zu inputs and %zu targets: %s",
                     dataset->rows, dataset->schema->inputs, dataset->schema->outputs,
                     arch_error_cause());
}

static arch_status make_room(nn_dataset *dataset, arch_type type,
                             const struct nn_dataset_shape *shape)
{
    const nn_schema *schema = dataset->schema;
    ARCH_TRY(
        shape->compact_values
            ? nn_compact_init(&dataset->compact, schema, type, shape->rows, shape->compact_values)
            : create_matrix(dataset, type, schema->inputs, &dataset->inputs));
    ARCH_TRY(create_matrix(dataset, type, schema->outputs, &dataset->targets));
    if (shape->weighted)
        ARCH_TRY(create_matrix(dataset, type, 1, &dataset->weights));
    dataset->grouped = shape->grouped;
    dataset->timed = shape->timed;
    if ((shape->grouped || shape->timed) && nn_is_root())
        dataset->keys = arch_alloc(dataset->node, shape->rows, sizeof *dataset->keys);
    bool lacking = (shape->grouped || shape->timed) && nn_is_root() && !dataset->keys;
    return arch_agree(nn_world(), lacking ? ARCH_ENOMEM : ARCH_OK);
}

/* Node 0 has added them up, in the order of the rows. */
static arch_status scale_weights(nn_dataset *dataset, double total)
{
    arch_broadcast(nn_world(), &total, sizeof total, 0);
    if (!(total > 1e-30))
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_ROW_WEIGHTS),
                       "every row has the weight 0");
    dataset->compact.weight_scale = (double)dataset->rows / total;
    spread_scale(dataset->weights, dataset->compact.weight_scale, dataset->weights);
    return ARCH_OK;
}

static void release_schema(void *dataset)
{
    nn_schema_destroy(((nn_dataset *)dataset)->owned_schema);
}

static arch_status find_classes(nn_dataset *dataset)
{
    spread_block targets = spread_matrix_local(dataset->targets);
    size_t classes = nn_schema_outputs(dataset->schema);
    dataset->classes = nn_alloc_everywhere(targets.rows, sizeof *dataset->classes);
    dataset->class_counts = nn_alloc_everywhere(classes, sizeof *dataset->class_counts);
    if (!dataset->classes || !dataset->class_counts)
        return ARCH_ENOMEM;
    arch_type type = spread_matrix_type(dataset->targets);
    for (size_t row = 0; row < targets.rows; row++) {
        dataset->classes[row] = (uint32_t)nn_block_class(type, targets, row);
        dataset->class_counts[dataset->classes[row]]++;
    }
    arch_allreduce(arch_world(dataset->node), dataset->class_counts, dataset->class_counts, classes,
                   arch_sum(ARCH_UINT64));
    return ARCH_OK;
}

static arch_status share_account(nn_dataset *dataset, const nn_draft *draft)
{
    arch_node *node = dataset->node;
    nn_buffer account = {0};
    struct {
        size_t summary, remarks, unknown_labels;
    } sizes = {0};
    if (draft) {
        nn_dataset_describe(dataset, draft, &account);
        sizes.summary = account.size;
        sizes.remarks = draft->remarks.count;
        sizes.unknown_labels = draft->stream.unknown_labels.count;
        nn_remarks_write(&draft->remarks, &account);
    }
    ARCH_TRY(share_text(node, nn_buffer_status(&account), account.text, true, &dataset->account));
    arch_broadcast(arch_world(node), &sizes, sizeof sizes, 0);
    dataset->summary = nn_alloc_everywhere(sizes.summary + 1, 1);
    dataset->remarks = nn_alloc_everywhere(sizes.remarks, sizeof *dataset->remarks);
    if (!dataset->summary || !dataset->remarks)
        return ARCH_ENOMEM;
    snprintf(dataset->summary, sizes.summary + 1, "%s", dataset->account);
    dataset->unknown_labels = sizes.unknown_labels;
    dataset->remark_count = sizes.remarks;
    for (size_t i = 0; draft && i < sizes.remarks; i++)
        dataset->remarks[i] = draft->remarks.at[i];
    arch_broadcast(arch_world(node), dataset->remarks, sizes.remarks * sizeof *dataset->remarks, 0);
    return ARCH_OK;
}

static void release_draft(void *memory)
{
    nn_draft *draft = memory;
    nn_stream_release(&draft->stream);
    nn_schema_destroy(draft->own_schema);
    nn_buffer_release(&draft->origin);
    nn_remarks_release(&draft->remarks);
    free(draft->chunk);
}

static arch_status make_draft(const nn_dataset_source *source, const void *arg, nn_draft **draft)
{
    *draft = arch_alloc(arch_self(), 1, sizeof **draft);
    if (!*draft)
        return ARCH_ENOMEM;
    arch_on_free(*draft, release_draft);
    return source->plan(*draft, arg);
}

static arch_status build(nn_dataset *dataset, arch_type type, const nn_dataset_source *source,
                         const void *arg, nn_draft **draft)
{
    arch_team *world = arch_world(dataset->node);
    ARCH_TRY(arch_agree(world, nn_dataset_check_type(type)));
    ARCH_TRY(arch_agree(world, nn_is_root() ? make_draft(source, arg, draft) : ARCH_OK));
    struct nn_dataset_shape shape = *draft ? (*draft)->shape : (struct nn_dataset_shape){0};
    arch_broadcast(world, &shape, sizeof shape, 0);
    dataset->rows = shape.rows;
    ARCH_TRY(share_schema(dataset, *draft));
    ARCH_TRY(make_room(dataset, type, &shape)); /* node 0 may now write into every block */
    arch_status filled = source->fill(dataset, *draft, arg);
    if (filled == ARCH_OK && shape.compact_values && *draft)
        nn_compact_publish(&dataset->compact, shape.rows);
    ARCH_TRY(arch_agree(world, filled));
    if (shape.weighted)
        ARCH_TRY(scale_weights(dataset, *draft ? (*draft)->total_weight : 0));
    if (nn_schema_task(dataset->schema) == NN_TASK_CLASSIFY)
        ARCH_TRY(find_classes(dataset));
    return share_account(dataset, *draft);
}

arch_status nn_dataset_make(arch_node *node, arch_type type, const nn_dataset_source *source,
                            const void *arg, nn_dataset **dataset)
{
    *dataset = nn_alloc_everywhere(1, sizeof **dataset);
    if (!*dataset)
        return ARCH_ENOMEM;
    (*dataset)->node = node;
    arch_on_free(*dataset, release_schema);
    nn_draft *draft = NULL;
    arch_status status = build(*dataset, type, source, arg, &draft);
    arch_free(draft);
    if (status != ARCH_OK) {
        nn_dataset_destroy(*dataset);
        *dataset = NULL;
    }
    return status;
}

void(nn_dataset_destroy)(nn_dataset *dataset)
{
    if (!dataset)
        return;
    arch_barrier(arch_local_team(dataset->node)); /* nobody reads the schema any more */
    nn_compact_release(&dataset->compact);
    arch_free(dataset->keys);
    spread_matrix_destroy(dataset->weights);
    spread_matrix_destroy(dataset->targets);
    spread_matrix_destroy(dataset->inputs);
    arch_free(dataset->classes);
    arch_free(dataset->class_counts);
    arch_free(dataset->summary);
    arch_free(dataset->account);
    arch_free(dataset->remarks);
    arch_free(dataset);
}

size_t nn_dataset_rows(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->rows;
}

const nn_schema *nn_dataset_schema(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->schema;
}

spread_matrix *nn_dataset_inputs(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->inputs;
}

spread_matrix *nn_dataset_targets(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->targets;
}

size_t nn_dataset_local_rows(const nn_dataset *dataset, size_t *first)
{
    ARCH_REQUIRE(dataset);
    size_t rows = spread_matrix_local(dataset->targets).rows;
    if (first)
        *first = rows > 0 ? spread_matrix_global_row(dataset->targets, 0) : dataset->rows;
    return rows;
}

const uint32_t *nn_dataset_classes(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->classes;
}

const size_t *nn_dataset_class_counts(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->class_counts;
}

size_t nn_dataset_unknown_labels(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->unknown_labels;
}

const char *nn_dataset_account(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->account;
}

const char *nn_dataset_remarks(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->account + strlen(dataset->summary);
}

const char *nn_dataset_summary(const nn_dataset *dataset)
{
    ARCH_REQUIRE(dataset);
    return dataset->summary;
}

const nn_remark *nn_dataset_remark(const nn_dataset *dataset, size_t index)
{
    ARCH_REQUIRE(dataset);
    return index < dataset->remark_count ? &dataset->remarks[index] : NULL;
}
