/* Finding the columns of a file: those that a user lists, and those that a schema needs. */
#ifndef NN_DATA_COLUMNS_IMPL_H
#define NN_DATA_COLUMNS_IMPL_H

#include "nn/data/dataset.h"
#include "nn/data/schema_impl.h"
#include "nn/read/reader_impl.h"

typedef struct {
    uint64_t hash;
    size_t column;
} nn_name_entry;

/* The names of a run of a reader's columns, sorted for looking up. */
typedef struct {
    const nn_reader *reader;
    size_t first, end;
    nn_name_entry *entries;
    size_t count; /* of named columns */
} nn_names;

/* nn_names_release follows, also after a failure. */
arch_status nn_names_init(nn_names *names, const nn_reader *reader, size_t first, size_t end);
void nn_names_release(nn_names *names);

/* Returns how many columns have this name or, if none has, one like it; *column is one of them. */
size_t nn_names_find(const nn_names *names, const char *name, size_t *column);

/* The first few names, for a message. */
nn_place nn_names_listed(const nn_names *names);

/* Columns of a reader, each at most once. The caller frees `columns`, also after a failure. */
typedef struct {
    size_t *columns;
    size_t count;
} nn_selection;

/* Reads a list such as "id,3-5,9-", which may be NULL, for the flag of that name. It chooses among
 * the columns from `first` on, which has the number 1. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_selection_parse(const nn_reader *reader, size_t first, const char *flag,
                               const char *list, nn_selection *selection);

/* Sets sources[i] to the reader's column for column i of the schema; for the targets only if they
 * are wanted. The reader is at its start, before and after. Fails as reading does. */
arch_status nn_columns_match(const nn_schema *schema, nn_reader *reader, bool with_targets,
                             size_t *sources);

/* Fails with ARCH_EINVAL if the options ask for other columns, another task or less scaling than
 * the schema has. sources are as nn_columns_match sets them, with the targets. */
arch_status nn_columns_agree(const nn_schema *schema, const nn_reader *reader,
                             const size_t *sources, const nn_dataset_options *options);

#endif
