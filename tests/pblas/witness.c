/* Preloaded beside libarchpblas into a program that we cannot change, this counts the products that
 * the library carries out: it asks BLACS for the grid's communicator once for each. */
#include "blas/pblas/scalapack_impl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static long products;

__attribute__((visibility("default"))) void blacs_get_(const int *context, const int *what,
                                                       int *value)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libarchpblas"))
        products++;
    void (*next)(const int *, const int *, int *);
    *(void **)&next = dlsym(RTLD_NEXT, "blacs_get_");
    next(context, what, value);
}

__attribute__((destructor)) static void testify(void)
{
    if (products)
        fprintf(stderr, "libarchpblas carried out %ld products\n", products);
}
