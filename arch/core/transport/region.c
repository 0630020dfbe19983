/* A region is a file in memory that has no name, which other processes open through /proc. So it
 * does not need room in /dev/shm, and it vanishes with its last process, however that ends. An MPI
 * window has neither property, and could be neither made nor freed by one rank alone. */
#include "arch/core/transport/region_impl.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint64_t ADDRESS_SPACE = (uint64_t)1 << 44; /* for all regions; an eighth of x86's */

static bool is_limited(int resource, size_t bytes)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 ||
           (limit.rlim_cur != RLIM_INFINITY && limit.rlim_cur < bytes);
}

static bool accounting_is_strict(void)
{
    FILE *setting = fopen("/proc/sys/vm/overcommit_memory", "re");
    if (!setting)
        return false;
    bool strict = fgetc(setting) == '2';
    (void)fclose(setting);
    return strict;
}

size_t arch_region_limit(int regions)
{
    if (is_limited(RLIMIT_AS, SIZE_MAX) || is_limited(RLIMIT_DATA, SIZE_MAX) ||
        accounting_is_strict())
        return 0;
    uint64_t share = ADDRESS_SPACE / (uint64_t)regions;
    return share < arch_host_memory() ? (size_t)share : arch_host_memory();
}

static char *map(int descriptor, size_t bytes)
{
    char *space = mmap(NULL, bytes + ARCH_HUGE_PAGE, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space == MAP_FAILED)
        return NULL;
    size_t skipped = -(uintptr_t)space % ARCH_HUGE_PAGE;
    char *start = space + skipped;
    if (skipped)
        munmap(space, skipped);
    munmap(start + bytes, ARCH_HUGE_PAGE - skipped);

    /* Neither mlockall nor a core dump may give memory to every page. */
    if (mmap(start, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, descriptor, 0) != MAP_FAILED) {
        munlock(start, bytes);
        madvise(start, bytes, MADV_DONTDUMP);
        if (mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0)
            return start;
    }
    munmap(start, bytes);
    return NULL;
}

bool arch_region_create(arch_region *region, size_t bytes)
{
    *region = (arch_region){0};
    if (is_limited(RLIMIT_FSIZE, bytes)) /* which ftruncate would answer with a signal */
        return false;
    int descriptor = memfd_create("arch", MFD_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat file;
    char *start = NULL;
    if (ftruncate(descriptor, (off_t)bytes) == 0 && fstat(descriptor, &file) == 0)
        start = map(descriptor, bytes);
    if (start)
        *region = (arch_region){start, bytes, file.st_dev, file.st_ino, getpid(), descriptor};
    else
        close(descriptor);
    return start != NULL;
}

char *arch_region_map(const arch_region *region)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", region->process, region->descriptor);
    /* In another container the same numbers may lead to some other file. */
    struct stat file;
    if (stat(path, &file) != 0 || file.st_dev != region->device || file.st_ino != region->inode)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    char *start = map(descriptor, region->bytes);
    close(descriptor);
    return start;
}

void arch_region_seal(const arch_region *region)
{
    if (region->start)
        close(region->descriptor);
}

void arch_region_unmap(char *start, size_t bytes)
{
    if (start)
        munmap(start, bytes);
}
