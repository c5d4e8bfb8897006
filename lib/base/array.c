// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

void *array_append(void *array, size_t *count, size_t element_size)
{
	const bool is_full = !(*count & (*count - 1));
	char *elements;

	memcpy(&elements, array, sizeof(elements));
	if (is_full) {
		elements = reallocarray(elements, *count ? 2 * *count : 1, element_size);
		if (!elements) {
			error_no_memory();
			return NULL;
		}
		memcpy(array, &elements, sizeof(elements));
	}
	return memset(elements + (*count)++ * element_size, 0, element_size);
}
