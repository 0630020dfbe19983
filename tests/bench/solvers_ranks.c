/* The factorisations beside ScaLAPACK's, on the same ranks of one thread each. */
#include "tests/bench/solvers.h"

#include <cblas.h>
#include <mpi.h>

#include "tests/pblas/blacs.h"

/* ScaLAPACK installs no header. */
void pdgetrf_(const int *m, const int *n, double *a, const int *ia, const int *ja,
              const int *descriptor, int *pivots, int *info);
void pdpotrf_(const char *triangle, const int *n, double *a, const int *ia, const int *ja,
              const int *descriptor, int *info, size_t length);
void pdgeqrf_(const int *m, const int *n, double *a, const int *ia, const int *ja,
              const int *descriptor, double *tau, double *space, const int *size, int *info);
void pdgels_(const char *op, const int *m, const int *n, const int *sides, double *a, const int *ia,
             const int *ja, const int *a_descriptor, double *b, const int *ib, const int *jb,
             const int *b_descriptor, double *space, const int *size, int *info, size_t length);
void pdsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *ia,
              const int *ja, const int *a_descriptor, double *values, double *z, const int *iz,
              const int *jz, const int *z_descriptor, double *space, const int *size, int *integers,
              const int *count, int *info, size_t job_length, size_t triangle_length);

static const int one = 1;

/* ---- ScaLAPACK ---- */

typedef struct {
    int descriptor[9];
    int height, width;
    double *data;
} distributed;

typedef struct {
    const work *work;
    setting setting;
    int context, row, column;
    distributed a, b, z;
    double *values, *space;
    int *integers;
    int size, count; /* of the last two; a size of -1 asks for that of `space` */
} arrays;

static size_t global_index(int local, int block, int place, int parts)
{
    int index = (local / block * parts + place) * block + local % block;
    return (size_t)index;
}

static size_t row_of(const arrays *o, int i)
{
    return global_index(i, o->setting.block, o->row, o->setting.rows);
}

static size_t column_of(const arrays *o, int j)
{
    return global_index(j, o->setting.block, o->column, o->setting.columns);
}

static double *element_at(const distributed *a, int i, int j)
{
    return &a->data[(size_t)j * (size_t)a->descriptor[8] + (size_t)i];
}

static distributed distribute(const arrays *o, int columns, size_t shift)
{
    const setting *s = &o->setting;
    int source = 0, height = numroc_(&o->work->m, &s->block, &o->row, &source, &s->rows);
    int width = numroc_(&columns, &s->block, &o->column, &source, &s->columns);
    int stride = height + 8; /* a power of two would slow it down */
    distributed a = {{1, o->context, o->work->m, columns, s->block, s->block, 0, 0, stride},
                     height,
                     width,
                     peer_array((size_t)stride * (size_t)width + 1, sizeof(double))};
    for (int j = 0; j < width; j++)
        for (int i = 0; i < height; i++)
            *element_at(&a, i, j) = element(o->work, row_of(o, i), shift + column_of(o, j));
    return a;
}

static double over_ranks(double value, MPI_Op op)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    return value;
}

/* Its workspace is made before the clock starts. */
static outcome time_theirs(const work *w, setting s, int (*solve)(arrays *), bool has_space,
                           double (*check)(const arrays *))
{
    double size = 0;
    arrays o = {w, s, .space = &size, .size = -1, .count = 16 * w->n + s.block};
    Cblacs_get(-1, 0, &o.context);
    Cblacs_gridinit(&o.context, "Row", s.rows, s.columns);
    Cblacs_gridinfo(o.context, &s.rows, &s.columns, &o.row, &o.column);
    o.a = distribute(&o, w->n, 0);
    o.b = distribute(&o, 1, (size_t)w->n);
    o.z = distribute(&o, w->symmetric && has_space ? w->n : 1, 0);
    o.values = peer_array((size_t)w->n, sizeof(double));
    o.integers = peer_array((size_t)o.count, sizeof(int));
    if (has_space)
        solve(&o);
    o.size = 2 * (int)size + 1; /* more than the least that it asks for */
    o.space = peer_array((size_t)o.size, sizeof(double));

    MPI_Barrier(MPI_COMM_WORLD);
    double start = arch_time();
    int info = solve(&o);
    double seconds = over_ranks(arch_time() - start, MPI_MAX);
    if (info != 0)
        arch_abort(ARCH_ENUMERIC, "ScaLAPACK reports %d", info);
    outcome got = {seconds, check(&o)};
    void *owned[] = {o.a.data, o.b.data, o.z.data, o.values, o.integers, o.space};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        arch_free(owned[i]);
    Cblacs_gridexit(o.context);
    return got;
}

/* ---- The checks: the log of a triangle's determinant, or the norm of a vector ---- */

static double their_determinant(const arrays *o)
{
    double sum = 0;
    for (int j = 0, i = 0; j < o->a.width; j++) {
        while (i < o->a.height && row_of(o, i) < column_of(o, j))
            i++;
        if (i < o->a.height && row_of(o, i) == column_of(o, j))
            sum += log(fabs(*element_at(&o->a, i, j)));
    }
    return over_ranks(sum, MPI_SUM);
}

static double our_determinant(operands *o)
{
    if (o->qr && spread_qr_form_r(o->a, o->qr) != ARCH_OK)
        return NAN;
    double sum = 0;
    arch_barrier(arch_world(o->node));
    for (size_t i = 0; i < spread_matrix_rows(o->a); i++)
        if (spread_matrix_owner(o->a, i, i) == arch_node_id(o->node))
            sum += log(fabs(spread_matrix_get(o->a, i, i)));
    arch_allreduce(arch_world(o->node), &sum, &sum, 1, arch_sum(ARCH_DOUBLE));
    return sum;
}

static double their_solution(const arrays *o)
{
    double sum = 0;
    for (int i = 0; o->b.width && i < o->b.height && row_of(o, i) < (size_t)o->work->n; i++)
        sum += o->b.data[i] * o->b.data[i];
    return sqrt(over_ranks(sum, MPI_SUM));
}

/* The width of the spectrum, and the size of the first row of the vectors. */
static double their_spectrum(const arrays *o)
{
    double sum = 0;
    for (int j = 0; o->row == 0 && j < o->z.width; j++)
        sum += fabs(*element_at(&o->z, 0, j));
    return o->values[o->work->n - 1] - o->values[0] + over_ranks(sum, MPI_SUM);
}

static double our_spectrum(operands *o)
{
    size_t n = spread_matrix_rows(o->x);
    spread_matrix *row = NULL;
    spread_matrix_view(o->square, 0, 0, 1, n, &row);
    double sum = spread_norm(row, SPREAD_NORM_INFINITY);
    return spread_matrix_get(o->x, n - 1, 0) - spread_matrix_get(o->x, 0, 0) + sum;
}

/* ---- The works ---- */

static arch_status our_lu(operands *o)
{
    return spread_lu_factor(o->a, arch_alloc(o->node, spread_matrix_rows(o->a), sizeof(size_t)),
                            o->a);
}

static int lu(arrays *o)
{
    int info;
    pdgetrf_(&o->work->m, &o->work->n, o->a.data, &one, &one, o->a.descriptor, o->integers, &info);
    return info;
}

static outcome their_lu(const work *w, setting s)
{
    return time_theirs(w, s, lu, false, their_determinant);
}

static arch_status our_cholesky(operands *o)
{
    return spread_cholesky_factor(o->a, o->a);
}

static int cholesky(arrays *o)
{
    int info;
    pdpotrf_(o->setting.upper ? "U" : "L", &o->work->n, o->a.data, &one, &one, o->a.descriptor,
             &info, 1);
    return info;
}

static outcome their_cholesky(const work *w, setting s)
{
    return time_theirs(w, s, cholesky, false, their_determinant);
}

static arch_status our_least_squares(operands *o)
{
    return spread_least_squares(o->x, o->a, o->b);
}

static int least_squares(arrays *o)
{
    int info;
    pdgels_("N", &o->work->m, &o->work->n, &one, o->a.data, &one, &one, o->a.descriptor, o->b.data,
            &one, &one, o->b.descriptor, o->space, &o->size, &info, 1);
    return info;
}

static outcome their_least_squares(const work *w, setting s)
{
    return time_theirs(w, s, least_squares, true, their_solution);
}

static arch_status our_qr(operands *o)
{
    return spread_qr_factor(&o->qr, o->a);
}

static int qr(arrays *o)
{
    int info;
    pdgeqrf_(&o->work->m, &o->work->n, o->a.data, &one, &one, o->a.descriptor, o->values, o->space,
             &o->size, &info);
    return info;
}

static outcome their_qr(const work *w, setting s)
{
    return time_theirs(w, s, qr, true, their_determinant);
}

static arch_status our_eigen(operands *o)
{
    return spread_eigen_symmetric(o->x, o->square, o->a);
}

static int eigen(arrays *o)
{
    int info;
    pdsyevd_("V", o->setting.upper ? "U" : "L", &o->work->n, o->a.data, &one, &one, o->a.descriptor,
             o->values, o->z.data, &one, &one, o->z.descriptor, o->space, &o->size, o->integers,
             &o->count, &info, 1, 1);
    return info;
}

static outcome their_eigen(const work *w, setting s)
{
    return time_theirs(w, s, eigen, true, their_spectrum);
}

/* Every grid and triangle, with four sizes of block. */
static size_t list_settings(const work *w, setting *settings)
{
    int ranks, least = w->m > w->n ? 8 : w->theirs == their_eigen ? 16 : 32;
    size_t count = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int rows = 1; rows <= ranks; rows++)
        for (int block = least; ranks % rows == 0 && block <= 8 * least; block *= 2)
            for (int upper = 0; upper <= w->symmetric && count < MAX_SETTINGS; upper++)
                settings[count++] = (setting){rows, ranks / rows, block, .upper = upper};
    return count;
}

static void describe(const work *w, setting s)
{
    printf("%dx%d, blocks of %d%s\n", s.rows, s.columns, s.block,
           s.upper        ? ", upper"
           : w->symmetric ? ", lower"
                          : "");
}

int main(int argc, char **argv)
{
    static const work works[] = {
        {"lu", 4096, 4096, false, 0, our_lu, our_determinant, their_lu},
        {"cholesky", 4096, 4096, true, 0, our_cholesky, our_determinant, their_cholesky},
        {"least-squares", 200000, 200, false, 0, our_least_squares, norm_of_x, their_least_squares},
        {"qr", 4096, 4096, false, 0, our_qr, our_determinant, their_qr},
        {"eigen", 2048, 2048, true, 0, our_eigen, our_spectrum, their_eigen},
        {0},
    };
    int provided, rank, ranks;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    openblas_set_num_threads(1);
    if (rank == 0)
        printf("%s, on %d ranks\n", openblas_get_config(), ranks);
    const peer scalapack = {
        "ScaLAPACK",   works,    {.rows = 4, .columns = 8, .workers = 1, .communicator = &world},
        list_settings, describe, rank == 0};
    int status = compare_all(&scalapack, argc, argv);
    MPI_Finalize();
    return status;
}
