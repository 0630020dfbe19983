#include "code.h"

#include <math.h>
#include <string.h>

/* An output each: where and how a sound is made, a vowel's height, punctuation, and stress. */
enum {
    FRONT1 = 1 << 0,
    FRONT2 = 1 << 1,
    CENTRAL1 = 1 << 2,
    CENTRAL2 = 1 << 3,
    BACK1 = 1 << 4,
    BACK2 = 1 << 5,
    STOP = 1 << 6,
    NASAL = 1 << 7,
    FRICATIVE = 1 << 8,
    AFFRICATIVE = 1 << 9,
    GLIDE = 1 << 10,
    LIQUID = 1 << 11,
    VOICED = 1 << 12,
    TENSED = 1 << 13,
    HIGH = 1 << 14,
    MEDIUM = 1 << 15,
    LOW = 1 << 16,
    SILENT = 1 << 17,
    ELIDE = 1 << 18,
    PAUSE = 1 << 19,
    FULL_STOP = 1 << 20,
    RIGHT = 1 << 21,
    LEFT = 1 << 22,
    STRONG = 1 << 23,
    WEAK = 1 << 24,
    BOUNDARY = 1 << 25,
};

typedef struct {
    char symbol;
    unsigned bits;
} code;

/* The features are those of Sejnowski and Rosenberg's table (1987), as transcribed in
 * umqadir/nettalk. There J has the code of G; here it is a voiced C. */
static const code phonemes[] = {
    {'a', CENTRAL2 | TENSED | LOW},
    {'b', FRONT1 | STOP | VOICED},
    {'c', BACK1 | MEDIUM},
    {'d', CENTRAL1 | STOP | VOICED},
    {'e', FRONT2 | TENSED | MEDIUM},
    {'f', FRONT1 | FRICATIVE},
    {'g', BACK1 | STOP | VOICED},
    {'h', BACK2 | GLIDE},
    {'i', FRONT1 | TENSED | HIGH},
    {'k', BACK1 | STOP},
    {'l', FRONT2 | LIQUID | VOICED},
    {'m', FRONT1 | NASAL | VOICED},
    {'n', CENTRAL1 | NASAL | VOICED},
    {'o', BACK2 | TENSED | MEDIUM},
    {'p', FRONT1 | STOP},
    {'r', CENTRAL2 | LIQUID | VOICED},
    {'s', CENTRAL1 | FRICATIVE},
    {'t', CENTRAL1 | STOP},
    {'u', BACK2 | TENSED | HIGH},
    {'v', FRONT1 | FRICATIVE | VOICED},
    {'w', FRONT1 | GLIDE | VOICED},
    {'x', CENTRAL2 | MEDIUM},
    {'y', CENTRAL2 | GLIDE | VOICED},
    {'z', CENTRAL1 | FRICATIVE | VOICED},
    {'A', FRONT2 | CENTRAL1 | TENSED | MEDIUM},
    {'C', CENTRAL2 | AFFRICATIVE},
    {'D', FRONT2 | FRICATIVE | VOICED},
    {'E', FRONT1 | FRONT2 | MEDIUM},
    {'G', BACK1 | NASAL | VOICED},
    {'I', FRONT1 | HIGH},
    {'J', CENTRAL2 | AFFRICATIVE | VOICED},
    {'K', CENTRAL2 | BACK1 | FRICATIVE | AFFRICATIVE},
    {'L', CENTRAL1 | LIQUID | VOICED},
    {'M', FRONT2 | NASAL | VOICED},
    {'N', CENTRAL2 | NASAL | VOICED},
    {'O', CENTRAL1 | CENTRAL2 | TENSED | MEDIUM},
    {'Q', FRONT1 | BACK1 | STOP | AFFRICATIVE | VOICED},
    {'R', BACK1 | LIQUID | VOICED},
    {'S', CENTRAL2 | FRICATIVE},
    {'T', FRONT2 | FRICATIVE},
    {'U', BACK1 | HIGH},
    {'W', CENTRAL2 | BACK1 | TENSED | HIGH | MEDIUM},
    {'X', FRONT2 | CENTRAL1 | AFFRICATIVE},
    {'Y', FRONT1 | FRONT2 | CENTRAL1 | TENSED | HIGH},
    {'Z', CENTRAL2 | FRICATIVE | VOICED},
    {'@', FRONT2 | LOW},
    {'!', FRONT1 | FRONT2 | AFFRICATIVE},
    {'#', CENTRAL2 | BACK1 | AFFRICATIVE | VOICED},
    {'*', FRONT1 | CENTRAL1 | GLIDE | VOICED | LOW},
    {'|', FRONT1 | FRONT2 | HIGH},
    {'^', CENTRAL1 | LOW},
    {'+', CENTRAL2 | TENSED | MEDIUM},
    {'-', SILENT | ELIDE},
    {'_', ELIDE | PAUSE},
    {'.', PAUSE | FULL_STOP},
    {0},
};

static const code stresses[] = {
    {'>', RIGHT},  {'<', LEFT},
    {'0', WEAK},   {'1', STRONG | WEAK},
    {'2', STRONG}, {GAP_STRESS, RIGHT | LEFT | BOUNDARY},
    {0},
};

static unsigned bits_of(const code *codes, char symbol)
{
    while (codes->symbol && codes->symbol != symbol)
        codes++;
    return codes->bits;
}

bool is_phoneme(char symbol)
{
    return bits_of(phonemes, symbol) != 0;
}

bool is_stress(char symbol)
{
    return symbol != GAP_STRESS && bits_of(stresses, symbol) != 0;
}

void encode_window(const char *text, size_t length, size_t place, size_t units, float *inputs)
{
    memset(inputs, 0, WINDOW * units * sizeof *inputs);
    for (size_t k = 0; k < WINDOW; k++) {
        size_t at = place + k - WINDOW / 2; /* before the start, it wraps to beyond the end */
        bool gap = at >= length || text[at] == GAP_LETTER;
        inputs[k * units + (gap ? 26 : (size_t)(text[at] - 'a'))] = 1;
    }
}

void encode_sound(char phoneme, char stress, float outputs[OUTPUTS])
{
    unsigned bits = bits_of(phonemes, phoneme) | bits_of(stresses, stress);
    for (int i = 0; i < OUTPUTS; i++)
        outputs[i] = (float)(bits >> i & 1);
}

static char nearest(const code *codes, const float outputs[OUTPUTS])
{
    char best = codes->symbol;
    for (double most = 0; codes->symbol; codes++) {
        double product = 0, ones = 0;
        for (int i = 0; i < OUTPUTS; i++)
            if (codes->bits >> i & 1) {
                product += outputs[i];
                ones++;
            }
        if (product / sqrt(ones) > most) {
            most = product / sqrt(ones);
            best = codes->symbol;
        }
    }
    return best;
}

char nearest_phoneme(const float outputs[OUTPUTS])
{
    return nearest(phonemes, outputs);
}

char nearest_stress(const float outputs[OUTPUTS])
{
    return nearest(stresses, outputs);
}
