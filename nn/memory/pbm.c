/* Raw bitmaps (P4) are read as bytes. Plain ones (P1) are text, which an editor may have saved in
 * any encoding and with any line ends, so they are read as lines. */
#include "nn/memory/memory_impl.h"

#define BLANKS " \t\n\v\f\r"

typedef struct {
    nn_source *source;
    nn_lines *lines; /* NULL for raw images */
    unsigned char buffer[1 << 12];
    const unsigned char *at, *end;
    arch_status status; /* of the source, which has no more after a failure */
    size_t image;       /* from 1 */
} scanner;

static void refill(scanner *in)
{
    size_t size = 0;
    if (in->lines) {
        in->status = nn_lines_next_with_content(in->lines);
        if (in->status != ARCH_OK || !in->lines->text)
            return;
        size = in->lines->size + 1;
        in->lines->text[size - 1] = '\n';
        in->at = (const unsigned char *)in->lines->text;
    } else {
        in->status = nn_source_read(in->source, in->buffer, sizeof in->buffer, &size);
        in->at = in->buffer;
    }
    in->end = in->at + (in->status == ARCH_OK ? size : 0);
}

static int next_byte(scanner *in)
{
    if (in->at == in->end && in->status == ARCH_OK)
        refill(in);
    return in->at == in->end ? EOF : *in->at++;
}

static bool is_blank(int c)
{
    return c > 0 && strchr(BLANKS, c);
}

/* A comment counts as the line end that closes it. */
static int next_char(scanner *in)
{
    int c = next_byte(in);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = next_byte(in);
    return c;
}

static int next_visible(scanner *in)
{
    int c = next_char(in);
    while (is_blank(c))
        c = next_char(in);
    return c;
}

static arch_status unexpected(const scanner *in, int c, const char *wanted)
{
    if (in->status != ARCH_OK)
        return in->status;
    const char *name = nn_source_name(in->source);
    if (c == EOF)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off in image %zu, where %s should follow", name,
                         in->image, wanted);
    char found[16];
    snprintf(found, sizeof found, c > ' ' && c <= '~' ? "'%c'" : "byte %d", c);
    return ARCH_FAIL(ARCH_EFORMAT, "%s, %s %zu: found %s instead of %s", name,
                     in->lines ? "line" : "image", in->lines ? in->lines->number : in->image, found,
                     wanted);
}

/* Also takes the one blank that ends the number. */
static arch_status read_extent(scanner *in, const char *what, size_t *extent)
{
    int c = next_visible(in);
    for (*extent = 0; c >= '0' && c <= '9' && *extent <= NN_MAX_BITS; c = next_char(in))
        *extent = *extent * 10 + (size_t)(c - '0');
    if (*extent > NN_MAX_BITS || (*extent == 0 && is_blank(c)))
        return ARCH_FAIL(ARCH_EFORMAT, "%s, image %zu: %s is not from 1 to %d",
                         nn_source_name(in->source), in->image, what, NN_MAX_BITS);
    return is_blank(c) ? ARCH_OK : unexpected(in, c, what);
}

static arch_status admit(const scanner *in, size_t width, size_t height, nn_bit_list *patterns)
{
    const char *name = nn_source_name(in->source);
    size_t bits = width * height;
    if (bits > NN_MAX_BITS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, image %zu: %zux%zu is over the limit of %d pixels",
                         name, in->image, width, height, NN_MAX_BITS);
    if (bits / (in->lines ? 1 : 8) > nn_source_bound(in->source))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: it is too short for image %zu, of %zux%zu",
                         name, in->image, width, height);
    if (patterns->width && (patterns->width != width || patterns->bits != bits))
        return ARCH_FAIL(ARCH_EFORMAT, "%s, image %zu: its size is %zux%zu, and %zux%zu is needed",
                         name, in->image, width, height, patterns->width,
                         patterns->bits / patterns->width);
    if (patterns->bits && patterns->bits != bits)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, image %zu: %zux%zu makes %zu bits, and %zu are needed",
                         name, in->image, width, height, bits, patterns->bits);
    patterns->bits = bits;
    patterns->width = width;
    return nn_bit_list_grow(patterns, 1);
}

static arch_status read_plain_pixels(scanner *in, size_t bits, uint64_t *image)
{
    for (size_t i = 0; i < bits; i++) {
        int c = next_visible(in);
        if (c != '0' && c != '1')
            return unexpected(in, c, "a pixel, 0 or 1");
        if (c == '1')
            nn_bits_flip(image, i);
    }
    return ARCH_OK;
}

/* A row starts on a byte, with the highest bit. */
static arch_status read_raw_pixels(scanner *in, size_t bits, size_t width, uint64_t *image)
{
    int byte = 0;
    for (size_t i = 0; i < bits; i++) {
        size_t place = i % width % 8;
        if (place == 0 && (byte = next_byte(in)) == EOF)
            return unexpected(in, EOF, "pixels");
        if (byte & 0x80 >> place)
            nn_bits_flip(image, i);
    }
    return ARCH_OK;
}

/* Reads what follows the P of an image's first two letters. */
static arch_status read_image(scanner *in, nn_bit_list *patterns)
{
    int format = next_byte(in);
    if (format != '1' && (format != '4' || in->lines))
        return unexpected(in, format, in->lines ? "the 1 of P1" : "the 4 of P4");
    size_t width, height;
    ARCH_TRY(read_extent(in, "the width", &width));
    ARCH_TRY(read_extent(in, "the height", &height));
    ARCH_TRY(admit(in, width, height, patterns));
    uint64_t *image = nn_bit_list_at(patterns, patterns->count - 1);
    return format == '1' ? read_plain_pixels(in, patterns->bits, image)
                         : read_raw_pixels(in, patterns->bits, width, image);
}

arch_status nn_pbm_read(nn_source *source, nn_lines *lines, nn_bit_list *patterns)
{
    scanner in = {.source = source, .lines = lines};
    for (int c; (c = next_visible(&in)) != EOF;) {
        if (c != 'P')
            return unexpected(&in, c, "the end of the image, by its width and height");
        in.image++;
        ARCH_TRY(read_image(&in, patterns));
    }
    return in.status;
}

/* A table's first column may be called P1 too, but then a name follows and not a number. */
char nn_pbm_format(const char *text)
{
    if (text[0] != 'P' || text[1] < '1' || text[1] > '7')
        return 0;
    size_t blanks = strspn(text + 2, BLANKS);
    char after = text[2 + blanks];
    return !after || after == '#' || (blanks && after >= '0' && after <= '9') ? text[1] : 0;
}
