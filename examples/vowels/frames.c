#include "frames.h"

#include <nn/nn.h>

#include <math.h>
#include <string.h>

enum { SPEAKER = 1, FEATURES = 3, VOWEL = FEATURES + INPUTS, COLUMNS };

static arch_status check_row(const char *path, size_t row, const double *values)
{
    for (int column = SPEAKER; column < COLUMNS; column++) {
        double value = values[column];
        bool counts = column == SPEAKER || column == VOWEL;
        if (isnan(value) || (counts && (value < 0 || value != floor(value))))
            return ARCH_FAIL(ARCH_EFORMAT, "%s, row %zu, column %d: expected a %s", path, row,
                             column + 1, counts ? "whole number from 0" : "number");
    }
    return ARCH_OK;
}

static void take_row(const double *values, int found[SPEAKERS][VOWELS], frames *out)
{
    if (values[SPEAKER] >= SPEAKERS || values[VOWEL] >= VOWELS)
        return;
    int speaker = (int)values[SPEAKER], vowel = (int)values[VOWEL];
    if (found[speaker][vowel] == FRAMES)
        return;
    int pattern = (speaker * FRAMES + found[speaker][vowel]++) * VOWELS + vowel;
    memcpy(out->inputs[pattern], values + FEATURES, sizeof out->inputs[pattern]);
    out->targets[pattern][vowel] = 1;
}

static arch_status take_rows(nn_reader *reader, const char *path, frames *out)
{
    if (nn_reader_columns(reader) != COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s has %zu columns, not %d: split, speaker, sex, %d features and vowel",
                         path, nn_reader_columns(reader), COLUMNS, INPUTS);
    int found[SPEAKERS][VOWELS] = {0};
    const nn_record *record;
    arch_status status;
    for (size_t row = 1; (status = nn_reader_next(reader, &record)) == ARCH_OK && record; row++) {
        if (check_row(path, row, record->numbers) != ARCH_OK)
            return ARCH_EFORMAT;
        take_row(record->numbers, found, out);
    }
    for (int speaker = 0; speaker < SPEAKERS; speaker++)
        for (int vowel = 0; vowel < VOWELS; vowel++)
            if (status == ARCH_OK && found[speaker][vowel] < FRAMES)
                status = ARCH_FAIL(ARCH_EFORMAT,
                                   "%s has %d frames of vowel %d by speaker %d, but %d are needed",
                                   path, found[speaker][vowel], vowel, speaker, FRAMES);
    return status;
}

arch_status frames_read(const char *path, frames *out)
{
    memset(out, 0, sizeof *out);
    nn_reader *reader;
    arch_status status = nn_reader_open(path, NULL, &reader);
    if (status == ARCH_OK) {
        status = take_rows(reader, path, out);
        nn_reader_close(reader);
    }
    return status;
}
