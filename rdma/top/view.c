// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "rdma/top/view.h"

void view_init(struct view *view)
{
	*view = (struct view){ .owners = SUBJECT_PROCESSES };
	for (enum subject subject = 0; subject < SUBJECTS; subject++) {
		struct pane *pane = &view->panes[subject];

		pane->columns = pane->sort = columns_of[subject];
		while (!pane->sort->sorts_first)
			pane->sort++;
	}
}

void view_free(struct view *view)
{
	for (enum subject subject = 0; subject < SUBJECTS; subject++)
		free(view->panes[subject].rows);
}

enum subject view_focus(const struct view *view)
{
	if (view->ports_alone)
		return SUBJECT_PORTS;
	return view->pid ? SUBJECT_QPS : view->owners;
}

/* Any name may contain the filter; a pid or a QP number must begin with it. */
static bool matches(const struct entry *entry, const char *filter)
{
	const u64 id = min_u64(entry->figures[FIGURE_PID], entry->figures[FIGURE_LQPN]);
	char digits[sizeof("18446744073709551615")];

	for (enum label label = 0; label < LABELS; label++)
		if (entry->labels[label] && strcasestr(entry->labels[label], filter))
			return true;
	snprintf(digits, sizeof(digits), "%llu", id);
	return id != VALUE_UNKNOWN && abbreviates(filter, digits);
}

/* Whichever way it sorts, the unknown come last, and equals keep the model's order. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct entry *a = *(const struct entry *const *)left;
	const struct entry *b = *(const struct entry *const *)right;
	const struct pane *pane = context;
	const bool is_known = column_is_known(pane->sort, a);
	int order = column_is_known(pane->sort, b) - is_known;

	if (!order && is_known)
		order = column_compare(pane->sort, a, b) * (pane->is_reversed ? -1 : 1);
	return order ?: (a > b) - (a < b);
}

static int arrange(struct pane *pane, const struct entries *entries)
{
	free(pane->rows);
	pane->count = 0;
	pane->rows = calloc(entries->count + 1, sizeof(*pane->rows));
	if (!pane->rows)
		return error_no_memory();
	for (size_t i = 0; i < entries->count; i++)
		if (!*pane->filter || matches(&entries->list[i], pane->filter))
			pane->rows[pane->count++] = &entries->list[i];
	qsort_r(pane->rows, pane->count, sizeof(*pane->rows), compare_rows, pane);

	for (size_t i = 0; pane->follows_key && i < pane->count; i++)
		if (pane->rows[i]->key == pane->key)
			pane->cursor = i;
	if (pane->cursor >= pane->count)
		pane->cursor = pane->count ? pane->count - 1 : 0;
	return 0;
}

int view_arrange(struct view *view, const struct model *model)
{
	int err = 0;

	for (enum subject subject = 0; subject < SUBJECTS && !err; subject++)
		err = arrange(&view->panes[subject], &model->entries[subject]);
	return err;
}
