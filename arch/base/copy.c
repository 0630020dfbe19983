/* The copies that memmove alone is slow at. For many small pieces a call for each would cost
 * several times the copy, so the common sizes have loops of their own. */
#include "arch/base/base_impl.h"

/* On AMD's CPUs glibc gives up string instructions at the size of the second-level cache, and is
 * then a quarter slower. Beyond all caches it knows best. */
void arch_copy_long(char *to, const char *from, size_t bytes)
{
    enum { STEP = ARCH_LONG_COPY / 2, BEYOND_CACHES = 32 << 20 };
    bool may_go_forwards = (uintptr_t)to - (uintptr_t)from >= bytes;
    size_t step = may_go_forwards && bytes < BEYOND_CACHES ? STEP : bytes;
    for (size_t done = 0; done < bytes; done += step)
        memmove(to + done, from + done, arch_least(bytes - done, step));
}

#define INLINE static inline __attribute__((always_inline))

/* Calls loop with its last argument a constant, if that is a common size. */
#define WITH_SIZE(loop, size, ...)          \
    ((size) == 4    ? loop(__VA_ARGS__, 4)  \
     : (size) == 8  ? loop(__VA_ARGS__, 8)  \
     : (size) == 16 ? loop(__VA_ARGS__, 16) \
                    : loop(__VA_ARGS__, size))

INLINE void copy_rows(char *to, size_t to_stride, const char *from, size_t from_stride, size_t rows,
                      size_t bytes)
{
    for (size_t row = 0; row < rows; row++)
        memmove(to + row * to_stride, from + row * from_stride, bytes);
}

void arch_copy_rows(void *to, size_t to_stride, const void *from, size_t from_stride, size_t rows,
                    size_t bytes)
{
    if (rows == 1 || !bytes || (to_stride == bytes && from_stride == bytes))
        arch_copy(to, from, rows * bytes);
    else
        WITH_SIZE(copy_rows, bytes, to, to_stride, from, from_stride, rows);
}

INLINE void gather(char *to, const char *base, const size_t *offsets, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, base + offsets[i], size);
}

void arch_copy_from_offsets(void *to, const void *base, const size_t *offsets, size_t count,
                            size_t size)
{
    WITH_SIZE(gather, size, to, base, offsets, count);
}

INLINE void scatter(char *base, const size_t *offsets, const char *from, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(base + offsets[i], from + i * size, size);
}

void arch_copy_to_offsets(void *base, const size_t *offsets, const void *from, size_t count,
                          size_t size)
{
    WITH_SIZE(scatter, size, base, offsets, from, count);
}
