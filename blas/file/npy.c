/* A .npy file is a magic string, a version, a length, a Python dictionary of that length such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }, and then the elements. */
#include "blas/file/file_impl.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "blas/element_impl.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, MAX_WORD = 32 };
static const bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

bool spread_npy_recognise(const void *bytes, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(bytes, magic, MAGIC_SIZE) == 0;
}

static uint64_t load_bits(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[big_endian ? i : size - 1 - i];
    return bits;
}

/* Version 1 gives the dictionary's length in two bytes, later ones in four. */
static size_t dictionary_start(const unsigned char *header)
{
    return header[MAGIC_SIZE] == 1 ? 10 : 12;
}

arch_status spread_npy_header_size(const char *name, const void *prefix, size_t *size)
{
    const unsigned char *bytes = prefix;
    if (!spread_npy_recognise(bytes, SPREAD_NPY_PREFIX))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not a .npy file", name);
    if (bytes[MAGIC_SIZE] < 1 || bytes[MAGIC_SIZE] > 3)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has .npy version %d; versions 1 to 3 can be read", name,
                         bytes[MAGIC_SIZE]);
    size_t start = dictionary_start(bytes);
    uint64_t total = start + load_bits(bytes + 8, start - 8, false);
    if (total > SPREAD_NPY_MAX_HEADER)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a .npy header of %llu bytes, over the limit of %d",
                         name, (unsigned long long)total, SPREAD_NPY_MAX_HEADER);
    if (total < SPREAD_NPY_PREFIX)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its .npy header claims %llu bytes", name,
                         (unsigned long long)total);
    *size = (size_t)total;
    return ARCH_OK;
}

typedef struct {
    const char *at, *end;
} cursor;

static void skip_spaces(cursor *text)
{
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t' || *text->at == '\n'))
        text->at++;
}

static bool take(cursor *text, const char *token)
{
    skip_spaces(text);
    size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool take_string(cursor *text, char word[MAX_WORD])
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    char quote = text->at[-1];
    for (size_t i = 0; i < MAX_WORD && text->at < text->end; i++) {
        char c = *text->at++;
        if (c == quote) {
            word[i] = '\0';
            return true;
        }
        if (c < ' ' || c > '~')
            break;
        word[i] = c;
    }
    return false;
}

static bool take_size(cursor *text, size_t *size)
{
    skip_spaces(text);
    const char *first = text->at;
    for (*size = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *text->at - '0', size))
            return false;
    bool found = text->at > first;
    take(text, "L"); /* Python 2 marked long integers */
    return found;
}

/* Dimensions beyond the limit are only counted. */
static bool take_shape(cursor *text, spread_npy *npy)
{
    if (!take(text, "("))
        return false;
    for (npy->dimensions = 0; !take(text, ")"); take(text, ","))
        if (!take_size(text, &npy->shape[npy->dimensions++ % SPREAD_NPY_MAX_DIMENSIONS]))
            return false;
    return true;
}

/* Records are described by a list, not a string: for them, `descr` becomes "[". */
static bool take_dictionary(cursor *text, char descr[MAX_WORD], spread_npy *npy)
{
    bool has_descr = false, has_order = false, has_shape = false;
    if (!take(text, "{"))
        return false;
    for (; !take(text, "}"); take(text, ",")) {
        char key[MAX_WORD];
        bool understood = false;
        if (!take_string(text, key) || !take(text, ":"))
            return false;
        if (strcmp(key, "descr") == 0) {
            if (take(text, "[")) {
                snprintf(descr, MAX_WORD, "[");
                return true;
            }
            understood = has_descr = take_string(text, descr);
        } else if (strcmp(key, "fortran_order") == 0) {
            npy->fortran_order = take(text, "True");
            understood = has_order = npy->fortran_order || take(text, "False");
        } else if (strcmp(key, "shape") == 0) {
            understood = has_shape = take_shape(text, npy);
        }
        if (!understood)
            return false;
    }
    return has_descr && has_order && has_shape;
}

static const char *describe_refused(char kind)
{
    switch (kind) {
    case 'O':
        return "pickled Python objects";
    case '[':
    case 'V':
        return "records";
    case 'S':
    case 'U':
        return "text";
    case 'c':
        return "complex numbers";
    case 'M':
    case 'm':
        return "dates or times";
    default:
        return NULL;
    }
}

static arch_status parse_type(const char *name, const char *descr, spread_npy *npy)
{
    static const char *const known[] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                        "u2", "u4", "u8", "f2", "f4", "f8"};
    const char *code = descr + (descr[0] && strchr("<>=|", descr[0]));
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(code, known[i]) == 0) {
            npy->kind = code[0];
            npy->item_size = (size_t)(code[1] - '0');
            npy->big_endian = descr[0] == '>' || (descr[0] != '<' && host_is_big_endian);
            return ARCH_OK;
        }
    }
    const char *what = describe_refused(code[0]);
    if (what)
        return ARCH_FAIL(ARCH_EFORMAT, "%s holds %s; save an array of real numbers instead", name,
                         what);
    return ARCH_FAIL(ARCH_EFORMAT, "%s holds elements of type '%s'; convert them to float64", name,
                     descr);
}

arch_status spread_npy_parse(const char *name, const void *header, size_t size, spread_npy *npy)
{
    *npy = (spread_npy){.rows = 1, .columns = 1};
    cursor text = {header, (const char *)header + size};
    char descr[MAX_WORD] = "";
    text.at += size >= SPREAD_NPY_PREFIX ? dictionary_start(header) : size;
    if (!take_dictionary(&text, descr, npy))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its .npy header cannot be understood", name);
    if (npy->dimensions > SPREAD_NPY_MAX_DIMENSIONS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %d dimensions, over the limit of %d", name,
                         npy->dimensions, SPREAD_NPY_MAX_DIMENSIONS);
    ARCH_TRY(parse_type(name, descr, npy));

    bool overflow = false;
    size_t total;
    if (npy->dimensions > 0)
        npy->rows = npy->shape[0];
    for (int i = 1; i < npy->dimensions; i++)
        overflow |= __builtin_mul_overflow(npy->columns, npy->shape[i], &npy->columns);
    if (overflow || __builtin_mul_overflow(npy->rows, npy->columns, &total) ||
        total > PTRDIFF_MAX / npy->item_size)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its .npy shape is impossibly large", name);
    return ARCH_OK;
}

static double decode_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023), size;
    if (exponent == 31)
        size = fraction == 0 ? INFINITY : NAN;
    else
        size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double decode(const spread_npy *npy, const unsigned char *bytes)
{
    uint64_t bits = load_bits(bytes, npy->item_size, npy->big_endian);
    if (npy->kind == 'b')
        return bits != 0;
    if (npy->kind == 'u')
        return (double)bits;
    if (npy->kind == 'i') {
        bool negative = bytes[npy->big_endian ? 0 : npy->item_size - 1] >> 7;
        if (negative && npy->item_size < sizeof bits)
            bits |= UINT64_MAX << 8 * npy->item_size;
        return (double)(int64_t)bits;
    }
    if (npy->item_size == 2)
        return decode_half(bits);
    union {
        uint32_t bits32;
        uint64_t bits64;
        float as_float;
        double as_double;
    } pun;
    if (npy->item_size == 4) {
        pun.bits32 = (uint32_t)bits;
        return pun.as_float;
    }
    pun.bits64 = bits;
    return pun.as_double;
}

/* Converts whole runs of pixels, and returns how many those hold. At -O2 compilers vectorise only a
 * loop of fixed length. */
static size_t widen_bytes(const unsigned char *restrict bytes, size_t count,
                          double *restrict values)
{
    enum { RUN = 16 };
    size_t done = 0;
    for (; count - done >= RUN; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            values[done + i] = bytes[done + i];
    return done;
}

/* The same for floats. */
static size_t widen_floats(const unsigned char *restrict bytes, size_t count,
                           double *restrict values)
{
    enum { RUN = 4 };
    size_t done = 0;
    for (; count - done >= RUN; done += RUN) {
        float run[RUN];
        memcpy(run, bytes + done * sizeof *run, sizeof run);
        for (size_t i = 0; i < RUN; i++)
            values[done + i] = run[i];
    }
    return done;
}

/* The types that large files come in get loops of their own. */
void spread_npy_convert(const spread_npy *npy, const void *stored, size_t count, arch_type type,
                        void *values)
{
    const unsigned char *bytes = stored;
    bool native = npy->kind == 'f' && npy->big_endian == host_is_big_endian;
    if (native && npy->item_size == arch_type_size(type) && count > 0) {
        memcpy(values, stored, count * npy->item_size);
    } else if (npy->kind == 'u' && npy->item_size == 1) {
        size_t done = type == ARCH_DOUBLE ? widen_bytes(bytes, count, values) : 0;
        for (size_t i = done; i < count; i++)
            spread_store(type, values, i, bytes[i]);
    } else if (native && npy->item_size == sizeof(float)) {
        for (size_t i = widen_floats(bytes, count, values); i < count; i++) {
            float value;
            memcpy(&value, bytes + i * sizeof value, sizeof value);
            spread_store(type, values, i, value);
        }
    } else if (native && npy->item_size == sizeof(double)) {
        for (size_t i = 0; i < count; i++) {
            double value;
            memcpy(&value, bytes + i * sizeof value, sizeof value);
            spread_store(type, values, i, value);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            spread_store(type, values, i, decode(npy, bytes + i * npy->item_size));
    }
}

void spread_npy_format(arch_type type, int dimensions, const size_t *shape,
                       char header[SPREAD_NPY_WRITTEN_HEADER])
{
    enum { START = 10, LENGTH = SPREAD_NPY_WRITTEN_HEADER - START };
    char second[24] = "";
    if (dimensions == 2)
        snprintf(second, sizeof second, " %zu", shape[1]);
    memcpy(header, magic, MAGIC_SIZE);
    memcpy(header + MAGIC_SIZE, (const char[]){1, 0, LENGTH, 0}, 4);
    int used = snprintf(header + START, LENGTH,
                        "{'descr': '%cf%zu', 'fortran_order': False, 'shape': (%zu,%s), }",
                        host_is_big_endian ? '>' : '<', arch_type_size(type), shape[0], second);
    memset(header + START + used, ' ', (size_t)(LENGTH - used));
    header[SPREAD_NPY_WRITTEN_HEADER - 1] = '\n';
}
