/* What a dataset needs of a stream, beyond its public calls. */
#ifndef NN_DATA_STREAM_IMPL_H
#define NN_DATA_STREAM_IMPL_H

#include "nn/data/dataset.h"
#include "nn/data/stream.h"
#include "nn/read/reader_impl.h"

/* Opens a reader that knows what the schema expects of the file, and its marks of missing values.
 */
arch_status nn_stream_open_reader(const nn_schema *schema, const char *path, const char *targets,
                                  const nn_reader_options *options, nn_reader **reader);

/* A stream with targets, from the first row of a reader that stays the caller's. `given` is NULL if
 * the schema was made from this very reader, and otherwise holds options that must agree with it.
 */
arch_status nn_stream_borrow(const nn_schema *schema, nn_reader *reader,
                             const nn_dataset_options *given, nn_stream **stream);

/* Goes back to the first row of such a stream, and forgets what it has counted. */
arch_status nn_stream_restart(nn_stream *stream);

#endif
