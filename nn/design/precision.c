/* The element types that a net can have. */
#include "nn/design/design_impl.h"

#include <float.h>

/* At -O2 compilers vectorise only a loop of fixed length. */
static void narrow(size_t count, const double *from, void *to)
{
    enum { RUN = 8 };
    float *floats = to;
    size_t done = 0;
    for (; count - done >= RUN; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            floats[done + i] = (float)from[done + i];
    for (; done < count; done++)
        floats[done] = (float)from[done];
}

static void widen(size_t count, const void *from, double *to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = ((const float *)from)[i];
}

static void copy_in(size_t count, const double *from, void *to)
{
    memcpy(to, from, count * sizeof *from);
}

static void copy_out(size_t count, const void *from, double *to)
{
    memcpy(to, from, count * sizeof *to);
}

static const nn_precision precisions[] = {
    {ARCH_FLOAT, NN_F32, FLT_DECIMAL_DIG, FLT_MAX, "f", &(const float){1}, narrow, widen},
    {ARCH_DOUBLE, NN_F64, DBL_DECIMAL_DIG, DBL_MAX, "", &(const double){1}, copy_in, copy_out},
};

const nn_precision *nn_precision_of(arch_type type)
{
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++)
        if (precisions[i].type == type)
            return &precisions[i];
    return NULL;
}

const nn_precision *nn_precision_for_dtype(nn_dtype dtype)
{
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++)
        if (precisions[i].dtype == dtype)
            return &precisions[i];
    return nn_precision_of(ARCH_FLOAT);
}
