// SPDX-License-Identifier: GPL-2.0-only
#include "sys/capability.h"
#include "sys/file.h"

/* The kernel's PROC_USER_INIT_INO and PROC_PID_INIT_INO */
#define INITIAL_USER_NAMESPACE 0xeffffffdU
#define INITIAL_PID_NAMESPACE 0xeffffffcU

bool in_host_user_namespace(struct host *host, u32 pid)
{
	struct stat namespace;
	const int err = pid ? file_status(host, &namespace, "/proc/%u/ns/user", pid) :
			      file_status(host, &namespace, "/proc/self/ns/user");

	return err || namespace.st_ino == INITIAL_USER_NAMESPACE;
}

bool in_host_pid_namespace(struct host *host)
{
	struct stat namespace;

	return file_status(host, &namespace, "/proc/self/ns/pid") ||
	       namespace.st_ino == INITIAL_PID_NAMESPACE;
}

bool has_host_capability(struct host *host, unsigned int capability)
{
	const struct question question = { SOURCE_CAPABILITY, .id = capability };

	return in_host_user_namespace(host, 0) && !host_confirm(host, &question);
}
