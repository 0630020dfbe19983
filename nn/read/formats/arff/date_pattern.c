/* Dates in a pattern of Java's SimpleDateFormat, which ARFF declares. They are respelled as ISO
 * 8601, so that nothing has to be asked that the pattern has told. */
#include "nn/read/formats/arff/arff_impl.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, MILLISECOND, FIELDS };

static const char LETTERS[FIELDS + 1] = "yMdHmsS";

/* The field of a run of one letter. Only another field right behind it fixes its width. */
static bool read_field(const char **text, const char **pattern, int fields[FIELDS])
{
    const char *letter = strchr(LETTERS, **pattern);
    size_t run = 0;
    while ((*pattern)[run] == **pattern)
        run++;
    *pattern += run;
    size_t digits = strspn(*text, "0123456789");
    if (nn_is_letter(**pattern) && digits > run)
        digits = run;
    if (!letter || digits == 0 || digits > 4 || (*letter == 'y' && digits != 2 && digits != 4))
        return false;
    int value = 0;
    for (size_t i = 0; i < digits; i++)
        value = value * 10 + (*(*text)++ - '0');
    if (*letter == 'y' && digits == 2) /* as POSIX has it; Java's pivot moves with the clock */
        value += value < 69 ? 2000 : 1900;
    fields[letter - LETTERS] = value;
    return true;
}

bool nn_date_by_pattern(const char *text, const char *pattern, nn_iso_date *date)
{
    int fields[FIELDS] = {-1, 1, 1, -1};
    for (bool quoted = false; *pattern;) {
        if (*pattern == '\'') {
            quoted = !quoted;
            pattern++;
        } else if (!quoted && nn_is_letter(*pattern) ? !read_field(&text, &pattern, fields)
                                                     : *text++ != *pattern++) {
            return false;
        }
    }
    if (*text || fields[YEAR] < 0)
        return false;
    int used = snprintf(date->text, sizeof date->text, "%04d-%02d-%02d", fields[YEAR],
                        fields[MONTH], fields[DAY]);
    if (fields[HOUR] >= 0)
        used += snprintf(date->text + used, sizeof date->text - (size_t)used, "T%02d:%02d:%02d",
                         fields[HOUR], fields[MINUTE], fields[SECOND]);
    if (fields[HOUR] >= 0 && fields[MILLISECOND] > 0)
        snprintf(date->text + used, sizeof date->text - (size_t)used, ".%03d", fields[MILLISECOND]);
    return true;
}
