/* SPDX-License-Identifier: GPL-2.0-only */
/* What any test program may need, whether or not it makes verbs objects. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <err.h>
#include <stddef.h>

#include "base/types.h"

#define EXPECT(condition) \
	((condition) ? (void)0 : errx(1, "%s:%d: expected %s", __FILE__, __LINE__, #condition))

long long now_ns(void);
/* Private, zeroed and writable. */
void *map_anonymous(size_t bytes);

#endif
