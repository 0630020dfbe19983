/* The patterns to train on, and those that are held out. */
#include "nn/train/train_impl.h"

/* On node 0: lists the rows fold by fold, each in its own order, and the others last. */
static void list_rows(const unsigned char *of_row, size_t *order, nn_folds *folds)
{
    size_t next[NN_MAX_MEMBERS + 1] = {0};
    for (size_t row = 0; row < folds->rows; row++)
        if (of_row[row] != NN_NEVER_HELD)
            folds->starts[of_row[row] + 1]++;
    for (size_t f = 1; f <= folds->count; f++)
        next[f] = folds->starts[f] += folds->starts[f - 1];
    for (size_t row = 0; row < folds->rows; row++)
        order[next[nn_least(of_row[row], folds->count)]++] = row;
}

static arch_status share_folds(nn_split *split, const unsigned char *of_row)
{
    nn_folds *folds = &split->folds;
    size_t bytes = folds->rows * sizeof *folds->order;
    ARCH_TRY(nn_copies_create(&split->order, bytes));
    folds->order = split->order.data;
    if (nn_is_root()) {
        list_rows(of_row, split->order.data, folds);
        nn_copies_publish(&split->order, split->order.data, bytes);
    }
    arch_barrier(nn_world());
    arch_broadcast(nn_world(), folds->starts, sizeof folds->starts, 0);
    return ARCH_OK;
}

static arch_status find_folds(nn_split *split, const nn_training *t, const nn_dataset *source)
{
    unsigned char *of_row = NULL;
    size_t count = t->state.settings.folds;
    split->folds = (nn_folds){.rows = source->rows, .count = count ? count : 1};
    arch_status status = t->options->validation_data
                             ? nn_folds_of_new_rows(t->data, source, &of_row)
                             : nn_folds_deal(source, &t->state, &of_row);
    if (status == ARCH_OK)
        status = share_folds(split, of_row);
    arch_free(of_row);
    return status;
}

/* Copies the listed rows of whatever matrices the patterns have. */
static arch_status select_rows(nn_patterns *patterns, const size_t *rows, size_t count,
                               spread_matrix *copies[NN_PATTERN_MATRICES])
{
    const spread_matrix **matrices[] = {&patterns->inputs, &patterns->targets, &patterns->weights};
    patterns->count = count;
    for (size_t i = 0; i < NN_PATTERN_MATRICES; i++) {
        const spread_matrix *from = *matrices[i];
        if (!from)
            continue;
        ARCH_TRY(spread_matrix_create(arch_self(), spread_matrix_type(from), count,
                                      spread_matrix_columns(from),
                                      &(spread_options){.distribution = SPREAD_ROWS}, &copies[i]));
        spread_select_rows(copies[i], from, rows);
        *matrices[i] = copies[i];
    }
    return ARCH_OK;
}

/* Compact rows stay where they are. A plain net's layouts need matrices of just its own. */
static arch_status narrow_training(nn_split *split)
{
    const nn_folds *folds = &split->folds;
    size_t held = folds->starts[folds->count];
    if (!split->training.compact)
        return select_rows(&split->training, folds->order + held, folds->rows - held,
                           split->copies[0]);
    for (size_t f = 0; f < folds->count; f++)
        held = nn_least(held, folds->starts[f + 1] - folds->starts[f]);
    split->training.folds = folds;
    split->training.count = folds->rows - held;
    return ARCH_OK;
}

static arch_status fail_none_held(const nn_training *t)
{
    if (t->options->validation_data)
        return ARCH_FAIL(ARCH_EINVAL, "every row of the validation data is in the training data");
    return ARCH_FAIL(ARCH_EINVAL,
                     "none of the %zu patterns can be spared for validation: that "
                     "takes %s",
                     t->data->rows,
                     t->data->timed     ? "two different times"
                     : t->data->grouped ? "two groups of a class"
                                        : "two different ones of a kind");
}

/* Without any weight, every epoch would have the error 0 and the first would be kept. */
static arch_status check_weights(const spread_matrix *weights)
{
    spread_block block = spread_matrix_local(weights);
    double total = 0;
    for (size_t i = 0; i < block.rows; i++)
        total += spread_load(spread_matrix_type(weights), block.data, i * block.stride);
    arch_allreduce(nn_world(), &total, &total, 1, arch_sum(ARCH_DOUBLE));
    if (total > 0)
        return ARCH_OK;
    return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_ROW_WEIGHTS),
                   "every row that is held out has the weight 0, so no epoch can be chosen");
}

arch_status nn_split_init(nn_split *split, const nn_training *t)
{
    const nn_dataset *apart = t->options->validation_data, *source = apart ? apart : t->data;
    *split = (nn_split){.training = nn_patterns_of(t->data)};
    split->training.smoothing = t->state.settings.label_smoothing;
    if (t->state.settings.validation == 0)
        return ARCH_OK;

    ARCH_TRY(find_folds(split, t, source));
    size_t held = split->folds.starts[split->folds.count];
    if (held == 0)
        return fail_none_held(t);
    if (apart && held < apart->rows)
        nn_training_remark(t->options, NN_WARNING, NN_NO_REMEDY,
                           "%zu of the %zu rows of the validation data are in the training data "
                           "too, so they do not count",
                           apart->rows - held, apart->rows);
    split->validation = nn_patterns_of(source);
    split->validation.folds = split->validation.compact ? &split->folds : NULL;
    split->validation.smoothing = split->training.smoothing;
    ARCH_TRY(select_rows(&split->validation, split->folds.order, held, split->copies[1]));
    if (split->validation.weights)
        ARCH_TRY(check_weights(split->validation.weights));
    return apart ? ARCH_OK : narrow_training(split);
}

void nn_split_release(nn_split *split)
{
    for (size_t i = 0; i < 2 * NN_PATTERN_MATRICES; i++)
        spread_matrix_destroy(split->copies[i / NN_PATTERN_MATRICES][i % NN_PATTERN_MATRICES]);
    arch_segment_destroy(split->order.segment);
    *split = (nn_split){0};
}
