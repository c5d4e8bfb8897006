// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the facts about the way from the CPUs and GPUs to each NIC. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "lib/health/gather.h"
#include "sys/file.h"

/* Where the driver names no board, the PCI ids do. */
static void read_model(struct session *session, struct device_facts *device)
{
	char *text = file_try_text(session->host, SOURCE_FILE, DEVICE_FOLDER "/board_id",
				   device->device->name);

	if (!text && device->seat.card)
		text = file_try_text(session->host, SOURCE_FILE, PCI_FOLDER "/%s/modalias",
				     device->seat.card->address);
	if (text)
		snprintf(device->model, sizeof(device->model), "%.*s", (int)strcspn(text, "\n"),
			 text);
	free(text);
}

static void read_card(struct pci_tree *tree, struct device_facts *device)
{
	const char *address = device->seat.card->address;
	char *cpus = file_try_text(tree->host, SOURCE_FILE, PCI_FOLDER "/%s/local_cpulist",
				   address);
	char *domain = file_try_text(tree->host, SOURCE_FILE, PCI_FOLDER "/%s/iommu_group/type",
				     device->seat.function->address);

	cpus_parse(cpus, &device->local_cpus);
	device->is_behind_iommu = starts_with(domain ?: "", "DMA");
	free(cpus);
	free(domain);
	for (struct pci_node *node = device->seat.card; node; node = node->parent) {
		pci_read_link(tree, node);
		pci_read_errors(tree, node);
	}
	pci_find_gpus(tree);
}

static bool has_peer_memory(struct host *host)
{
	char *clients = file_try_text(host, SOURCE_FOLDER, "/sys/kernel/mm/memory_peers");
	const bool has_client = clients && strchr(clients, '/');

	free(clients);
	return has_client || file_try_exists(host, "/sys/module/nvidia_peermem") ||
	       file_try_exists(host, "/sys/module/nv_peer_mem") ||
	       file_try_exists(host, "/sys/module/efa_nv_peermem");
}

/* By a peer memory client, or by dma-buf, which only the open modules offer. */
static enum gpu_memory read_gpu_memory(struct host *host)
{
	const size_t earlier_gaps = host->gap_count;
	enum gpu_memory result = GPU_MEMORY_UNKNOWN;
	char *version;

	if (has_peer_memory(host))
		return GPU_MEMORY_OFFERED;
	version = file_try_text(host, SOURCE_FILE, "/proc/driver/nvidia/version");
	if (version && strstr(version, "Open Kernel Module"))
		result = GPU_MEMORY_OFFERED;
	else if (version && host->gap_count == earlier_gaps)
		result = GPU_MEMORY_NOT_OFFERED;
	free(version);
	return result;
}

/* Only x86 has a line of flags. */
static enum platform read_platform(struct host *host)
{
	char *text = file_try_text(host, SOURCE_FILE, "/proc/cpuinfo");
	enum platform platform = PLATFORM_UNKNOWN;

	if (text && !strstr(text, "\nflags"))
		platform = PLATFORM_OTHER;
	else if (text)
		platform = strstr(text, " hypervisor") ? PLATFORM_VIRTUAL : PLATFORM_X86;
	free(text);
	return platform;
}

int gather_pci(struct session *session, const struct scope *scope, struct facts *facts)
{
	struct pci_tree *tree = &facts->pci;
	bool has_nvidia = false;

	tree->host = session->host;
	for (size_t i = 0; i < facts->device_count; i++) {
		struct device_facts *device = &facts->devices[i];

		device->seat = seat_find(session, tree, device->device,
					 device->port_count ? device->ports->now->netdev : "");
		if (device->seat.card)
			read_card(tree, device);
		/* A software device on Ethernet is as unlike the next as their netdevs are. */
		if ((!device->driver->is_software || device->is_infiniband) && !device->is_virtual)
			read_model(session, device);
	}
	for (size_t i = 0; i < tree->gpu_count; i++)
		has_nvidia |= tree->gpus[i]->has_nvidia_driver;
	if (has_nvidia)
		facts->gpu_memory = read_gpu_memory(session->host);
	if (tree->nodes.count)
		facts->platform = read_platform(session->host);
	return 0;
}

void for_each_bridge_to_gpu(const struct pci_tree *tree, const struct pci_node *card,
			    void (*visit)(struct pci_node *bridge, void *context), void *context)
{
	for (size_t i = 0; i < tree->gpu_count; i++) {
		const struct pci_node *top = pci_common_bridge(card, tree->gpus[i]);
		struct pci_node *bridge;

		for (bridge = card->parent; top && bridge != top; bridge = bridge->parent)
			visit(bridge, context);
		for (bridge = tree->gpus[i]->parent; top && bridge != top; bridge = bridge->parent)
			visit(bridge, context);
	}
}

static void read_bridge(struct pci_node *bridge, void *tree)
{
	pci_read_config(tree, bridge);
}

int gather_pci_config(struct session *session, const struct scope *scope, struct facts *facts)
{
	array_for_each(device, facts->devices, facts->device_count) {
		if (!device->seat.card)
			continue;
		pci_read_config(&facts->pci, device->seat.card);
		for_each_bridge_to_gpu(&facts->pci, device->seat.card, read_bridge, &facts->pci);
	}
	return 0;
}
