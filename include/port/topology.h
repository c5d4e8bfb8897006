/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a device sits in the machine. */
#ifndef PORT_TOPOLOGY_H
#define PORT_TOPOLOGY_H

#include "port/port.h"
#include "sys/pci.h"

/* Both are NULL for a device that is not on PCI. */
struct seat {
	struct pci_node *function;
	struct pci_node *card; /* the function that has the link: for a VF, its physical one */
	bool is_subfunction;
};

/* A software device sits where @netdev does. Reads the card's link and NUMA node too. */
struct seat seat_find(struct session *session, struct pci_tree *tree, const struct device *device,
		      const char *netdev);

extern const struct schema topology_schema;

/* A record for each port that is no representor. */
int topology_list(struct session *session, const struct scope *scope, struct sink *sink);

#endif
