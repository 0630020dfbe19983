/* What the ranks of one host build in shared memory, tried within one process. */
#include "arch/core/transport/region_impl.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static bool is_all(const char *data, size_t bytes, char value)
{
    return !bytes || (data[0] == value && memcmp(data, data + 1, bytes - 1) == 0);
}

TEST_ALONE(a_region_is_mapped_only_by_its_true_name_and_until_it_is_sealed)
{
    arch_region region, other;
    ck_assert(arch_region_create(&region, MIB) && arch_region_create(&other, MIB));
    char *view = arch_region_map(&region);
    ck_assert(view && view != region.start);
    region.start[MIB - 1] = 7;
    ck_assert_int_eq(view[MIB - 1], 7);

    arch_region impostor = region;
    impostor.descriptor = other.descriptor;
    ck_assert_ptr_null(arch_region_map(&impostor));
    arch_region_seal(&region);
    arch_region_seal(&other);
    ck_assert_ptr_null(arch_region_map(&region));
    arch_region_unmap(view, MIB);
    arch_region_unmap(region.start, MIB);
    arch_region_unmap(other.start, MIB);
}

/* Record number n has a length that follows from n, and bytes that would pass for a length. */
static size_t record_bytes(size_t n, size_t longest)
{
    test_random random = {test_seed() + n};
    return 1 + test_random_below(&random, n % 3 ? 100 : longest);
}

TEST_ALONE(a_ring_keeps_its_records_whole_and_in_order_over_many_laps)
{
    enum { CAPACITY = 4096 };
    size_t all = arch_ring_bytes(CAPACITY), longest = arch_ring_longest(CAPACITY);
    arch_ring writer = {.memory = memset(aligned_alloc(128, all), 0, all), .capacity = CAPACITY};
    arch_ring reader = writer;
    test_random random = {test_seed()};
    size_t written = 0, read = 0, refusals = 0;
    while (read < 20000) {
        size_t bytes = record_bytes(written, longest);
        if (test_random_below(&random, 2)) {
            char *room = arch_ring_reserve(&writer, bytes);
            refusals += !room;
            if (!room && written == read)
                ck_abort_msg("an empty ring refuses %zu bytes", bytes);
            if (room) {
                memset(room, (char)(written++ | 1), bytes);
                arch_ring_commit(&writer, bytes);
            }
            continue;
        }
        const char *record = arch_ring_peek(&reader, &bytes);
        if (!record != (read == written) || (record && (bytes != record_bytes(read, longest) ||
                                                        !is_all(record, bytes, (char)(read | 1)))))
            ck_abort_msg("record %zu is wrong", read);
        if (record)
            arch_ring_drop(&reader, record_bytes(read++, longest));
    }
    ck_assert_uint_gt(refusals, 0);
    free(writer.memory);
}

static size_t resident_bytes(const arch_region *region)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), resident = 0;
    unsigned char *present = malloc(region->bytes / page);
    ck_assert_int_eq(mincore(region->start, region->bytes, present), 0);
    for (size_t i = 0; i < region->bytes / page; i++)
        resident += present[i] & 1 ? page : 0;
    free(present);
    return resident;
}

TEST_ALONE(a_heap_gives_zeroed_blocks_apart_and_returns_their_memory)
{
    enum { SLOTS = 24, BYTES = 64 * MIB, LARGE = 40 * MIB };
    arch_region region;
    arch_heap heap;
    ck_assert(arch_region_create(&region, BYTES));
    arch_heap_open(&heap, region.start, BYTES);
    char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    test_random random = {test_seed()};
    for (int step = 0; step < 600 + SLOTS; step++) {
        size_t i = step < 600 ? test_random_below(&random, SLOTS) : (size_t)step - 600;
        if (blocks[i]) {
            ck_assert(is_all(blocks[i], sizes[i], (char)(i + 1)));
            arch_heap_give_back(&heap, blocks[i]);
            blocks[i] = NULL;
        } else if (step < 600) {
            sizes[i] = test_random_below(&random, (size_t)1 << test_random_below(&random, 21));
            blocks[i] = arch_heap_take(&heap, sizes[i]);
            ck_assert(arch_heap_holds(&heap, blocks[i]) && (uintptr_t)blocks[i] % 64 == 0);
            arch_heap_clear(blocks[i]);
            ck_assert(is_all(blocks[i], sizes[i], 0));
            memset(blocks[i], (int)i + 1, sizes[i]);
        }
    }
    for (int round = 0; round < 2; round++) {
        char *large = arch_heap_take(&heap, LARGE + 999);
        ck_assert(large && !arch_heap_take(&heap, LARGE));
        arch_heap_clear(large);
        ck_assert(is_all(large, LARGE + 999, 0));
        memset(large, 1, LARGE + 999);
        arch_heap_give_back(&heap, large);
        ck_assert_uint_lt(resident_bytes(&region), LARGE / 2);
    }
    ck_assert(arch_heap_take(&heap, BYTES - 64)); /* so all gaps have merged */
    arch_heap_close(&heap);
    arch_region_seal(&region);
    arch_region_unmap(region.start, BYTES);
}
