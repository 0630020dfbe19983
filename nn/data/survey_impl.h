/* Making a schema from a file: a survey of its columns, the decisions, and advice to the user. */
#ifndef NN_DATA_SURVEY_IMPL_H
#define NN_DATA_SURVEY_IMPL_H

#include "nn/data/dataset.h"
#include "nn/data/schema_impl.h"
#include "nn/read/reader_impl.h"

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
    bool listed; /* by --categorical */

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
arch_status nn_survey_advise(const nn_survey *survey, nn_task task, nn_log *remarks);

/* The caller destroys the schema, also after a failure. */
arch_status nn_survey_to_schema(const nn_survey *survey, nn_task task, nn_scale scale,
                                nn_schema **out);

/* Makes the schema of a file and counts its usable rows. Adds to the remarks what it left out. */
arch_status nn_schema_infer(nn_reader *reader, const nn_dataset_options *options, nn_log *remarks,
                            size_t *rows, nn_schema **schema);

#endif
