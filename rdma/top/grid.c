// SPDX-License-Identifier: GPL-2.0-only
/* One table, fitted to the width of the frame. */
#include "base/text.h"
#include "rdma/top/layout.h"

#define GAP 2
#define MIN_TEXT_WIDTH 16
#define MIN_HISTORY_WIDTH 10

struct grid {
	struct frame *frame;
	const struct pane *pane;
	const struct column *columns;
	size_t count;
	bool has_focus, in_bytes;
	size_t end;		    /* after the last row that is drawn */
	size_t needs[MAX_COLUMNS];  /* to show all of each cell */
	size_t widths[MAX_COLUMNS]; /* 0 for a column that is left out */
	struct writer text;
};

/* Room for the usual values, so that columns stay put while figures change. */
static size_t usual_width(const struct grid *grid, const struct column *column)
{
	if (column->form == FORM_HISTORY)
		return MIN_HISTORY_WIDTH;
	if (column_is_throughput(column))
		return strlen(grid->in_bytes ? "999.9MiB/s" : "99.9Gb/s");
	if (column->form == FORM_RATE)
		return strlen("99.9k");
	return strlen(column->field->kind == KIND_BYTES ? "999.9MiB" : "999");
}

static bool is_needless(const struct grid *grid, const struct column *column)
{
	if (!column->is_rare || column == grid->pane->sort || frame_is_plain(grid->frame))
		return false;
	for (size_t i = 0; i < grid->pane->count; i++)
		if (entry_knows(grid->pane->rows[i], column))
			return false;
	return true;
}

static size_t measure(struct grid *grid, const struct column *column)
{
	const struct pane *pane = grid->pane;
	size_t width = max_u64(usual_width(grid, column),
			       strlen(column->heading) + (column == pane->sort));

	if (is_needless(grid, column))
		return 0;
	/* Plain frames follow one another, and so are their own history. */
	if (column->form == FORM_HISTORY)
		return frame_is_plain(grid->frame) ? 0 : width;
	for (size_t i = pane->first; i < grid->end; i++)
		width = max_u64(width, text_width(entry_text(pane->rows[i], column, grid->in_bytes,
							     &grid->text)));
	return width;
}

static unsigned int rank_of(const struct grid *grid, const struct column *column)
{
	const struct pane *pane = grid->pane;

	if (column == pane->sort)
		return 0;
	for (size_t i = 0; column->is_urgent && i < pane->count; i++)
		if (entry_number(pane->rows[i], column) > 0)
			return 1;
	return column->rank;
}

/* By rank until one does not fit, with long names cut. Returns the room that is left. */
static size_t choose_columns(struct grid *grid)
{
	const size_t longest = max_u64(MIN_TEXT_WIDTH, grid->frame->width / 3);
	size_t room = grid->frame->width + GAP;
	unsigned int ranks[MAX_COLUMNS];

	for (size_t i = 0; i < grid->count; i++)
		ranks[i] = rank_of(grid, &grid->columns[i]);
	for (unsigned int rank = 0; rank < MAX_COLUMNS; rank++) {
		for (size_t i = 0; i < grid->count; i++) {
			const struct column *column = &grid->columns[i];
			size_t width = grid->needs[i];

			if (ranks[i] != rank || !width)
				continue;
			if (column_is_text(column))
				width = min_u64(width, rank ? 2 * MIN_TEXT_WIDTH : longest);
			if (frame_is_plain(grid->frame))
				width = grid->needs[i];
			if (width + GAP > room)
				return room;
			grid->widths[i] = width;
			room -= width + GAP;
		}
	}
	return room;
}

/* What is left goes to the names that were cut, and then to the history. */
static void fit(struct grid *grid)
{
	const struct column *columns = grid->columns;
	size_t room;

	for (size_t i = 0; i < grid->count; i++)
		grid->needs[i] = measure(grid, &columns[i]);
	room = choose_columns(grid);
	for (size_t i = 0; i < grid->count; i++) {
		const size_t most = columns[i].form == FORM_HISTORY ? HISTORY_LENGTH :
								      grid->needs[i];
		const size_t more = grid->widths[i] ? min_u64(most - grid->widths[i], room) : 0;

		grid->widths[i] += more;
		room -= more;
	}
}

static void put_aligned(struct frame *frame, enum style style, const struct column *column,
			const char *text, size_t width)
{
	const size_t end = frame->x + width;

	if (!column_is_text(column) && column->form != FORM_HISTORY)
		frame_pad(frame, style, end - min_u64(text_width(text), width));
	frame_put_cut(frame, style, text, end - frame->x, column->form == FORM_PATH);
	frame_pad(frame, style, end);
}

static void draw_heading(struct grid *grid, const struct column *column, size_t width)
{
	static const char *const arrows[][2] = { { "▲", "▼" }, { "^", "v" } };
	const bool is_sorted = column == grid->pane->sort && grid->has_focus;

	grid->text.length = 0;
	put_string(&grid->text, column->heading);
	put_string(&grid->text,
		   is_sorted ? arrows[grid->frame->is_ascii][pane_falls(grid->pane)] : "");
	put_aligned(grid->frame, is_sorted ? STYLE_SORTED : STYLE_HEADING, column,
		    writer_string(&grid->text), width);
}

static enum style cell_style(const struct column *column, const struct entry *entry)
{
	if (!entry_knows(entry, column))
		return STYLE_FAINT;
	if (column->role == ROLE_STATE && entry->health != HEALTH_NEUTRAL)
		return entry->health == HEALTH_GOOD ? STYLE_GOOD : STYLE_BAD;
	if (column->is_alarming && entry_number(entry, column) > 0)
		return STYLE_BAD;
	if (column_is_throughput(column) && entry_number(entry, column) > 0)
		return STYLE_STRONG;
	return STYLE_PLAIN;
}

static void draw_cell(struct grid *grid, const struct column *column, const struct entry *entry,
		      size_t width, bool is_chosen)
{
	if (column->form == FORM_HISTORY)
		frame_put_chart(grid->frame, is_chosen ? STYLE_CHOSEN : STYLE_CHART, entry->history,
				width, 0, 1);
	else
		put_aligned(grid->frame, is_chosen ? STYLE_CHOSEN : cell_style(column, entry),
			    column, entry_text(entry, column, grid->in_bytes, &grid->text), width);
}

/* Without an @entry, the headings. */
static void draw_line(struct grid *grid, const struct entry *entry, enum style ground)
{
	struct frame *frame = grid->frame;

	for (size_t i = 0; i < grid->count; i++) {
		const struct column *column = &grid->columns[i];

		if (!grid->widths[i])
			continue;
		frame_pad(frame, ground, frame->x ? frame->x + GAP : 0);
		if (entry)
			draw_cell(grid, column, entry, grid->widths[i], ground == STYLE_CHOSEN);
		else
			draw_heading(grid, column, grid->widths[i]);
	}
	frame_pad(frame, ground, frame->width);
	frame_next_line(frame);
}

static void scroll_to_cursor(struct pane *pane, size_t lines)
{
	pane->page = lines;
	pane->first = min_u64(pane->first, pane->count - min_u64(lines, pane->count));
	pane->first = min_u64(pane->first, pane->cursor);
	if (lines && pane->cursor >= pane->first + lines)
		pane->first = pane->cursor + 1 - lines;
}

void grid_draw(struct frame *frame, struct view *view, enum pane_id id, size_t lines)
{
	struct pane *pane = &view->panes[id];
	struct grid grid = {
		.frame = frame,
		.pane = pane,
		.columns = pane->entries->columns.list,
		.count = pane->entries->columns.count,
		.has_focus = id == view_focus(view) && !frame_is_plain(frame),
		.in_bytes = view->in_bytes,
		.text = WRITER_TO_MEMORY,
	};

	if (grid.has_focus)
		scroll_to_cursor(pane, lines);
	else
		pane->first = 0;
	grid.end = min_u64(pane->first + lines, pane->count);
	fit(&grid);
	draw_line(&grid, NULL, STYLE_HEADING);
	for (size_t i = pane->first; i < grid.end; i++)
		draw_line(&grid, pane->rows[i],
			  grid.has_focus && i == pane->cursor ? STYLE_CHOSEN : STYLE_PLAIN);
	writer_free(&grid.text);
}
