/* Tells a row of totals from data, by the sums of a few columns. To add up all columns would slow
 * every table down for the sake of one row. */
#include "nn/read/table/table_impl.h"

enum { LEAST_ROWS = 2, LEAST_UNLABELLED_ROWS = 5 };

/* A sheet shows rounded numbers, but adds up the exact ones. */
static const double ROUNDING = 5e-3, EXACT = 1e-6;

void nn_totals_watch_init(nn_totals_watch *watch, const bool *numeric, size_t width)
{
    *watch = (nn_totals_watch){0};
    size_t count = 0, seen = 0;
    for (size_t j = 1; j < width; j++)
        count += numeric[j];
    /* The first, the middle and the last. Column 0 fills the places that are left. */
    for (size_t j = 1, used = 0; j < width; seen += numeric[j++])
        if (numeric[j] && (seen == 0 || seen == count / 2 || seen + 1 == count))
            watch->columns[used++] = j;
}

static bool is_label(const char *word)
{
    static const char *const labels[] = {"total", "totals", "grand total", "subtotal", "sum",
                                         "summe", "gesamt", "totale",      "totaal",   "Итого",
                                         "Всего", "合計",   "合计",        "总计",     "합계"};
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if ((*word | 0x20) == (*labels[i] | 0x20) && nn_names_alike(word, labels[i]))
            return true;
    return false;
}

static bool is_near(double value, double sum, double tolerance)
{
    return sum != 0 && fabs(value - sum) <= tolerance * fabs(sum);
}

/* With a label, one column is proof enough: the others may hold means or nothing. */
static bool has_a_sum(const nn_totals_watch *watch, const double *numbers)
{
    for (size_t i = 0; i < NN_TOTALS_COLUMNS; i++) {
        double value = numbers[watch->columns[i]];
        if (is_near(value, watch->sums[i], ROUNDING) ||
            is_near(value, watch->sums[i] - watch->subtotalled[i], ROUNDING))
            return watch->rows >= LEAST_ROWS;
    }
    return false;
}

/* Whether the last row that was added holds the sums of those above it, in two columns at least. */
static bool ends_in_sums(const nn_totals_watch *watch)
{
    for (size_t i = 0; i < NN_TOTALS_COLUMNS; i++)
        if ((i < 2 || watch->columns[i] > 0) &&
            !is_near(watch->last[i], watch->sums[i] - watch->last[i], EXACT))
            return false;
    return watch->rows > LEAST_UNLABELLED_ROWS && watch->columns[0] > 0;
}

static void add(nn_totals_watch *watch, const double *numbers)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < NN_TOTALS_COLUMNS; i++) {
        double value = watch->last[i] = numbers[watch->columns[i]];
        watch->sums[i] += isnan(value) ? 0 : value;
    }
    watch->rows++;
}

static bool sees_unlabelled(nn_totals_watch *watch, const double *numbers)
{
    nn_totals_watch with_it = *watch;
    add(&with_it, numbers);
    return ends_in_sums(&with_it);
}

bool nn_totals_watch_row(nn_totals_watch *watch, nn_totals wanted, const nn_fields *fields)
{
    if (wanted == NN_TOTALS_KEEP)
        return false;
    bool labelled = fields->words[0] && is_label(fields->words[0]);
    bool is_total = wanted == NN_TOTALS_DROP
                        ? labelled || sees_unlabelled(watch, fields->numbers)
                        : labelled && watch->labelled == 0 && has_a_sum(watch, fields->numbers);
    if (is_total) {
        memcpy(watch->subtotalled, watch->sums, sizeof watch->sums);
        return true;
    }
    add(watch, fields->numbers);
    if (labelled && watch->labelled == 0)
        watch->labelled = watch->rows;
    return false;
}

bool nn_totals_watch_doubts(const nn_totals_watch *watch)
{
    return (watch->rows > LEAST_ROWS && watch->labelled == watch->rows) || ends_in_sums(watch);
}
