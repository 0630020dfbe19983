#include "nn/nnsim/cli/cli_impl.h"

#include <ctype.h>
#include <string.h>

static const char *const decimals[] = {".", ",", NULL};
static const char *const first_indices[] = {"auto", "0", "1", NULL};
static const char *const totals[] = {
    [NN_TOTALS_AUTO] = "auto", [NN_TOTALS_DROP] = "drop", [NN_TOTALS_KEEP] = "keep", NULL};

static struct {
    bool header, no_header, quotes, no_quotes;
    size_t skip;
    cli_texts missing;
    const char *separator, *encoding;
    int decimal, dates, format, first_index, totals;
} reader;

const cli_flag cli_reader_flags[] = {
    {"--header", NULL, "the first row names the columns", .on = &reader.header},
    {"--no-header", NULL, "the first row is data", .on = &reader.no_header},
    {"--skip", "N", "pass over the first N lines", .count = &reader.skip,
     .range = CLI_NOT_NEGATIVE},
    {"--missing", "MARK", "a further mark of a missing value; may be repeated",
     .texts = &reader.missing},
    {"--separator", "C", "between fields: a character, tab or space", .text = &reader.separator},
    {"--quotes", NULL, "a quoted field may hold lines that look like rows", .on = &reader.quotes},
    {"--no-quotes", NULL, "quotes are part of the text", .on = &reader.no_quotes},
    {"--totals", NULL, "what becomes of rows of totals", .choice = &reader.totals, .words = totals},
    {"--decimal", NULL, "the decimal mark", .choice = &reader.decimal, .words = decimals},
    {"--encoding", "NAME", "of text without a byte-order mark (default: UTF-8)",
     .text = &reader.encoding},
    {"--dates", NULL, "the order of day, month and year", .choice = &reader.dates,
     .words = nn_date_order_names},
    {"--format", NULL, "the file's format (default: by its content)", .choice = &reader.format,
     .words = nn_reader_formats},
    {"--first-index", NULL, "that a LIBSVM file has for the first input",
     .choice = &reader.first_index, .words = first_indices, .first = NN_FIRST_INDEX_ZERO},
    {0},
};

static char separator_named(const char *name)
{
    if (strcmp(name, "tab") == 0 || strcmp(name, "\\t") == 0)
        return '\t';
    if (strcmp(name, "space") == 0)
        return ' ';
    return name[1] || isalnum((unsigned char)name[0]) ? '\0' : name[0];
}

int cli_reader_options(nn_reader_options *options)
{
    *options = (nn_reader_options){
        .format = reader.format ? nn_reader_formats[reader.format] : NULL,
        .header = reader.header ? NN_HEADER_YES : NN_HEADER_AUTO,
        .first_index = (nn_first_index)reader.first_index,
        .skip = reader.skip,
        .separator = reader.separator ? separator_named(reader.separator) : '\0',
        .decimal = cli_given("--decimal") ? *decimals[reader.decimal] : '\0',
        .dates = (nn_date_order)reader.dates,
        .missing = reader.missing.count ? reader.missing.at : NULL,
        .encoding = reader.encoding,
        .quotes = reader.quotes ? NN_QUOTES_YES : NN_QUOTES_AUTO,
        .totals = (nn_totals)reader.totals,
    };
    if (reader.no_quotes)
        options->quotes = NN_QUOTES_NO;
    if (reader.quotes && reader.no_quotes)
        return cli_usage_error("--quotes and --no-quotes exclude each other");
    if (reader.no_header)
        options->header = NN_HEADER_NO;
    if (reader.header && reader.no_header)
        return cli_usage_error("--header and --no-header exclude each other");
    if (reader.separator && !options->separator)
        return cli_usage_error("--separator needs one punctuation mark, tab or space, not '%s'",
                               reader.separator);
    return 0;
}

static int activation, output_activation;
static const char *layer_order;

const cli_flag cli_model_flags[] = {
    {"--activation", NULL, "of the hidden layers", .choice = &activation,
     .words = nn_activation_names, .first = NN_TANH, .last = NN_LINEAR},
    {"--output-activation", NULL, "default: linear; softmax makes a classifier",
     .choice = &output_activation, .words = nn_activation_names, .first = NN_TANH},
    CLI_LAYER_ORDER_FLAG(&layer_order),
    {0},
};

const cli_flag cli_predicting_flags[] = {
    {"--precision", NULL, "fixed16 is faster for wide layers (default: the model's)",
     .choice = &cli_precision, .words = cli_precisions},
    {0},
};

arch_status cli_model_load(const char *path, nn_model **model)
{
    nn_model_options options = {.activation = (nn_activation)activation,
                                .output_activation = (nn_activation)output_activation,
                                .layer_order = layer_order,
                                .fixed16 = cli_precision == CLI_FIXED16};
    ARCH_TRY(nn_model_load(path, &options, model));
    arch_type type = nn_model_design(*model)->type;
    if (!cli_given("--precision") || cli_weight_type(cli_precision) == type)
        return ARCH_OK;
    nn_model_destroy(*model);
    *model = NULL;
    return ARCH_FAIL(ARCH_EINVAL, "--precision is %s, but %s is in %s",
                     cli_precisions[cli_precision], path, arch_type_name(type));
}
