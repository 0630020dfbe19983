/* ARCH: an object-oriented SPMD runtime. This is the one header that programs include.
 *
 * A program is a function that every node runs; see arch_run. Three rules hold throughout:
 *
 * - Calls that take a node, team, segment, array, halo or channel are made inside a run, by a
 *   thread of the node that holds the handle.
 * - A collective call is made by every member of its team (all nodes, where it takes no team), in
 *   the same order and with matching arguments. It fails on all of them alike or on none.
 * - Misuse ends the run: the call does not return, and arch_run reports the cause. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/array/array.h"
#include "arch/array/range.h"
#include "arch/array/tiles.h"
#include "arch/balance/balancer.h"
#include "arch/balance/ordered_sum.h"
#include "arch/barrier/barrier.h"
#include "arch/barrier/team.h"
#include "arch/base/api.h"
#include "arch/base/error.h"
#include "arch/base/op.h"
#include "arch/collective/collective.h"
#include "arch/collective/print.h"
#include "arch/collective/rehearsal.h"
#include "arch/core/channel/channel.h"
#include "arch/core/channel/message.h"
#include "arch/core/machine/memory.h"
#include "arch/core/machine/node.h"
#include "arch/core/model/account.h"
#include "arch/core/model/model.h"
#include "arch/core/thread/thread.h"
#include "arch/core/transport/transfer.h"
#include "arch/halo/halo.h"
#include "arch/host/host.h"
#include "arch/process/process.h"
#include "arch/remote/remote.h"
#include "arch/run/run.h"

#endif
