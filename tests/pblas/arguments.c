/* Usage: arguments [disagree], on four ranks
 * Spoils one argument after another. The code that reaches this program's PB_Cabort must be the
 * expected one, and the one that ScaLAPACK's own p?gemm gives. With "disagree", one rank is given
 * another size instead, which must end the job. */
#include "tests/pblas/host.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

enum { N = 8, LOCAL = N / 2 };

/* All ints, so that any can be spoilt by its offset. */
typedef struct {
    int op_a, op_b, m, n, k;
    struct {
        int row, column, descriptor[9];
    } a, b, c;
} call;

static bool shows_warnings;
static int reported;
static const char *reporter;

#pragma GCC visibility push(default)
void PB_Cabort(int context, const char *routine, int info)
{
    (void)context;
    reporter = routine;
    reported = info;
}

void PB_Cwarn(int context, int line, const char *routine, const char *format, ...)
{
    (void)context, (void)line, (void)routine;
    va_list arguments;
    va_start(arguments, format);
    if (shows_warnings)
        vfprintf(stderr, format, arguments);
    va_end(arguments);
}
#pragma GCC visibility pop

static call good_call(int context)
{
    call x = {'N', 'N', N, N, N, .a = {1, 1, {1, context, N, N, 2, 2, 0, 0, LOCAL}}};
    x.b = x.c = x.a;
    return x;
}

static int code_of(pblas_gemm *gemm, call x)
{
    static const double zeros[N * N], one = 1, two = 2;
    double c[N * N] = {7};
    reported = 0;
    gemm(&(char){(char)x.op_a}, &(char){(char)x.op_b}, &x.m, &x.n, &x.k, &one, zeros, &x.a.row,
         &x.a.column, x.a.descriptor, zeros, &x.b.row, &x.b.column, x.b.descriptor, &two, c,
         &x.c.row, &x.c.column, x.c.descriptor);
    EXPECT(reported == 0 || c[0] == 7, "a call that was refused changed C");
    return reported;
}

static void expect_code(call x, int code)
{
    Dl_info scalapack;
    dladdr(dlsym(RTLD_NEXT, "Cblacs_gridinfo"), &scalapack);
    pblas_gemm *theirs;
    *(void **)&theirs = dlsym(dlopen(scalapack.dli_fname, RTLD_LAZY), "pdgemm_");
    EXPECT(theirs != pdgemm_, "ScaLAPACK's own pdgemm_ cannot be found");
    EXPECT(code_of(theirs, x) == code, "ScaLAPACK gives %d, not %d", reported, code);
    EXPECT(code_of(pdgemm_, x) == code, "pdgemm_ gives %d, not %d", reported, code);
    EXPECT(!code || strcmp(reporter, "PDGEMM") == 0, "pdgemm_ calls itself %s", reporter);
    EXPECT(code_of(psgemm_, x) == code, "psgemm_ gives %d, not %d", reported, code);
    EXPECT(!code || strcmp(reporter, "PSGEMM") == 0, "psgemm_ calls itself %s", reporter);
}

static void spoil_each_argument(int context, int other_context)
{
#define AT(member) offsetof(call, member)
    /* Entries are numbered as in a descriptor of type 2, whichever type was given. */
    const struct {
        size_t offset;
        int value, code;
    } faults[] = {
        {AT(op_a), 'X', -1},
        {AT(op_b), ' ', -2},
        {AT(m), -1, -3},
        {AT(n), -1, -4},
        {AT(k), -1, -5},
        {AT(k), N + 1, -9},
        {AT(a.row), 0, -8},
        {AT(a.column), 2, -9},
        {AT(b.row), 2, -12},
        {AT(b.column), 0, -13},
        {AT(c.row), -5, -17},
        {AT(c.column), 2, -18},
        {AT(a.descriptor[0]), 3, -1001},
        {AT(a.descriptor[1]), -1, -1002},
        {AT(b.descriptor[1]), other_context, -1402},
        {AT(c.descriptor[2]), 0, -1903},
        {AT(a.descriptor[3]), -1, -1004},
        {AT(b.descriptor[4]), 0, -1405},
        {AT(c.descriptor[5]), 0, -1906},
        {AT(a.descriptor[6]), -2, -1009},
        {AT(b.descriptor[7]), 2, -1410},
        {AT(c.descriptor[8]), LOCAL - 1, -1911},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        call x = good_call(context);
        memcpy((char *)&x + faults[i].offset, &faults[i].value, sizeof(int));
        expect_code(x, faults[i].code);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    host_begin();
    int context = host_grid("Row", 2, 2), of_one = host_grid("Row", 1, 1);
    call x = good_call(context);
    if (argc > 1) {
        shows_warnings = true;
        x.k -= host_rank == 1;
        code_of(pdgemm_, x);
        host_fail("the disagreement went unnoticed");
    }
    spoil_each_argument(context, of_one);
    if (of_one < 0)
        expect_code(good_call(of_one), -1002);
    x.op_a = 'T', x.m = -1, x.c.row = 0; /* the first is reported */
    expect_code(x, -3);
    expect_code(good_call(context), 0);
    Cblacs_exit(0);
    return 0;
}
