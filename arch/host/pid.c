/* What /proc tells of another process of this host. */
#include "arch/host/host_impl.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* What follows the name in a line of that name, or "". */
static const char *field(const char *line, const char *name)
{
    size_t length = strlen(name);
    return strncmp(line, name, length) == 0 ? line + length + strspn(line + length, "\t ") : "";
}

arch_pid_state arch_pid_state_of(pid_t pid)
{
    char line[256];
    (void)snprintf(line, sizeof line, "/proc/%d/status", (int)pid);
    FILE *file = fopen(line, "re");
    arch_pid_state state = ARCH_PID_OTHER;
    if (!file)
        return state;
    while (state != ARCH_PID_INSPECTED && fgets(line, sizeof line, file)) {
        if (*field(line, "State:") == 'T')
            state = ARCH_PID_STOPPED;
        if (*field(line, "TracerPid:") > '0' || *field(line, "CoreDumping:") == '1')
            state = ARCH_PID_INSPECTED;
    }
    (void)fclose(file);
    return state;
}

void arch_pid_identify(arch_pid *identity)
{
    *identity = (arch_pid){.pid = getpid()};
    struct stat numbering;
    if (stat("/proc/self/ns/pid", &numbering) == 0)
        identity->pid_namespace = numbering.st_ino;
    (void)gethostname(identity->host, sizeof identity->host - 1);
}

bool arch_pid_can_see(const arch_pid *one, const arch_pid *other)
{
    return one->pid_namespace && one->pid_namespace == other->pid_namespace &&
           strcmp(one->host, other->host) == 0;
}
