// SPDX-License-Identifier: GPL-2.0-only
/* The tracers' programs, with only those hooks that no data path passes. */
#include "rdma/trace/cm.h"
#include "rdma/trace/mr.h"
#include "rdma/trace/qp.h"
#include "rdma/watch/watch.h"

/* Drivers in software post through write(), and libibverbs does all else by ioctl. */
#define IOCTL_HOOKS NAME_LIST("verb_ioctl_end", "verb_ioctl")

static const struct probe_measure qp_measures[] = {
	{ "changes to QPs", "ib_core", NAME_LIST("modify_end", "modify"), .needs = LAYOUT_QP },
	{ "changes to the QPs of processes", "ib_uverbs", IOCTL_HOOKS, .unless = LAYOUT_QP,
	  .is_if_loaded = true },
	{ "the numbers of processes' QPs", "ib_core", NAME_LIST("command_qp"),
	  .unless = LAYOUT_QP },
	{ "the end of QPs", "ib_core", NAME_LIST("destroy") },
	{ "the end of processes", "ib_core", NAME_LIST("process_end") },
	{ "asynchronous events of processes", "ib_uverbs",
	  NAME_LIST("user_qp_event", "cq_event", "srq_event"), .is_if_loaded = true },
	{ "asynchronous events of kernel QPs", "ib_core", NAME_LIST("kernel_qp_event") },
	{ "port events", "ib_core", NAME_LIST("port_event") },
	{ "changes to GIDs as they happen", "ib_core", NAME_LIST("gid_event") },
	{ "why rdma_sim's QPs fail", "rdma_sim", NAME_LIST("sim_failure"), .is_if_loaded = true },
	{ "why rxe's QPs fail", "rdma_rxe", NAME_LIST("rxe_failure"), .needs = LAYOUT_RXE,
	  .is_if_loaded = true },
	{},
};

static const struct probe_measure cm_measures[] = { CM_ATTEMPT_MEASURES, {} };

static const struct probe_measure mr_measures[] = {
	{ "memory registrations", "ib_uverbs", IOCTL_HOOKS, MEASURE_ESSENTIAL },
	MR_OBSTACLE_MEASURES,
	{},
};

void watch_choose_programs(struct program programs[TRACER_MAX_PROGRAMS])
{
	static const struct qp_settings qp = { .is_recorder = true };
	static const struct cm_settings cm = { .only_failed = true };
	static const struct mr_settings mr = { .only_failed = true, .is_recorder = true };

	programs[0] = qp_program(qp_measures, &qp, watch_take_qp_event);
	programs[0].layout_parts |= LAYOUT_RXE;
	programs[1] = cm_program(cm_measures, &cm, watch_take_cm_event);
	programs[2] = mr_program(mr_measures, &mr, watch_take_mr_event);
}
