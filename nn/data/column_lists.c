/* Looking columns up by name, and reading lists of them such as "id,3-5,9-". */
#include "nn/data/data_impl.h"

#include <stdio.h>
#include <stdlib.h>

static int compare_entries(const void *left, const void *right)
{
    const nn_name_entry *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash > b->hash ? 1 : -1;
    return (a->column > b->column) - (a->column < b->column);
}

arch_status nn_name_index_init(nn_name_index *names, const nn_reader *reader, size_t first,
                               size_t end)
{
    *names = (nn_name_index){.reader = reader, .first = first, .end = end};
    names->entries = calloc(end - first + 1, sizeof *names->entries);
    if (!names->entries)
        return NN_OUT_OF_MEMORY();
    for (size_t i = first; i < end; i++)
        if (nn_reader_name(reader, i))
            names->entries[names->count++] =
                (nn_name_entry){nn_name_hash(nn_reader_name(reader, i)), i};
    qsort(names->entries, names->count, sizeof *names->entries, compare_entries);
    return ARCH_OK;
}

void nn_name_index_release(nn_name_index *names)
{
    free(names->entries);
}

size_t nn_name_index_find(const nn_name_index *names, const char *name, size_t *column)
{
    uint64_t hash = nn_name_hash(name);
    size_t low = 0, exact = 0, alike = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (names->entries[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < names->count && names->entries[low].hash == hash; low++) {
        const char *candidate = nn_reader_name(names->reader, names->entries[low].column);
        bool is_exact = strcmp(candidate, name) == 0, is_alike = nn_names_alike(candidate, name);
        if (is_exact || (is_alike && exact == 0))
            *column = names->entries[low].column;
        exact += is_exact;
        alike += is_alike;
    }
    return exact > 0 ? exact : alike;
}

nn_place nn_name_index_listed(const nn_name_index *names)
{
    nn_place list = {""};
    size_t size = 0, limit = sizeof list.text / 2;
    for (size_t i = names->first; i < names->end && size <= limit; i++) {
        const char *name = nn_reader_name(names->reader, i);
        if (name)
            size += (size_t)snprintf(list.text + size, sizeof list.text - size, "%s%s",
                                     size ? ", " : "", nn_excerpt_of(name).text);
        if (size > limit && i + 1 < names->end)
            snprintf(list.text + size, sizeof list.text - size, ", ...");
    }
    return list;
}

typedef struct {
    nn_name_index names;
    nn_remedy remedy; /* names the option that the list came from */
    bool *chosen;
    nn_selection *selection;
} parser;

static size_t by_number(const parser *p, const char *text)
{
    if (text[strspn(text, "0123456789")] != '\0')
        return NN_NOWHERE;
    unsigned long long number = strtoull(text, NULL, 10);
    return number >= 1 && number <= p->names.end - p->names.first ? p->names.first + number - 1
                                                                  : NN_NOWHERE;
}

static size_t by_number_or_name(const parser *p, const char *text)
{
    size_t column = by_number(p, text);
    if (column != NN_NOWHERE || !*text)
        return column;
    return nn_name_index_find(&p->names, text, &column) == 1 ? column : NN_NOWHERE;
}

static void choose(parser *p, size_t first, size_t last)
{
    for (size_t i = first; i <= last; i++) {
        if (!p->chosen[i])
            p->selection->columns[p->selection->count++] = i;
        p->chosen[i] = true;
    }
}

/* Names may hold hyphens themselves, so each one is tried as that of a range. */
static bool choose_range(parser *p, char *item)
{
    for (char *dash = strchr(item, '-'); dash; dash = strchr(dash + 1, '-')) {
        *dash = '\0';
        size_t first = by_number_or_name(p, item);
        size_t last = dash[1] ? by_number_or_name(p, dash + 1) : p->names.end - 1;
        *dash = '-';
        if (last != NN_NOWHERE && first <= last) {
            choose(p, first, last);
            return true;
        }
    }
    return false;
}

static arch_status fail_unknown(const parser *p, const char *item)
{
    const nn_name_index *names = &p->names;
    return NN_FAIL(ARCH_EINVAL, p->remedy, "%s has no column '%s'; its columns are 1 to %zu%s%s",
                   nn_reader_file(names->reader, names->first), nn_excerpt_of(item).text,
                   names->end - names->first, names->count ? ": " : ", without names",
                   nn_name_index_listed(names).text);
}

static arch_status choose_item(parser *p, char *item)
{
    size_t numbered = by_number(p, item), named = NN_NOWHERE;
    size_t matches = *item ? nn_name_index_find(&p->names, item, &named) : 0;
    bool exact = matches > 0 && strcmp(nn_reader_name(p->names.reader, named), item) == 0;
    if (exact && numbered != NN_NOWHERE && numbered != named)
        return NN_FAIL(ARCH_EINVAL, p->remedy,
                       "'%s' is both a number and the name of column %zu; write a range, "
                       "such as %zu-%zu",
                       item, named - p->names.first + 1, named - p->names.first + 1,
                       named - p->names.first + 1);
    if (numbered != NN_NOWHERE)
        choose(p, numbered, numbered);
    else if (!exact && choose_range(p, item))
        return ARCH_OK;
    else if (matches == 1)
        choose(p, named, named);
    else if (matches == 0)
        return fail_unknown(p, item);
    else
        return NN_FAIL(ARCH_EINVAL, p->remedy, "%zu columns are named '%s'; give a number instead",
                       matches, nn_excerpt_of(item).text);
    return ARCH_OK;
}

static arch_status choose_items(parser *p, const char *list, char *item)
{
    size_t column;
    nn_unicode_tidy(list, strlen(list), item);
    if (nn_name_index_find(&p->names, item, &column) > 0 &&
        strcmp(nn_reader_name(p->names.reader, column), item) == 0)
        return choose_item(p, item); /* one name, even if it holds a comma */
    for (;; list++) {
        size_t size = strcspn(list, ",");
        nn_unicode_tidy(list, size, item);
        ARCH_TRY(choose_item(p, item));
        list += size;
        if (*list == '\0')
            return ARCH_OK;
    }
}

arch_status nn_selection_parse(const nn_reader *reader, size_t first, nn_remedy_kind option,
                               const char *list, nn_selection *selection)
{
    *selection = (nn_selection){0};
    if (!list)
        return ARCH_OK;
    parser p = {.remedy = {option, 0}, .selection = selection};
    arch_status status = nn_name_index_init(&p.names, reader, first, reader->columns);
    p.chosen = calloc(reader->columns, sizeof *p.chosen);
    selection->columns = calloc(reader->columns, sizeof *selection->columns);
    char *item = malloc(3 * strlen(list) + 1);
    if (status == ARCH_OK)
        status = p.chosen && selection->columns && item ? choose_items(&p, list, item)
                                                        : NN_OUT_OF_MEMORY();
    free(item);
    free(p.chosen);
    nn_name_index_release(&p.names);
    return status;
}
