/* Matrix times vector, and the normal equations, beside OpenBLAS with a thread on every core. */
#include "tests/bench/solvers.h"

#include <cblas.h>
#include <time.h>

void dposv_(const char *triangle, const int *n, const int *sides, double *a, const int *a_stride,
            double *b, const int *b_stride, int *info, size_t length);

typedef struct {
    const work *work;
    setting setting;
    enum CBLAS_ORDER order;
    int stride;
    double *a, *b, *x, *square;
} arrays;

static outcome time_theirs(const work *w, setting s, void (*solve)(const arrays *))
{
    size_t m = (size_t)w->m, n = (size_t)w->n;
    arrays o = {w,
                s,
                s.by_rows ? CblasRowMajor : CblasColMajor,
                s.by_rows ? w->n : w->m,
                peer_array(m * n, sizeof(double)),
                peer_array(m, sizeof(double)),
                peer_array(n, sizeof(double)),
                peer_array(n * n, sizeof(double))};
    for (size_t i = 0; i < m * n; i++)
        o.a[i] = s.by_rows ? element(w, i / n, i % n) : element(w, i % m, i / m);
    for (size_t i = 0; i < m; i++)
        o.b[i] = element(w, i, n);
    int repeats = w->repeats ? w->repeats : 1;
    if (w->repeats)
        solve(&o);
    double start = arch_time();
    for (int i = 0; i < repeats; i++)
        solve(&o);
    outcome got = {(arch_time() - start) / repeats, cblas_dnrm2(w->n, o.x, 1)};
    arch_free(o.a);
    arch_free(o.b);
    arch_free(o.x);
    arch_free(o.square);
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL); /* until its threads stop spinning */
    return got;
}

static arch_status our_gemv(operands *o)
{
    spread_gemv(o->x, 0, NULL, 1, SPREAD_PLAIN, o->a, o->b);
    return ARCH_OK;
}

static void gemv(const arrays *o)
{
    cblas_dgemv(o->order, CblasNoTrans, o->work->m, o->work->n, 1, o->a, o->stride, o->b, 1, 0,
                o->x, 1);
}

static outcome their_gemv(const work *w, setting s)
{
    return time_theirs(w, s, gemv);
}

static arch_status our_normal(operands *o)
{
    spread_syrk(o->square, 0, NULL, 1, SPREAD_TRANSPOSED, o->a);
    spread_gemv(o->x, 0, NULL, 1, SPREAD_TRANSPOSED, o->a, o->b);
    arch_status status = spread_cholesky_factor(o->square, o->square);
    return status == ARCH_OK ? spread_cholesky_solve(o->x, o->square, o->x) : status;
}

static void normal(const arrays *o)
{
    int m = o->work->m, n = o->work->n, one = 1, info;
    cblas_dsyrk(o->order, o->setting.upper ? CblasUpper : CblasLower, CblasTrans, n, m, 1, o->a,
                o->stride, 0, o->square, n);
    cblas_dgemv(o->order, CblasTrans, m, n, 1, o->a, o->stride, o->b, 1, 0, o->x, 1);
    dposv_(o->setting.upper != o->setting.by_rows ? "U" : "L", &n, &one, o->square, &n, o->x, &n,
           &info, 1);
}

static outcome their_normal(const work *w, setting s)
{
    return time_theirs(w, s, normal);
}

static size_t list_settings(const work *w, setting *settings)
{
    size_t count = w->theirs == their_normal ? 4 : 2;
    for (size_t i = 0; i < count; i++)
        settings[i] = (setting){.by_rows = i % 2, .upper = i / 2};
    return count;
}

static void describe(const work *w, setting s)
{
    (void)w;
    printf("by %s%s\n", s.by_rows ? "rows" : "columns", s.upper ? ", upper" : "");
}

int main(int argc, char **argv)
{
    static const work works[] = {
        {"gemv", 4000, 4000, false, 40, our_gemv, norm_of_x, their_gemv},
        {"normal", 50000, 1000, false, 0, our_normal, norm_of_x, their_normal},
        {0},
    };
    printf("%s, on %d threads\n", openblas_get_config(), openblas_get_num_threads());
    const peer openblas = {"OpenBLAS",    works,    {.rows = 4, .columns = 8},
                           list_settings, describe, true};
    return compare_all(&openblas, argc, argv);
}
