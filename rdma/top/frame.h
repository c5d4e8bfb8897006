/* SPDX-License-Identifier: GPL-2.0-only */
/* Something to draw on, line by line and from left to right: a terminal, or plain text. */
#ifndef RDMA_TOP_FRAME_H
#define RDMA_TOP_FRAME_H

#include "base/writer.h"
#include "rdma/top/entry.h"

#define FRAME_ENDLESS (SIZE_MAX / 4)

enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_GOOD,
	STYLE_BAD,
	STYLE_NOTICE,
	STYLE_CHART,
	STYLE_HEADING,
	STYLE_SORTED,
	STYLE_CHOSEN,
	STYLES
};

struct frame {
	size_t width, height;
	bool is_ascii;
	size_t x, y;
	/* Show @text, which fits, at @x and @y. */
	void (*show)(struct frame *frame, enum style style, const char *text);
	struct writer scratch;
};

/* A plain frame has room for everything, and nobody to press keys. */
static inline bool frame_is_plain(const struct frame *frame)
{
	return frame->height == FRAME_ENDLESS;
}

static inline void frame_next_line(struct frame *frame)
{
	frame->x = 0;
	frame->y++;
}

/* @text is valid UTF-8 without control characters. What passes the edge is lost. */
void frame_put(struct frame *frame, enum style style, const char *text);
__printf(3, 4) void frame_format(struct frame *frame, enum style style, const char *format, ...);
/* In at most @width columns, with a mark where its start or its end was cut. */
void frame_put_cut(struct frame *frame, enum style style, const char *text, size_t width,
		   bool keep_end);
/* Spaces up to column @x. */
void frame_pad(struct frame *frame, enum style style, size_t x);
/*
 * Line @level, from the bottom, of a bar chart of @levels lines. Its right edge
 * is now, and its top the peak of what it shows.
 */
void frame_put_chart(struct frame *frame, enum style style, const struct history *history,
		     size_t width, unsigned int level, unsigned int levels);

struct plain_frame {
	struct frame frame;
	struct writer *out;
	size_t x, y; /* how far @out has come */
};

void plain_frame_open(struct plain_frame *plain, struct writer *out);
int plain_frame_close(struct plain_frame *plain);

#endif
