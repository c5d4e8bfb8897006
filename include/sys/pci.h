/* SPDX-License-Identifier: GPL-2.0-only */
/* The PCI tree in sysfs. Each part is read on first use, and a failure is a gap of the host. */
#ifndef SYS_PCI_H
#define SYS_PCI_H

#include "base/map.h"
#include "host/host.h"

#define PCI_FOLDER "/sys/bus/pci/devices"
#define PCI_ADDRESS_SIZE sizeof("ffffffff:ff:1f.7")

/* Each may be VALUE_UNKNOWN. */
struct pci_link {
	u64 speed; /* in megatransfers per second */
	u64 width;
};

enum aer_kind {
	AER_CORRECTED,
	AER_UNCORRECTED,
	AER_KINDS
};

/* A function. Its figures are VALUE_UNKNOWN until they are read, and if it has none. */
struct pci_node {
	char address[PCI_ADDRESS_SIZE];
	char bus[PCI_ADDRESS_SIZE]; /* the root bus above it */
	struct pci_node *parent;    /* NULL on that bus */
	unsigned int depth;	    /* how many are above it */
	unsigned int has_read;

	struct pci_link current, max; /* pci_read_link() */
	u64 numa_node;		      /* pci_read_numa_node() */
	u64 errors[AER_KINDS];	      /* pci_read_errors() */
	u64 read_request, acs;	      /* pci_read_config(): bytes, and the control register */
	bool has_nvidia_driver;	      /* of a GPU */
};

/* Set @host, and zero the rest. */
struct pci_tree {
	struct host *host;
	struct map nodes;
	struct pci_node **gpus; /* and other accelerators; see pci_find_gpus() */
	size_t gpu_count;
	bool has_gpus;
	char *addresses; /* then all that the host has, each before a slash; or NULL */
};

/* Among those that have been found, or NULL. */
struct pci_node *pci_known(const struct pci_tree *tree, const char *address);
/* The one that the text of a uevent file, which may be NULL, is about. NULL if that is unknown. */
struct pci_node *pci_find_by_uevent(struct pci_tree *tree, const char *uevent);
void pci_find_gpus(struct pci_tree *tree);
void pci_tree_free(struct pci_tree *tree);

void pci_read_link(struct pci_tree *tree, struct pci_node *node);
void pci_read_numa_node(struct pci_tree *tree, struct pci_node *node);
void pci_read_errors(struct pci_tree *tree, struct pci_node *node);
/* Only root may. */
void pci_read_config(struct pci_tree *tree, struct pci_node *node);

/* The lowest bridge that is above both, or NULL. */
const struct pci_node *pci_common_bridge(const struct pci_node *a, const struct pci_node *b);
/* The payload that it carries each way, in bits per second, or VALUE_UNKNOWN. */
u64 pci_link_rate(struct pci_link link);

#endif
