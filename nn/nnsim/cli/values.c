#include "nn/nnsim/cli/cli_impl.h"

#include <ctype.h>
#include <stdarg.h>
#include <strings.h>

/* Steps over digits. strtoull alone would take signs and spaces. */
static bool read_whole(const char **text, uint64_t least, uint64_t most, uint64_t *value)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0 && *value >= least && *value <= most;
}

static bool is_zero_word(const cli_flag *flag, const char *text)
{
    return flag->zero && strcasecmp(text, flag->zero) == 0;
}

static bool read_count(const cli_flag *flag, const char **text, size_t *count)
{
    uint64_t value;
    if (!read_whole(text, flag->range == CLI_POSITIVE, flag->most ? flag->most : PTRDIFF_MAX,
                    &value))
        return false;
    *count = (size_t)value;
    return true;
}

static bool store_count(const cli_flag *flag, const char *text)
{
    *flag->count = 0;
    return is_zero_word(flag, text) || (read_count(flag, &text, flag->count) && !*text);
}

static size_t longest_list(const cli_flag *flag)
{
    return flag->longest ? flag->longest : CLI_MAX_SIZES;
}

/* Papers write layers as 203-80-26, so hyphens serve as well as commas. */
static bool store_sizes(const cli_flag *flag, const char *text)
{
    cli_sizes *sizes = flag->sizes;
    sizes->count = 0;
    if (is_zero_word(flag, text))
        return true;
    while (sizes->count < longest_list(flag) &&
           read_count(flag, &text, &sizes->at[sizes->count++])) {
        if (*text != ',' && *text != '-')
            return !*text;
        text += 1 + strspn(text + 1, " ");
    }
    return false;
}

static int compare_sizes(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

void cli_sizes_sort(cli_sizes *sizes)
{
    qsort(sizes->at, sizes->count, sizeof *sizes->at, compare_sizes);
    size_t kept = 0;
    for (size_t i = 0; i < sizes->count; i++)
        if (kept == 0 || sizes->at[i] != sizes->at[kept - 1])
            sizes->at[kept++] = sizes->at[i];
    sizes->count = kept;
}

static bool store_grid(const cli_flag *flag, const char *text)
{
    uint64_t rows = 0;
    uint64_t columns = 0;
    bool valid =
        is_zero_word(flag, text) ||
        (read_whole(&text, 1, ARCH_MAX_NODES, &rows) && tolower((unsigned char)*text++) == 'x' &&
         read_whole(&text, 1, ARCH_MAX_NODES / rows, &columns) && !*text);
    *flag->grid = (cli_grid){(int)rows, (int)columns};
    return valid;
}

static bool store_real(const cli_flag *flag, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || !isfinite(value))
        return false;
    if (*end == '%' && (flag->range == CLI_FRACTION || flag->range == CLI_SHARE)) {
        value /= 100;
        end++;
    }
    *flag->real = value;
    return !*end && value >= 0 && !(flag->range == CLI_POSITIVE && value == 0) &&
           !(flag->range == CLI_FRACTION && value >= 1) && !(flag->range == CLI_SHARE && value > 1);
}

static bool store_quantiles(const cli_flag *flag, const char *text)
{
    nn_quantiles *quantiles = flag->quantiles;
    quantiles->count = 0;
    for (double last = 0; quantiles->count < NN_MAX_QUANTILES;) {
        char *end;
        double level = strtod(text, &end);
        if (!(level > last && level < 1))
            return false;
        last = quantiles->levels[quantiles->count++] = level;
        if (*end != ',')
            return !*end;
        text = end + 1;
    }
    return false;
}

static bool offers(const cli_flag *flag, int value)
{
    return flag->words[value] && (!flag->last || value <= flag->last);
}

static bool store_choice(const cli_flag *flag, const char *text)
{
    for (int i = flag->first; offers(flag, i); i++) {
        if (strcasecmp(text, flag->words[i]) == 0) {
            *(int *)flag->choice = i;
            return true;
        }
    }
    return false;
}

bool cli_value_store(const cli_flag *flag, const char *text)
{
    if (flag->on)
        return *flag->on = true;
    if (flag->count)
        return store_count(flag, text);
    if (flag->seed)
        return read_whole(&text, 0, UINT64_MAX, flag->seed) && !*text;
    if (flag->real)
        return store_real(flag, text);
    if (flag->choice)
        return store_choice(flag, text);
    if (flag->sizes)
        return store_sizes(flag, text);
    if (flag->grid)
        return store_grid(flag, text);
    if (flag->quantiles)
        return store_quantiles(flag, text);
    if (flag->texts) {
        flag->texts->at[flag->texts->count++] = text;
        return true;
    }
    *flag->text = text;
    return *text != '\0';
}

void cli_phrase_add(cli_phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

cli_phrase cli_flag_words(const cli_flag *flag, const char *separator)
{
    cli_phrase words = {""};
    for (int i = flag->first; offers(flag, i); i++)
        cli_phrase_add(&words, "%s%s", i > flag->first ? separator : "", flag->words[i]);
    return words;
}

cli_phrase cli_value_describe(const cli_flag *flag)
{
    static const char *const reals[] = {
        [CLI_POSITIVE] = "a number above 0",
        [CLI_NOT_NEGATIVE] = "a number from 0",
        [CLI_FRACTION] = "a fraction from 0 to below 1, such as 0.2 or 20%",
        [CLI_SHARE] = "a fraction from 0 to 1, such as 0.2 or 20%",
    };
    char limit[32] = "";
    if (flag->most)
        snprintf(limit, sizeof limit, " to %zu", flag->most);
    int least = flag->range == CLI_POSITIVE;
    cli_phrase wanted = {""};
    if (flag->zero)
        cli_phrase_add(&wanted, "'%s' or ", flag->zero);
    if (flag->choice)
        cli_phrase_add(&wanted, "one of %s", cli_flag_words(flag, ", ").text);
    else if (flag->count)
        cli_phrase_add(&wanted, "a whole number from %d%s", least, limit);
    else if (flag->sizes)
        cli_phrase_add(&wanted, "up to %zu whole numbers from %d%s, with commas between",
                       longest_list(flag), least, limit);
    else if (flag->grid)
        cli_phrase_add(&wanted, "rows and columns of up to %d nodes, such as 4x8", ARCH_MAX_NODES);
    else if (flag->quantiles)
        cli_phrase_add(&wanted, "up to %d rising numbers between 0 and 1, such as 0.1,0.5,0.9",
                       NN_MAX_QUANTILES);
    else if (flag->real || flag->seed)
        cli_phrase_add(&wanted, "%s",
                       flag->real ? reals[flag->range] : "a whole number from 0 to 2^64 - 1");
    else
        cli_phrase_add(&wanted, "a value (%s)", flag->value);
    return wanted;
}
