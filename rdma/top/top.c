// SPDX-License-Identifier: GPL-2.0-only
/* rdma top: its words, and the loops that sample and draw. */
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "rdma/cli/args.h"
#include "rdma/cli/shape.h"
#include "rdma/top/layout.h"
#include "rdma/top/terminal.h"

#define WARNING_NS (10 * NS_PER_SECOND)

struct top {
	struct model model;
	struct view view;
	u64 count;   /* of intervals to show; 0 for no end */
	u64 samples; /* so far */
	u64 due;     /* the time of the next */
};

/* While the screen is ours, warnings wait here for its bottom line. */
static struct {
	char text[512];
	bool is_new;
	u64 expiry;
} last_warning;

static void keep_warning(const char *message)
{
	snprintf(last_warning.text, sizeof(last_warning.text), "%s", message);
	last_warning.is_new = true;
	last_warning.expiry = clock_now() + WARNING_NS;
}

static void post_warning(struct view *view)
{
	if (last_warning.is_new)
		view->notice = last_warning.text;
	else if (view->notice == last_warning.text && clock_now() > last_warning.expiry)
		view->notice = NULL;
	last_warning.is_new = false;
}

static bool is_done(const struct top *top)
{
	return top->count && top->samples > top->count;
}

static int sample(struct top *top)
{
	const u64 start = clock_now();
	const int err = model_sample(&top->model, top->view.owners, top->view.pid);

	top->samples++;
	/* After a stall, skip what was missed rather than catch up. */
	top->due += top->view.interval;
	if (top->due < start + top->view.interval / 2 || top->due < clock_now())
		top->due = clock_now() + top->view.interval;
	return err;
}

/* Out of turn, for a new view. Its first rates get a whole interval too. */
static int sample_owners(struct top *top)
{
	const int err = model_sample_owners(&top->model, top->view.owners, top->view.pid);

	top->due = clock_now() + top->view.interval;
	return err;
}

static int print_frame(struct top *top, struct writer *out)
{
	const int err = view_arrange(&top->view);
	struct plain_frame plain;

	if (err)
		return err;
	plain_frame_open(&plain, out);
	layout_draw(&plain.frame, &top->view, &top->model);
	return plain_frame_close(&plain);
}

static bool await_sample(const struct top *top)
{
	struct host *host = top->model.session->host;

	return host->wait_until(host, top->due);
}

static int run_plain(struct top *top, struct writer *out)
{
	int err = sample(top);

	while (!err && !is_done(top) && await_sample(top))
		err = sample(top) ?: print_frame(top, out);
	/* A snapshot may have only one frame. */
	return err ?: top->samples == 1 ? print_frame(top, out) : 0;
}

static int draw_screen(struct top *top)
{
	const int err = view_arrange(&top->view);

	if (err)
		return err;
	post_warning(&top->view);
	layout_draw(terminal_begin_frame(), &top->view, &top->model);
	return terminal_end_frame();
}

static int stay_on_last_frame(struct top *top)
{
	top->view.notice = "The snapshot ends here.";
	top->due = clock_now() + top->view.interval;
	return 0;
}

static int interact(struct top *top)
{
	int err = sample(top) ?: draw_screen(top);

	while (!err) {
		const int event = terminal_wait(top->due);
		const enum reaction reaction = event < 0 ? REACTION_DRAW :
							   view_press(&top->view, event);

		if (event == TERMINAL_ENDED || reaction == REACTION_QUIT)
			break;
		if (reaction == REACTION_SAMPLE) {
			err = sample_owners(top);
		} else if (event == TERMINAL_TIME_IS_UP) {
			if (is_done(top))
				break;
			err = await_sample(top) ? sample(top) : stay_on_last_frame(top);
		}
		err = err ?: draw_screen(top);
	}
	return err;
}

static int run_on_terminal(struct top *top)
{
	int err = terminal_open();

	if (err)
		return err;
	warning_set_handler(keep_warning);
	err = interact(top);
	terminal_close();
	return err;
}

static int arg_owners(struct cli *cli, void *target)
{
	static const char *const choices[] = { "process", "cgroup", "job", NULL };
	unsigned int choice;
	const int err = arg_choice(cli, choices, &choice);

	if (!err)
		*(enum pane_id *)target = PANE_PROCESSES + choice;
	return err;
}

int cmd_top(struct cli *cli)
{
	struct top top = { .view = { .owners = PANE_PROCESSES, .interval = NS_PER_SECOND } };
	const struct param params[] = {
		{ "interval", arg_seconds, &top.view.interval },
		{ "count", arg_limit, &top.count },
		{ "by", arg_owners, &top.view.owners },
		{ "pid", arg_process, &top.view.pid },
		{ "dev", arg_device, &cli->scope },
		{},
	};
	int err;

	cli->usage =
		"Usage: rdma top [interval SECONDS] [count N] [by process | job | cgroup] [pid PID] [dev DEV]\n";
	err = args_parse(cli, params);
	if (!err && cli->options.json)
		err = error_set(EINVAL, "top has no JSON form; use 'statistic' or 'usage'");
	err = err					  ?:
		      session_load_devices(&cli->session) ?:
		      model_init(&top.model, &cli->session, cli->scope.device);
	if (!err) {
		top.view.interval = cli->session.host->interval ?: top.view.interval;
		view_init(&top.view, &top.model);
		top.due = clock_now();
		err = terminal_is_usable() ? run_on_terminal(&top) : run_plain(&top, &cli->out);
	}
	view_free(&top.view);
	model_free(&top.model);
	return err;
}
