/* Fuzz targets, which libFuzzer drives ("make fuzz") and tests/nn/fuzz_inputs.c replays.
 *
 * An input is the bytes of a file, followed by any number of parts. Each starts a line with "@@"
 * and its name, and after a blank holds an option's value or another file:
 *
 *     a,b,c
 *     1,2,3
 *     @@target b
 *     @@gzip
 *
 * With "@@gzip", "@@bzip2", "@@xz", "@@zstd" or "@@zip" every file is packed first, and with
 * "@@pipe" it comes through a pipe. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "nn/nn.h"

typedef struct fuzz_input fuzz_input;

/* The value of a part as a string, or NULL if there is no such part. */
const char *fuzz_text(const fuzz_input *input, const char *name);
/* The same as a number below bound; 0 if there is none. */
size_t fuzz_number(const fuzz_input *input, const char *name, size_t bound);
/* The path of a new file that holds a part, or NULL. The name "" stands for the leading bytes. */
const char *fuzz_file(fuzz_input *input, const char *name);
/* The same for the leading bytes as safetensors. If they start with '{' their first line is the
 * header, whose length is put before it, and the rest is repeated to make the tensors. */
const char *fuzz_tensor_file(fuzz_input *input);

/* The names of the containers, and NULL. */
extern const char *const fuzz_containers[];
/* The bytes in one of those, to be freed. */
unsigned char *fuzz_pack(const char *container, const void *bytes, size_t size,
                         size_t *packed_size);

/* From the parts named after the members. */
nn_reader_options fuzz_reader_options(fuzz_input *input);

/* Runs body on two nodes, with the input as its argument. */
arch_status fuzz_run(arch_body *body, fuzz_input *input);

/* Aborts unless the status is success, or a refusal with a message. Returns it. */
arch_status fuzz_verdict(arch_status status);

#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *what);

/* A target returns the verdict on its input. */
typedef arch_status fuzz_target(fuzz_input *input);
fuzz_target fuzz_data, fuzz_date, fuzz_model, fuzz_memory, fuzz_matrix, fuzz_machine;

/* Gives bytes to the target whose inputs are in the folder tests/fuzz/inputs/NAME. */
arch_status fuzz_try(const char *name, const void *bytes, size_t size);

#endif
