/* nnsim info: describes a model. */
#include "arch/base/try_impl.h"
#include "nn/base/text.h"
#include "nn/model/model.h"
#include "nn/nnsim/cli/cli_impl.h"
#include "nn/report/table.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS_SHOWN = 40, MOST_CATEGORIES_SHOWN = 8 };

static struct {
    const char *model;
    bool all;
    nn_model_options options;
} args;

static const cli_flag flags[] = {
    {"--all", NULL, "list every column, however many there are", .on = &args.all},
    {0},
};

static const cli_flag model_flags[] = {CLI_LAYER_ORDER_FLAG(&args.options.layer_order), {0}};

typedef const nn_column *column_getter(const nn_schema *schema, size_t index);

static const char *task_name(const nn_schema *schema)
{
    return nn_schema_task(schema) == NN_TASK_CLASSIFY ? "classify" : "regress";
}

/* What stands in place of the categories of a column that has none. */
static void describe_reading(const nn_column *column, char *text, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; nn_time_part_names[i]; i++)
        if (column->time >> i & 1)
            used += (size_t)snprintf(text + used, size - used, "%s%s",
                                     used ? ", " : "time: ", nn_time_part_names[i]);
    if (column->date_order)
        used += (size_t)snprintf(text + used, size - used, "; written %s",
                                 nn_date_order_names[column->date_order]);
    if (isfinite(column->most))
        snprintf(text + used, size - used, "%sheld from %.5g to %.5g", used ? "; " : "",
                 column->least, column->most);
}

static const char *shown(const char *category)
{
    return category && !*category ? "(missing)" : category;
}

static void add_categories(nn_table *table, const nn_column *column)
{
    char list[512] = "";
    describe_reading(column, list, sizeof list);
    size_t count = column->categories ? column->category_count : 0;
    for (size_t i = 0; i < count && i <= MOST_CATEGORIES_SHOWN; i++) {
        size_t used = strlen(list);
        if (i < MOST_CATEGORIES_SHOWN)
            snprintf(list + used, sizeof list - used, "%s%.48s", i ? ", " : "",
                     shown(column->categories[i]));
        else
            snprintf(list + used, sizeof list - used, " and %zu more", count - i);
    }
    nn_table_add_text(table, list);
}

static const char *fill_category(const nn_column *column)
{
    bool known = column->fill >= 0 && column->fill < (double)column->category_count;
    return known ? column->categories[(size_t)column->fill] : NULL;
}

static void add_column(nn_table *table, const nn_column *column, bool input)
{
    nn_table_add_number(table, (double)column->position + 1, 0);
    nn_table_add_text(table, column->name);
    nn_table_add_number(table, column->categories ? NAN : column->mean, -5);
    nn_table_add_number(table, column->categories ? NAN : column->scale, -5);
    if (input && column->categories)
        nn_table_add_text(table, shown(fill_category(column)));
    else if (input)
        nn_table_add_number(table, column->fill, -5);
    add_categories(table, column);
}

static arch_status print_columns(const nn_schema *schema, column_getter *get)
{
    bool input = get == nn_schema_input_column;
    nn_table *table;
    ARCH_TRY(nn_table_create_headed(input ? "column|input|mean|scale|if missing|categories"
                                          : "column|target|mean|scale|categories",
                                    &table));
    size_t listed = 0;
    while (get(schema, listed) && (args.all || listed < MOST_COLUMNS_SHOWN))
        add_column(table, get(schema, listed++), input);
    putchar('\n');
    arch_status status = cli_table_print(table, stdout, NN_TABLE_TEXT);
    if (get(schema, listed))
        puts("and more, which --all lists");
    return status;
}

static arch_status print_text(const nn_model_info *file)
{
    const nn_schema *schema = file->schema;
    const nn_design *design = &file->design;
    printf("Layers:     %s, %zu parameters in %s\n", cli_widths_phrase(design).text,
           nn_design_parameters(design), arch_type_name(design->type));
    if (!file->version) {
        puts("The file has no metadata, so predict and eval need --activation.");
        return ARCH_OK;
    }
    if (design->layers > 1)
        printf("Hidden:     %s\n", nn_activation_names[design->activation]);
    printf("Outputs:    %s, trained on %s\n", nn_activation_names[design->output_activation],
           nn_loss_names[design->loss]);
    printf("Trained in: the %s layout on a %dx%d grid\n", nn_layout_names[file->layout],
           file->grid_rows, file->grid_columns);
    printf("Format:     version %d%s\n", file->version, file->checkpoint ? ", a checkpoint" : "");
    if (!schema)
        return ARCH_OK;
    if (nn_schema_decimal(schema))
        printf("Decimals:   after a %s\n", nn_schema_decimal(schema) == ',' ? "comma" : "point");
    printf("Task:       %s", task_name(schema));
    for (size_t i = 0; nn_schema_label(schema, i); i++) {
        fputs(i ? ", " : " as ", stdout);
        nn_text_put_plain(stdout, nn_schema_label(schema, i));
    }
    putchar('\n');
    ARCH_TRY(print_columns(schema, nn_schema_input_column));
    return print_columns(schema, nn_schema_target_column);
}

static void add_reading(json_t **object, const nn_column *column)
{
    if (isfinite(column->most)) {
        cli_json_set(object, "least", cli_json_number(column->least));
        cli_json_set(object, "most", cli_json_number(column->most));
    }
    if (!column->time)
        return;
    json_t *parts = json_array();
    for (size_t i = 0; nn_time_part_names[i]; i++)
        if (column->time >> i & 1)
            cli_json_append(&parts, json_string(nn_time_part_names[i]));
    cli_json_set(object, "time", parts);
    if (column->date_order)
        cli_json_set(object, "dates", json_string(nn_date_order_names[column->date_order]));
}

static json_t *column_json(const nn_column *column)
{
    json_t *object =
        json_pack("{so ss?}", "column", cli_json_size(column->position + 1), "name", column->name);
    if (!column->categories) {
        cli_json_set(&object, "mean", cli_json_number(column->mean));
        cli_json_set(&object, "scale", cli_json_number(column->scale));
        cli_json_set(&object, "fill", cli_json_number(column->fill));
        add_reading(&object, column);
        return object;
    }
    json_t *categories = json_array();
    for (size_t i = 0; i < column->category_count; i++)
        cli_json_append(&categories, json_string(column->categories[i]));
    cli_json_set(&object, "categories", categories);
    cli_json_set(&object, "fill", json_pack("s?", fill_category(column)));
    return object;
}

static json_t *columns_json(const nn_schema *schema, column_getter *get)
{
    json_t *columns = json_array();
    for (size_t i = 0; get(schema, i); i++)
        cli_json_append(&columns, column_json(get(schema, i)));
    return columns;
}

static arch_status print_json(const nn_model_info *file)
{
    const nn_schema *schema = file->schema;
    const nn_design *design = &file->design;
    json_t *object = json_object();
    cli_json_set(&object, "layers", cli_json_sizes(design->widths, design->layers + 1));
    cli_json_set(&object, "parameters", cli_json_size(nn_design_parameters(design)));
    cli_json_set(&object, "precision", json_string(arch_type_name(design->type)));
    if (file->version) {
        cli_json_set(&object, "format_version", json_integer(file->version));
        cli_json_set(&object, "checkpoint", json_boolean(file->checkpoint));
        cli_json_set(&object, "activation", json_string(nn_activation_names[design->activation]));
        cli_json_set(&object, "output_activation",
                     json_string(nn_activation_names[design->output_activation]));
        cli_json_set(&object, "loss", json_string(nn_loss_names[design->loss]));
        cli_json_set(&object, "layout", json_string(nn_layout_names[file->layout]));
        cli_json_set(&object, "grid", json_sprintf("%dx%d", file->grid_rows, file->grid_columns));
    }
    if (schema) {
        cli_json_set(&object, "task", json_string(task_name(schema)));
        if (nn_schema_task(schema) == NN_TASK_CLASSIFY)
            cli_json_set(&object, "labels", cli_output_names(schema));
        if (nn_schema_decimal(schema))
            cli_json_set(&object, "decimal", json_sprintf("%c", nn_schema_decimal(schema)));
        cli_json_set(&object, "inputs", columns_json(schema, nn_schema_input_column));
        cli_json_set(&object, "targets", columns_json(schema, nn_schema_target_column));
    }
    return cli_json_print(object);
}

static int run(void)
{
    nn_model_info file;
    arch_status status = nn_model_describe_with(args.model, &args.options, &file);
    if (status == ARCH_OK)
        status = cli_json ? print_json(&file) : print_text(&file);
    nn_schema_destroy(file.schema);
    return cli_exit_status(status);
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Describe a model: its layers, columns, labels and scaling",
    .examples = "nnsim info model\n",
    .operands = {{"MODEL", .text = &args.model}},
    .groups = {{"Output", flags}, {NULL, cli_common_flags}, {CLI_MODEL_TITLE, model_flags}},
    .run = run,
};
