/* Working out what the columns of a file mean: a survey of their values, the decisions that make a
 * schema of it, and advice to the user. */
#ifndef NN_DATA_SURVEY_IMPL_H
#define NN_DATA_SURVEY_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/data/data_impl.h"

enum {
    NN_MOST_INTEGER_CLASSES = 20,
    NN_STRAY_SHARE = 20,   /* odd values rarer than one to so many others are mistakes */
    NN_DATE_PATIENCE = 50, /* so many more other words than dates end the search in a column */
    NN_MOST_WARNINGS = 8
};

typedef enum { NN_ROLE_INPUT, NN_ROLE_TARGET, NN_ROLE_IGNORED } nn_role;
typedef enum { NN_KIND_UNDECIDED, NN_KIND_NUMBERS, NN_KIND_CATEGORIES, NN_KIND_TIMES } nn_kind;

/* Sums of the distances from a column's first number, which keeps a small spread about a large
 * mean. While the origin is NaN every distance is, which sends the value the slow way. */
typedef struct {
    double origin, sum, squares;
} nn_moments;

/* The same for all columns, side by side for the kernels, and the current row's distances. */
typedef struct {
    const spread_kernels *kernels;
    double *origins, *sums, *squares, *distances; /* parts of one block */
} nn_row_moments;

/* The words of an undecided column that read as times. */
typedef struct {
    size_t dates, clocks;
    nn_order_clues clues;
    bool starts_with_stray;
    nn_incident stray;  /* a later word that is no time */
    nn_incident doubt;  /* a date that fits several orders */
    nn_incident misfit; /* one that does not fit the order given, or that of the others */
} nn_date_watch;

enum { NN_TAIL_BINS = 64 };

/* The distances from its median of the values of a column that may have wild ones. */
typedef struct {
    double median, reach;      /* the latter is the unit of distance */
    double fence;              /* the distance beyond which a value is wild */
    size_t bins[NN_TAIL_BINS]; /* the counts of those below 1, 2, 4 and so on */
    nn_incident wild;
} nn_tail;

/* What has been decided about a column, and what it holds in the rows that have their targets. */
typedef struct {
    nn_role role;
    nn_kind kind;
    bool listed;     /* by the option `categorical` */
    bool kept;       /* by the option `keep` */
    bool na_is_word; /* and no mark of a missing value */
    bool is_clock;   /* it holds times without dates */
    nn_date_order date_order;
    nn_tail *tail; /* or NULL */

    double least, most; /* of a target's numbers, of times, and of a column with a tail */
    nn_moments moments; /* of the last two */
    size_t missing;
    size_t words, soft_words; /* the latter, such as "None", are missing among numbers */
    nn_levels levels;         /* its words; its numbers too if they may be categories */
    bool too_many;            /* for the levels */
    char *first_word;         /* its place and text, for a message */
    size_t first_number_line;
    bool starts_with_id; /* its first number is a long one */
    size_t nas;          /* cells that say NA, in any row */
    bool quoted_na;
    size_t first_na_line;
    nn_date_watch *dates; /* or NULL */
} nn_profile;

typedef struct {
    double number;
    size_t level; /* or NN_NOWHERE */
} nn_sampled;

typedef struct {
    nn_reader *reader;
    const nn_dataset_options *options;
    nn_remarks *remarks;
    nn_task task; /* once it is decided */

    nn_profile *profiles; /* for each of its columns */
    nn_row_moments moments;
    size_t *targets;
    size_t target_count;

    size_t rows, without_target;
    bool one_hot, binary; /* the targets of every row are; the latter means 0 or 1 */

    /* Rows drawn evenly from the whole file, to judge columns by. */
    nn_sampled *sample;
    size_t *sample_rows; /* their numbers */
    size_t sample_count, sample_capacity;
} nn_survey;

/* Makes the schema of a file and counts its usable rows. Adds remarks on what it left out, and its
 * advice. */
arch_status nn_schema_from_data(nn_reader *reader, const nn_dataset_options *options,
                                nn_remarks *remarks, size_t *rows, nn_schema **schema);

/* ---- Its steps, in order ---- */

/* For a survey that has its first three members. Every column starts as an undecided input.
 * nn_survey_release follows, also after a failure. */
arch_status nn_survey_init(nn_survey *survey);
void nn_survey_release(nn_survey *survey);

/* Gives each column its role, and the kind that the options ask for. Fails with ARCH_EINVAL,
 * ARCH_EFORMAT or ARCH_ENOMEM. */
arch_status nn_survey_assign_roles(nn_survey *survey);

/* Reads the file, decides the other kinds and the task, and leaves out the useless inputs. */
arch_status nn_survey_decide_types(nn_survey *survey);

/* Finds wild values, and gathers their columns' moments without them. Warns of those among inputs,
 * and fails with ARCH_EFORMAT for one among targets. */
arch_status nn_survey_fence_wild(nn_survey *survey);

/* Adds warnings about inputs that look like IDs or that give away the target, and about categories
 * that look like one another or like numbers. Fails with ARCH_ENOMEM. */
arch_status nn_survey_advise(const nn_survey *survey);

/* ---- What the steps share ---- */

/* Whether the target is one column, and the options let it hold classes. */
static inline bool nn_survey_may_have_class_column(const nn_survey *survey)
{
    nn_task task = nn_task_asked(survey->options);
    return survey->target_count == 1 && (task == NN_TASK_AUTO || task == NN_TASK_CLASSIFY);
}

/* Whether a column is headed as pandas and R head the labels of rows: with nothing, at the start of
 * a file of the columns from first to end, or with what pandas calls that on reading it back. */
bool nn_is_headed_as_index(const nn_reader *reader, size_t column, size_t first, size_t end);

/* How much a column of numbers looks like an ID. */
typedef enum { NN_NO_ID, NN_MAYBE_ID, NN_SURELY_ID } nn_id_verdict;
nn_id_verdict nn_survey_judge_id(const nn_survey *survey, size_t column);

/* Reads the whole file, forgetting any earlier pass. */
arch_status nn_survey_run(nn_survey *survey);

/* Notes whether a word of an undecided input is a time. Fails with ARCH_ENOMEM. */
arch_status nn_survey_watch_dates(nn_survey *survey, size_t column, const char *word);

/* Makes a column one of times, if it is. Fails with ARCH_EFORMAT if it has stray values, or leaves
 * its order open. */
arch_status nn_survey_decide_times(nn_survey *survey, size_t column);

/* The nn_time_part that suit a column of times. */
unsigned nn_survey_time_parts(const nn_survey *survey, size_t column);

/* Counts a number of a column that has a tail, and says whether it is beyond the fence. */
bool nn_survey_is_wild(nn_survey *survey, size_t column, nn_cell cell);

static inline nn_moments nn_survey_moments(const nn_survey *survey, size_t column)
{
    const nn_row_moments *all = &survey->moments;
    if (!isnan(survey->profiles[column].moments.origin))
        return survey->profiles[column].moments;
    return (nn_moments){all->origins[column], all->sums[column], all->squares[column]};
}

static inline size_t nn_survey_wild(const nn_survey *survey, size_t column)
{
    const nn_tail *tail = survey->profiles[column].tail;
    return tail ? tail->wild.count : 0;
}

/* The count of a column's numbers or times, without the wild ones. */
static inline size_t nn_survey_numbers(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    return survey->rows - profile->missing - profile->words - profile->soft_words -
           nn_survey_wild(survey, column);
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

/* Lists those numbers in rising order, and returns their count. */
size_t nn_survey_sorted_sample(const nn_survey *survey, size_t column,
                               double numbers[NN_MOST_SAMPLED]);

#endif
