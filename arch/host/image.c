#include "arch/host/image_impl.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) file_header;
typedef ElfW(Phdr) segment_header;
typedef ElfW(Shdr) section_header;
typedef ElfW(Sym) symbol;

typedef struct {
    uintptr_t code;
    struct dl_phdr_info object;
} search;

static int holds_code(struct dl_phdr_info *object, size_t size, void *arg)
{
    (void)size;
    search *wanted = arg;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const segment_header *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            wanted->code - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            wanted->object = *object;
            return 1;
        }
    }
    return 0;
}

static bool holds(const arch_image *image, size_t offset, size_t bytes)
{
    return offset <= image->file_bytes && bytes <= image->file_bytes - offset;
}

static const file_header *header_of(const arch_image *image)
{
    return (const file_header *)(const void *)image->file;
}

static const section_header *sections_of(const arch_image *image)
{
    return (const section_header *)(const void *)(image->file + header_of(image)->e_shoff);
}

/* A path may lead to another file by now, as after an upgrade. */
static bool is_file_of(const arch_image *image, const struct dl_phdr_info *object)
{
    const file_header *header = header_of(image);
    size_t bytes = object->dlpi_phnum * sizeof(segment_header);
    return holds(image, 0, sizeof *header) && holds(image, header->e_phoff, bytes) &&
           memcmp(image->file + header->e_phoff, object->dlpi_phdr, bytes) == 0 &&
           holds(image, header->e_shoff, header->e_shnum * sizeof(section_header)) &&
           header->e_shstrndx < header->e_shnum;
}

arch_status arch_image_open(uintptr_t code, arch_image *image)
{
    *image = (arch_image){0};
    search found = {.code = code};
    bool has_loader = getauxval(AT_BASE) != 0;
    if (!has_loader || !dl_iterate_phdr(holds_code, &found))
        return ARCH_OK;
    const char *path = *found.object.dlpi_name ? found.object.dlpi_name : "/proc/self/exe";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ARCH_OK;
    struct stat info;
    size_t bytes = fstat(fd, &info) == 0 ? (size_t)info.st_size : 0;
    void *file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    int cause = errno;
    close(fd);
    if (file == MAP_FAILED)
        return cause == ENOMEM ? ARCH_FAIL(ARCH_ENOMEM, "out of memory to map %s", path) : ARCH_OK;
    *image = (arch_image){file, bytes, found.object.dlpi_addr};
    if (!is_file_of(image, &found.object))
        arch_image_close(image);
    return ARCH_OK;
}

void arch_image_close(arch_image *image)
{
    if (image->file)
        munmap((void *)image->file, image->file_bytes);
    *image = (arch_image){0};
}

static const section_header *find_section(const arch_image *image, const char *name)
{
    if (!image->file)
        return NULL;
    const section_header *sections = sections_of(image);
    const char *names = image->file + sections[header_of(image)->e_shstrndx].sh_offset;
    for (int i = 0; i < header_of(image)->e_shnum; i++)
        if (strcmp(names + sections[i].sh_name, name) == 0)
            return &sections[i];
    return NULL;
}

arch_image_part arch_image_section(const arch_image *image, const char *name)
{
    const section_header *section = find_section(image, name);
    return section ? (arch_image_part){name, image->bias + section->sh_addr, section->sh_size}
                   : (arch_image_part){name, 0, 0};
}

bool arch_image_next_variable(const arch_image *image, size_t *cursor, arch_image_part *variable)
{
    const section_header *table = find_section(image, ".symtab");
    while (table && *cursor < table->sh_size / sizeof(symbol)) {
        const symbol *next =
            (const symbol *)(const void *)(image->file + table->sh_offset) + (*cursor)++;
        if (ELF64_ST_TYPE(next->st_info) != STT_OBJECT) /* the same macro as for 32 bits */
            continue;
        const char *names = image->file + sections_of(image)[table->sh_link].sh_offset;
        *variable =
            (arch_image_part){names + next->st_name, image->bias + next->st_value, next->st_size};
        return true;
    }
    return false;
}
