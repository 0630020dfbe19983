/* Working out what the columns of a file mean. */
#ifndef NN_DATA_SURVEY_IMPL_H
#define NN_DATA_SURVEY_IMPL_H

#include "nn/data/data_impl.h"
#include "nn/data/dataset.h"
#include "nn/read/read_impl.h"

/* ---- Columns ---- */

/* Finding the columns of a file: those that a user lists, and those that a schema needs. */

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

/* Reads a list such as "id,3-5,9-", which may be NULL, given as that option. It chooses among
 * the columns from `first` on, which has the number 1. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_selection_parse(const nn_reader *reader, size_t first, nn_remedy_kind option,
                               const char *list, nn_selection *selection);

/* Sets sources[i] to the reader's column for column i of the schema; for the targets only if they
 * are wanted. The reader is at its start, before and after. Fails as reading does. */
arch_status nn_columns_match(const nn_schema *schema, nn_reader *reader, bool with_targets,
                             size_t *sources);

/* Fails with ARCH_EINVAL if the options ask for other columns, another task or less scaling than
 * the schema has. sources are as nn_columns_match sets them, with the targets. */
arch_status nn_columns_agree(const nn_schema *schema, const nn_reader *reader,
                             const size_t *sources, const nn_dataset_options *options);

/* ---- Survey ---- */

/* Making a schema from a file: a survey of its columns, the decisions, and advice to the user. */

enum { NN_MOST_INTEGER_CLASSES = 20 };

typedef enum { NN_ROLE_INPUT, NN_ROLE_TARGET, NN_ROLE_IGNORED } nn_role;
typedef enum { NN_KIND_UNDECIDED, NN_KIND_NUMBERS, NN_KIND_CATEGORIES } nn_kind;

/* Sums of the distances from a column's first number, which keeps a small spread about a large
 * mean. While the origin is NaN every distance is, which sends the value the slow way. */
typedef struct {
    double origin, sum, squares;
} nn_moments;

/* What a column holds, in the rows that have their targets. */
typedef struct {
    nn_role role;
    nn_kind kind;
    bool listed; /* by the option `categorical` */

    size_t missing;
    size_t words, soft_words; /* the latter, such as "None", are missing among numbers */
    nn_levels levels;         /* its words; its numbers too if they may be categories */
    bool too_many;            /* for the levels */
    char *first_word;         /* its place and text, for a message */
} nn_profile;

typedef struct {
    double number;
    size_t level; /* or NN_NOWHERE */
} nn_sampled;

typedef struct {
    nn_reader *reader;
    nn_profile *profiles; /* for each of its columns */
    nn_moments *moments;  /* likewise */
    size_t *targets;
    size_t target_count;

    size_t rows, without_target;
    bool one_hot; /* the targets of every row are */

    /* Rows drawn evenly from the whole file, to judge columns by. */
    nn_sampled *sample;
    size_t *sample_rows; /* their numbers */
    size_t sample_count, sample_capacity;
} nn_survey;

/* nn_survey_release follows, also after a failure. Every column starts as an undecided input. */
arch_status nn_survey_init(nn_survey *survey, nn_reader *reader);
void nn_survey_release(nn_survey *survey);

/* Gives each column its role, and the kind that the options ask for. Fails with ARCH_EINVAL,
 * ARCH_EFORMAT or ARCH_ENOMEM. */
arch_status nn_survey_assign_roles(nn_survey *survey, const nn_dataset_options *options);

/* Whether a column is headed as pandas and R head the labels of rows: with nothing, at the start of
 * a file of the columns from first to end, or with what pandas calls that on reading it back. */
bool nn_is_headed_as_index(const nn_reader *reader, size_t column, size_t first, size_t end);

/* Reads the whole file, forgetting any earlier pass. */
arch_status nn_survey_run(nn_survey *survey);

static inline size_t nn_survey_numbers(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    return survey->rows - profile->missing - profile->words - profile->soft_words;
}

static inline nn_place nn_survey_title(const nn_survey *survey, size_t column)
{
    return nn_column_title(column, nn_reader_name(survey->reader, column));
}

static inline nn_sampled nn_survey_sampled(const nn_survey *survey, size_t row, size_t column)
{
    return survey->sample[row * survey->reader->columns + column];
}

enum { NN_MOST_SAMPLED = 512 };

/* The numbers that the sample has in a column. */
typedef struct {
    size_t count, distinct;
    bool whole;  /* all are integers */
    bool rising; /* from row to row */
} nn_sampled_numbers;

nn_sampled_numbers nn_survey_sampled_numbers(const nn_survey *survey, size_t column);

/* Adds warnings about inputs that look like IDs or that give away the target, and about categories
 * that look like one another or like numbers. Fails with ARCH_ENOMEM. */
arch_status nn_survey_advise(const nn_survey *survey, nn_task task, nn_remarks *remarks);

/* The caller destroys the schema, also after a failure. */
arch_status nn_survey_to_schema(const nn_survey *survey, nn_task task, nn_scale scale,
                                nn_schema **out);

/* Makes the schema of a file and counts its usable rows. Adds to the remarks what it left out. */
arch_status nn_schema_infer(nn_reader *reader, const nn_dataset_options *options,
                            nn_remarks *remarks, size_t *rows, nn_schema **schema);

#endif
