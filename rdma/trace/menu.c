// SPDX-License-Identifier: GPL-2.0-only
#include "rdma/trace/tracer.h"

static const char usage[] = "Usage: rdma trace cq [duration SECONDS] [-- COMMAND...]\n"
			    "\n"
			    "  cq  wake-ups, completions and wake-up latency of each kernel CQ\n"
			    "\n"
			    "Tracing stops after the duration, when COMMAND ends, or on Ctrl-C.\n";

int cmd_trace(struct cli *cli)
{
	static const struct command commands[] = {
		{ "help", cmd_help }, { "cq", trace_cq }, { "cm", trace_cm },
		{ "qp", trace_qp },   { "mr", trace_mr }, {},
	};

	cli->usage = usage;
	return menu_run(cli, commands, cmd_help);
}
