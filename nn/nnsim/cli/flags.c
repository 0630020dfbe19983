/* Parses a command's arguments by its tables. */
#include "nn/nnsim/cli/cli_impl.h"

enum { MAX_FLAGS = 128 };

static struct {
    const cli_flag *flag;
    const char *value;
} given[MAX_FLAGS];
static size_t given_count;

const char *cli_typed(const char *name)
{
    for (size_t i = 0; i < given_count; i++)
        if (strcmp(given[i].flag->name, name) == 0)
            return given[i].value;
    return NULL;
}

bool cli_given(const char *name)
{
    return cli_typed(name) != NULL;
}

const char *cli_first_given(const cli_flag *flags)
{
    while (flags->name && !cli_given(flags->name))
        flags++;
    return flags->name;
}

const cli_flag *cli_flag_at(const cli_command *command, size_t index)
{
    for (size_t g = 0; g < CLI_MAX_GROUPS && command->groups[g].flags; g++)
        for (const cli_flag *flag = command->groups[g].flags; flag->name; flag++)
            if (index-- == 0)
                return flag;
    return NULL;
}

static const cli_flag *find_flag(const cli_command *command, const char *name)
{
    const cli_flag *similar = NULL;
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(command, i)); i++) {
        if (strcmp(name, flag->name) == 0 || (flag->alias && strcmp(name, flag->alias) == 0))
            return flag;
        if (cli_is_familiar(name, flag->name) || (!similar && cli_resembles(name, flag->name)))
            similar = flag;
    }
    if (similar)
        cli_usage_error("unknown flag %s; did you mean %s?", name, similar->name);
    else
        cli_usage_error("unknown flag %s", name);
    return NULL;
}

/* Takes the flag at argv[*at], as --flag, --flag=value or --flag value. */
static int take_flag(const cli_command *command, int argc, char **argv, int *at)
{
    const char *argument = argv[*at];
    size_t length = strcspn(argument, "=");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, argument);
    const char *value = argument[length] ? argument + length + 1 : NULL;

    const cli_flag *flag = find_flag(command, name);
    if (!flag)
        return CLI_USAGE;
    if (flag->texts && flag->texts->count == CLI_MAX_TEXTS)
        return cli_usage_error("%s is given more than %d times", name, CLI_MAX_TEXTS);
    if (!flag->texts && cli_given(flag->name))
        return cli_usage_error("%s is given twice", name);
    if (flag->on && value)
        return cli_usage_error("%s takes no value", name);
    if (flag->on)
        value = "";
    if (!value && *at + 1 < argc && !(strncmp(argv[*at + 1], "--", 2) == 0 && argv[*at + 1][2]))
        value = argv[++*at];
    if (!value)
        return cli_usage_error("%s needs %s", name, cli_value_describe(flag).text);
    if (!cli_value_store(flag, value))
        return cli_usage_error("%s needs %s, not '%s'", name, cli_value_describe(flag).text, value);
    if (given_count < MAX_FLAGS) {
        given[given_count].flag = flag;
        given[given_count++].value = value;
    }
    return 0;
}

int cli_parse(const cli_command *command, int argc, char **argv)
{
    const cli_operand *operand = command->operands;
    const cli_operand *end = operand;
    while (end < command->operands + CLI_MAX_OPERANDS && end->name)
        end++;

    bool flags_ended = false;
    for (int at = 0; at < argc; at++) {
        const char *argument = argv[at];
        if (flags_ended || argument[0] != '-' || !argument[1]) {
            if (operand == end)
                return cli_usage_error("unexpected argument '%s'", argument);
            if (operand->list) {
                argv[operand->list->count++] = argv[at];
                operand->list->at = argv;
            } else {
                *operand++->text = argument;
            }
        } else if (strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (take_flag(command, argc, argv, &at) != 0) {
            return CLI_USAGE;
        }
    }
    if (operand < end && !operand->optional && !(operand->list && operand->list->count))
        return cli_usage_error("%s is missing", operand->name);
    return 0;
}
