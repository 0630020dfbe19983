/* A memory as a safetensors file: one matrix of 16-bit counters, and the design as metadata. The
 * addresses of an SDM follow from its seed. Counters pass through node 0 in bounded chunks. */
#include "nn/file/file_impl.h"
#include "nn/memory/memory_impl.h"

#include <errno.h>
#include <inttypes.h>

enum { CHUNK = 1 << 16 /* counters */ };

#define KEY_KIND "kind"
#define TENSOR "counters"

/* The numbers among the metadata: flags, and those of 64 bits. */
typedef struct {
    const char *key;
    size_t offset;
    bool flag;
} field;

#define AT(member) .offset = offsetof(nn_memory_info, member)

static const field fields[] = {
    {"bits", AT(design.bits)},
    {"width", AT(design.width)},
    {"diagonal", AT(design.diagonal), .flag = true},
    {"address_bits", AT(design.address_bits)},
    {"address_width", AT(design.address_width)},
    {"locations", AT(design.locations)},
    {"radius", AT(design.radius)},
    {"seed", AT(design.seed)},
    {"stored", AT(stored)},
    {"lost", AT(lost)},
    {"saturated", AT(saturated), .flag = true},
    {0},
};

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "a size is accessed as 64 bits");

/* A file being written or read. Only node 0 opens it; if the run ends meanwhile, it is closed or
 * dropped. */
typedef struct {
    arch_outfile out;
    nn_tensor_file *in;
    const nn_tensor *tensor;
    arch_segment *chunks; /* room for one on each node */
    int16_t *chunk;       /* this node's */
} transfer;

static void transfer_close(void *memory)
{
    transfer *file = memory;
    arch_outfile_discard(&file->out);
    nn_tensor_file_close(file->in);
}

/* Collective. NULL if memory runs out. */
static transfer *transfer_create(void)
{
    transfer *file = nn_alloc_everywhere(1, sizeof *file);
    if (file)
        arch_on_free(file, transfer_close);
    return file;
}

/* Copies count of the band's counters, numbered without the padding, to a chunk or from it. */
static void copy_chunk(const nn_memory *memory, size_t first, size_t count, int16_t *chunk,
                       bool to_chunk)
{
    size_t bits = memory->info.design.bits;
    for (size_t done = 0, run; done < count; done += run) {
        size_t row = (first + done) / bits, column = (first + done) % bits;
        int16_t *counters = memory->counters + row * memory->stride + column;
        run = nn_least(bits - column, count - done);
        memcpy(to_chunk ? chunk + done : counters, to_chunk ? counters : chunk + done,
               run * sizeof *chunk);
    }
}

/* Moves count counters of a node's band, from its counter number first on. */
typedef arch_status chunk_mover(const nn_memory *memory, transfer *file, int owner, size_t first,
                                size_t count);

/* The agreement after each chunk also keeps the next one from overwriting it too early. */
static arch_status move_counters(const nn_memory *memory, transfer *file, chunk_mover *move)
{
    ARCH_TRY(arch_segment_create(memory->node, CHUNK * sizeof(int16_t), &file->chunks));
    file->chunk = arch_segment_local(file->chunks);
    arch_status status = ARCH_OK;
    for (int owner = 0; owner < arch_node_count(memory->node); owner++) {
        size_t total = nn_memory_band(memory, owner).count * memory->info.design.bits;
        for (size_t first = 0; status == ARCH_OK && first < total; first += CHUNK)
            status = arch_agree(nn_world(),
                                move(memory, file, owner, first, nn_least(total - first, CHUNK)));
    }
    arch_segment_destroy(file->chunks);
    return status;
}

/* ---- Saving ---- */

static void add_field(nn_tensor_header *header, const field *f, const nn_memory_info *info)
{
    const void *at = (const char *)info + f->offset;
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, f->flag ? *(const bool *)at : *(const uint64_t *)at);
    nn_tensor_header_add_metadata(header, f->key, text);
}

static arch_status write_header(const nn_memory *memory, const char *path, arch_outfile *out)
{
    ARCH_TRY(arch_outfile_open(out, path));
    const nn_memory_design *design = &memory->info.design;
    nn_tensor_header *header = nn_tensor_header_create(NN_FORMAT_MEMORY);
    nn_tensor_header_add_metadata(header, KEY_KIND, nn_memory_names[design->kind]);
    for (const field *f = fields; f->key; f++)
        add_field(header, f, &memory->info);
    nn_tensor_header_add_tensor(header, TENSOR, NN_I16, memory->rows, design->bits);
    return nn_tensor_header_write(header, out);
}

static arch_status save_chunk(const nn_memory *memory, transfer *file, int owner, size_t first,
                              size_t count)
{
    int me = arch_node_id(memory->node);
    if (me == owner)
        copy_chunk(memory, first, count, file->chunk, true);
    if (me == owner && me != 0)
        arch_put(arch_at(file->chunks, 0, 0), file->chunk, count * sizeof(int16_t));
    arch_barrier(arch_world(memory->node));
    return me ? ARCH_OK : arch_outfile_write(&file->out, file->chunk, count * sizeof(int16_t));
}

static arch_status save(const nn_memory *memory, const char *path, transfer *file)
{
    ARCH_TRY(NN_ON_ROOT(write_header(memory, path, &file->out)));
    ARCH_TRY(move_counters(memory, file, save_chunk));
    return NN_ON_ROOT(arch_outfile_commit(&file->out));
}

arch_status(nn_memory_save)(const nn_memory *memory, const char *path)
{
    ARCH_REQUIRE(memory);
    ARCH_REQUIRE(path);
    transfer *file = transfer_create();
    arch_status status = file ? save(memory, path, file) : ARCH_ENOMEM;
    arch_free(file);
    return status;
}

/* ---- Loading ---- */

static arch_status damaged(const transfer *file, const char *key)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its entry \"%s\" is missing or wrong",
                     nn_tensor_file_path(file->in), key);
}

static arch_status read_field(const transfer *file, const field *f, nn_memory_info *info)
{
    const char *text = nn_tensor_file_metadata(file->in, f->key);
    if (!text || !*text || text[strspn(text, "0123456789")])
        return damaged(file, f->key);
    void *at = (char *)info + f->offset;
    errno = 0;
    if (f->flag)
        *(bool *)at = strtoull(text, NULL, 10) != 0;
    else
        *(uint64_t *)at = strtoull(text, NULL, 10);
    return errno ? damaged(file, f->key) : ARCH_OK;
}

static arch_status read_header(transfer *file, const char *path, nn_memory_info *kept)
{
    ARCH_TRY(nn_tensor_file_open(path, &file->in));
    if (!nn_version_of(file->in, NN_FORMAT_MEMORY))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is a safetensors file, but not an associative memory",
                         path);
    for (const field *f = fields; f->key; f++)
        ARCH_TRY(read_field(file, f, kept));

    const char *name = nn_tensor_file_metadata(file->in, KEY_KIND);
    int kind = name ? nn_name_find(nn_memory_names, name) : -1;
    if (kind < 0)
        return damaged(file, KEY_KIND);
    kept->design.kind = (nn_memory_kind)kind;

    const nn_tensor *tensor = file->tensor = nn_tensor_file_find(file->in, TENSOR);
    size_t rows = kind == NN_SDM ? kept->design.locations : kept->design.bits;
    if (!tensor || tensor->dtype != NN_I16 || rows == 0 || tensor->shape[0] != rows ||
        tensor->shape[1] != kept->design.bits)
        return damaged(file, TENSOR);
    if (nn_memory_plan(&kept->design, &(nn_memory_info){0}, &rows) != ARCH_OK)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: %s", path, arch_error_message());
    return ARCH_OK;
}

static arch_status read_chunk(const nn_memory *memory, transfer *file, size_t first, size_t count)
{
    ARCH_TRY(nn_tensor_file_read_raw(file->in, file->tensor, first, count, file->chunk));
    for (size_t i = 0; i < count; i++)
        if (abs(file->chunk[i]) > memory->info.limit)
            return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: a counter is %d, beyond the limit of %d",
                             nn_tensor_file_path(file->in), file->chunk[i], memory->info.limit);
    return ARCH_OK;
}

static arch_status load_chunk(const nn_memory *memory, transfer *file, int owner, size_t first,
                              size_t count)
{
    int me = arch_node_id(memory->node);
    size_t before = nn_memory_band(memory, owner).first * memory->info.design.bits;
    arch_status status = me ? ARCH_OK : read_chunk(memory, file, before + first, count);
    if (me == 0 && owner != 0)
        arch_put(arch_at(file->chunks, owner, 0), file->chunk, count * sizeof(int16_t));
    arch_barrier(arch_world(memory->node));
    if (me == owner)
        copy_chunk(memory, first, count, file->chunk, false);
    return status;
}

static arch_status load(arch_node *node, const char *path, transfer *file, nn_memory **out)
{
    nn_memory_info kept = {0};
    ARCH_TRY(NN_ON_ROOT(read_header(file, path, &kept)));
    arch_broadcast(nn_world(), &kept, sizeof kept, 0);
    ARCH_TRY(nn_memory_create(node, &kept.design, out));
    (*out)->info.stored = kept.stored;
    (*out)->info.lost = kept.lost;
    (*out)->info.saturated = kept.saturated;
    return move_counters(*out, file, load_chunk);
}

arch_status(nn_memory_load)(arch_node *node, const char *path, nn_memory **out)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(path);
    ARCH_REQUIRE(out);
    *out = NULL;
    transfer *file = transfer_create();
    arch_status status = file ? load(node, path, file, out) : ARCH_ENOMEM;
    if (status != ARCH_OK) {
        nn_memory_destroy(*out);
        *out = NULL;
    }
    arch_free(file);
    return status;
}
