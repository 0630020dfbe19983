#include "nn/train/train_impl.h"

enum { TRAINING, VALIDATION };
enum { STAGE_BYTES = 1 << 16 };

size_t nn_split_quota(size_t members, double share)
{
    if (members < 2 || share == 0)
        return 0;
    size_t quota = (size_t)(share * (double)members + 0.5);
    return quota < 1 ? 1 : quota < members ? quota : members - 1;
}

/* Replaces counts by their sums over the nodes before this one. */
static void count_earlier(uint64_t *counts, size_t n)
{
    arch_scan_exclusive(nn_world(), counts, counts, n, arch_sum(ARCH_UINT64));
    if (nn_is_root())
        memset(counts, 0, n * sizeof *counts);
}

/* Says for each of this node's rows which part it goes to. Numbers are all one class. */
static arch_status assign_rows(const nn_dataset *data, size_t rows, double share, uint64_t key,
                               unsigned char *parts)
{
    size_t patterns = nn_dataset_rows(data);
    const size_t *members = nn_dataset_class_counts(data);
    const uint32_t *classes = members ? nn_dataset_classes(data) : NULL;
    size_t class_count = members ? nn_schema_outputs(nn_dataset_schema(data)) : 1;
    if (!members)
        members = &patterns;

    uint64_t *place = nn_alloc_everywhere(class_count, sizeof *place); /* within each class */
    if (!place)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < rows; i++)
        place[classes ? classes[i] : 0]++;
    count_earlier(place, class_count);
    for (size_t i = 0; i < rows; i++) {
        size_t c = classes ? classes[i] : 0;
        size_t lot = nn_shuffle(spread_random_key(key, c), members[c], place[c]++);
        parts[i] = lot < nn_split_quota(members[c], share) ? VALIDATION : TRAINING;
    }
    arch_free(place);
    return ARCH_OK;
}

/* Makes a matrix of count rows, where this node's rows of one part lie from row next on. */
static arch_status copy_part(const spread_matrix *from, const unsigned char *parts, int part,
                             size_t count, size_t next, spread_matrix **to)
{
    arch_type type = spread_matrix_type(from);
    size_t columns = spread_matrix_columns(from), row_bytes = columns * arch_type_size(type);
    size_t room = STAGE_BYTES / row_bytes + 1, staged = 0;
    ARCH_TRY(spread_matrix_create(arch_self(), type, count, columns,
                                  &(spread_options){.distribution = SPREAD_ROWS}, to));
    char *stage = nn_alloc_everywhere(room, row_bytes);
    if (!stage)
        return ARCH_ENOMEM;

    spread_block block = spread_matrix_local(from);
    for (size_t i = 0; i < block.rows; i++) {
        if (parts[i] == part)
            memcpy(stage + staged++ * row_bytes, nn_block_row(type, block, i), row_bytes);
        if (staged == room || (staged && i + 1 == block.rows)) {
            spread_matrix_put_patch(*to, next, 0, staged, columns, stage, columns);
            next += staged;
            staged = 0;
        }
    }
    arch_barrier(nn_world());
    arch_free(stage);
    return ARCH_OK;
}

static arch_status copy_parts(nn_split *split, const nn_patterns *all, const unsigned char *parts,
                              size_t rows)
{
    uint64_t first[2] = {0}, counts[2];
    for (size_t i = 0; i < rows; i++)
        first[parts[i]]++;
    arch_allreduce(nn_world(), first, counts, 2, arch_sum(ARCH_UINT64));
    count_earlier(first, 2);
    if (counts[VALIDATION] == 0)
        return ARCH_FAIL(ARCH_EINVAL,
                         "none of the %zu patterns can be spared for validation: that takes two "
                         "of a kind",
                         all->count);

    for (int part = TRAINING; part <= VALIDATION; part++) {
        spread_matrix **copy = split->copies[part];
        ARCH_TRY(copy_part(all->inputs, parts, part, counts[part], first[part], &copy[0]));
        ARCH_TRY(copy_part(all->targets, parts, part, counts[part], first[part], &copy[1]));
        *(part == TRAINING ? &split->training : &split->validation) =
            (nn_patterns){copy[0], copy[1], counts[part]};
    }
    return ARCH_OK;
}

arch_status nn_split_init(nn_split *split, const nn_dataset *data, double share, uint64_t seed)
{
    nn_patterns all = nn_patterns_of(data);
    *split = (nn_split){.training = all};
    if (share == 0)
        return ARCH_OK;

    size_t rows = spread_matrix_local(all.inputs).rows;
    unsigned char *parts = nn_alloc_everywhere(rows, 1);
    if (!parts)
        return ARCH_ENOMEM;
    arch_status status =
        assign_rows(data, rows, share, spread_random_key(seed, NN_STREAM_SPLIT), parts);
    if (status == ARCH_OK)
        status = copy_parts(split, &all, parts, rows);
    arch_free(parts);
    return status;
}

void nn_split_release(nn_split *split)
{
    for (int part = TRAINING; part <= VALIDATION; part++) {
        spread_matrix_destroy(split->copies[part][0]);
        spread_matrix_destroy(split->copies[part][1]);
    }
    *split = (nn_split){0};
}
