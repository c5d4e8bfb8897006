/* SPDX-License-Identifier: GPL-2.0-only */
/* Where everything goes in a frame. */
#ifndef RDMA_TOP_LAYOUT_H
#define RDMA_TOP_LAYOUT_H

#include "rdma/top/frame.h"
#include "rdma/top/view.h"

/* Scrolls the view's panes, to keep their cursors in sight. */
void layout_draw(struct frame *frame, struct view *view, const struct model *model);

/* grid.c: a heading and up to @lines rows of a pane, in the columns that fit. */
void grid_draw(struct frame *frame, struct view *view, enum pane_id id, size_t lines);

#endif
