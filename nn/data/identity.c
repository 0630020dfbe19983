/* Telling rows and datasets apart by their hashes. */
#include "nn/data/dataset_impl.h"

static uint64_t hash_words(uint64_t key, const void *words, size_t bytes)
{
    uint64_t sum = 0;
    for (size_t j = 0; j < bytes / sizeof(uint32_t); j++) {
        uint32_t word;
        memcpy(&word, (const char *)words + j * sizeof word, sizeof word);
        sum += spread_random_bits(key + word, j);
    }
    return sum;
}

/* Both take the number of a row among this node's own. */

static uint64_t hash_row(uint64_t key, const spread_matrix *a, size_t i)
{
    arch_type type = spread_matrix_type(a);
    spread_block block = spread_matrix_local(a);
    return hash_words(key, nn_block_row(type, block, i), block.columns * arch_type_size(type));
}

static uint64_t hash_inputs(uint64_t key, const nn_dataset *data, size_t i)
{
    if (data->inputs)
        return hash_row(key, data->inputs, i);
    size_t bytes;
    const void *values =
        nn_compact_inputs(&data->compact, spread_matrix_global_row(data->targets, i), &bytes);
    return hash_words(key, values, bytes);
}

uint64_t nn_dataset_fingerprint(const nn_dataset *data)
{
    uint64_t sum = 0;
    for (size_t first, count = nn_dataset_local_rows(data, &first), i = 0; i < count; i++) {
        uint64_t key = spread_random_key(first + i, 0);
        sum += hash_inputs(key, data, i) + 3 * hash_row(key, data->targets, i);
        sum += data->weights ? 5 * hash_row(key, data->weights, i) : 0;
    }
    for (size_t row = 0; data->keys && row < data->rows; row++)
        sum += spread_random_key(data->keys[row], row);
    arch_allreduce(nn_world(), &sum, &sum, 1, arch_sum(ARCH_UINT64));
    return sum;
}

/* Rows with the same inputs and different classes stay together too. Otherwise a net that had
 * learned one of the classes would be scored on the other. */
static nn_row_key key_of_content(const nn_dataset *data, size_t i, size_t row)
{
    uint64_t key = spread_random_key(0, 0), hash = hash_inputs(key, data, i);
    if (data->classes)
        return (nn_row_key){hash, row, data->classes[i]};
    bool numbers = data->schema->task == NN_TASK_REGRESS;
    return (nn_row_key){numbers ? hash + 3 * hash_row(key, data->targets, i) : hash, row, 0};
}

static int compare_keys(const void *left, const void *right)
{
    const nn_row_key *a = left, *b = right;
    if (a->key != b->key)
        return a->key > b->key ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

static arch_status gather_keys(const nn_dataset *data, nn_row_key *keys)
{
    size_t first, count = nn_dataset_local_rows(data, &first), bytes = count * sizeof *keys;
    size_t *sizes = nn_alloc_everywhere((size_t)arch_node_count(data->node), sizeof *sizes);
    if (!sizes)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of_content(data, i, first + i);
    arch_allgather(nn_world(), &bytes, sizes, sizeof bytes);
    arch_gather_varying(nn_world(), keys, nn_is_root() ? keys : NULL, sizes, 0);
    arch_free(sizes);
    return ARCH_OK;
}

arch_status nn_dataset_keys(const nn_dataset *data, bool by_content, nn_row_key **out)
{
    size_t count = nn_is_root() ? data->rows : nn_dataset_local_rows(data, NULL);
    nn_row_key *keys = *out = nn_alloc_everywhere(count, sizeof *keys);
    ARCH_TRY(keys ? gather_keys(data, keys) : ARCH_ENOMEM);
    if (!nn_is_root())
        return ARCH_OK;
    for (size_t row = 0; data->keys && !by_content && row < count; row++)
        keys[row].key = data->keys[row] ? data->keys[row] : keys[row].key;
    qsort(keys, count, sizeof *keys, compare_keys);
    return ARCH_OK;
}

arch_status nn_dataset_count_keys(const nn_dataset *data, size_t *count)
{
    nn_row_key *keys;
    arch_status status = nn_dataset_keys(data, false, &keys);
    *count = 0;
    for (size_t i = 0; status == ARCH_OK && nn_is_root() && i < data->rows; i++)
        *count += i == 0 || keys[i].key != keys[i - 1].key;
    arch_free(keys);
    arch_broadcast(nn_world(), count, sizeof *count, 0);
    return status;
}
