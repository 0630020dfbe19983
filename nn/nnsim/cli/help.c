/* Prints a command's help from its tables. */
#include "nn/nnsim/cli/flags_impl.h"

#include <string.h>

enum { HELP_COLUMN = 28 };

void cli_fold(FILE *out, char *text, int at, int indent, int width)
{
    for (bool first = true; text; first = false) {
        const char *word = strsep(&text, " ");
        int length = (int)strlen(word);
        if (!first && at + 1 + length > width)
            at = fprintf(out, "\n%*s", indent, "") - 1;
        else if (!first)
            at += fprintf(out, " ");
        nn_text_put_plain(out, word);
        at += length;
    }
    putc('\n', out);
}

static void print_folded(const char *text, int indent)
{
    cli_phrase copy = {""};
    cli_phrase_add(&copy, "%s", text);
    cli_fold(stdout, copy.text, indent, indent, CLI_LINE_WIDTH);
}

static void print_flag(const cli_flag *flag)
{
    int at = printf("  ");
    if (flag->alias)
        at += printf("%s, ", flag->alias);
    at += printf("%s", flag->name);

    if (flag->choice)
        at += printf(" %s", cli_flag_words(flag, "|").text);
    else if (flag->value)
        at += printf(" %s", flag->value);
    if (flag->zero)
        at += printf("|%s", flag->zero);

    if (at + 2 > HELP_COLUMN)
        at = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - at, "");
    print_folded(flag->help, HELP_COLUMN);
}

void cli_help(const cli_command *command)
{
    printf("Usage: nnsim %s", command->name);
    for (size_t i = 0; i < CLI_MAX_OPERANDS && command->operands[i].name; i++) {
        const cli_operand *operand = &command->operands[i];
        printf(operand->optional ? " [%s%s]" : " %s%s", operand->name, operand->list ? "..." : "");
    }
    printf(" [flags]\n\n%s.\n", command->summary);
    if (command->description)
        print_folded(command->description, 0);

    for (size_t g = 0; g < CLI_MAX_GROUPS && command->groups[g].flags; g++) {
        if (command->groups[g].title)
            printf("\n%s:\n", command->groups[g].title);
        for (const cli_flag *flag = command->groups[g].flags; flag->name; flag++)
            print_flag(flag);
    }

    printf("\nExamples:\n");
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}
