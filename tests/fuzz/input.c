/* Taking an input apart, and making files of its parts. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PARTS = 16, MOST_FILES = 12, PIPE_BYTES = 1 << 16, TENSOR_BYTES = 1 << 12 };

typedef struct {
    const char *name, *value;
    size_t size;
} part;

struct fuzz_input {
    part parts[MOST_PARTS];
    size_t part_count;
    struct {
        int fd;
        char path[32];
    } files[MOST_FILES];
    size_t file_count;
    const char *marks[2];
};

/* Ends each name and value with a NUL, in place. */
static void split(fuzz_input *input, char *text, char *end)
{
    static const char marker[] = "\n@@";
    for (const char *name = ""; input->part_count < MOST_PARTS;) {
        char *next = memmem(text, (size_t)(end - text), marker, strlen(marker));
        char *stop = next ? next : end;
        *stop = '\0';
        if (input->part_count > 0) {
            name = text;
            text += strcspn(text, " \n");
            if (text < stop)
                *text++ = '\0';
            if (!next && stop > text && stop[-1] == '\n')
                *--stop = '\0';
        }
        input->parts[input->part_count++] = (part){name, text, (size_t)(stop - text)};
        if (!next)
            return;
        text = next + strlen(marker);
    }
}

static const part *find(const fuzz_input *input, const char *name)
{
    for (size_t i = 0; i < input->part_count; i++)
        if (strcmp(input->parts[i].name, name) == 0)
            return &input->parts[i];
    return NULL;
}

const char *fuzz_text(const fuzz_input *input, const char *name)
{
    const part *found = find(input, name);
    return found ? found->value : NULL;
}

size_t fuzz_number(const fuzz_input *input, const char *name, size_t bound)
{
    const char *text = fuzz_text(input, name);
    return text ? strtoul(text, NULL, 10) % bound : 0;
}

static const char *store_plain(fuzz_input *input, const void *bytes, size_t size)
{
    int ends[2];
    bool piped = find(input, "pipe") && size <= PIPE_BYTES;
    if (piped)
        FUZZ_CHECK(pipe2(ends, O_NONBLOCK) == 0);
    else
        ends[0] = ends[1] = memfd_create("fuzz", 0);
    FUZZ_CHECK(input->file_count < MOST_FILES && write(ends[1], bytes, size) == (ssize_t)size);
    if (piped)
        close(ends[1]);
    char *path = input->files[input->file_count].path;
    snprintf(path, sizeof input->files->path, "/proc/self/fd/%d", ends[0]);
    input->files[input->file_count++].fd = ends[0];
    return path;
}

static const char *store(fuzz_input *input, const void *bytes, size_t size)
{
    const char *const *container = fuzz_containers;
    while (*container && !find(input, *container))
        container++;
    if (!*container)
        return store_plain(input, bytes, size);
    unsigned char *packed = fuzz_pack(*container, bytes, size, &size);
    const char *path = store_plain(input, packed, size);
    free(packed);
    return path;
}

const char *fuzz_file(fuzz_input *input, const char *name)
{
    const part *found = find(input, name);
    return found ? store(input, found->value, found->size) : NULL;
}

const char *fuzz_tensor_file(fuzz_input *input)
{
    const part *all = input->parts;
    if (all->value[0] != '{')
        return fuzz_file(input, "");
    uint64_t length = strcspn(all->value, "\n");
    size_t start = sizeof length + length, rest = all->size - length;
    char *bytes = calloc(start + TENSOR_BYTES, 1);
    FUZZ_CHECK(bytes);
    memcpy(bytes, &length, sizeof length);
    memcpy(bytes + sizeof length, all->value, length);
    for (size_t i = 0; rest > 1 && i < TENSOR_BYTES; i++)
        bytes[start + i] = all->value[length + 1 + i % (rest - 1)];
    const char *path = store(input, bytes, start + TENSOR_BYTES);
    free(bytes);
    return path;
}

static char first_letter(const fuzz_input *input, const char *name)
{
    const char *text = fuzz_text(input, name);
    return *(text ? text : "");
}

nn_reader_options fuzz_reader_options(fuzz_input *input)
{
    input->marks[0] = fuzz_text(input, "missing");
    return (nn_reader_options){
        .format = fuzz_text(input, "format"),
        .header = (nn_header)fuzz_number(input, "header", NN_HEADER_NO + 1),
        .skip = fuzz_number(input, "skip", SIZE_MAX),
        .separator = first_letter(input, "separator"),
        .decimal = first_letter(input, "decimal"),
        .dates = (nn_date_order)fuzz_number(input, "dates", NN_DATES_YMD + 1),
        .missing = input->marks,
        .quotes = (nn_quotes)fuzz_number(input, "quotes", NN_QUOTES_NO + 1),
        .totals = (nn_totals)fuzz_number(input, "totals", NN_TOTALS_KEEP + 1),
        .encoding = fuzz_text(input, "encoding"),
        .first_index = (nn_first_index)fuzz_number(input, "first", NN_FIRST_INDEX_ONE + 1),
    };
}

arch_status fuzz_try(const char *name, const void *bytes, size_t size)
{
    static const struct {
        const char *name;
        fuzz_target *target;
    } targets[] = {{"table", fuzz_data},    {"records", fuzz_data},  {"model", fuzz_model},
                   {"memory", fuzz_memory}, {"matrix", fuzz_matrix}, {"machine", fuzz_machine},
                   {"date", fuzz_date}};
    size_t chosen = 0;
    while (strcmp(targets[chosen].name, name) != 0)
        FUZZ_CHECK(++chosen < sizeof targets / sizeof *targets);

    char *text = malloc(size + 1);
    FUZZ_CHECK(text);
    memcpy(text, bytes, size);
    fuzz_input input = {0};
    split(&input, text, text + size);
    arch_status status = targets[chosen].target(&input);
    for (size_t i = 0; i < input.file_count; i++)
        close(input.files[i].fd);
    free(text);
    return status;
}
