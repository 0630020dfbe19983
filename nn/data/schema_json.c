/* A schema as JSON; doc/model-format.md lists the keys. Jansson writes 17 digits, which give back a
 * double. */
#include "nn/data/data_impl.h"

#include "nn/design/design_impl.h"

/* Jansson's builders take over their arguments, and pass on the NULL of a failed allocation. */
static json_t *append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *pack_texts(char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < count; i++)
        list = append(list, json_string(texts[i]));
    return list;
}

static json_t *pack_numbers(const double *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < count; i++)
        list = append(list, json_real(numbers[i]));
    return list;
}

static json_t *pack_rare(const nn_column *column)
{
    json_t *list = json_array();
    for (size_t k = 0; list && k < column->category_count; k++)
        if (column->category_units[k] == NN_NOWHERE)
            list = append(list, json_integer((json_int_t)k));
    return list;
}

static json_t *pack_time_parts(unsigned parts)
{
    json_t *list = json_array();
    for (size_t i = 0; list && nn_time_part_names[i]; i++)
        if (parts >> i & 1)
            list = append(list, json_string(nn_time_part_names[i]));
    return list;
}

static json_t *pack_column(const nn_column *column, const nn_levels *levels)
{
    json_t *object = set(json_object(), "column", json_integer((json_int_t)column->position + 1));
    if (column->name)
        object = set(object, "name", json_string(column->name));
    if (column->categories) {
        object = set(object, "categories", pack_texts(levels->texts, levels->count));
        if (column->rare)
            object = set(object, "rare", pack_rare(column));
        return set(object, "fill", json_integer((json_int_t)column->fill));
    }
    if (column->time)
        object = set(object, "time", pack_time_parts(column->time));
    if (column->date_order)
        object = set(object, "dates", json_string(nn_date_order_names[column->date_order]));
    if (isfinite(column->least))
        object = set(object, "least", json_real(column->least));
    if (isfinite(column->most))
        object = set(object, "most", json_real(column->most));
    if (column->squashed)
        object = set(object, "squashed", json_true());
    if (column->bins)
        object = set(object, "edges", pack_numbers(column->edges, column->bins + 1));
    if (column->marks_missing)
        object = set(object, "marks_missing", json_true());
    object = set(object, "fill", json_real(column->fill));
    object = set(object, "mean", json_real(column->mean));
    return set(object, "scale", json_real(column->scale));
}

static json_t *pack_columns(const nn_schema *schema, size_t first, size_t count)
{
    json_t *list = json_array();
    for (size_t i = first; list && i < first + count; i++)
        list = append(list, pack_column(&schema->columns[i], &schema->levels[i]));
    return list;
}

static json_t *pack_unseen(const nn_schema *schema)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < schema->file_columns; i++)
        if (schema->unseen[i])
            list = append(list, json_integer((json_int_t)i + 1));
    return list;
}

arch_status nn_schema_to_json(const nn_schema *schema, char **json)
{
    json_t *root = set(json_object(), "version", json_integer(schema->version));
    root = set(root, "task", json_string(nn_task_names[schema->task]));
    if (schema->counts)
        root = set(root, "counts", json_true());
    if (schema->quantiles.count)
        root =
            set(root, "quantiles", pack_numbers(schema->quantiles.levels, schema->quantiles.count));
    root = set(root, "columns", json_integer((json_int_t)schema->file_columns));
    root = set(root, "inputs", pack_columns(schema, 0, schema->input_count));
    root = set(root, "targets", pack_columns(schema, schema->input_count, schema->target_count));
    if (schema->notation.mark_count > 0)
        root =
            set(root, "missing", pack_texts(schema->notation.marks, schema->notation.mark_count));
    if (schema->notation.decimal)
        root = set(root, "decimal", json_stringn(&schema->notation.decimal, 1));
    if (schema->counts_from_zero)
        root = set(root, "indices_from_zero", json_true());
    if (schema->unseen)
        root = set(root, "unseen_columns", pack_unseen(schema));

    *json = nn_json_dump(root, JSON_COMPACT);
    json_decref(root);
    return *json ? ARCH_OK : NN_OUT_OF_MEMORY();
}

static arch_status fail_damaged(const char *what)
{
    return ARCH_FAIL(ARCH_EFORMAT, "the description of the data is damaged: %s", what);
}

/* Version 1 joined only Latin letters with their accents, and cells now arrive with all joined. A
 * category takes that spelling too, unless another has it. `known` holds all spellings so far. */
static arch_status add_respelled(nn_levels *levels, nn_levels *known, const char *text)
{
    char *tidy = nn_unicode_tidy_copy(text, strlen(text));
    size_t before = known->count;
    arch_status status = tidy ? nn_levels_add(known, NAN, tidy, NULL) : NN_OUT_OF_MEMORY();
    if (status == ARCH_OK)
        status = nn_levels_add(levels, NAN, known->count > before ? tidy : text, NULL);
    free(tidy);
    return status;
}

static arch_status respell(nn_levels *levels)
{
    nn_levels known = *levels;
    *levels = (nn_levels){.rounds_ids = true};
    arch_status status = ARCH_OK;
    for (size_t i = 0, count = known.count; status == ARCH_OK && i < count; i++)
        status = add_respelled(levels, &known, known.texts[i]);
    nn_levels_release(&known);
    return status;
}

/* The category for missing values comes on top of the limit. */
static arch_status unpack_categories(const json_t *list, nn_schema *schema, size_t column)
{
    nn_levels *levels = &schema->levels[column];
    size_t count = json_array_size(list);
    double fill = schema->columns[column].fill;
    if (count == 0 || count > NN_MAX_CATEGORIES + 1 || !(fill >= -1 && fill < (double)count))
        return fail_damaged("a bad list of categories");
    levels->rounds_ids = schema->version == 1;
    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(list, i));
        size_t index = NN_NOWHERE;
        if (text)
            ARCH_TRY(nn_levels_add(levels, NAN, text, &index));
        if (index != i)
            return fail_damaged("a category that is repeated or is no text");
    }
    return schema->version == 1 ? respell(levels) : ARCH_OK;
}

static int find_name(const char *const *names, const json_t *name)
{
    return json_is_string(name) ? nn_name_find(names, json_string_value(name)) : -1;
}

static arch_status unpack_time(const json_t *object, nn_column *column)
{
    const json_t *parts = json_object_get(object, "time"),
                 *dates = json_object_get(object, "dates");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        int part = find_name(nn_time_part_names, json_array_get(parts, i));
        if (part < 0)
            return fail_damaged("an unknown part of a time");
        column->time |= 1U << part;
    }
    int order = dates ? find_name(nn_date_order_names, dates) : NN_DATES_AUTO;
    if (order < 0 || (parts && !(column->time & NN_TIME_DATE) == !(column->time & NN_TIME_CLOCK)))
        return fail_damaged("a bad column of times");
    column->date_order = (nn_date_order)order;
    return ARCH_OK;
}

static arch_status unpack_name(const char *name, nn_schema *schema, size_t index)
{
    schema->columns[index].name = name ? nn_unicode_tidy_copy(name, strlen(name)) : NULL;
    return name && !schema->columns[index].name ? NN_OUT_OF_MEMORY() : ARCH_OK;
}

static bool get_number(const json_t *object, const char *key, double *value)
{
    const json_t *number = json_object_get(object, key);
    *value = json_number_value(number);
    return json_is_number(number);
}

static arch_status unpack_bounds(const json_t *object, nn_column *column)
{
    if ((json_object_get(object, "least") && !get_number(object, "least", &column->least)) ||
        (json_object_get(object, "most") && !get_number(object, "most", &column->most)) ||
        column->least > column->most)
        return fail_damaged("a column with bad bounds");
    return ARCH_OK;
}

static arch_status unpack_edges(const json_t *list, nn_schema *schema, size_t index)
{
    double edges[NN_MAX_BINS + 1];
    size_t count = json_array_size(list);
    if (count < 2 || count > NN_MAX_BINS + 1 || schema->columns[index].time)
        return fail_damaged("a bad number of bins");
    for (size_t i = 0; i < count; i++) {
        edges[i] = json_number_value(json_array_get(list, i));
        if (i > 0 && !(edges[i] > edges[i - 1] && isfinite(edges[i] - edges[i - 1])))
            return fail_damaged("edges of bins that do not rise");
    }
    return nn_schema_set_edges(schema, index, edges, count - 1);
}

static arch_status unpack_input(const json_t *object, nn_schema *schema, size_t index)
{
    nn_column *column = &schema->columns[index];
    size_t categories = schema->levels[index].count;
    const json_t *rare = json_object_get(object, "rare");
    for (size_t i = 0; i < json_array_size(rare); i++) {
        size_t category = (size_t)json_integer_value(json_array_get(rare, i));
        if (category >= categories)
            return fail_damaged("a bad list of rare categories");
        ARCH_TRY(nn_schema_set_rare(schema, index, category));
    }
    if (categories)
        return ARCH_OK;
    column->squashed = json_is_true(json_object_get(object, "squashed"));
    column->marks_missing = json_is_true(json_object_get(object, "marks_missing"));
    ARCH_TRY(unpack_time(object, column));
    const json_t *edges = json_object_get(object, "edges");
    return edges ? unpack_edges(edges, schema, index) : ARCH_OK;
}

static arch_status unpack_column(const json_t *object, nn_schema *schema, size_t index, bool *taken)
{
    nn_column *column = &schema->columns[index];
    const json_t *name = json_object_get(object, "name");
    const json_t *categories = json_object_get(object, "categories");
    column->position = (size_t)json_integer_value(json_object_get(object, "column")) - 1;
    if (column->position >= schema->file_columns || taken[column->position] ||
        (name && !json_is_string(name)) || !get_number(object, "fill", &column->fill))
        return fail_damaged("a column with a bad number, name or fill value");
    taken[column->position] = true;
    if (!categories && (!get_number(object, "mean", &column->mean) ||
                        !get_number(object, "scale", &column->scale) || column->scale <= 0))
        return fail_damaged("a column with a bad mean or scale");
    ARCH_TRY(unpack_name(json_string_value(name), schema, index));
    ARCH_TRY(categories ? unpack_categories(categories, schema, index)
                        : unpack_bounds(object, column));
    return index < schema->input_count ? unpack_input(object, schema, index) : ARCH_OK;
}

static arch_status unpack_columns(const json_t *inputs, const json_t *targets, nn_schema *schema,
                                  bool *taken)
{
    for (size_t i = 0; i < schema->input_count; i++)
        ARCH_TRY(unpack_column(json_array_get(inputs, i), schema, i, taken));
    bool has_labels = schema->task == NN_TASK_CLASSIFY && schema->target_count == 1;
    for (size_t i = 0; i < schema->target_count; i++) {
        size_t index = schema->input_count + i;
        ARCH_TRY(unpack_column(json_array_get(targets, i), schema, index, taken));
        if (has_labels != (schema->levels[index].count > 0))
            return fail_damaged("targets that do not suit the task");
    }
    return ARCH_OK;
}

static arch_status unpack_marks(const json_t *marks, nn_schema *schema)
{
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const char *mark = json_string_value(json_array_get(marks, i));
        if (!mark)
            return fail_damaged("a bad list of missing marks");
        ARCH_TRY(nn_notation_add_mark(&schema->notation, mark));
    }
    return ARCH_OK;
}

static arch_status unpack_unseen(const json_t *list, nn_schema *schema)
{
    if (json_array_size(list) == 0)
        return ARCH_OK;
    schema->unseen = calloc(schema->file_columns, sizeof *schema->unseen);
    if (!schema->unseen)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < json_array_size(list); i++) {
        size_t position = (size_t)json_integer_value(json_array_get(list, i)) - 1;
        if (position >= schema->file_columns)
            return fail_damaged("a bad list of unseen columns");
        schema->unseen[position] = true;
    }
    return ARCH_OK;
}

static arch_status unpack_decimal(const json_t *decimal, nn_schema *schema)
{
    if (!decimal)
        return ARCH_OK;
    if (find_name((const char *const[]){".", ",", NULL}, decimal) < 0)
        return fail_damaged("a bad decimal mark");
    schema->notation.decimal = *json_string_value(decimal);
    return ARCH_OK;
}

static arch_status unpack_regression(const json_t *root, nn_schema *schema)
{
    const json_t *levels = json_object_get(root, "quantiles");
    nn_quantiles *quantiles = &schema->quantiles;
    schema->counts = json_is_true(json_object_get(root, "counts"));
    quantiles->count = json_array_size(levels);
    for (size_t i = 0; i < quantiles->count && i < NN_MAX_QUANTILES; i++)
        quantiles->levels[i] = json_number_value(json_array_get(levels, i));
    if ((levels && !quantiles->count) || nn_quantiles_check(quantiles) != ARCH_OK)
        return fail_damaged("a bad list of quantiles");
    return ARCH_OK;
}

static arch_status unpack(const json_t *root, nn_schema **schema)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version > NN_SCHEMA_VERSION)
        return ARCH_FAIL(ARCH_EUNSUPPORTED,
                         "the description of the data has version %lld, newer than %d, the latest "
                         "that this program reads",
                         (long long)version, NN_SCHEMA_VERSION);
    const json_t *inputs = json_object_get(root, "inputs");
    const json_t *targets = json_object_get(root, "targets");
    int task = find_name(nn_task_names, json_object_get(root, "task"));
    json_int_t columns = json_integer_value(json_object_get(root, "columns"));
    if (version < 1 || task <= NN_TASK_AUTO)
        return fail_damaged("a bad version or task");
    if (columns < 2 || columns > 2 * NN_MAX_COLUMNS || json_array_size(inputs) == 0 ||
        json_array_size(targets) == 0)
        return fail_damaged("no inputs, no targets or a bad number of columns");

    ARCH_TRY(nn_schema_allocate(json_array_size(inputs), json_array_size(targets), schema));
    (*schema)->task = (nn_task)task;
    if (task == NN_TASK_REGRESS)
        ARCH_TRY(unpack_regression(root, *schema));
    (*schema)->version = (int)version;
    (*schema)->file_columns = (size_t)columns;
    (*schema)->counts_from_zero = json_is_true(json_object_get(root, "indices_from_zero"));
    ARCH_TRY(unpack_unseen(json_object_get(root, "unseen_columns"), *schema));
    ARCH_TRY(unpack_marks(json_object_get(root, "missing"), *schema));
    ARCH_TRY(unpack_decimal(json_object_get(root, "decimal"), *schema));
    bool *taken = calloc((size_t)columns, sizeof *taken);
    arch_status status =
        taken ? unpack_columns(inputs, targets, *schema, taken) : NN_OUT_OF_MEMORY();
    free(taken);
    return status;
}

arch_status nn_schema_from_json(const char *json, nn_schema **schema)
{
    *schema = NULL;
    json_t *root;
    arch_status status = nn_json_parse(json, strlen(json), 0, &root);
    ARCH_TRY(status == ARCH_EFORMAT ? fail_damaged("it is not JSON") : status);
    status = unpack(root, schema);
    json_decref(root);
    return nn_schema_finish(status, schema);
}
