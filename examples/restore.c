/* Stores four images in a Hopfield network, and gets each back from a copy in which a quarter of
 * the pixels are flipped. */
#include <nn/nn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 24, BITS = SIDE * SIDE, WORDS = (BITS + 63) / 64, IMAGES = 4, FLIPS = BITS / 4 };

/* x and y are odd, and count from the centre. */
static bool is_black(int image, int x, int y)
{
    switch (image) {
    case 0: /* a ring */
        return x * x + y * y > 150 && x * x + y * y < 520;
    case 1: /* a cross */
        return abs(x) < 7 || abs(y) < 7;
    case 2: /* an hourglass */
        return abs(x) <= abs(y);
    default: /* a chessboard */
        return ((x + SIDE) / 12 + (y + SIDE) / 12) % 2 == 0;
    }
}

static void draw(int image, uint64_t *pixels)
{
    for (int i = 0; i < BITS; i++)
        if (is_black(image, 2 * (i % SIDE) + 1 - SIDE, 2 * (i / SIDE) + 1 - SIDE))
            nn_bits_flip(pixels, (size_t)i);
}

/* A character shows two pixels, one above the other. */
static void show_side_by_side(const uint64_t *left, const uint64_t *right)
{
    for (size_t row = 0; row < BITS; row += 2 * SIDE) {
        for (int side = 0; side < 2; side++) {
            const uint64_t *image = side ? right : left;
            for (size_t i = row; i < row + SIDE; i++)
                putchar(" '.#"[nn_bits_get(image, i) + 2 * nn_bits_get(image, i + SIDE)]);
            fputs(side ? "\n" : "    ", stdout);
        }
    }
}

static arch_status restore(arch_node *node, void *unused)
{
    (void)unused;
    uint64_t images[IMAGES][WORDS] = {{0}};
    for (int k = 0; k < IMAGES; k++)
        draw(k, images[k]);

    nn_memory *memory;
    nn_memory_create(node, &(nn_memory_design){.kind = NN_HOPFIELD, .bits = BITS}, &memory);
    nn_memory_store(memory, (const uint64_t *)images, NULL, IMAGES);

    size_t all_wrong = 0;
    for (int k = 0; k < IMAGES; k++) {
        uint64_t noisy[WORDS], restored[WORDS];
        memcpy(noisy, images[k], sizeof noisy);
        nn_bits_corrupt(noisy, BITS, FLIPS, (uint64_t)k);
        nn_recall recall = nn_memory_recall(memory, noisy, NULL, restored);
        size_t wrong = nn_bits_distance(restored, images[k], BITS);
        all_wrong += wrong;
        if (arch_node_id(node) == 0) {
            show_side_by_side(noisy, restored);
            printf("%d wrong pixels before, %zu after: %s in %zu steps\n\n", FLIPS, wrong,
                   nn_recall_ending_names[recall.ending], recall.steps);
        }
    }
    nn_memory_destroy(memory);
    return all_wrong ? ARCH_FAIL(ARCH_EFAIL, "%zu pixels are still wrong", all_wrong) : ARCH_OK;
}

int main(void)
{
    if (arch_run(NULL, restore, NULL) == ARCH_OK)
        return EXIT_SUCCESS;
    if (arch_hosts_node_zero())
        fprintf(stderr, "restore: %s\n", arch_error_message());
    return EXIT_FAILURE;
}
