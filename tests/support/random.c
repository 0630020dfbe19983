/* SplitMix64: good enough for test data, and independent of the generator under test. */
#include "tests/support/test.h"

uint64_t test_random_bits(test_random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

size_t test_random_below(test_random *random, size_t bound)
{
    return (size_t)(test_random_bits(random) % bound);
}

double test_random_uniform(test_random *random, double low, double high)
{
    return low + (high - low) * (double)(test_random_bits(random) >> 11) * 0x1p-53;
}
