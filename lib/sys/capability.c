// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/capability.h"

/* The kernel's PROC_USER_INIT_INO */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

bool is_host_net_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat namespace;

	if (!stat("/proc/self/ns/user", &namespace) && namespace.st_ino != INITIAL_USER_NAMESPACE)
		return false;
	return !syscall(SYS_capget, &header, sets) && sets[0].effective & BIT(CAP_NET_ADMIN);
}
