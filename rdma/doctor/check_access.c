// SPDX-License-Identifier: GPL-2.0-only
/* Can a program find the devices and open them, and could we see all of them? */
#include <sys/sysmacros.h>

#include "rdma/doctor/check.h"

void check_no_devices(const struct facts *facts, struct findings *findings)
{
	if (facts->visible_devices || !facts->netns_is_shared)
		return;
	found(findings, SEVERITY_ERROR, "the kernel has no RDMA device");
	remedy(findings,
	       "load the NIC's RDMA driver, such as mlx5_ib, or add a software device: rdma link add rxe0 type rxe netdev NETDEV");
}

void check_hidden_devices(const struct facts *facts, struct findings *findings)
{
	if (facts->netns_is_shared || (facts->visible_devices && !facts->hidden_devices))
		return;
	found(findings, facts->visible_devices ? SEVERITY_NOTE : SEVERITY_ERROR,
	      "the namespace mode is exclusive: this network namespace sees %zu devices, and /dev has nodes for %zu more",
	      facts->visible_devices, facts->hidden_devices);
	remedy(findings,
	       "from the device's namespace: rdma dev set DEV netns NAMESPACE; or share all: rdma system set netns shared");
}

void check_device_node(const struct device_facts *device, struct findings *findings)
{
	if (device->node_is_unknown)
		return;
	if (!device->has_uverbs) {
		found(findings, SEVERITY_ERROR,
		      "the kernel offers no user verbs for it, so no program can open it");
		remedy(findings, "modprobe ib_uverbs");
	} else if (!device->node_is_present) {
		found(findings, SEVERITY_ERROR,
		      "/dev/infiniband/%s is missing or is another device, so no program can open it",
		      device->node.name);
		remedy(findings,
		       "pass it into the container, or: mknod -m 666 /dev/infiniband/%s c %u %u",
		       device->node.name, major(device->node.number), minor(device->node.number));
	}
}

void check_cm_node(const struct facts *facts, struct findings *findings)
{
	if (!facts->device_count || !facts->lacks_cm_node)
		return;
	found(findings, SEVERITY_WARNING,
	      "/dev/infiniband/rdma_cm is missing, so no program can connect by IP address");
	remedy(findings, "modprobe rdma_ucm; in a container, pass the node in");
}

void check_unchecked(const struct facts *facts, struct findings *findings)
{
	for (size_t i = 0; i < facts->unchecked_count; i++) {
		found(findings, SEVERITY_NOTE, "not everything was checked: %s",
		      facts->unchecked[i]);
		remedy(findings,
		       "where a permission or a namespace is the reason, run it as root on the host; 'rdma --debug doctor' shows the kernel's answers");
	}
}
