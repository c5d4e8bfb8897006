// SPDX-License-Identifier: GPL-2.0-only
#include <time.h>

#include "base/array.h"
#include "base/text.h"
#include "out/text.h"
#include "rdma/top/layout.h"

#define CHART_LEVELS 7
#define CHART_GAP 4
/* The charts appear when they leave this many lines to the lower table. */
#define LINES_BEFORE_CHARTS 22

static const char *const captions[PANES] = { "Ports", "Processes", "Cgroups", "Jobs", "QPs" };

static const char *const legend[] = {
	"A dash is a figure that is unknown: not counted, or seen only once so far.",
	"HISTORY is TX plus RX, scaled to its own peak; packets if bytes are unknown.",
	"A process has traffic of its own once all its QPs have counter sets, as after",
	"    rdma statistic qp set link DEV/PORT auto type,pid on",
	"SET_TX and SET_RX are of the whole counter set CNTN, and stand at its first QP.",
};

static size_t lines_left(const struct frame *frame, size_t reserved)
{
	return frame->height - min_u64(frame->y + reserved, frame->height);
}

/* In at most @width columns. */
static void put_foreign(struct frame *frame, enum style style, const char *text, size_t width,
			bool keep_end)
{
	struct writer escaped = WRITER_TO_MEMORY;

	put_line_escaped(&escaped, text);
	frame_put_cut(frame, style, writer_string(&escaped), width, keep_end);
	writer_free(&escaped);
}

/* At the right edge, if there is room. */
static void put_aside(struct frame *frame, const char *text)
{
	if (frame_is_plain(frame) || frame->x + strlen(text) + 2 > frame->width)
		return;
	frame_pad(frame, STYLE_PLAIN, frame->width - strlen(text));
	frame_put(frame, STYLE_FAINT, text);
}

static void draw_title(struct frame *frame, const struct view *view, const struct model *model)
{
	const struct entries *ports = &model->entries[PANE_PORTS];
	struct writer interval = WRITER_TO_MEMORY;
	struct host_identity host;
	size_t active = 0;
	char clock[32];

	for (size_t i = 0; i < ports->count; i++)
		active += ports->list[i].health == HEALTH_GOOD;
	model->session->host->identify(model->session->host, &host);
	strftime(clock, sizeof(clock), frame_is_plain(frame) ? "%F %T" : "%T",
		 localtime(&host.time));
	put_duration(&interval, view->interval);

	frame_put(frame, STYLE_STRONG, "rdma top  ");
	put_foreign(frame, STYLE_PLAIN, host.name, frame->width / 3, false);
	frame_format(frame, STYLE_PLAIN, "  %s  every %s  ", clock, writer_string(&interval));
	frame_format(frame, active < ports->count ? STYLE_NOTICE : STYLE_PLAIN,
		     "%zu of %zu ports active", active, ports->count);
	frame_next_line(frame);
	writer_free(&interval);
}

static bool counts_bytes(const struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		if (entry_cell(&entries->list[i], entries->columns.by_role[ROLE_TX])->is_present)
			return true;
	return false;
}

static void put_chart_title(struct frame *frame, const char *name, const struct history *history,
			    size_t width, bool in_bytes)
{
	struct writer text = WRITER_TO_MEMORY;

	put_format(&text, "%s ", name);
	put_throughput(&text, history->rates[0], in_bytes);
	frame_put(frame, STYLE_STRONG, writer_string(&text));
	text.length = 0;
	put_throughput(&text, history_peak(history, width), in_bytes);
	frame_format(frame, STYLE_FAINT, "  peak %s", writer_string(&text));
	writer_free(&text);
}

static void draw_charts(struct frame *frame, const struct view *view, const struct model *model)
{
	const size_t half = (frame->width + CHART_GAP) / 2;
	const size_t width = min_u64(half - min_u64(half, CHART_GAP), HISTORY_LENGTH);

	frame_next_line(frame);
	put_chart_title(frame, "Total TX", &model->tx, width, view->in_bytes);
	frame_pad(frame, STYLE_PLAIN, half);
	put_chart_title(frame, "Total RX", &model->rx, width, view->in_bytes);
	frame_next_line(frame);
	for (unsigned int level = CHART_LEVELS; level--;) {
		frame_put_chart(frame, STYLE_CHART, &model->tx, width, level, CHART_LEVELS);
		frame_pad(frame, STYLE_PLAIN, half);
		frame_put_chart(frame, STYLE_GOOD, &model->rx, width, level, CHART_LEVELS);
		frame_next_line(frame);
	}
}

/* They take at most half of the screen. */
static void draw_ports(struct frame *frame, struct view *view, const struct model *model)
{
	const struct entries *all = &model->entries[PANE_PORTS];
	const size_t count = view->panes[PANE_PORTS].count;
	const size_t most = max_u64(lines_left(frame, 5) / 2, 1);
	const size_t shown = count > most ? most - 1 : count;

	grid_draw(frame, view, PANE_PORTS, shown);
	if (!all->count)
		frame_put(frame, STYLE_NOTICE, "There is no RDMA device.");
	else if (shown < all->count)
		frame_format(frame, STYLE_FAINT, "and %zu more: press p", all->count - shown);
	if (frame->x)
		frame_next_line(frame);
	if (!frame_is_plain(frame) && counts_bytes(all) &&
	    lines_left(frame, CHART_LEVELS + 2) >= LINES_BEFORE_CHARTS)
		draw_charts(frame, view, model);
	frame_next_line(frame);
}

static void put_process(struct frame *frame, const struct entries *processes, u32 pid)
{
	const struct column *name = processes->columns.by_role[ROLE_NAME];
	struct writer text = WRITER_TO_MEMORY;

	frame_format(frame, STYLE_STRONG, " of %u", pid);
	array_for_each(process, processes->list, processes->count) {
		if (process->id == pid && entry_knows(process, name)) {
			frame_put(frame, STYLE_STRONG, " ");
			frame_put(frame, STYLE_STRONG, entry_text(process, name, false, &text));
		}
	}
	writer_free(&text);
}

static void draw_caption(struct frame *frame, const struct view *view, const struct model *model)
{
	const enum pane_id focus = view_focus(view);
	const struct entries *all = &model->entries[focus];
	const struct pane *pane = &view->panes[focus];

	frame_put(frame, STYLE_STRONG, captions[focus]);
	if (focus == PANE_QPS)
		put_process(frame, &model->entries[PANE_PROCESSES], view->pid);
	if (*pane->filter) {
		frame_format(frame, STYLE_NOTICE, ": %zu of %zu match ", pane->count, all->count);
		put_foreign(frame, STYLE_NOTICE, pane->filter, frame->width / 2, false);
	} else {
		frame_format(frame, STYLE_PLAIN, ": %zu", all->count);
	}
	if (focus != PANE_PORTS && all->count && !counts_bytes(all))
		put_aside(frame, "traffic needs QP counters: press ?");
	frame_next_line(frame);
}

static void draw_help(struct frame *frame)
{
	frame_next_line(frame);
	for (size_t i = 0; key_help[i][0] && lines_left(frame, 1); i++) {
		frame_format(frame, STYLE_STRONG, "  %-16s", key_help[i][0]);
		frame_put(frame, STYLE_PLAIN, key_help[i][1]);
		frame_next_line(frame);
	}
	frame_next_line(frame);
	for (size_t i = 0; i < ARRAY_SIZE(legend) && lines_left(frame, 1); i++) {
		frame_format(frame, STYLE_PLAIN, "  %s", legend[i]);
		frame_next_line(frame);
	}
}

static void put_hint(struct frame *frame, const char *key, const char *action)
{
	if (frame->x + strlen(key) + 1 + strlen(action) > frame->width)
		return;
	frame_put(frame, STYLE_STRONG, key);
	frame_format(frame, STYLE_FAINT, " %s  ", action);
}

static void put_hints(struct frame *frame, const struct view *view)
{
	const enum pane_id focus = view_focus(view);

	put_hint(frame, "q", "quit");
	put_hint(frame, "?", "help");
	put_hint(frame, "/", "filter");
	put_hint(frame, "< >", "sort");
	if (focus == PANE_PORTS || focus == PANE_QPS) {
		put_hint(frame, "Esc", "back");
	} else {
		if (focus == PANE_PROCESSES)
			put_hint(frame, "Enter", "QPs");
		put_hint(frame, "J", focus == PANE_JOBS ? "processes" : "jobs");
		put_hint(frame, "c", focus == PANE_CGROUPS ? "processes" : "cgroups");
		put_hint(frame, "p", "ports");
	}
	put_hint(frame, "u", view->in_bytes ? "bits" : "bytes");
}

static void draw_footer(struct frame *frame, const struct view *view)
{
	frame->y = frame->height - 1;
	if (view->shows_help) {
		put_hint(frame, "Any key", "goes back");
	} else if (view->is_typing) {
		frame_put(frame, STYLE_STRONG, "Filter: ");
		put_foreign(frame, STYLE_PLAIN, view->panes[view_focus(view)].filter,
			    frame->width / 2, true);
		frame_put(frame, STYLE_CHOSEN, " ");
		put_aside(frame, "Enter keeps it, Esc drops it");
	} else if (view->notice) {
		put_foreign(frame, STYLE_NOTICE, view->notice, frame->width, false);
	} else {
		put_hints(frame, view);
	}
}

void layout_draw(struct frame *frame, struct view *view, const struct model *model)
{
	draw_title(frame, view, model);
	if (view->shows_help) {
		draw_help(frame);
	} else {
		if (!view->ports_alone)
			draw_ports(frame, view, model);
		draw_caption(frame, view, model);
		grid_draw(frame, view, view_focus(view), lines_left(frame, 2));
	}
	if (!frame_is_plain(frame) && frame->y < frame->height)
		draw_footer(frame, view);
}
