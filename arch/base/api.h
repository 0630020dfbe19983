/* What every public header of the three libraries builds on. */
#ifndef ARCH_BASE_API_H
#define ARCH_BASE_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The version of these headers, as text and as major * 10000 + minor * 100 + patch. */
#define ARCH_VERSION "2.0.0"
#define ARCH_VERSION_NUMBER 20000

/* Declarations between these two have C linkage and are exported from the shared libraries. */
#ifdef __cplusplus
#define ARCH_BEGIN_API                                 \
    _Pragma("GCC visibility push(default)") extern "C" \
    {
#define ARCH_END_API \
    }                \
    _Pragma("GCC visibility pop")
#else
#define ARCH_BEGIN_API _Pragma("GCC visibility push(default)")
#define ARCH_END_API _Pragma("GCC visibility pop")
#endif

#define ARCH_NORETURN __attribute__((noreturn))
#define ARCH_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Marks a variable with static storage that the nodes of a process share on purpose, such as an
 * atomic counter: static ARCH_SHARED atomic_int serial. Private memory then lets them write it. */
#define ARCH_SHARED __attribute__((section("arch_shared")))

/* A call that waits, acts on a handle or checks an index has a macro of its own name that first
 * notes the caller's line:
 *
 *     #define arch_barrier(...) (ARCH_HERE, arch_barrier(__VA_ARGS__))
 *
 * A library is compiled with ARCH_LIBRARY, so that diagnoses name its user's line and not its own.
 * It defines such a function with the name in parentheses: void(arch_barrier)(arch_team *team). */
#ifdef ARCH_LIBRARY
#define ARCH_HERE ((void)0)
#else
#define ARCH_HERE arch_mark(__FILE__, __LINE__)
#endif

ARCH_BEGIN_API

/* A logical processor. Each node's body receives its own handle. */
typedef struct arch_node arch_node;

enum { ARCH_NONE = -1 }; /* no such node */

/* One node's handle on an ordered set of nodes. */
typedef struct arch_team arch_team;

/* The element types that the runtime can compute with. */
typedef enum { ARCH_FLOAT, ARCH_DOUBLE, ARCH_INT32, ARCH_INT64, ARCH_UINT64 } arch_type;

/* An option that is on, off, or left to the environment. */
typedef enum { ARCH_DEFAULT, ARCH_ON, ARCH_OFF } arch_switch;

/* The ARCH_VERSION_NUMBER of the library that is running. */
int arch_version(void);

/* The size in bytes, and the name ("float"), of a type; 0 and NULL if it is none. */
size_t arch_type_size(arch_type type);
const char *arch_type_name(arch_type type);

/* Notes where the calling thread is, for diagnoses. Keeps file. Does nothing outside a run. The
 * core defines it, and it is declared here for ARCH_HERE. */
void arch_mark(const char *file, int line);

ARCH_END_API

#endif
