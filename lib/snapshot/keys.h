/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping memory keys out of a snapshot. */
#ifndef LIB_SNAPSHOT_KEYS_H
#define LIB_SNAPSHOT_KEYS_H

#include "host/host.h"

/* By the reply to SOURCE_UVERBS. */
bool driver_fields_are_safe(struct span uverbs);
/* Append an entry of the answer to @question, without whatever may be a key. */
void put_without_keys(struct writer *writer, const struct question *question, struct span entry,
		      bool keeps_driver_fields);

#endif
