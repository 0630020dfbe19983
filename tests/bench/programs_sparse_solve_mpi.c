/* examples/sparse_solve.c, with the exchange planned by hand and kept as persistent requests. */
#include "tests/bench/programs.h"

#include <math.h>

typedef struct {
    long rows, *starts;
    double *values;
    uint32_t *places;
    double *direction; /* the one vector that has ghost cells */
    int sent, *sent_rows;
    double *leaving;
    int request_count;
    MPI_Request *requests;
    MPI_Status *statuses;
} matrix;

static long add_row(long n, long point, long entries, long *columns, double *values)
{
    for (long k = 0; k < 27; k++) {
        long x = point % n + k % 3 - 1, y = point / n % n + k / 3 % 3 - 1,
             z = point / n / n + k / 9 - 1;
        if (x >= 0 && x < n && y >= 0 && y < n && z >= 0 && z < n) {
            columns[entries] = (z * n + y) * n + x;
            values[entries] = columns[entries] == point ? 26 : -1;
            entries++;
        }
    }
    return entries;
}

static int by_value(const void *left, const void *right)
{
    long a = *(const long *)left, b = *(const long *)right;
    return (a > b) - (a < b);
}

/* Fills ghosts with the other ranks' columns in rising order, and returns their number. */
static long renumber(matrix *a, long first, const long *columns, long *ghosts)
{
    long entries = a->starts[a->rows], foreign = 0, count = 0;
    for (long k = 0; k < entries; k++)
        if (columns[k] < first || columns[k] >= first + a->rows)
            ghosts[foreign++] = columns[k];
    qsort(ghosts, (size_t)foreign, sizeof *ghosts, by_value);
    for (long k = 0; k < foreign; k++)
        if (count == 0 || ghosts[k] != ghosts[count - 1])
            ghosts[count++] = ghosts[k];
    for (long k = 0; k < entries; k++) {
        const long *ghost =
            columns[k] < first || columns[k] >= first + a->rows
                ? bsearch(&columns[k], ghosts, (size_t)count, sizeof *ghosts, by_value)
                : NULL;
        a->places[k] = (uint32_t)(ghost ? a->rows + (ghost - ghosts) : columns[k] - first);
    }
    return count;
}

static void plan_exchange(job self, matrix *a, long total, const long *ghosts, long count)
{
    int ranks = self.ranks, *numbers = allocate(4 * ranks + 2, sizeof(int));
    int *wanted = numbers, *asked = wanted + ranks, *wanted_at = asked + ranks,
        *asked_at = wanted_at + ranks + 1;
    int *rows = allocate(count, sizeof *rows);
    for (int k = 0, owner = 0; k < count; k++) {
        while (ghosts[k] >= block_start(total, ranks, owner + 1))
            owner++;
        rows[k] = (int)(ghosts[k] - block_start(total, ranks, owner));
        wanted[owner]++;
    }
    MPI_Alltoall(wanted, 1, MPI_INT, asked, 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < ranks; peer++) {
        wanted_at[peer + 1] = wanted_at[peer] + wanted[peer];
        asked_at[peer + 1] = asked_at[peer] + asked[peer];
    }
    a->sent = asked_at[ranks];
    a->sent_rows = allocate(a->sent, sizeof(int));
    MPI_Alltoallv(rows, wanted, wanted_at, MPI_INT, a->sent_rows, asked, asked_at, MPI_INT,
                  MPI_COMM_WORLD);

    a->direction = allocate(a->rows + count, sizeof(double));
    a->leaving = allocate(a->sent, sizeof(double));
    a->requests = allocate(2 * ranks, sizeof(MPI_Request));
    a->statuses = allocate(2 * ranks, sizeof(MPI_Status));
    for (int peer = 0; peer < ranks; peer++) {
        if (wanted[peer])
            MPI_Recv_init(&a->direction[a->rows + wanted_at[peer]], wanted[peer], MPI_DOUBLE, peer,
                          0, MPI_COMM_WORLD, &a->requests[a->request_count++]);
        if (asked[peer])
            MPI_Send_init(&a->leaving[asked_at[peer]], asked[peer], MPI_DOUBLE, peer, 0,
                          MPI_COMM_WORLD, &a->requests[a->request_count++]);
    }
    free(rows);
    free(numbers);
}

static matrix build(job self)
{
    long total = self.size * self.size * self.size,
         first = block_start(total, self.ranks, self.rank);
    long rows = block_start(total, self.ranks, self.rank + 1) - first;
    matrix a = {rows, .starts = allocate(rows + 1, sizeof(long)),
                .values = allocate(27 * rows, sizeof(double)),
                .places = allocate(27 * rows, sizeof(uint32_t))};
    long *columns = allocate(27 * rows, sizeof(long)), *ghosts = allocate(27 * rows, sizeof(long));
    for (long i = 0; i < rows; i++)
        a.starts[i + 1] = add_row(self.size, first + i, a.starts[i], columns, a.values);
    plan_exchange(self, &a, total, ghosts, renumber(&a, first, columns, ghosts));
    free(ghosts);
    free(columns);
    return a;
}

/* Multiplies the direction. */
static void multiply(const matrix *a, double *restrict product)
{
    const double *x = a->direction;
    for (int k = 0; k < a->sent; k++)
        a->leaving[k] = x[a->sent_rows[k]];
    MPI_Startall(a->request_count, a->requests);
    MPI_Waitall(a->request_count, a->requests, a->statuses);
    for (long i = 0; i < a->rows; i++) {
        double sum = 0;
        for (long k = a->starts[i]; k < a->starts[i + 1]; k++)
            sum += a->values[k] * x[a->places[k]];
        product[i] = sum;
    }
}

static double dot(const matrix *a, const double *x, const double *y)
{
    double sum = 0, all;
    for (long i = 0; i < a->rows; i++)
        sum += x[i] * y[i];
    MPI_Allreduce(&sum, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all;
}

static void solve(const matrix *a, const double *b, double *x, double *residual, double *product)
{
    double *direction = a->direction;
    for (long i = 0; i < a->rows; i++) {
        x[i] = 0;
        residual[i] = direction[i] = b[i];
    }
    double squares = dot(a, b, b), goal = 1e-20 * squares;
    for (int iterations = 0; squares > goal && iterations < 10000; iterations++) {
        multiply(a, product);
        double previous = squares, step = squares / dot(a, direction, product);
        for (long i = 0; i < a->rows; i++) {
            x[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        squares = dot(a, residual, residual);
        for (long i = 0; i < a->rows; i++)
            direction[i] = residual[i] + squares / previous * direction[i];
    }
}

int main(int argc, char **argv)
{
    job self = begin(argc, argv);
    matrix a = build(self);
    double *b = allocate(4 * a.rows, sizeof *b), *x = b + a.rows;
    for (long i = 0; i < a.rows; i++)
        a.direction[i] = 1;
    multiply(&a, b);

    double start = time_of_all();
    for (long k = 0; k < self.steps; k++)
        solve(&a, b, x, x + a.rows, x + 2 * a.rows);
    double seconds = time_of_all() - start;

    for (long i = 0; i < a.rows; i++)
        x[i] -= 1;
    require(sqrt(dot(&a, x, x) / pow((double)self.size, 3)) < 1e-7, "the solution is wrong");
    free(b);
    return end(self, seconds);
}
