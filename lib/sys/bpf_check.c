// SPDX-License-Identifier: GPL-2.0-only
/* What tracing needs, checked beforehand because libbpf's errors do not tell the causes apart. */
#include <bpf/bpf.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "sys/bpf.h"

static bool exists(const char *folder, const char *name, const char *rest)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%s", folder, name, rest);
	return !access(path, F_OK);
}

/* libbpf finds a module's types by this call, for which CAP_BPF is not enough. */
static int check_privilege(void)
{
	u32 id;

	if (!bpf_btf_get_next_id(0, &id))
		return 0;
	if (errno == EPERM || errno == EACCES)
		return error_set(EPERM, "tracing needs CAP_SYS_ADMIN on the host; run it as root");
	if (errno == ENOSYS)
		return error_set(
			ENOSYS, "this kernel has no BPF; boot one built with CONFIG_BPF_SYSCALL=y");
	return 0;
}

bool module_is_loaded(const char *module)
{
	return exists("/sys/module", module, "");
}

int probe_check(const char *module)
{
	const int err = check_privilege();

	if (err)
		return err;
	if (!exists("/sys/kernel/btf", "vmlinux", ""))
		return error_set(ENOENT, "this kernel has no BTF (/sys/kernel/btf/vmlinux); "
					 "boot one built with CONFIG_DEBUG_INFO_BTF=y");
	if (!module_is_loaded(module))
		return error_set(ENOENT, "%s is not loaded; load it with 'modprobe %s'", module,
				 module);
	/* Code that is built in has no initstate, and its types are among the kernel's. */
	if (exists("/sys/module", module, "/initstate") && !exists("/sys/kernel/btf", module, ""))
		return error_set(
			ENOENT, "%s has no BTF; use one built with CONFIG_DEBUG_INFO_BTF_MODULES=y",
			module);
	return 0;
}
