/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts every question that a reading command can put. It runs the commands' own
 * listings and reads each of their fields, so a new field needs nothing here.
 */
#ifndef RDMA_SNAPSHOT_COLLECT_H
#define RDMA_SNAPSHOT_COLLECT_H

#include "snapshot/recorder.h"

/*
 * A first frame with everything, and after each of @intervals one with what moves.
 * VALUE_UNKNOWN gives as many as `doctor` would take. The failures are in the snapshot.
 * Process @pid, unless that is 0, is read although it may hold nothing.
 */
void collect(struct recorder *recorder, u64 intervals, u32 pid);

#endif
