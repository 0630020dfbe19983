/* The p?gemm of libarchpblas beside ScaLAPACK's, on the layout that suits ScaLAPACK best, with one
 * thread a rank. Arguments: LIBRARY, and then as in product.h. */
#include "tests/bench/scalapack.h"

#include <cblas.h>
#include <dlfcn.h>

/* Square products, and the update of a blocked factorization. */
static const problem problems[] = {
    {"64", 64, 64, .k = 64},
    {"256", 256, 256, .k = 256},
    {"1024", 1024, 1024, .k = 1024},
    {"2048", 2048, 2048, .k = 2048},
    {"4096", 4096, 4096, .k = 4096},
    {"update", 4096, 4096, 64, .adds = true},
    {0},
};

static void *library;

/* Replaces ScaLAPACK's routine of this name, whose answer is compiled in: how many terms its
 * products sum at a time. */
__attribute__((visibility("default"))) int pilaenv_(const int *context, const char *precision);
int pilaenv_(const int *context, const char *precision)
{
    static int terms;
    if (!terms) {
        int (*own)(const int *, const char *);
        *(void **)&own = dlsym(RTLD_NEXT, "pilaenv_");
        const char *asked = getenv("PILAENV");
        terms = asked ? (int)strtol(asked, NULL, 10) : own(context, precision);
    }
    return terms;
}

static double time_drop_in(const problem *p)
{
    pblas_gemm *gemm;
    *(void **)&gemm = dlsym(library, p->type == ARCH_FLOAT ? "psgemm_" : "pdgemm_");
    return time_layout(gemm, p, best);
}

int main(int argc, char **argv)
{
    library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) {
        fprintf(stderr, "%s\n", argc > 1 ? dlerror() : "name libarchpblas.so");
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    openblas_set_num_threads(1);
    if (rank == 0)
        printf("%s, on %d ranks\n", openblas_get_config(), ranks);
    const peer scalapack = {"ScaLAPACK",    {0},          tune_scalapack,
                            time_scalapack, time_drop_in, problems};
    int status = compare_all(&scalapack, rank == 0, argc - 1, argv + 1);
    MPI_Finalize();
    return status;
}
