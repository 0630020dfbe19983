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

/* Starts another clause of a description. */
static cli_phrase *clause(cli_phrase *phrase)
{
    cli_phrase_add(phrase, "%s", *phrase->text ? "; " : "");
    return phrase;
}

/* What stands in place of the categories of a column that has none. */
static void describe_reading(const nn_column *column, cli_phrase *text)
{
    for (size_t i = 0; nn_time_part_names[i]; i++)
        if (column->time >> i & 1)
            cli_phrase_add(text, "%s%s", *text->text ? ", " : "time: ", nn_time_part_names[i]);
    if (column->date_order)
        cli_phrase_add(clause(text), "written %s", nn_date_order_names[column->date_order]);
    if (isfinite(column->least) && isfinite(column->most))
        cli_phrase_add(clause(text), "held from %.5g to %.5g", column->least, column->most);
    else if (isfinite(column->least))
        cli_phrase_add(clause(text), "at least %.5g", column->least);
    else if (isfinite(column->most))
        cli_phrase_add(clause(text), "at most %.5g", column->most);
    if (column->squashed)
        cli_phrase_add(clause(text), "squashed");
    if (column->bins)
        cli_phrase_add(clause(text), "%zu bin%s", column->bins, column->bins == 1 ? "" : "s");
    if (column->marks_missing)
        cli_phrase_add(clause(text), "marked if missing");
}

static const char *shown(const char *category)
{
    return category && !*category ? "(missing)" : category;
}

static void add_categories(nn_table *table, const nn_column *column)
{
    cli_phrase list = {""};
    describe_reading(column, &list);
    size_t count = column->categories ? column->category_count : 0;
    for (size_t i = 0; i < count && i < MOST_CATEGORIES_SHOWN; i++)
        cli_phrase_add(&list, "%s%.48s", i ? ", " : "", shown(column->categories[i]));
    if (count > MOST_CATEGORIES_SHOWN)
        cli_phrase_add(&list, " and %zu more", count - MOST_CATEGORIES_SHOWN);
    if (column->rare)
        cli_phrase_add(clause(&list), "%zu too rare for an input", column->rare);
    nn_table_add_text(table, list.text);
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

static void print_task(const nn_schema *schema)
{
    const nn_quantiles *quantiles = nn_schema_quantiles(schema);
    printf("Task:       %s", nn_task_names[nn_schema_task(schema)]);
    for (size_t i = 0; nn_schema_label(schema, i); i++) {
        fputs(i ? ", " : " as ", stdout);
        nn_text_put_plain(stdout, nn_schema_label(schema, i));
    }
    for (size_t i = 0; i < quantiles->count; i++)
        printf("%s%.15g", i ? ", " : " on the quantiles ", quantiles->levels[i]);
    putchar('\n');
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
    if (design->members)
        printf("Members:    %zu nets with these layers, of %zu parameters each\n", design->members,
               nn_design_parameters(design) / design->members);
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
    print_task(schema);
    ARCH_TRY(print_columns(schema, nn_schema_input_column));
    return print_columns(schema, nn_schema_target_column);
}

static void add_reading(json_t **object, const nn_column *column)
{
    if (isfinite(column->least))
        cli_json_set(object, "least", cli_json_number(column->least));
    if (isfinite(column->most))
        cli_json_set(object, "most", cli_json_number(column->most));
    if (column->squashed)
        cli_json_set(object, "squashed", json_true());
    if (column->bins)
        cli_json_set(object, "edges", cli_json_numbers(column->edges, column->bins + 1));
    if (column->marks_missing)
        cli_json_set(object, "marks_missing", json_true());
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
    if (column->rare)
        cli_json_set(&object, "rare", cli_json_size(column->rare));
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
    cli_json_set(&object, "members", cli_json_size(design->members ? design->members : 1));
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
        cli_json_set(&object, "task", json_string(nn_task_names[nn_schema_task(schema)]));
        if (nn_schema_task(schema) == NN_TASK_CLASSIFY)
            cli_json_set(&object, "labels", cli_output_names(schema));
        if (design->quantiles.count)
            cli_json_set(&object, "quantiles",
                         cli_json_numbers(design->quantiles.levels, design->quantiles.count));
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
