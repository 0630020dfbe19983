/* Preloaded into a program with tests/support/allocation.c, this makes things go wrong in it.
 *
 * FAIL_ALLOCATION=N  the Nth allocation fails; if there is none, the exit status is 99
 * FAIL_CALL=NAME     fsync, linkat or rename finds the disk full; or access finds no /proc */
#include "tests/support/allocation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOTHING_FAILED = 99 };

__attribute__((constructor)) static void arm(void)
{
    const char *nth = getenv("FAIL_ALLOCATION");
    test_fail_allocation(nth ? strtol(nth, NULL, 10) : 0);
}

__attribute__((destructor)) static void report(void)
{
    if (!test_fail_allocation(0))
        _exit(NOTHING_FAILED);
}

static bool fails(const char *name, int error)
{
    const char *chosen = getenv("FAIL_CALL");
    if (!chosen || !strstr(chosen, name))
        return false;
    errno = error;
    return true;
}

int fsync(int fd)
{
    return fails("fsync", ENOSPC) ? -1 : (int)syscall(SYS_fsync, fd);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    if (fails("linkat", ENOSPC))
        return -1;
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    return fails("rename", ENOSPC) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int access(const char *path, int mode)
{
    if (strncmp(path, "/proc/", 6) == 0 && fails("access", ENOENT))
        return -1;
    return faccessat(AT_FDCWD, path, mode, 0);
}
