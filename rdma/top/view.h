/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user has chosen to see, and how keys change that. */
#ifndef RDMA_TOP_VIEW_H
#define RDMA_TOP_VIEW_H

#include "rdma/top/model.h"

#define FILTER_SIZE 128

/* A key is one of these, or a byte that was typed. */
enum press {
	PRESS_ENTER = 256,
	PRESS_ESCAPE,
	PRESS_ERASE,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_HELP,
};

/* One table on the screen. */
struct pane {
	const struct entries *entries;
	const struct column *sort;
	bool is_reversed;
	char filter[FILTER_SIZE];

	const struct entry **rows; /* filtered and sorted; stale after a sample */
	size_t count;
	size_t cursor;
	bool follows_key; /* the user put the cursor on @key, so it moves with that entry */
	u64 key;
	size_t first, page; /* the rows on the screen, as the last layout left them */
};

/* Unless the order is reversed, names and ids rise, and amounts fall. */
static inline bool pane_falls(const struct pane *pane)
{
	return (!column_is_text(pane->sort) && pane->sort->form != FORM_ID) != pane->is_reversed;
}

struct view {
	struct pane panes[PANES];
	enum pane_id owners; /* processes, cgroups or jobs */
	u32 pid;	     /* whose QPs take their place, unless 0 */
	bool ports_alone, shows_help, is_typing, in_bytes;
	u64 interval;
	const char *notice; /* for the bottom of the screen, or NULL */
};

enum reaction {
	REACTION_DRAW,
	REACTION_SAMPLE, /* the model lacks what is now in view */
	REACTION_QUIT
};

/* Give each pane its entries and its first order. */
void view_init(struct view *view, const struct model *model);
void view_free(struct view *view);
/* The pane that keys act on. */
enum pane_id view_focus(const struct view *view);
/* Fill the panes' rows. Due after each sample and each key. */
int view_arrange(struct view *view);

/* keys.c */
enum reaction view_press(struct view *view, int key);
/* Pairs of keys and what they do; NULL ends them. */
extern const char *const key_help[][2];

#endif
