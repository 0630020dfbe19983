/* nnsim, the neural-network simulator: finds the command and runs it. */
#include "nn/nnsim/cli/cli_impl.h"

extern const cli_command cli_train, cli_predict, cli_eval, cli_info, cli_export, cli_bench,
    cli_tables;
extern const cli_command cli_memory_store, cli_memory_recall, cli_memory_capacity, cli_memory_times;

static const cli_command *const commands[] = {
    &cli_train,         &cli_predict,         &cli_eval,         &cli_info,
    &cli_export,        &cli_bench,           &cli_tables,       &cli_memory_store,
    &cli_memory_recall, &cli_memory_capacity, &cli_memory_times, NULL,
};

/* How many of the arguments spell the command's name; 0 if they do not. */
static int words_matched(const cli_command *command, int argc, char **argv)
{
    const char *name = command->name;
    for (int i = 0; i < argc; i++) {
        size_t length = strcspn(name, " ");
        if (strlen(argv[i]) != length || strncmp(argv[i], name, length) != 0)
            return 0;
        if (!name[length])
            return i + 1;
        name += length + 1;
    }
    return 0;
}

static bool asks_for(const char *flag, int argc, char **argv)
{
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], flag) == 0)
            return true;
    return false;
}

/* Whether word is the first of the command's two, as "memory" is. */
static bool is_in_family(const cli_command *command, const char *word)
{
    size_t length = strlen(word);
    return strncmp(command->name, word, length) == 0 && command->name[length] == ' ';
}

static bool names_family(const char *word)
{
    for (const cli_command *const *command = commands; *command; command++)
        if (is_in_family(*command, word))
            return true;
    return false;
}

static void print_overview(FILE *out)
{
    fputs("Usage: nnsim COMMAND [arguments]\n\n"
          "Trains neural networks on all cores, or under mpirun on many machines.\n\n"
          "Commands:\n",
          out);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(out, "  %-17s%s\n", (*command)->name, (*command)->summary);
    fputs("\n'nnsim COMMAND --help' lists a command's flags, and 'nnsim --version' gives the\n"
          "version.\n\n"
          "Examples:\n"
          "  nnsim train penguins.csv --target species -o model\n"
          "  nnsim predict model new.csv\n",
          out);
}

/* The commands that start with a word, and the first example of each. */
static void print_family(FILE *out, const char *word)
{
    fprintf(out, "Usage: nnsim %s COMMAND [arguments]\n\nCommands:\n", word);
    for (const cli_command *const *command = commands; *command; command++)
        if (is_in_family(*command, word))
            fprintf(out, "  %-17s%s\n", (*command)->name, (*command)->summary);
    fprintf(out, "\n'nnsim %s COMMAND --help' lists a command's flags.\n\nExamples:\n", word);
    for (const cli_command *const *command = commands; *command; command++)
        if (is_in_family(*command, word))
            fprintf(out, "  %.*s\n", (int)strcspn((*command)->examples, "\n"),
                    (*command)->examples);
}

static int refuse_command(const char *word)
{
    cli_phrase similar = {""};
    for (const cli_command *const *command = commands; *command; command++)
        if (cli_is_familiar(word, (*command)->name) || cli_resembles(word, (*command)->name) ||
            cli_resembles((*command)->name, word))
            cli_phrase_add(&similar, "%s'%s'", *similar.text ? " or " : "", (*command)->name);
    if (*similar.text)
        return cli_usage_error("unknown command '%s'; did you mean %s?", word, similar.text);
    return cli_usage_error(*word == '-' ? "a command must come before %s" : "unknown command '%s'",
                           word);
}

static int run_without_command(int argc, char **argv, bool help)
{
    bool family = argc > 0 && names_family(argv[0]);
    if (family && argc > 1 && argv[1][0] != '-') {
        char words[128];
        snprintf(words, sizeof words, "%s %s", argv[0], argv[1]);
        return refuse_command(words);
    }
    if (argc > 0 && !family && !(help && argv[0][0] == '-'))
        return refuse_command(argv[0]);
    if (cli_speaks() && family)
        print_family(help ? stdout : stderr, argv[0]);
    else if (cli_speaks())
        print_overview(help ? stdout : stderr);
    return help ? 0 : CLI_USAGE;
}

static int print_version(void)
{
    if (cli_speaks())
        puts("nnsim (ARCH) " ARCH_VERSION);
    return 0;
}

static int run_command(const cli_command *command, int argc, char **argv, bool help)
{
    if (help) {
        if (cli_speaks())
            cli_help(command);
        return 0;
    }
    int status = cli_parse(command, argc, argv);
    if (!command->parallel && !cli_speaks())
        return status;
    if (status == 0 && command->parallel && arch_rank_count() > 1)
        status = cli_ranks_meet(command);
    if (status == 0)
        status = cli_files_check(command);
    if (status == 0)
        status = command->run();
    /* A launcher ends the job when any rank fails, so wait until the first has said why. */
    if (status != 0 && command->parallel)
        arch_withdraw(status == CLI_USAGE ? ARCH_EINVAL : ARCH_EFAIL);
    return status;
}

int main(int argc, char **argv)
{
    bool help_word = argc > 1 && strcmp(argv[1], "help") == 0;
    argc -= 1 + help_word;
    argv += 1 + help_word;
    bool help = help_word || asks_for("--help", argc, argv) || asks_for("-h", argc, argv);

    const cli_command *const *command = commands;
    int words = 0;
    while (*command && (words = words_matched(*command, argc, argv)) == 0)
        command++;

    cli_console_open(*command);
    int status = asks_for("--version", argc, argv) ? print_version()
                 : *command ? run_command(*command, argc - words, argv + words, help)
                            : run_without_command(argc, argv, help);
    return cli_console_close(status);
}
