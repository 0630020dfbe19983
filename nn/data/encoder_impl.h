/* An encoder turns a reader's records into a network's inputs and targets, by a schema, and counts
 * what it had to fill in or drop. */
#ifndef NN_DATA_ENCODER_IMPL_H
#define NN_DATA_ENCODER_IMPL_H

#include "nn/data/schema_impl.h"
#include "nn/data/stream.h"
#include "nn/read/reader_impl.h"
#include "nn/read/unicode_impl.h"
#include "nn/report/text_impl.h"

/* How often something happened, and its first case. */
typedef struct {
    size_t count;
    nn_place place;
    nn_excerpt value;
} nn_incident;

typedef struct {
    const nn_schema *schema;
    const nn_reader *reader;
    size_t *sources; /* the reader's column for each of the schema's; the owner fills them in */

    nn_row row;     /* the last usable one */
    double *values; /* its inputs, then its targets */

    size_t rows, without_target;
    size_t *missing; /* for each input column */
    nn_incident unknown_categories, unknown_labels;
} nn_encoder;

/* nn_encoder_release follows, also after a failure. */
arch_status nn_encoder_init(nn_encoder *encoder, const nn_schema *schema, const nn_reader *reader,
                            bool with_targets);
void nn_encoder_release(nn_encoder *encoder);

/* Forgets what it has counted. */
void nn_encoder_reset(nn_encoder *encoder);

/* Encodes the reader's current record, unless that lacks a target which is wanted. Fails with
 * ARCH_EFORMAT for a word where a number belongs. */
arch_status nn_encoder_take(nn_encoder *encoder, const nn_record *record, bool *usable);

/* After the last record: adds the remarks, or fails with ARCH_EFORMAT if none was usable. */
arch_status nn_encoder_conclude(const nn_encoder *encoder, nn_log *remarks);

/* A field as it was written; a binary number is spelled in room. */
const char *nn_field_text(const nn_record *record, size_t source, nn_numeral *room);

#endif
