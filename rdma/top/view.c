// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/top/view.h"

/* Names are matched and sorted as they read, which takes room to write two. */
struct arranger {
	struct pane *pane;
	struct writer left, right;
};

void view_init(struct view *view, const struct model *model)
{
	for (enum pane_id id = 0; id < PANES; id++) {
		struct pane *pane = &view->panes[id];

		pane->entries = &model->entries[id];
		pane->sort = pane->entries->columns.list;
		while (!pane->sort->sorts_first)
			pane->sort++;
	}
}

void view_free(struct view *view)
{
	for (enum pane_id id = 0; id < PANES; id++)
		free(view->panes[id].rows);
}

enum pane_id view_focus(const struct view *view)
{
	if (view->ports_alone)
		return PANE_PORTS;
	return view->pid ? PANE_QPS : view->owners;
}

/* Any name may contain the filter; a pid or a QP number must begin with it. */
static bool matches(struct arranger *arranger, const struct entry *entry)
{
	const struct columns *columns = &arranger->pane->entries->columns;
	const char *filter = arranger->pane->filter;
	char digits[sizeof("18446744073709551615")];

	array_for_each(column, &columns->list[0], columns->count)
		if (column_is_text(column) && entry_knows(entry, column) &&
		    strcasestr(entry_text(entry, column, false, &arranger->left), filter))
			return true;
	snprintf(digits, sizeof(digits), "%llu", entry->id);
	return entry->id != VALUE_UNKNOWN && abbreviates(filter, digits);
}

static int compare_known(struct arranger *arranger, const struct entry *a, const struct entry *b)
{
	const struct column *column = arranger->pane->sort;
	const double left = entry_number(a, column), right = entry_number(b, column);

	if (column_is_text(column))
		return strverscmp(entry_text(a, column, false, &arranger->left),
				  entry_text(b, column, false, &arranger->right));
	return (left > right) - (left < right);
}

/* Whichever way it sorts, the unknown come last, and equals keep the model's order. */
static int compare_rows(const void *left, const void *right, void *arranger)
{
	const struct entry *a = *(const struct entry *const *)left;
	const struct entry *b = *(const struct entry *const *)right;
	const struct pane *pane = ((struct arranger *)arranger)->pane;
	const bool is_known = entry_knows(a, pane->sort);
	int order = entry_knows(b, pane->sort) - is_known;

	if (!order && is_known)
		order = compare_known(arranger, a, b) * (pane_falls(pane) ? -1 : 1);
	return order ?: (a > b) - (a < b);
}

static int arrange(struct pane *pane)
{
	struct arranger arranger = { pane, WRITER_TO_MEMORY, WRITER_TO_MEMORY };

	free(pane->rows);
	pane->count = 0;
	pane->rows = calloc(pane->entries->count + 1, sizeof(*pane->rows));
	if (!pane->rows)
		return error_no_memory();
	array_for_each(entry, pane->entries->list, pane->entries->count)
		if (!*pane->filter || matches(&arranger, entry))
			pane->rows[pane->count++] = entry;
	qsort_r(pane->rows, pane->count, sizeof(*pane->rows), compare_rows, &arranger);
	writer_free(&arranger.left);
	writer_free(&arranger.right);

	for (size_t i = 0; pane->follows_key && i < pane->count; i++)
		if (pane->rows[i]->key == pane->key)
			pane->cursor = i;
	if (pane->cursor >= pane->count)
		pane->cursor = pane->count ? pane->count - 1 : 0;
	return 0;
}

int view_arrange(struct view *view)
{
	int err = 0;

	for (enum pane_id id = 0; id < PANES && !err; id++)
		err = arrange(&view->panes[id]);
	return err;
}
