// SPDX-License-Identifier: GPL-2.0-only
/* Is the way from the CPUs and GPUs to a NIC as fast as it can be? */
#include <linux/pci_regs.h>

#include "base/array.h"
#include "lib/check/checks.h"

#define REDIRECTS (PCI_ACS_RR | PCI_ACS_CR)
#define LARGEST_READ_REQUEST 4096
/* A link is allowed a damaged bit now and then. */
#define SOME_CORRECTED 100
#define MANY_CORRECTED 10000 /* a day */
#define BITS_PER_GIGABIT 1000000000

static bool is_bare_metal(const struct facts *facts)
{
	return facts->platform == PLATFORM_X86 || facts->platform == PLATFORM_OTHER;
}

/* A spare card may well sleep. */
static struct pci_node *card_at_work(const struct device_facts *device)
{
	return device_is_active(device) ? device->seat.card : NULL;
}

/* In a virtual machine the port above it is made up, or missing. */
struct pci_link best_link(const struct pci_node *node)
{
	const struct pci_link *above = node->parent ? &node->parent->max : NULL;

	if (node->current.speed == VALUE_UNKNOWN || node->max.speed == VALUE_UNKNOWN || !above ||
	    above->speed < node->current.speed || above->width < node->current.width ||
	    above->speed == VALUE_UNKNOWN)
		return node->current;
	return (struct pci_link){ min_u64(node->max.speed, above->speed),
				  min_u64(node->max.width, above->width) };
}

static void add_link(struct diagnosis *out, const struct pci_node *node)
{
	label(out, "pci", node->address);
	figure(out, "pcie_speed_mtps", node->current.speed);
	figure(out, "pcie_width", node->current.width);
}

/* The functions of one card have one link, which its upper end stands for. */
static bool judge_link(const struct pci_node *node, struct diagnosis *out)
{
	const struct pci_link now = node->current, best = best_link(node);

	if (now.speed >= best.speed && now.width >= best.width)
		return true;
	if (!is_new(out, node->parent))
		return false;
	found(out, is_bare_metal(out->facts) ? SEVERITY_WARNING : SEVERITY_NOTE,
	      "the PCIe link from %s to %s runs at %g GT/s x%llu, but both ends can do %g GT/s x%llu",
	      node->parent->address, node->address, (double)now.speed / 1000, now.width,
	      (double)best.speed / 1000, best.width);
	add_link(out, node);
	figure(out, "best_speed_mtps", best.speed);
	figure(out, "best_width", best.width);
	advise(out, "reseat the card and its riser, and check the BIOS's settings for the slot");
	return false;
}

/* Only a note: some cards are made to have a second link, and some ports to be half used. */
static void judge_room(const struct device_facts *device, const struct pci_node *card,
		       struct diagnosis *out)
{
	const u64 room = pci_link_rate(card->current);

	array_for_each(port, device->ports, device->port_count) {
		const u64 rate = port->now->rate == VALUE_UNKNOWN ? 0 : port->now->rate * 8;

		if (rate <= room || device->driver->is_software || !is_new(out, card))
			continue;
		found(out, SEVERITY_NOTE,
		      "its PCIe link of %g GT/s x%llu carries %llu Gb/s, but its port %llu",
		      (double)card->current.speed / 1000, card->current.width,
		      room / BITS_PER_GIGABIT, rate / BITS_PER_GIGABIT);
		add_link(out, card);
		advise(out, "unless that is meant, move it to a faster slot");
	}
}

/* Every other step is inside a switch. */
bool check_pcie_links(const struct device_facts *device, struct diagnosis *out)
{
	const struct pci_node *card = card_at_work(device);

	if (!card || card->current.speed == VALUE_UNKNOWN)
		return false;
	if (judge_link(card, out))
		judge_room(device, card, out);
	for (const struct pci_node *node = card; node->depth >= 2;) {
		node = node->parent->parent;
		judge_link(node, out);
	}
	return true;
}

static u64 errors_of(const struct pci_node *node, enum aer_kind kind, const struct facts *since)
{
	const struct pci_node *earlier = since ? pci_known(&since->pci, node->address) : NULL;
	const u64 now = node->errors[kind];

	if (now == VALUE_UNKNOWN || (since && (!earlier || earlier->errors[kind] == VALUE_UNKNOWN)))
		return 0;
	return earlier && earlier->errors[kind] <= now ? now - earlier->errors[kind] : now;
}

static void judge_errors(const struct pci_node *node, struct diagnosis *out)
{
	const struct facts *since = out->facts->since;
	const u64 corrected = errors_of(node, AER_CORRECTED, since);
	const u64 days = out->facts->uptime_seconds / SECONDS_PER_DAY;
	const u64 uncorrected = errors_of(node, AER_UNCORRECTED, since);

	if ((!uncorrected && corrected < SOME_CORRECTED) || !is_new(out, node))
		return;
	found(out,
	      uncorrected || since || corrected / MANY_CORRECTED > days ? SEVERITY_WARNING :
									  SEVERITY_NOTE,
	      "on its PCIe path, %s has had %llu uncorrected and %llu corrected errors since %s",
	      node->address, uncorrected, corrected, since ? "the snapshot" : "the boot");
	label(out, "pci", node->address);
	figure(out, "uncorrected", uncorrected);
	figure(out, "corrected", corrected);
	advise(out, "the kernel's log has each under AER; reseat the card and its riser");
}

bool check_pcie_errors(const struct device_facts *device, struct diagnosis *out)
{
	bool has_judged = false;

	for (const struct pci_node *node = card_at_work(device); node; node = node->parent) {
		has_judged |= node->errors[AER_CORRECTED] != VALUE_UNKNOWN;
		judge_errors(node, out);
	}
	return has_judged;
}

void fix_read_request(struct diagnosis *out, const struct pci_node *card, u64 bytes)
{
	const unsigned int code = __builtin_ctzll(bytes / 128);

	fix(out, "setpci -s %s CAP_EXP+%x.w=%x000:%x", card->address, PCI_EXP_DEVCTL, code,
	    PCI_EXP_DEVCTL_READRQ);
	caveat(out,
	       "that lasts until the next boot; the kernel's parameter pci=pcie_bus_perf keeps it low on purpose");
}

/* A virtual machine may be shown any value. */
bool check_read_request(const struct device_facts *device, struct diagnosis *out)
{
	const struct pci_node *card = card_at_work(device);

	if (!card || card->read_request == VALUE_UNKNOWN)
		return false;
	if (card->read_request >= LEAST_READ_REQUEST)
		return true;
	if (!is_bare_metal(out->facts) || !is_new(out, card))
		return false;
	found(out, SEVERITY_WARNING,
	      "%s reads memory in requests of only %llu bytes, which slows its sends",
	      card->address, card->read_request);
	label(out, "pci", card->address);
	figure(out, "read_request_bytes", card->read_request);
	fix_read_request(out, card, LARGEST_READ_REQUEST);
	return true;
}

/* A virtual machine needs both, and so do some machines that are not x86. */
static bool minds_isolation(const struct facts *facts, enum severity *severity)
{
	*severity = facts->platform == PLATFORM_X86 ? SEVERITY_WARNING : SEVERITY_NOTE;
	return is_bare_metal(facts) && facts->pci.gpu_count;
}

struct redirects {
	struct diagnosis *out;
	enum severity severity;
	size_t bridges, count;
};

static void take_bridge(struct pci_node *bridge, void *context)
{
	struct redirects *redirects = context;
	struct diagnosis *out = redirects->out;

	redirects->bridges++;
	if (bridge->acs == VALUE_UNKNOWN || !(bridge->acs & REDIRECTS) || !is_new(out, bridge))
		return;
	if (!redirects->count++) {
		found(out, redirects->severity,
		      "ACS on %s sends what passes between it and a GPU up through the CPU, which is slow and can hang a job",
		      bridge->address);
		label(out, "pci", bridge->address);
		figure(out, "acs_control", bridge->acs);
		caveat(out,
		       "that lasts until the next boot, and must not be done where devices are given to virtual machines");
	}
	fix(out, "setpci -s %s ECAP_ACS+%x.w=0:%x", bridge->address, PCI_ACS_CTRL, REDIRECTS);
}

/* While addresses are translated, they must go up to be; that is the other check's. */
bool check_acs(const struct device_facts *device, struct diagnosis *out)
{
	const struct pci_node *card = card_at_work(device);
	struct redirects redirects = { out };

	if (!card || device->is_behind_iommu || !minds_isolation(out->facts, &redirects.severity) ||
	    !facts_know(out->facts, TOPIC_PCI))
		return false;
	for_each_bridge_to_gpu(&out->facts->pci, card, take_bridge, &redirects);
	return redirects.bridges;
}

/* It is one setting for all. */
bool check_iommu(const struct device_facts *device, struct diagnosis *out)
{
	enum severity severity;

	if (!card_at_work(device) || !minds_isolation(out->facts, &severity))
		return false;
	if (!device->is_behind_iommu || !is_new(out, out->facts))
		return true;
	found(out, severity,
	      "the IOMMU translates its addresses, so what passes between it and a GPU must go through the CPU");
	label(out, "pci", device->seat.function->address);
	advise(out, "boot with iommu=pt, unless the machine's maker says otherwise");
	return true;
}

/* A NIC that merely happens to do RDMA shares no switch with a GPU. */
static bool has_nic_for_gpus(const struct facts *facts)
{
	array_for_each(device, facts->devices, facts->device_count)
		for (size_t i = 0; card_at_work(device) && i < facts->pci.gpu_count; i++)
			if (device->is_infiniband ||
			    pci_common_bridge(device->seat.card, facts->pci.gpus[i]))
				return true;
	return false;
}

/* Nothing tells whether a process wants to. */
bool check_gpu_memory(const struct facts *facts, struct diagnosis *out)
{
	if (facts->gpu_memory != GPU_MEMORY_NOT_OFFERED)
		return facts->gpu_memory == GPU_MEMORY_OFFERED;
	found(out,
	      !facts->process_count && has_nic_for_gpus(facts) ? SEVERITY_WARNING : SEVERITY_NOTE,
	      "GPU memory cannot be registered: no peer memory module is loaded, and NVIDIA's closed driver has no dma-buf");
	figure(out, "gpus", facts->pci.gpu_count);
	advise(out, "with OFED, load nvidia_peermem; otherwise use NVIDIA's open kernel modules");
	return true;
}
