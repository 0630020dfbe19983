/* ARCH: an object-oriented SPMD runtime. This is the one header that programs include.
 *
 * A program is a function that every node runs; see arch_run. Three rules hold throughout:
 *
 * - Calls that take a node, team, segment, array or channel are made inside a run, by a thread of
 *   the node that holds the handle.
 * - A collective call is made by every member of its team (all nodes, where it takes no team), in
 *   the same order and with matching arguments. It fails on all of them alike or on none.
 * - Misuse ends the run: the call does not return, and arch_run reports the cause. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/machine/api.h"
#include "arch/machine/error.h"
#include "arch/machine/memory.h"
#include "arch/machine/print.h"
#include "arch/machine/run.h"

#include "arch/thread/thread.h"

#include "arch/process/process.h"

#include "arch/channel/channel.h"
#include "arch/channel/message.h"

#include "arch/remote/remote.h"

#include "arch/barrier/barrier.h"
#include "arch/barrier/team.h"

#include "arch/collective/collective.h"
#include "arch/collective/op.h"

#include "arch/array/array.h"

#include "arch/balance/balancer.h"
#include "arch/balance/ordered_sum.h"

#include "arch/model/account.h"
#include "arch/model/model.h"
#include "arch/model/rehearsal.h"

#endif
