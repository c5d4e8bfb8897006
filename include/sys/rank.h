/* SPDX-License-Identifier: GPL-2.0-only */
/* A process's rank in its job. It is the process's own word, from its environment. */
#ifndef SYS_RANK_H
#define SYS_RANK_H

#include "base/types.h"

/*
 * VALUE_UNKNOWN if the process has none. Fails with the errno of reading, or with
 * -ETIMEDOUT if its memory stays locked for a second, and leaves no message.
 */
int rank_read(u32 pid, u64 *rank);

#endif
