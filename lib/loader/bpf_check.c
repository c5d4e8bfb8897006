// SPDX-License-Identifier: GPL-2.0-only
/* What tracing needs, checked beforehand because libbpf's errors do not tell the causes apart. */
#include <bpf/bpf.h>
#include <unistd.h>

#include "base/error.h"
#include "loader/bpf.h"
#include "live/live.h"
#include "sys/capability.h"
#include "loader/kernel_btf.h"

/* The call changes nothing, and succeeds only with CAP_SYS_ADMIN. */
static int check_privilege(void)
{
	u32 id;

	if (!bpf_btf_get_next_id(0, &id))
		return 0;
	if (errno == ENOSYS)
		return error_set(
			ENOSYS, "this kernel has no BPF; boot one built with CONFIG_BPF_SYSCALL=y");
	if ((errno == EPERM || errno == EACCES) && !(has_host_capability(&live_host, CAP_BPF) &&
						     has_host_capability(&live_host, CAP_PERFMON)))
		return error_set(EPERM, "tracing needs CAP_BPF and CAP_PERFMON, or CAP_SYS_ADMIN, "
					"on the host; run it as root");
	return 0;
}

int probe_check(const char *module)
{
	const int err = check_privilege();

	if (err)
		return err;
	if (access(KERNEL_BTF_FOLDER "/vmlinux", F_OK))
		return error_set(ENOENT, "this kernel has no BTF (" KERNEL_BTF_FOLDER "/vmlinux); "
					 "boot one built with CONFIG_DEBUG_INFO_BTF=y");
	if (!module_is_loaded(module))
		return error_set(ENOENT, "%s is not loaded; load it with 'modprobe %s'", module,
				 module);
	return 0;
}
