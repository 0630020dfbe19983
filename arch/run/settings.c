/* Options, and the environment variables that stand in for them. */
#include "arch/run/run_impl.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_ROWS = 4, DEFAULT_COLUMNS = 8, DEFAULT_STACK = 8 << 20, LEAST_STACK = 64 << 10 };

/* NULL for a variable that is unset or empty. */
static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Reads digits and moves text past them. False if there are none, or too many. */
static bool take_number(const char **text, uint64_t *number)
{
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number))
            return false;
    return *text != start;
}

static bool take_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    if (found)
        *text += strlen(word);
    return found;
}

static bool is_grid(uint64_t rows, uint64_t columns)
{
    return rows >= 1 && columns >= 1 && rows <= ARCH_MAX_NODES && columns <= ARCH_MAX_NODES / rows;
}

arch_status arch_grid_parse(const char *text, arch_options *options)
{
    ARCH_REQUIRE(text);
    ARCH_REQUIRE(options);
    if (strcasecmp(text, "auto") == 0) {
        options->rows = options->columns = ARCH_AUTO;
        return ARCH_OK;
    }
    const char *rest = text;
    uint64_t rows = 0;
    uint64_t columns = 0;
    if (!take_number(&rest, &rows) || !(take_word(&rest, "x") || take_word(&rest, "×")) ||
        !take_number(&rest, &columns) || *rest)
        return ARCH_FAIL(ARCH_EINVAL, "\"%s\" is not a grid; write one like 4x8, or auto", text);
    if (!is_grid(rows, columns))
        return ARCH_FAIL(ARCH_EINVAL, "a grid has 1 to %d nodes, so it cannot be %s",
                         ARCH_MAX_NODES, text);
    options->rows = (int)rows;
    options->columns = (int)columns;
    return ARCH_OK;
}

static arch_status resolve_grid(arch_options *options)
{
    if (options->rows == ARCH_AUTO || options->columns == ARCH_AUTO)
        return arch_grid_parse("auto", options);
    if (options->rows || options->columns) {
        options->rows += !options->rows;
        options->columns += !options->columns;
        if (!is_grid((uint64_t)options->rows, (uint64_t)options->columns))
            return ARCH_FAIL(ARCH_EINVAL, "a grid has 1 to %d nodes, so not %d rows by %d columns",
                             ARCH_MAX_NODES, options->rows, options->columns);
        return ARCH_OK;
    }
    options->rows = DEFAULT_ROWS;
    options->columns = DEFAULT_COLUMNS;
    const char *text = setting("ARCH_GRID");
    if (text && arch_grid_parse(text, options) != ARCH_OK)
        return ARCH_FAIL(ARCH_EINVAL, "ARCH_GRID: %s", arch_error_message());
    return ARCH_OK;
}

static arch_status resolve_count(int *option, const char *name, const char *variable)
{
    if (*option < 0)
        return ARCH_FAIL(ARCH_EINVAL, "the option %s cannot be %d", name, *option);
    const char *text = setting(variable);
    if (*option || !text)
        return ARCH_OK;
    const char *rest = text;
    uint64_t count = 0;
    if (!take_number(&rest, &count) || *rest || count < 1 || count > ARCH_MAX_NODES)
        return ARCH_FAIL(ARCH_EINVAL, "%s: \"%s\" is not a number from 1 to %d", variable, text,
                         ARCH_MAX_NODES);
    *option = (int)count;
    return ARCH_OK;
}

/* Bytes, or a number with K, M or G, to which B or iB may be added. */
static bool parse_size(const char *text, size_t *size)
{
    uint64_t number = 0;
    if (!take_number(&text, &number))
        return false;
    int shift = take_word(&text, "K")   ? 10
                : take_word(&text, "M") ? 20
                                        : take_word(&text, "G") * 30;
    if (!take_word(&text, "B") && shift)
        take_word(&text, "iB");
    return !*text && !__builtin_mul_overflow(number, (size_t)1 << shift, size);
}

static arch_status resolve_stack(arch_options *options)
{
    if (options->stack && options->stack < LEAST_STACK)
        return ARCH_FAIL(ARCH_EINVAL, "the option stack is %zu bytes, but must be at least %d",
                         options->stack, LEAST_STACK);
    if (options->stack)
        return ARCH_OK;
    options->stack = DEFAULT_STACK;
    const char *text = setting("ARCH_STACK");
    if (text && (!parse_size(text, &options->stack) || options->stack < LEAST_STACK))
        return ARCH_FAIL(ARCH_EINVAL, "ARCH_STACK: \"%s\" is not a size of 64K or more, like 16M",
                         text);
    return ARCH_OK;
}

static arch_status resolve_shuffle(arch_options *options)
{
    const char *text = setting("ARCH_SHUFFLE");
    const char *rest = text;
    if (!options->shuffle && text && (!take_number(&rest, &options->shuffle) || *rest))
        return ARCH_FAIL(ARCH_EINVAL, "ARCH_SHUFFLE: \"%s\" is not a whole number", text);
    return ARCH_OK;
}

static arch_status resolve_rank_timeout(int *option)
{
    if (*option < ARCH_NONE)
        return ARCH_FAIL(ARCH_EINVAL, "the option rank_timeout cannot be %d", *option);
    const char *text = setting("ARCH_RANK_TIMEOUT");
    if (*option || !text)
        return ARCH_OK;
    const char *rest = text;
    uint64_t seconds = 0;
    if (!take_number(&rest, &seconds) || *rest)
        return ARCH_FAIL(ARCH_EINVAL, "ARCH_RANK_TIMEOUT: \"%s\" is not a whole number of seconds",
                         text);
    *option = seconds && seconds < INT32_MAX ? (int)seconds : ARCH_NONE;
    return ARCH_OK;
}

static arch_status resolve_switch(arch_switch *option, const char *name, arch_switch fallback)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    if (*option == ARCH_ON || *option == ARCH_OFF)
        return ARCH_OK;
    if (*option != ARCH_DEFAULT)
        return ARCH_FAIL(ARCH_EINVAL, "the option for %s is %d, not an arch_switch", name,
                         (int)*option);
    *option = fallback;
    const char *text = setting(name);
    if (!text)
        return ARCH_OK;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *option = i % 2 ? ARCH_ON : ARCH_OFF;
            return ARCH_OK;
        }
    }
    return ARCH_FAIL(ARCH_EINVAL, "%s: \"%s\" is neither 0 nor 1", name, text);
}

arch_status arch_settings_resolve_mpi(arch_options *options)
{
    return resolve_switch(&options->mpi, "ARCH_MPI", ARCH_ON);
}

arch_status arch_settings_resolve(arch_options *options)
{
    if (!options->kernel)
        options->kernel = setting("ARCH_KERNEL");
    /* Whoever sets a model from outside the program has only the report to see it by. */
    bool reports = !options->model && !options->machine && setting("ARCH_MODEL");
    if (reports)
        options->model = setting("ARCH_MODEL");
    /* A run that wants no statistics is a side show, whose trace would replace the main one's. */
    if (!options->trace && options->stats != ARCH_OFF)
        options->trace = setting("ARCH_TRACE");
    ARCH_TRY(arch_settings_resolve_mpi(options));
    ARCH_TRY(resolve_grid(options));
    ARCH_TRY(resolve_count(&options->workers, "workers", "ARCH_WORKERS"));
    ARCH_TRY(resolve_count(&options->hosts, "hosts", "ARCH_HOSTS"));
    ARCH_TRY(resolve_stack(options));
    ARCH_TRY(resolve_shuffle(options));
    ARCH_TRY(resolve_rank_timeout(&options->rank_timeout));
    ARCH_TRY(resolve_switch(&options->private_memory, "ARCH_PRIVATE", ARCH_OFF));
    ARCH_TRY(resolve_switch(&options->network, "ARCH_NETWORK", ARCH_OFF));
    ARCH_TRY(resolve_switch(&options->stats, "ARCH_STATS", reports ? ARCH_ON : ARCH_OFF));
    return resolve_switch(&options->trap, "ARCH_TRAP", ARCH_OFF);
}
