/* The forward pass on one thread, from packed weights. It needs no run, and gives a row the same
 * bits alone or among others. */
#ifndef NN_INFER_ENGINE_IMPL_H
#define NN_INFER_ENGINE_IMPL_H

#include "nn/net/design.h"

typedef struct nn_engine nn_engine;

/* Packs parameters, which are in design's type and in the order of nn_design_parameters, and
 * retains neither. A NULL kernel leaves the choice to ARCH_KERNEL and the machine. Fails with
 * ARCH_ENOMEM, or with ARCH_EINVAL for a kernel that cannot run here. */
arch_status nn_engine_create(const nn_design *design, const void *parameters, const char *kernel,
                             nn_engine **out);

/* Computes the output units for count rows of inputs. Both arrays are in the design's type, with
 * rows so many elements apart. Any number of threads may share the engine. Works on the stack
 * unless a layer has thousands of units or the rows are many; then it may fail with ARCH_ENOMEM. */
arch_status nn_engine_forward(const nn_engine *engine, size_t count, const void *inputs,
                              size_t input_stride, void *outputs, size_t output_stride);

/* Accepts NULL. */
void nn_engine_destroy(nn_engine *engine);

#endif
