/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's pools of fast-registration MRs. */
#ifndef OBJ_FRMR_H
#define OBJ_FRMR_H

#include "obj/resource.h"

struct frmr_key {
	u64 vendor_key, num_dma_blocks, access_flags, ats;
};

/* Pools have no id, so only the schema and the filters of this are of use. */
extern const struct resource resource_frmr_pools;

int frmr_list(struct session *session, const struct listing *listing, struct sink *sink);
int frmr_parse_key(const char *text, struct frmr_key *key);
int frmr_set_aging(struct session *session, const struct device *device, u32 seconds);
int frmr_set_pinned(struct session *session, const struct device *device,
		    const struct frmr_key *key, u32 count);

#endif
