// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "rdma/top/frame.h"

#define BAR_STEPS 8

/* Step over one character, and return its width. */
static size_t next_width(const char **text)
{
	const char *start = *text;
	char character[sizeof("\U0010ffff")] = {};

	utf8_next(text);
	return text_width(memcpy(character, start, *text - start));
}

/* As much of @text as ends before column @end. */
static void put_until(struct frame *frame, enum style style, const char *text, size_t end)
{
	struct writer *shown = &frame->scratch;
	size_t x = frame->x;

	end = min_u64(end, frame->width);
	shown->length = 0;
	while (*text) {
		const char *start = text;
		const size_t width = next_width(&text);

		if (x + width > end)
			break;
		if (frame->is_ascii && text - start > 1)
			put_repeated(shown, '?', width);
		else
			put_bytes(shown, start, text - start);
		x += width;
	}
	if (x > frame->x && frame->y < frame->height)
		frame->show(frame, style, writer_string(shown));
	frame->x = x;
}

void frame_put(struct frame *frame, enum style style, const char *text)
{
	put_until(frame, style, text, frame->width);
}

void frame_format(struct frame *frame, enum style style, const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	frame_put(frame, style, text);
}

void frame_put_cut(struct frame *frame, enum style style, const char *text, size_t width,
		   bool keep_end)
{
	const char *mark = frame->is_ascii ? "~" : "…";
	size_t needed = text_width(text);

	if (needed <= width) {
		frame_put(frame, style, text);
	} else if (width && keep_end) {
		while (needed >= width)
			needed -= next_width(&text);
		frame_put(frame, style, mark);
		frame_put(frame, style, text);
	} else if (width) {
		put_until(frame, style, text, frame->x + width - 1);
		frame_put(frame, style, mark);
	}
}

void frame_pad(struct frame *frame, enum style style, size_t x)
{
	if (frame_is_plain(frame))
		frame->x = max_u64(frame->x, x);
	while (frame->x < min_u64(x, frame->width))
		put_until(frame, style, "                ", x);
}

/* Unknown is a gap, zero a line on the ground, and anything more a bar. */
static const char *bar(double rate, double peak, unsigned int level, unsigned int levels,
		       bool is_ascii)
{
	static const char *const bars[][BAR_STEPS + 1] = {
		{ " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
		{ " ", ".", ".", ":", ":", "=", "=", "#", "#" },
	};
	unsigned int steps;

	if (isnan(rate))
		return " ";
	if (rate == 0)
		return level ? " " : "_";
	/* One step short of the top, so that the charts of two rows do not merge. */
	steps = max_u64((2 * rate / peak * (levels * BAR_STEPS - 1) + 1) / 2, 1);
	if (steps <= level * BAR_STEPS)
		return " ";
	return bars[is_ascii][min_u64(steps - level * BAR_STEPS, BAR_STEPS)];
}

void frame_put_chart(struct frame *frame, enum style style, const struct history *history,
		     size_t width, unsigned int level, unsigned int levels)
{
	const double peak = history_peak(history, width);

	for (size_t age = width; age--;) {
		const double rate = age < history->count ? history->rates[age] : NAN;

		frame_put(frame, rate == 0 && style == STYLE_CHART ? STYLE_FAINT : style,
			  bar(rate, peak, level, levels, frame->is_ascii));
	}
}

static void show_plain(struct frame *frame, enum style style, const char *text)
{
	struct plain_frame *plain = container_of(frame, struct plain_frame, frame);

	if (frame->y > plain->y) {
		put_repeated(plain->out, '\n', frame->y - plain->y);
		plain->x = 0;
	}
	put_repeated(plain->out, ' ', frame->x - plain->x);
	put_string(plain->out, text);
	plain->x = frame->x + text_width(text);
	plain->y = frame->y;
}

void plain_frame_open(struct plain_frame *plain, struct writer *out)
{
	*plain = (struct plain_frame){
		.frame = { FRAME_ENDLESS, FRAME_ENDLESS, .show = show_plain,
			   .scratch = WRITER_TO_MEMORY },
		.out = out,
	};
}

int plain_frame_close(struct plain_frame *plain)
{
	const int err = writer_status(&plain->frame.scratch);

	writer_free(&plain->frame.scratch);
	put_string(plain->out, "\n\n");
	return err ?: writer_flush(plain->out);
}
