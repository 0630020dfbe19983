/* The one way in which the runtime and its peers are timed. */
#ifndef TESTS_BENCH_RUNTIME_TIMING_H
#define TESTS_BENCH_RUNTIME_TIMING_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    STREAM = 1024, /* puts to as many places, and then a fence */
    FILLING = 0x3f /* of the buffers; it makes ordinary doubles */
};

typedef void operation(void *context, long times);

/* In huge pages, on which Open MPI's long messages are quickest. */
static inline char *new_buffer(size_t bytes)
{
    enum { HUGE_PAGE = 2 << 20 };
    bytes += -bytes % HUGE_PAGE;
    char *buffer = aligned_alloc(HUGE_PAGE, bytes);
    if (!buffer)
        exit(EXIT_FAILURE);
    madvise(buffer, bytes, MADV_HUGEPAGE);
    return memset(buffer, FILLING, bytes);
}

static inline double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Every participant calls this; slowest gives all of them the largest of their times. It doubles
 * the batch until one takes 10 ms, and returns the microseconds per operation of the best of five
 * more. */
static inline double time_operation(operation *run, double (*slowest)(void *, double),
                                    void *context)
{
    double best = 1e300;
    long times = 2;
    for (int timed = -1; timed < 5;) {
        double start = wall_seconds();
        run(context, times);
        double seconds = slowest(context, wall_seconds() - start);
        if (timed < 0 && (seconds < 0.01 || times < 32))
            times *= 2;
        else if (timed++ >= 0 && seconds < best)
            best = seconds;
    }
    return 1e6 * best / (double)times;
}

#endif
