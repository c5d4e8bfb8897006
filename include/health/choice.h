/* SPDX-License-Identifier: GPL-2.0-only */
/* What a process's environment tells NCCL or UCX to use. */
#ifndef HEALTH_CHOICE_H
#define HEALTH_CHOICE_H

#include "port/port.h"

enum library {
	LIBRARY_NCCL,
	LIBRARY_UCX,
	LIBRARIES
};

struct library_variables {
	const char *devices, *gid_index, *traffic_class;
};

extern const struct library_variables library_variables[LIBRARIES];

struct choice_entry {
	char name[DEVICE_NAME_SIZE];
	u32 port; /* or PORT_ANY */
};

/* Without entries it allows every port. The figures may be VALUE_UNKNOWN. */
struct choice {
	struct choice_entry *entries;
	size_t count;
	bool excludes, takes_prefixes;
	bool is_off; /* the library is told not to use RDMA */
	u64 gid_index, traffic_class;
};

/* From the answer to SOURCE_VARIABLES. The caller frees the entries. */
int choice_parse(const char *variables, enum library library, struct choice *choice);
bool choice_entry_fits(const struct choice *choice, const struct choice_entry *entry,
		       const struct port *port);
bool choice_allows(const struct choice *choice, const struct port *port);
/* Has its list the whole name of this one? */
bool choice_spells_out(const struct choice *choice, const struct port *port);

/* And does it so ask for it? */
static inline bool choice_names(const struct choice *choice, const struct port *port)
{
	return !choice->excludes && choice_spells_out(choice, port);
}

#endif
