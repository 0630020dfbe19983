/* Which rows are held out. Rows with one key form a group, which is never divided. */
#include "nn/train/train_impl.h"

typedef struct {
    const nn_row_key *rows;
    size_t size;
    size_t class; /* of its first row */
    uint64_t turn;
} group;

static int compare_turns(const void *left, const void *right)
{
    const group *a = left, *b = right;
    if (a->class != b->class)
        return a->class > b->class ? 1 : -1;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

/* Large groups go first, which leaves the small ones to even the folds out. */
static int compare_sizes(const void *left, const void *right)
{
    const group *a = left, *b = right;
    if (a->class == b->class && a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return compare_turns(left, right);
}

typedef struct {
    const nn_dataset *data;
    const nn_snapshot *state;
    group *groups;
    size_t count;
    unsigned char *folds; /* of each row */
} dealer;

static void form_groups(dealer *self, const nn_row_key *keys)
{
    bool timed = self->data->timed;
    for (const nn_row_key *k = keys; k < keys + self->data->rows; k++) {
        if (k > keys && k->key == k[-1].key && self->state->joins_repeats)
            self->groups[self->count - 1].size++;
        else
            self->groups[self->count++] =
                (group){k, 1, timed ? 0 : k->class, timed ? ~k->key : k->row};
    }
    qsort(self->groups, self->count, sizeof *self->groups, compare_turns);
}

static void place(const dealer *self, const group *g, size_t fold)
{
    for (size_t i = 0; i < g->size; i++)
        self->folds[g->rows[i].row] = (unsigned char)fold;
}

size_t nn_split_quota(size_t members, double share)
{
    if (members < 2 || share == 0)
        return 0;
    size_t quota = (size_t)(share * (double)members + 0.5);
    return quota < 1 ? 1 : quota < members ? quota : members - 1;
}

/* Holds out groups of a class in their turn, as near to its quota as they come, but never all. */
static void hold_out_share(const dealer *self, group *groups, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += groups[i].size;
    size_t quota = nn_split_quota(rows, self->state->settings.validation);
    qsort(groups, count, sizeof *groups, compare_turns);
    for (size_t i = 0, held = 0; i + 1 < count && (i == 0 || held + groups[i].size / 2 < quota);
         i++) {
        place(self, &groups[i], 0);
        held += groups[i].size;
    }
}

/* Each group of a class joins the fold with the fewest rows of that class, and then of all. */
static void deal_folds(const dealer *self, group *groups, size_t count, size_t *totals)
{
    size_t own[NN_MAX_MEMBERS] = {0};
    qsort(groups, count, sizeof *groups, compare_sizes);
    for (const group *g = groups; g < groups + count; g++) {
        size_t best = 0;
        for (size_t f = 1; f < self->state->settings.folds; f++)
            if (own[f] < own[best] || (own[f] == own[best] && totals[f] < totals[best]))
                best = f;
        place(self, g, best);
        own[best] += g->size;
        totals[best] += g->size;
    }
}

static arch_status deal(dealer *self, const nn_row_key *keys)
{
    size_t folds = self->state->settings.folds, totals[NN_MAX_MEMBERS] = {0};
    uint64_t key = spread_random_key(self->state->seed, NN_STREAM_SPLIT);
    if (!(self->groups = arch_alloc(arch_self(), self->data->rows, sizeof *self->groups)))
        return ARCH_ENOMEM;
    form_groups(self, keys);
    if (self->count < folds)
        return ARCH_FAIL(ARCH_EINVAL, "%zu folds need as many %s, but there are %zu", folds,
                         self->data->grouped ? "groups" : "different rows", self->count);
    for (size_t first = 0, count; first < self->count; first += count) {
        group *groups = self->groups + first;
        for (count = 1; first + count < self->count && groups[count].class == groups->class;)
            count++;
        for (size_t i = 0; !self->data->timed && i < count; i++)
            groups[i].turn = nn_shuffle(spread_random_key(key, groups->class), count, i);
        if (folds)
            deal_folds(self, groups, count, totals);
        else
            hold_out_share(self, groups, count);
    }
    return ARCH_OK;
}

arch_status nn_folds_check(size_t folds)
{
    if (folds == 1 || folds > NN_MAX_MEMBERS)
        return ARCH_FAIL(ARCH_EINVAL, "there are 2 to %d folds, not %zu", NN_MAX_MEMBERS, folds);
    return ARCH_OK;
}

static arch_status allocate_folds(const nn_dataset *data, unsigned char **folds)
{
    size_t rows = nn_is_root() ? data->rows : 0;
    if (!(*folds = nn_alloc_everywhere(rows, 1)))
        return ARCH_ENOMEM;
    memset(*folds, NN_NEVER_HELD, rows);
    return ARCH_OK;
}

arch_status nn_folds_deal(const nn_dataset *data, const nn_snapshot *state, unsigned char **folds)
{
    if (data->timed && state->settings.folds)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_SPLIT_BY),
                       "the latest rows are held out once, and not in folds");
    ARCH_TRY(allocate_folds(data, folds));
    dealer self = {data, state, .folds = *folds};
    nn_row_key *keys;
    arch_status status = nn_dataset_keys(data, false, &keys);
    if (status == ARCH_OK)
        status = NN_ON_ROOT(deal(&self, keys));
    arch_free(self.groups);
    arch_free(keys);
    return status;
}

arch_status nn_folds_of_new_rows(const nn_dataset *data, const nn_dataset *validation,
                                 unsigned char **folds)
{
    ARCH_TRY(allocate_folds(validation, folds));
    nn_row_key *known, *keys = NULL;
    arch_status status = nn_dataset_keys(data, true, &known);
    if (status == ARCH_OK)
        status = nn_dataset_keys(validation, true, &keys);
    for (size_t i = 0, k = 0; status == ARCH_OK && nn_is_root() && i < validation->rows; i++) {
        while (k < data->rows && known[k].key < keys[i].key)
            k++;
        if (k == data->rows || known[k].key != keys[i].key)
            (*folds)[keys[i].row] = 0;
    }
    arch_free(keys);
    arch_free(known);
    return status;
}
