#include "nn/data/data_impl.h"

#include "blas/random_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW = 6 }; /* levels, which are faster to compare than to hash */

typedef struct {
    double number;
    const char *text; /* "" if there is none */
    bool any_style;
} value;

bool nn_is_long_id(double number, const char *text)
{
    if (!(fabs(number) >= 0x1p53) || !text)
        return false;
    text += *text == '-' || *text == '+';
    return *text && text[strspn(text, "0123456789")] == '\0';
}

/* A stored level has only its text, so a text that reads as a number must count as that number. */
static inline value value_of(const nn_levels *levels, double number, const char *text)
{
    double read;
    text = text ? text : "";
    if (isnan(number) && nn_is_letter(*text))
        return (value){.number = NAN, .text = text};
    if (isnan(number) && nn_number_read(text, '.', &read))
        number = read;
    bool is_id = nn_is_long_id(number, text) && !levels->rounds_ids;
    return (value){.number = is_id ? NAN : number, .text = text};
}

static uint64_t hash_of(double number, const char *text)
{
    uint64_t bits = 0;
    if (isnan(number)) {
        for (; *text; text++)
            bits = (bits ^ (unsigned char)*text) * 0x100000001B3;
    } else if (number != 0) {
        memcpy(&bits, &number, sizeof bits);
    }
    return spread_random_bits(bits, 0);
}

/* The zeros at the end of a plain fraction: 1 for 3.10 or 3,10, but 0 for 3.0 and 3e-10. */
static size_t final_zeros(double number, const char *text)
{
    if (isnan(number) || number == floor(number) || text[strspn(text, "+-0123456789.,")])
        return 0;
    const char *mark = strpbrk(text, ".,"), *end = strchr(text, '\0'), *zeros = end;
    if (!mark || strpbrk(mark + 1, "+-.,"))
        return 0;
    while (zeros[-1] == '0')
        zeros--;
    return (size_t)(end - zeros);
}

/* A hash of what could tell two numerals of one value apart: zeros at either end, and signs such as
 * $, % and the E of 1E3. It is 0 for a plain number, also as programs write it: 1.0e+03. */
static uint64_t style_of(double number, const char *text)
{
    if (nn_is_letter(*text) || !text[0] || !text[1])
        return 0;
    uint64_t style = final_zeros(number, text) << 32;
    for (text += *text == '+' || *text == '-'; *text == '0' && nn_is_digit(text[1]); text++)
        style++;
    for (bool in_exponent = false; *text; text++) {
        if (nn_is_exponent_mark(*text) && !nn_is_digit(text[1]))
            break;
        in_exponent |= nn_is_exponent_mark(*text);
        if (in_exponent || !(nn_is_digit(*text) || strchr(".,' ", *text)))
            style = (style ^ (unsigned char)*text) * 0x100000001B3;
    }
    return style;
}

static inline bool is_level(const nn_levels *levels, size_t index, value wanted)
{
    const char *text = levels->texts[index];
    if (isnan(wanted.number))
        return *text == *wanted.text && strcmp(text, wanted.text) == 0;
    return levels->numbers[index] == wanted.number &&
           (wanted.any_style || strcmp(text, wanted.text) == 0 ||
            style_of(wanted.number, text) == style_of(wanted.number, wanted.text));
}

/* The slot that holds a value, or the free one where it belongs. */
static uint32_t *slot_of(const nn_levels *levels, value wanted)
{
    size_t mask = 2 * levels->capacity - 1;
    for (size_t at = hash_of(wanted.number, wanted.text) & mask;; at = (at + 1) & mask) {
        if (levels->slots[at] == 0 || is_level(levels, levels->slots[at] - 1, wanted))
            return &levels->slots[at];
    }
}

static inline size_t look_up(const nn_levels *levels, value wanted)
{
    if (levels->count > FEW)
        return (size_t)*slot_of(levels, wanted) - 1;
    for (size_t i = 0; i < levels->count; i++)
        if (is_level(levels, i, wanted))
            return i;
    return NN_NOWHERE;
}

/* Python writes True, spreadsheets and R write TRUE, and databases true. */
static size_t find_truth(const nn_levels *levels, const char *text)
{
    if (((*text | 0x20) != 't' && (*text | 0x20) != 'f') || isnan(nn_truth_value(text)))
        return NN_NOWHERE;
    for (size_t i = 0; i < levels->count; i++)
        if (nn_equal_ignoring_case(levels->texts[i], text))
            return i;
    return NN_NOWHERE;
}

static inline size_t find_same(const nn_levels *levels, value wanted)
{
    size_t index = look_up(levels, wanted);
    return index == NN_NOWHERE && isnan(wanted.number) ? find_truth(levels, wanted.text) : index;
}

size_t nn_levels_find(const nn_levels *levels, double number, const char *text)
{
    value wanted = value_of(levels, number, text);
    size_t index = find_same(levels, wanted);
    wanted.any_style = true;
    return index == NN_NOWHERE && !isnan(wanted.number) ? look_up(levels, wanted) : index;
}

static arch_status grow(nn_levels *levels)
{
    size_t capacity = levels->capacity ? 2 * levels->capacity : 4;
    char **texts = realloc(levels->texts, capacity * sizeof *texts);
    levels->texts = texts ? texts : levels->texts;
    double *numbers = realloc(levels->numbers, capacity * sizeof *numbers);
    levels->numbers = numbers ? numbers : levels->numbers;
    size_t *uses = realloc(levels->uses, capacity * sizeof *uses);
    levels->uses = uses ? uses : levels->uses;
    uint32_t *slots = texts && numbers && uses ? calloc(2 * capacity, sizeof *slots) : NULL;
    if (!slots)
        return NN_OUT_OF_MEMORY();
    free(levels->slots);
    levels->slots = slots;
    levels->capacity = capacity;
    for (size_t i = 0; i < levels->count; i++)
        *slot_of(levels, (value){.number = numbers[i], .text = texts[i]}) = (uint32_t)i + 1;
    return ARCH_OK;
}

/* A text that gives the number back, in the same style, with a decimal point. */
static char *spell(double number, const char *text)
{
    double read;
    if (isnan(number) || (nn_number_read(text, '.', &read) && read == number))
        return strdup(text);
    if (style_of(number, text) == 0)
        return strdup(nn_text_exact(number, false).text);
    char *spelling = strdup(text);
    for (char *at = spelling; at && (at = strpbrk(at, ".,")); at++)
        *at = *at == '.' ? ',' : '.';
    return spelling;
}

arch_status nn_levels_add(nn_levels *levels, double number, const char *text, size_t *index)
{
    value given = value_of(levels, number, text);
    size_t at = find_same(levels, given);
    if (at == NN_NOWHERE) {
        if (levels->count == levels->capacity)
            ARCH_TRY(grow(levels));
        char *spelling = spell(given.number, given.text);
        if (!spelling)
            return NN_OUT_OF_MEMORY();
        *slot_of(levels, given) = (uint32_t)levels->count + 1;
        at = levels->count++;
        levels->texts[at] = spelling;
        levels->numbers[at] = given.number;
        levels->uses[at] = 0;
    }
    levels->uses[at]++;
    if (index)
        *index = at;
    return ARCH_OK;
}

typedef struct {
    double number;
    const char *text;
    size_t uses;
} level;

static int compare_levels(const void *left, const void *right)
{
    const level *a = left, *b = right;
    if (isnan(a->number) && isnan(b->number))
        return strcmp(a->text, b->text);
    if (a->number == b->number)
        return style_of(a->number, a->text) > style_of(b->number, b->text) ? 1 : -1;
    return isnan(a->number) || a->number > b->number ? 1 : -1;
}

arch_status nn_levels_sort(const nn_levels *from, nn_levels *sorted)
{
    level *list = calloc(from->count + 1, sizeof *list);
    if (!list)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < from->count; i++)
        list[i] = (level){from->numbers[i], from->texts[i], from->uses[i]};
    qsort(list, from->count, sizeof *list, compare_levels);
    arch_status status = ARCH_OK;
    for (size_t i = 0, index; status == ARCH_OK && i < from->count; i++) {
        status = nn_levels_add(sorted, list[i].number, list[i].text, &index);
        if (status == ARCH_OK)
            sorted->uses[index] = list[i].uses;
    }
    free(list);
    return status;
}

void nn_levels_release(nn_levels *levels)
{
    for (size_t i = 0; i < levels->count; i++)
        free(levels->texts[i]);
    free(levels->texts);
    free(levels->numbers);
    free(levels->uses);
    free(levels->slots);
    *levels = (nn_levels){0};
}
