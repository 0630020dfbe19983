/* ScaLAPACK's side of the adapter. It installs no header, so this declares what we use of it. */
#ifndef BLAS_PBLAS_SCALAPACK_IMPL_H
#define BLAS_PBLAS_SCALAPACK_IMPL_H

/* A descriptor of type 2, to which PB_CargFtoC converts one of type 1. Pairs are rows, columns. */
typedef struct {
    int type, context;
    int extent[2], first_block[2], block[2];
    int source[2]; /* the process row or column with the first block; -1 if each has every block */
    int leading;   /* the only member that differs from process to process */
} pblas_descriptor;

/* sub(C) = alpha op(sub(A)) op(sub(B)) + beta sub(C), on local arrays that are stored by columns.
 */
typedef void pblas_gemm(const char *op_a, const char *op_b, const int *m, const int *n,
                        const int *k, const void *alpha, const void *a, const int *ia,
                        const int *ja, const int *a_descriptor, const void *b, const int *ib,
                        const int *jb, const int *b_descriptor, const void *beta, void *c,
                        const int *ic, const int *jc, const int *c_descriptor);
__attribute__((visibility("default"))) pblas_gemm psgemm_, pdgemm_;

/* ---- BLACS ---- */

enum { PBLAS_GRID_COMMUNICATOR = 10 }; /* for blacs_get_; its ranks go by rows of the grid */

void blacs_get_(const int *context, const int *what, int *value);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_abort(int context, int code);

/* ---- PBLAS tools ---- */

/* Converts indices to count from 0, and a descriptor to type 2. */
void PB_CargFtoC(int row, int column, const int *descriptor, int *row_out, int *column_out,
                 pblas_descriptor *out);

/* Warns of what is wrong with a submatrix, and keeps the code of the first bad argument in info. */
void PB_Cchkmat(int context, const char *routine, const char *name, int rows, int rows_position,
                int columns, int columns_position, int row, int column,
                const pblas_descriptor *descriptor, int descriptor_position, int *info);

/* A program may replace these two, and then PB_Cabort may return. */
void PB_Cwarn(int context, int line, const char *routine, const char *format, ...);
void PB_Cabort(int context, const char *routine, int info);

#endif
