// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/capability.h"

/* The kernel's PROC_USER_INIT_INO and PROC_PID_INIT_INO */
#define INITIAL_USER_NAMESPACE 0xeffffffdU
#define INITIAL_PID_NAMESPACE 0xeffffffcU

static bool is_namespace(const char *path, ino_t inode)
{
	struct stat namespace;

	return stat(path, &namespace) || namespace.st_ino == inode;
}

bool in_host_user_namespace(u32 pid)
{
	char path[sizeof("/proc/4294967295/ns/user")] = "/proc/self/ns/user";

	if (pid)
		snprintf(path, sizeof(path), "/proc/%u/ns/user", pid);
	return is_namespace(path, INITIAL_USER_NAMESPACE);
}

bool in_host_pid_namespace(void)
{
	return is_namespace("/proc/self/ns/pid", INITIAL_PID_NAMESPACE);
}

bool has_host_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return in_host_user_namespace(0) && !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}
