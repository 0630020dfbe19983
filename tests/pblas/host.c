#include "tests/pblas/host.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int host_rank, host_ranks;

void host_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "rank %d: ", host_rank);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    MPI_Abort(MPI_COMM_WORLD, 3);
    abort();
}

static void expect_ours(const char *name)
{
    Dl_info where;
    EXPECT(dladdr(dlsym(RTLD_NEXT, name), &where) && strstr(where.dli_fname, "libarchpblas"),
           "%s is not that of libarchpblas", name);
}

void host_begin(void)
{
    Cblacs_pinfo(&host_rank, &host_ranks);
    expect_ours("psgemm_");
    expect_ours("pdgemm_");
}

int host_grid(const char *order, int rows, int columns)
{
    int context;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, order, rows, columns);
    return context;
}
