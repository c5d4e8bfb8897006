// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pci_regs.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "sys/file.h"
#include "sys/pci.h"

#define CLASS_DISPLAY 0x03
#define CLASS_OTHER_PERIPHERAL 0x0880
#define CLASS_OTHER_DISPLAY 0x0380
#define CLASS_ACCELERATOR 0x1200
#define VENDOR_AMD 0x1002
#define VENDOR_NVIDIA 0x10de
#define VENDOR_AMAZON 0x1d0f
#define VENDOR_INTEL 0x8086

/* A damaged list of capabilities may run in a circle. */
#define MAX_CAPABILITIES 512
#define SMALLEST_READ_REQUEST 128

enum part {
	PART_LINK = BIT(0),
	PART_NUMA_NODE = BIT(1),
	PART_ERRORS = BIT(2),
	PART_CONFIG = BIT(3),
};

static bool is_address(const char *text)
{
	int length = 0;

	sscanf(text, "%*x:%*2x:%*2x.%*1x%n", &length);
	return length && !text[length] && length < (int)PCI_ADDRESS_SIZE &&
	       !text[strspn(text, "0123456789abcdef:.")];
}

static u64 key_of(const char *address)
{
	return hash_bytes(0, address, strlen(address));
}

static struct pci_node *add_node(struct pci_tree *tree, const char *address, const char *bus,
				 struct pci_node *parent)
{
	const struct pci_link unknown = { VALUE_UNKNOWN, VALUE_UNKNOWN };
	struct pci_node *node = map_get_or_add(&tree->nodes, key_of(address), sizeof(*node));

	if (!node)
		host_note_gap(tree->host, "out of memory");
	if (!node || *node->address)
		return node;
	*node = (struct pci_node){
		.parent = parent,
		.depth = parent ? parent->depth + 1 : 0,
		.current = unknown,
		.max = unknown,
		.numa_node = VALUE_UNKNOWN,
		.errors = { VALUE_UNKNOWN, VALUE_UNKNOWN },
		.read_request = VALUE_UNKNOWN,
		.acs = VALUE_UNKNOWN,
	};
	snprintf(node->address, sizeof(node->address), "%s", address);
	snprintf(node->bus, sizeof(node->bus), "%s", bus);
	return node;
}

struct pci_node *pci_known(const struct pci_tree *tree, const char *address)
{
	return map_get(&tree->nodes, key_of(address));
}

/* Its link in sysfs reads like ../../../devices/pci0000:00/0000:00:01.0/0000:01:00.0 */
static struct pci_node *pci_find(struct pci_tree *tree, const char *address)
{
	struct pci_node *node = pci_known(tree, address);
	const char *bus = "";
	char *path;

	if (node || !is_address(address))
		return node;
	path = file_try_text(tree->host, SOURCE_LINK, PCI_FOLDER "/%s", address);
	for (char *rest = path; rest;) {
		const char *name = strsep(&rest, "/");

		if (starts_with(name, "pci"))
			bus = name + strlen("pci");
		node = is_address(name) ? add_node(tree, name, bus, node) : NULL;
	}
	free(path);
	return node;
}

struct pci_node *pci_find_by_uevent(struct pci_tree *tree, const char *uevent)
{
	const char *value = file_find_setting(uevent, "PCI_SLOT_NAME") ?: "";
	char address[PCI_ADDRESS_SIZE];

	snprintf(address, sizeof(address), "%.*s", (int)strcspn(value, "\n"), value);
	return pci_find(tree, address);
}

/* Every server also has the display of its management controller. */
static bool is_gpu(const char *uevent)
{
	const u64 class = strtoul(file_find_setting(uevent, "PCI_CLASS") ?: "", NULL, 16) >> 8;
	const u64 vendor = strtoul(file_find_setting(uevent, "PCI_ID") ?: "", NULL, 16);

	if (vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD)
		return class >> 8 == CLASS_DISPLAY || class == CLASS_ACCELERATOR;
	return class == CLASS_ACCELERATOR ||
	       (vendor == VENDOR_INTEL && class == CLASS_OTHER_DISPLAY) ||
	       (vendor == VENDOR_AMAZON && class == CLASS_OTHER_PERIPHERAL);
}

static void add_if_gpu(struct pci_tree *tree, const char *address)
{
	char *uevent = file_try_text(tree->host, SOURCE_FILE, PCI_FOLDER "/%s/uevent", address);
	struct pci_node *gpu = is_gpu(uevent) ? pci_find(tree, address) : NULL;
	struct pci_node **slot = gpu ? array_add(tree->gpus, tree->gpu_count) : NULL;

	if (slot) {
		*slot = gpu;
		gpu->has_nvidia_driver = starts_with(file_find_setting(uevent, "DRIVER") ?: "",
						     "nvidia\n");
		pci_read_numa_node(tree, gpu);
	} else if (gpu) {
		host_note_gap(tree->host, "out of memory");
	}
	free(uevent);
}

static int compare_addresses(const void *a, const void *b)
{
	return strcmp((*(struct pci_node *const *)a)->address,
		      (*(struct pci_node *const *)b)->address);
}

void pci_find_gpus(struct pci_tree *tree)
{
	char *names = tree->has_gpus ? NULL : file_try_text(tree->host, SOURCE_FOLDER, PCI_FOLDER);

	tree->has_gpus = true;
	tree->addresses = names ? strdup(names) : tree->addresses;
	for (char *rest = names; rest && *rest;)
		add_if_gpu(tree, strsep(&rest, "/"));
	if (names && tree->gpu_count)
		qsort(tree->gpus, tree->gpu_count, sizeof(struct pci_node *), compare_addresses);
	free(names);
}

void pci_tree_free(struct pci_tree *tree)
{
	map_clear(&tree->nodes, free);
	free(tree->gpus);
	free(tree->addresses);
}

static bool is_first_reading(struct pci_node *node, enum part part)
{
	const bool is_first = !(node->has_read & part);

	node->has_read |= part;
	return is_first;
}

/* Speeds read "16.0 GT/s PCIe" or "Unknown". One that does not answer has all bits set. */
static struct pci_link read_link(struct host *host, const struct pci_node *node, const char *which)
{
	char *text = file_try_text(host, SOURCE_FILE, PCI_FOLDER "/%s/%s_link_speed", node->address,
				   which);
	const double speed = strtod(text ?: "", NULL);
	const u64 width = file_try_number(host, PCI_FOLDER "/%s/%s_link_width", node->address,
					  which);

	free(text);
	if (!(speed >= 1 && speed <= UINT8_MAX) || !width || width > 32)
		return (struct pci_link){ VALUE_UNKNOWN, VALUE_UNKNOWN };
	return (struct pci_link){ (u64)(speed * 1000), width };
}

void pci_read_link(struct pci_tree *tree, struct pci_node *node)
{
	if (!is_first_reading(node, PART_LINK))
		return;
	node->current = read_link(tree->host, node, "current");
	node->max = read_link(tree->host, node, "max");
}

void pci_read_numa_node(struct pci_tree *tree, struct pci_node *node)
{
	if (is_first_reading(node, PART_NUMA_NODE))
		node->numa_node = file_try_number(tree->host, PCI_FOLDER "/%s/numa_node",
						  node->address);
}

/* The last line is the total, such as "TOTAL_ERR_COR 2". */
static u64 read_total(struct host *host, const struct pci_node *node, const char *kind)
{
	char *text = file_try_text(host, SOURCE_FILE, PCI_FOLDER "/%s/aer_dev_%s", node->address,
				   kind);
	const char *line = text ? strstr(text, "TOTAL_ERR_") : NULL;
	u64 total = VALUE_UNKNOWN;

	if (line)
		sscanf(line, "%*s %llu", &total);
	free(text);
	return total;
}

void pci_read_errors(struct pci_tree *tree, struct pci_node *node)
{
	u64 fatal, nonfatal;

	if (!is_first_reading(node, PART_ERRORS))
		return;
	node->errors[AER_CORRECTED] = read_total(tree->host, node, "correctable");
	fatal = read_total(tree->host, node, "fatal");
	nonfatal = read_total(tree->host, node, "nonfatal");
	if (fatal != VALUE_UNKNOWN && nonfatal != VALUE_UNKNOWN)
		node->errors[AER_UNCORRECTED] = fatal + nonfatal;
}

/* Little-endian; 0 past the end. */
static u32 config_at(const struct writer *config, size_t offset, size_t size)
{
	u32 value = 0;

	while (size && offset + size <= config->length)
		value = value << 8 | (u8)config->data[offset + --size];
	return value;
}

/* These two give its offset, or 0. */
static size_t find_capability(const struct writer *config, u8 id)
{
	size_t at = config_at(config, PCI_CAPABILITY_LIST, 1) & ~3;

	for (int i = 0; at && i < MAX_CAPABILITIES; i++) {
		if (config_at(config, at + PCI_CAP_LIST_ID, 1) == id)
			return at;
		at = config_at(config, at + PCI_CAP_LIST_NEXT, 1) & ~3;
	}
	return 0;
}

static size_t find_extended_capability(const struct writer *config, u16 id)
{
	size_t at = PCI_CFG_SPACE_SIZE;

	for (int i = 0; at && i < MAX_CAPABILITIES; i++) {
		if (PCI_EXT_CAP_ID(config_at(config, at, 4)) == id)
			return at;
		at = PCI_EXT_CAP_NEXT(config_at(config, at, 4));
	}
	return 0;
}

static void take_config(struct pci_node *node, const struct writer *config)
{
	const size_t express = find_capability(config, PCI_CAP_ID_EXP);
	const size_t acs = find_extended_capability(config, PCI_EXT_CAP_ID_ACS);
	const u32 control = config_at(config, express + PCI_EXP_DEVCTL, 2);

	if (express)
		node->read_request = SMALLEST_READ_REQUEST
				     << ((control & PCI_EXP_DEVCTL_READRQ) >> 12);
	node->acs = acs ? config_at(config, acs + PCI_ACS_CTRL, 2) : 0;
}

void pci_read_config(struct pci_tree *tree, struct pci_node *node)
{
	char path[sizeof(PCI_FOLDER "//config") + PCI_ADDRESS_SIZE];
	struct writer config = WRITER_TO_MEMORY;

	snprintf(path, sizeof(path), PCI_FOLDER "/%s/config", node->address);
	if (is_first_reading(node, PART_CONFIG) &&
	    !file_try(tree->host, (struct question){ SOURCE_FILE, .name = path }, path, &config)) {
		if (config.length >= PCI_CFG_SPACE_SIZE)
			take_config(node, &config);
		else
			host_note_gap(tree->host, "only root can read the settings of PCI devices");
	}
	writer_free(&config);
}

const struct pci_node *pci_common_bridge(const struct pci_node *a, const struct pci_node *b)
{
	for (a = a->parent, b = b->parent; a && b && a != b;) {
		if (a->depth > b->depth)
			a = a->parent;
		else
			b = b->parent;
	}
	return a == b ? a : NULL;
}

/* Up to 5 GT/s, ten bits carry eight. From 64 GT/s on, 256 bytes carry 242. */
u64 pci_link_rate(struct pci_link link)
{
	const u64 raw = link.speed * link.width * 1000000;

	if (link.speed == VALUE_UNKNOWN)
		return VALUE_UNKNOWN;
	if (link.speed <= 5000)
		return raw * 8 / 10;
	return link.speed < 64000 ? raw * 128 / 130 : raw * 242 / 256;
}
