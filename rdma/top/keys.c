// SPDX-License-Identifier: GPL-2.0-only
/* What each key does. */
#include "rdma/top/view.h"

const char *const key_help[][2] = {
	{ "Up Down j k", "choose a row; also PgUp, PgDn, Home and End" },
	{ "Enter", "the QPs of the chosen process" },
	{ "Left Right < >", "sort by another column, even one that is out of sight" },
	{ "r", "reverse the order" },
	{ "/", "filter by name, state, job, cgroup, pid or QP number" },
	{ "J c", "jobs or cgroups, and again for processes" },
	{ "p", "ports alone, to scroll, sort and filter them" },
	{ "u", "bits or bytes per second" },
	{ "Esc", "drop the filter, or go back" },
	{ "? h F1", "this help" },
	{ "q", "quit" },
	{},
};

static void rewind_pane(struct pane *pane)
{
	pane->cursor = 0;
	pane->follows_key = false;
}

static void move_cursor(struct pane *pane, s64 rows)
{
	const s64 wanted = (s64)pane->cursor + rows;

	if (!pane->count)
		return;
	pane->cursor = wanted < 0 ? 0 : min_u64(wanted, pane->count - 1);
	pane->key = pane->rows[pane->cursor]->key;
	pane->follows_key = true;
}

/* Around the ends. A history, which is always last, has no order. */
static void move_sort(struct pane *pane, int step)
{
	const struct columns *columns = &pane->entries->columns;
	const size_t count = columns->count -
			     (columns->list[columns->count - 1].form == FORM_HISTORY);

	pane->sort = &columns->list[(pane->sort->cell + count + step) % count];
	pane->is_reversed = false;
	rewind_pane(pane);
}

static void edit_filter(struct view *view, struct pane *pane, int key)
{
	size_t length = strlen(pane->filter);

	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		view->is_typing = false;
	if (key == PRESS_ESCAPE) {
		length = 0;
	} else if (key == PRESS_ERASE) {
		/* All bytes of a UTF-8 character */
		while (length && (pane->filter[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(pane->filter)) {
		pane->filter[length++] = key;
	}
	pane->filter[length] = '\0';
	rewind_pane(pane);
}

static enum reaction open_process(struct view *view, struct pane *pane)
{
	if (view_focus(view) == PANE_QPS || !pane->count)
		return REACTION_DRAW;
	if (pane->rows[pane->cursor]->id == VALUE_UNKNOWN) {
		view->notice = "Choose a process to see its QPs.";
		return REACTION_DRAW;
	}
	move_cursor(pane, 0);
	view->pid = pane->rows[pane->cursor]->id;
	view->panes[PANE_QPS].filter[0] = '\0';
	rewind_pane(&view->panes[PANE_QPS]);
	return REACTION_SAMPLE;
}

static void go_back(struct view *view, struct pane *pane)
{
	if (*pane->filter)
		pane->filter[0] = '\0';
	else if (view->ports_alone)
		view->ports_alone = false;
	else
		view->pid = 0;
}

static void press_in_pane(struct pane *pane, int key)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		move_cursor(pane, -1);
		break;
	case PRESS_DOWN:
	case 'j':
		move_cursor(pane, 1);
		break;
	case PRESS_PAGE_UP:
		move_cursor(pane, -(s64)pane->page);
		break;
	case PRESS_PAGE_DOWN:
		move_cursor(pane, pane->page);
		break;
	case PRESS_HOME:
		rewind_pane(pane);
		break;
	case PRESS_END:
		move_cursor(pane, pane->count);
		break;
	case PRESS_LEFT:
	case '<':
		move_sort(pane, -1);
		break;
	case PRESS_RIGHT:
	case '>':
		move_sort(pane, 1);
		break;
	case 'r':
		pane->is_reversed = !pane->is_reversed;
		rewind_pane(pane);
		break;
	}
}

static enum reaction toggle_owners(struct view *view, enum pane_id owners)
{
	view->owners = view->owners == owners ? PANE_PROCESSES : owners;
	view->pid = 0;
	view->ports_alone = false;
	return REACTION_SAMPLE;
}

static enum reaction press_command(struct view *view, struct pane *pane, int key)
{
	switch (key) {
	case 'q':
		return REACTION_QUIT;
	case PRESS_ENTER:
		return open_process(view, pane);
	case 'c':
		return toggle_owners(view, PANE_CGROUPS);
	case 'J':
		return toggle_owners(view, PANE_JOBS);
	case PRESS_ESCAPE:
		go_back(view, pane);
		break;
	case 'p':
		view->ports_alone = !view->ports_alone;
		break;
	case 'u':
		view->in_bytes = !view->in_bytes;
		break;
	case '/':
		view->is_typing = true;
		break;
	case PRESS_HELP:
	case '?':
	case 'h':
		view->shows_help = true;
		break;
	default:
		press_in_pane(pane, key);
	}
	return REACTION_DRAW;
}

enum reaction view_press(struct view *view, int key)
{
	struct pane *pane = &view->panes[view_focus(view)];

	view->notice = NULL;
	if (view->shows_help)
		view->shows_help = false;
	else if (view->is_typing)
		edit_filter(view, pane, key);
	else
		return press_command(view, pane, key);
	return REACTION_DRAW;
}
