/* The settings of a training: its options once every default is filled in. There, zero means zero,
 * batch may be NN_BATCH_ALL, and pointers are NULL. These functions are local. */
#ifndef NN_NET_SETTINGS_IMPL_H
#define NN_NET_SETTINGS_IMPL_H

#include "nn/optimizer/optimizer_impl.h"

/* Fills in the defaults for data, and checks the result. */
arch_status nn_settings_choose(const nn_train_options *options, const nn_dataset *data,
                               nn_train_options *settings);

/* The same for timing steps, which needs no data. */
arch_status nn_settings_for_bench(const nn_bench_options *options, nn_train_options *settings);

/* Fails with ARCH_EINVAL for a value out of range or values that do not go together. */
arch_status nn_settings_check(const nn_train_options *settings, size_t patterns);

/* The class and the name of what takes the steps: the scheme, or else the optimizer. */
const nn_optimizer_ops *nn_settings_class(const nn_train_options *settings);
const char *nn_settings_method(const nn_train_options *settings);

/* The learning rate for an epoch, counted from 0. */
double nn_settings_rate(const nn_train_options *settings, size_t epoch);

#endif
