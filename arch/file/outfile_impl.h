/* A file that appears whole or not at all: it is written without a name, or where the file system
 * cannot do that under a temporary one, then synced and renamed.
 *
 * A symbolic link stays a link and its target is replaced. A replaced file keeps its owner, group,
 * permissions and access list. Where no new file could have those or could take its place, as with
 * another user's file or a mount point, the finished bytes are copied into the file itself.
 * What is no file (a device, a pipe, /dev/stdout, or "-" for it) is written directly. */
#ifndef ARCH_FILE_OUTFILE_IMPL_H
#define ARCH_FILE_OUTFILE_IMPL_H

#include "arch/base/error.h"

#include <stdio.h>

typedef struct arch_outfile {
    FILE *stream;    /* write here with stdio; arch_outfile_commit reports any error */
    char *name;      /* as the caller gave it */
    char *target;    /* the file to replace, or NULL when writing directly */
    char *temporary; /* the name that it has meanwhile, or NULL */
    bool copies;     /* the commit copies the bytes into the target */
    int error;       /* errno of the first failed arch_outfile_write */
} arch_outfile;

/* Starts a file. On success, commit or discard must follow. Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status arch_outfile_open(arch_outfile *file, const char *path);

/* Appends bytes. Fails with ARCH_EIO; the commit then fails too, so checking is optional. */
arch_status arch_outfile_write(arch_outfile *file, const void *bytes, size_t size);

/* Puts the file in place and closes it. Fails with ARCH_EIO, leaving an earlier file as it was. */
arch_status arch_outfile_commit(arch_outfile *file);

/* Drops what was written. Harmless on a file that is zeroed, committed or failed to open. */
void arch_outfile_discard(arch_outfile *file);

#endif
