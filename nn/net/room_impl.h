/* Whether a training fits in memory. The system grants more than it has and kills the process that
 * touches it, and drawing the weights of a large net takes a while, so this is judged beforehand.
 */
#ifndef NN_NET_ROOM_IMPL_H
#define NN_NET_ROOM_IMPL_H

#include "nn/net/train.h"

/* Fails on every node with ARCH_ENOMEM if a process certainly lacks the memory to hold so many
 * patterns and to train on them in this layout. The settings leave nothing open; NULL stands for
 * the least demanding. Collective. */
arch_status nn_room_check(const nn_design *design, nn_layout_kind layout, size_t patterns,
                          const nn_train_options *settings);

/* As nn_net_create, but refuses at once a net that cannot be trained so. training may be NULL. */
arch_status nn_net_create_for(const nn_dataset *data, const nn_net_options *options,
                              const nn_train_options *training, nn_net **out);

#endif
