/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables of objects that are kept to be read again, since counting them costs far less. */
#ifndef OBJ_KEPT_H
#define OBJ_KEPT_H

#include "base/clock.h"
#include "obj/session.h"

#define KEPT_MAX_AGE (5 * NS_PER_SECOND)

/*
 * Answer @question, which is for all of a table, from a copy if that is younger than
 * @max_age nanoseconds and the kernel has the same count, @question->expected, as then.
 */
int kept_list(struct session *session, const struct question *question, u64 max_age,
	      answer_fn *take, void *context);
/* The next job may have as many objects as the last. So all is dropped when @digest changes. */
int kept_note_contexts(struct session *session, const struct device *device, u64 digest);
void kept_forget(struct session *session);

#endif
