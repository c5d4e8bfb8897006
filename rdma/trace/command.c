// SPDX-License-Identifier: GPL-2.0-only
#include "rdma/trace/tracer.h"

static const char usage[] =
	"Usage: rdma trace cq [cqn N] [slower TIME] [WORDS]\n"
	"       rdma trace cm [port PORT] [addr ADDRESS] [failed] [WORDS]\n"
	"       rdma trace qp [failed] [WORDS]\n"
	"       rdma trace mr [failed] [WORDS]\n"
	"       rdma trace verbs [failed] [slower TIME] [WORDS]\n"
	"       rdma trace wr [all] [slower TIME] [WORDS]\n"
	"WORDS: [dev DEV] [pid PID] [job ID] [events] [interval SECONDS]\n"
	"       [duration SECONDS] [perfetto FILE] [-- COMMAND...]\n"
	"\n"
	"  cq     wake-up latency, batch sizes and handler time of each CQ\n"
	"  cm     each attempt to connect: its phases, and why it failed\n"
	"  qp     state changes, failed modifications and asynchronous errors\n"
	"  mr     size and latency of registrations, and why they are refused\n"
	"  verbs  calls and latency of every control verb, and why one fails\n"
	"  wr     time from post to poll on each QP, also if it is busy-polled\n"
	"\n"
	"TIME is in microseconds, or has a unit, as in 1.5ms.\n"
	"Tracing stops after the duration, when COMMAND ends, or on Ctrl-C.\n";

int cmd_trace(struct cli *cli)
{
	static const struct command commands[] = {
		{ "help", cmd_help }, { "cq", trace_cq },
		{ "cm", trace_cm },   { "qp", trace_qp },
		{ "mr", trace_mr },   { "verbs", trace_verbs },
		{ "wr", trace_wr },   {},
	};

	cli->usage = usage;
	return menu_run(cli, commands, cmd_help);
}
