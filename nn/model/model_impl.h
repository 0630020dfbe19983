/* The inside of a model, and the ways to make one. */
#ifndef NN_MODEL_MODEL_IMPL_H
#define NN_MODEL_MODEL_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/file/model_file_impl.h"
#include "nn/infer/engine_impl.h"
#include "nn/model/model.h"

struct nn_model {
    nn_design design;
    nn_schema *schema;
    void *parameters;
    /* Stops short of the output activation, since only the sums give a loss that stays finite. */
    nn_engine *engine;
    const spread_kernels *kernels, *double_kernels;
};

/* Makes a model from copies of its parts. parameters are of design->type, and in the order that
 * nn_design_parameters describes. Fails with ARCH_EINVAL if the sizes differ, or ARCH_ENOMEM. */
arch_status nn_model_assemble(const nn_design *design, const nn_schema *schema,
                              const void *parameters, nn_model **out);

/* Reads the schema that a file has. Fails with ARCH_EFORMAT if it is damaged or does not fit the
 * layers, or with ARCH_ENOMEM. */
arch_status nn_model_read_schema(const nn_model_file *file, nn_schema **schema);

#endif
