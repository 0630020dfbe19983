/* examples/random_access.c in the way of HPC Challenge's own code: each batch is dealt into a
 * bucket for each owner, and the owners apply what they are sent. That is faster than
 * MPI_Accumulate. */
#include "tests/bench/programs.h"

enum { BATCH = 1024 };

typedef struct {
    uint64_t *entries, mask, first; /* the rank's block of them */
    uint64_t *leaving, *arriving;   /* a bucket for each rank */
    int *counts;
    MPI_Request *requests;
    MPI_Status *statuses;
} table;

static uint64_t random_word(uint64_t number)
{
    uint64_t word = (number + 1) * 0x9E3779B97F4A7C15U;
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93U;
    return word ^ word >> 32;
}

/* Returns the exclusive or of the batch's words. */
static uint64_t fill_buckets(job self, table t, long batch)
{
    uint64_t all = 0;
    for (long i = 0; i < BATCH; i++) {
        uint64_t word = random_word((uint64_t)(batch * BATCH + i)),
                 owner = (word & t.mask) * (uint64_t)self.ranks >> self.size;
        t.leaving[owner * BATCH + (uint64_t)t.counts[owner]++] = word;
        all ^= word;
    }
    return all;
}

static void apply(table t, const uint64_t *words, int count)
{
    for (int i = 0; i < count; i++)
        t.entries[(words[i] & t.mask) - t.first] ^= words[i];
}

/* The rank's own bucket is applied while the others travel. */
static void empty_buckets(job self, table t)
{
    int others = self.ranks - 1;
    for (int k = 0; k < others; k++) {
        int peer = (self.rank + 1 + k) % self.ranks;
        MPI_Irecv(&t.arriving[k * BATCH], BATCH, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD,
                  &t.requests[k]);
        MPI_Isend(&t.leaving[peer * BATCH], t.counts[peer], MPI_UINT64_T, peer, 0, MPI_COMM_WORLD,
                  &t.requests[others + k]);
    }
    apply(t, &t.leaving[self.rank * BATCH], t.counts[self.rank]);
    MPI_Waitall(2 * others, t.requests, t.statuses);
    for (int k = 0, count; k < others; k++) {
        MPI_Get_count(&t.statuses[k], MPI_UINT64_T, &count);
        apply(t, &t.arriving[k * BATCH], count);
    }
    memset(t.counts, 0, (size_t)self.ranks * sizeof *t.counts);
}

int main(int argc, char **argv)
{
    job self = begin(argc, argv);
    long first = (((long)self.rank << self.size) + self.ranks - 1) / self.ranks;
    long block = (((self.rank + 1L) << self.size) + self.ranks - 1) / self.ranks - first;
    table t = {allocate(block, sizeof(uint64_t)),
               (1UL << self.size) - 1,
               (uint64_t)first,
               allocate(self.ranks * BATCH, sizeof(uint64_t)),
               allocate(self.ranks * BATCH, sizeof(uint64_t)),
               allocate(self.ranks, sizeof(int)),
               allocate(2 * self.ranks, sizeof(MPI_Request)),
               allocate(2 * self.ranks, sizeof(MPI_Status))};

    uint64_t balance = 0;
    double start = time_of_all();
    for (long round = 0; round < self.steps; round += self.ranks) {
        if (round + self.rank < self.steps)
            balance ^= fill_buckets(self, t, round + self.rank);
        empty_buckets(self, t);
    }
    double seconds = time_of_all() - start;

    for (long i = 0; i < block; i++) {
        uint64_t low = t.entries[i] & t.mask;
        require(low == 0 || low == (uint64_t)(first + i), "an update went astray");
        balance ^= t.entries[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, &balance, 1, MPI_UINT64_T, MPI_BXOR, MPI_COMM_WORLD);
    require(balance == 0, "an update was lost");
    return end(self, seconds);
}
