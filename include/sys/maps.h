/* SPDX-License-Identifier: GPL-2.0-only */
/* What lies behind the addresses of a process. */
#ifndef SYS_MAPS_H
#define SYS_MAPS_H

#include "host/host.h"

enum mapping_kind {
	MAPPING_HEAP,
	MAPPING_STACK,
	MAPPING_ANONYMOUS,
	MAPPING_FILE,
	MAPPING_HUGE_PAGES,
	MAPPING_DEVICE,
};

struct mapping {
	u64 start, end;
	enum mapping_kind kind;
	char *path; /* of a file or device, or NULL */
	u64 offset; /* of @start in that */
};

struct maps {
	struct mapping *list; /* by address */
	size_t count;
};

/* A process that is gone has none. Free @maps even after a failure. */
int maps_read(struct host *host, u32 pid, struct maps *maps);
/* Takes apart the texts of its maps and its mountinfo; either may be NULL. */
int maps_parse(char *text, char *mounts, struct maps *maps);
const struct mapping *maps_find(const struct maps *maps, u64 address);
void maps_free(struct maps *maps);

#endif
