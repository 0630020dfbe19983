/* Remarks and remedies: what the library tells a user, as data.
 *
 * A remark or a failure has a text that names its cause, and may have a remedy: the option that
 * would settle it. The texts of the library word a remedy for a C programmer. A front end whose
 * options have other names takes the cause and the remedy apart, and words the remedy itself. */
#ifndef NN_BASE_REMARK_H
#define NN_BASE_REMARK_H

#include "arch/arch.h"

ARCH_BEGIN_API

/* Each is named after the option that it asks the user to set or to correct. */
typedef enum {
    NN_REMEDY_NONE,
    NN_REMEDY_FORMAT_TABLE, /* name the format as "table" */
    NN_REMEDY_FORMAT,
    NN_REMEDY_FIRST_INDEX, /* the value is that of the training data */
    NN_REMEDY_HEADER,
    NN_REMEDY_SKIP, /* the value is the number of lines */
    NN_REMEDY_ENCODING,
    NN_REMEDY_SEPARATOR,
    NN_REMEDY_QUOTES,
    NN_REMEDY_NO_QUOTES, /* take quotes as they stand */
    NN_REMEDY_TOTALS,
    NN_REMEDY_DECIMAL,
    NN_REMEDY_DATES,
    NN_REMEDY_MISSING,
    NN_REMEDY_MISSING_OR_CATEGORICAL, /* the value is the column's number, from 1 */
    NN_REMEDY_MISSING_OR_SCALE,       /* or ask for the standard scale, which keeps wild values */
    NN_REMEDY_MISSING_OR_COLUMN, /* or make the column with that value categorical, or ignore it */
    NN_REMEDY_TARGETS,           /* name a file of targets */
    NN_REMEDY_NO_TARGETS,        /* name none */
    NN_REMEDY_SEPARATOR_OR_TARGETS,
    NN_REMEDY_TARGET,
    NN_REMEDY_TARGET_OR_TASK,
    NN_REMEDY_TARGET_OR_IGNORE,
    NN_REMEDY_IGNORE,
    NN_REMEDY_IGNORE_COLUMN, /* the value is its number, from 1 */
    NN_REMEDY_IGNORE_OTHERS, /* ignore the columns that are no inputs */
    NN_REMEDY_CATEGORICAL,
    NN_REMEDY_TASK,
    NN_REMEDY_MULTILABEL, /* train with that task */
    NN_REMEDY_QUANTILES,
    NN_REMEDY_SCALE,
    NN_REMEDY_KEEP,
    NN_REMEDY_GROUP,
    NN_REMEDY_SPLIT_BY,
    NN_REMEDY_ROW_WEIGHTS,
    NN_REMEDY_ACTIVATION,
    NN_REMEDY_LAYER_ORDER,
    NN_REMEDY_INIT,
    NN_REMEDY_RESUME,
    NN_REMEDY_RESUME_OR_RENAME,
    NN_REMEDY_KINDS /* their number, which later versions raise */
} nn_remedy_kind;

typedef struct {
    nn_remedy_kind kind;
    size_t value; /* 0 unless the kind has one */
} nn_remedy;

/* A note says what was done, and a warning that the result may not be what the user hopes for. */
typedef enum { NN_NOTE, NN_WARNING } nn_severity;

typedef struct {
    nn_severity severity;
    nn_remedy remedy;
    char cause[1024]; /* one line, which names no option */
} nn_remark;

typedef struct {
    char text[160];
} nn_wording;

/* A remedy in words; "" for none. wordings has a text for each kind, in which # stands for the
 * value. Where it, or its entry, is NULL, the words are the library's, which name the members of
 * its structs of options. */
nn_wording nn_remedy_wording(nn_remedy remedy, const char *const wordings[NN_REMEDY_KINDS]);

/* The remedy of the caller's last failure. Like the message, it reaches every node through
 * arch_agree, and the caller of arch_run on every rank. */
nn_remedy nn_error_remedy(void);

/* The number of bytes of arch_error_cause() before the words of that remedy. */
int nn_error_cause_length(void);

ARCH_END_API

#endif
