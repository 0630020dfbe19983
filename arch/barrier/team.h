/* Teams: the sets of nodes that barriers and collectives work on. Members are numbered from 0. One
 * thread of a node at a time may be in a collective of a team. */
#ifndef ARCH_BARRIER_TEAM_H
#define ARCH_BARRIER_TEAM_H

#include "arch/base/error.h"

ARCH_BEGIN_API

/* The standing teams, which need no communication to get and last for the run: all nodes, the
 * caller's row of the grid, its column, and the nodes that share its address space. The members of
 * the last may pass pointers to each other; with private memory it is the caller alone. */
arch_team *arch_world(arch_node *node);
arch_team *arch_row_team(arch_node *node);
arch_team *arch_column_team(arch_node *node);
arch_team *arch_local_team(arch_node *node);

/* Frees the caller's handle on a team made by arch_team_split. Does not wait. Accepts NULL. */
void arch_team_destroy(arch_team *team);

/* The number of members, the caller's number among them, and the node that is a given member. */
int arch_team_size(const arch_team *team);
int arch_team_index(const arch_team *team);
int arch_team_member(const arch_team *team, int index);

/* The node that holds this handle. */
arch_node *arch_team_node(const arch_team *team);

ARCH_END_API

#define arch_team_destroy(...) (ARCH_HERE, arch_team_destroy(__VA_ARGS__))
#define arch_team_member(...) (ARCH_HERE, arch_team_member(__VA_ARGS__))

#endif
