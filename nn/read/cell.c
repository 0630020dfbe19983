/* The one reading of a cell's text: as a number, a word or a missing value. */
#include "nn/read/read_impl.h"

const char *const nn_usual_marks[] = {"",    "NA",   "?",    "N/A",  "n/a",  "NaN",
                                      "nan", "NULL", "null", "#N/A", "<NA>", NULL};

const char *const nn_number_marks[] = {"none", "na", "n/a", "n.a.", "nan", "-nan", "null",
                                       "-",    "--", ".",   "–",    "—",   NULL};

const char nn_quoted_na[] = "NA";

bool nn_is_missing_number(const char *word)
{
    for (const char *const *mark = nn_number_marks; nn_may_be_mark(word) && *mark; mark++)
        if (nn_equal_ignoring_case(word, *mark))
            return true;
    return false;
}

nn_cell nn_cell_of_word(const nn_notation *notation, const char *text)
{
    bool missing = false;
    for (const char *const *mark = nn_usual_marks; nn_may_be_mark(text) && *mark && !missing;
         mark++)
        missing = **mark == *text && strcmp(*mark, text) == 0;
    for (size_t i = 0; i < notation->mark_count && !missing; i++)
        missing = strcmp(notation->marks[i], text) == 0;
    return (nn_cell){NAN, missing ? NULL : text, text};
}

nn_cell nn_cell_read(const nn_notation *notation, const char *text, bool *doubtful)
{
    char decimal = notation->decimal == ',' ? ',' : '.', other = decimal == ',' ? '.' : ',';
    nn_cell cell = {.text = text};
    if (nn_number_read(text, decimal, &cell.number)) {
        double otherwise;
        if (doubtful && strchr(text, other) && nn_number_read(text, other, &otherwise))
            *doubtful = true;
        return cell;
    }
    if (!notation->decimal && nn_number_read(text, other, &cell.number))
        return cell;
    return nn_cell_of_word(notation, text);
}

void nn_notation_blank_marks(const nn_notation *notation, double *numbers, size_t count)
{
    for (size_t mark = 0; mark < notation->mark_count; mark++) {
        double number = notation->mark_numbers[mark];
        for (size_t i = 0; !isnan(number) && i < count; i++)
            if (numbers[i] == number)
                numbers[i] = NAN;
    }
}

arch_status nn_notation_add_mark(nn_notation *notation, const char *mark)
{
    size_t count = notation->mark_count, size = strlen(mark);
    char **marks = realloc(notation->marks, (count + 1) * sizeof *marks);
    notation->marks = marks ? marks : notation->marks;
    double *numbers = realloc(notation->mark_numbers, (count + 1) * sizeof *numbers);
    notation->mark_numbers = numbers ? numbers : notation->mark_numbers;
    char *tidy = marks && numbers ? nn_unicode_tidy_copy(mark, size) : NULL;
    if (!tidy)
        return NN_OUT_OF_MEMORY();
    marks[count] = tidy;
    numbers[count] = nn_cell_read(&(nn_notation){0}, tidy, NULL).number;
    notation->mark_count++;
    return ARCH_OK;
}

arch_status nn_notation_add_marks(nn_notation *notation, const char *const *marks)
{
    for (; marks && *marks; marks++)
        ARCH_TRY(nn_notation_add_mark(notation, *marks));
    return ARCH_OK;
}

void nn_notation_release(nn_notation *notation)
{
    for (size_t i = 0; i < notation->mark_count; i++)
        free(notation->marks[i]);
    free(notation->marks);
    free(notation->mark_numbers);
}
