/* Taking a whole plane to or from node 0, in parts of bounded size and in the order of an array of
 * parameters. */
#ifndef NN_LAYOUT_PARTS_IMPL_H
#define NN_LAYOUT_PARTS_IMPL_H

#include "nn/layout/layout_impl.h"

typedef struct {
    const nn_design *design;
    nn_part part;
    size_t count;  /* of values */
    size_t offset; /* of the first, in its tensor */
    size_t index;  /* of the first, among all parameters */
    void *values;  /* in the net's precision */
} nn_parcel;

/* Makes or takes the values of a parcel. Runs on node 0 alone. */
typedef arch_status nn_parcel_handler(const nn_parcel *parcel, void *arg);

/* Collective. Fail on every node with ARCH_ENOMEM or with the handler's first failure. */
arch_status nn_plane_fill(nn_layout *layout, int plane, nn_parcel_handler *make, void *arg);
arch_status nn_plane_drain(nn_layout *layout, int plane, nn_parcel_handler *take, void *arg);

#endif
