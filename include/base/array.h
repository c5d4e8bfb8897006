/* SPDX-License-Identifier: GPL-2.0-only */
/* Growing arrays, kept as a pointer and a count. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "base/types.h"

/*
 * Add a zeroed element to *@array and return it, or NULL after error_no_memory().
 * The capacity is implied by the count, so nothing else may allocate the array.
 */
void *array_append(void *array, size_t *count, size_t element_size);
#define array_add(array, count) ((typeof(array))array_append(&(array), &(count), sizeof(*(array))))

/* An empty array is NULL, to which C11 may not even add 0. */
#define array_for_each(item, array, count)                                                   \
	for (const typeof(*(array)) *(item) = (array); (item) && (item) < (array) + (count); \
	     (item)++)

#endif
