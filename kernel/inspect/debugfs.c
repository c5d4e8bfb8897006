// SPDX-License-Identifier: GPL-2.0-only
/* Faults to order, through a folder in debugfs for each device. */
#include <linux/debugfs.h>
#include <linux/rtnetlink.h>
#include <linux/sched/signal.h>

#include "inspect/inspect.h"
#include "qp/qp.h"

static struct dentry *root;

/* As hardware does on an internal error. QPs 0 and 1 are the first port's. */
static int fail_qp(void *ibdev, u64 qpn)
{
	struct sim_qp *qp = qpn <= SIM_MAX_INDEX ? sim_qp_get(sim_port(ibdev, 1), qpn) : NULL;
	bool was_sound;

	if (!qp)
		return -ENOENT;

	sim_qp_lock_halves(qp);
	was_sound = sim_qp_state(qp) != IB_QPS_ERR;
	sim_qp_fail(qp, RDMA_SIM_ERR_INJECTED, IB_WC_SUCCESS);
	if (was_sound)
		sim_qp_event(qp, IB_EVENT_QP_FATAL);
	sim_qp_unlock_halves(qp);
	sim_qp_put(qp);
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(fail_qp_fops, NULL, fail_qp, "%llu\n");

static int force_port(struct ib_device *ibdev, u64 num, bool down)
{
	if (!num || num > ibdev->phys_port_cnt)
		return -ENOENT;
	/* Whoever removes this file waits for us, and may be waited for under RTNL. */
	if (!rtnl_trylock())
		return restart_syscall();
	WRITE_ONCE(sim_port(ibdev, num)->faults.forced_down, down);
	sim_ports_follow_carrier(ibdev);
	rtnl_unlock();
	return 0;
}

static int port_down(void *ibdev, u64 num)
{
	return force_port(ibdev, num, true);
}

static int port_up(void *ibdev, u64 num)
{
	return force_port(ibdev, num, false);
}

DEFINE_DEBUGFS_ATTRIBUTE(port_down_fops, NULL, port_down, "%llu\n");
DEFINE_DEBUGFS_ATTRIBUTE(port_up_fops, NULL, port_up, "%llu\n");

static int get_percent(void *port, u64 *percent)
{
	*percent = READ_ONCE(((struct sim_port *)port)->faults.congestion_percent);
	return 0;
}

static int set_percent(void *port, u64 percent)
{
	if (percent > 100)
		return -EINVAL;
	WRITE_ONCE(((struct sim_port *)port)->faults.congestion_percent, percent);
	return 0;
}

static int get_class(void *port, u64 *class)
{
	*class = READ_ONCE(((struct sim_port *)port)->faults.congestion_class);
	return 0;
}

static int set_class(void *data, u64 class)
{
	struct sim_port *port = data;

	if ((s64) class != SIM_ANY_CLASS && class > (port->cable ? SIM_SL_MASK : U8_MAX))
		return -EINVAL;
	WRITE_ONCE(port->faults.congestion_class, class);
	return 0;
}

static int get_rate(void *port, u64 *gbps)
{
	*gbps = sim_port_rate(port)->gbps;
	return 0;
}

static int set_rate(void *port, u64 gbps)
{
	return sim_port_set_rate(port, gbps);
}

static int add_symbol_errors(void *port, u64 count)
{
	if (count > U32_MAX)
		return -EINVAL;
	atomic64_add(count, &((struct sim_port *)port)->counters.link.symbol_errors);
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(percent_fops, get_percent, set_percent, "%llu\n");
DEFINE_DEBUGFS_ATTRIBUTE_SIGNED(class_fops, get_class, set_class, "%lld\n");
DEFINE_DEBUGFS_ATTRIBUTE(rate_fops, get_rate, set_rate, "%llu\n");
DEFINE_DEBUGFS_ATTRIBUTE(symbol_errors_fops, NULL, add_symbol_errors, "%llu\n");

static void add_port(struct dentry *ports, struct sim_port *port)
{
	char name[sizeof("4294967295")];
	struct dentry *folder;

	snprintf(name, sizeof(name), "%u", port->num);
	folder = debugfs_create_dir(name, ports);
	debugfs_create_file_unsafe("congestion_percent", 0600, folder, port, &percent_fops);
	debugfs_create_file_unsafe("congestion_class", 0600, folder, port, &class_fops);
	debugfs_create_file_unsafe("rate_gbps", 0600, folder, port, &rate_fops);
	debugfs_create_file_unsafe("symbol_errors", 0200, folder, port, &symbol_errors_fops);
}

static void add_switches(struct dentry *folder, struct sim_faults *faults)
{
	for (int kind = 0; kind < SIM_OBJECTS; kind++) {
		char name[32];

		snprintf(name, sizeof(name), "fail_nth_%s", sim_object_names[kind]);
		debugfs_create_atomic_t(name, 0600, folder, &faults->fail_nth[kind]);
	}
	debugfs_create_atomic_t("drop_completions", 0600, folder, &faults->drop_completions);
	debugfs_create_u32("completion_delay_us", 0600, folder, &faults->completion_delay_us);
	debugfs_create_bool("refuse_bind", 0600, folder, &faults->refuse_bind);
}

static int add_folder(struct ib_device *ibdev)
{
	struct dentry *folder, *ports;
	u32 num;

	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;

	folder = debugfs_create_dir(dev_name(&ibdev->dev), root);
	debugfs_create_file_unsafe("fail_qp", 0200, folder, ibdev, &fail_qp_fops);
	debugfs_create_file_unsafe("port_down", 0200, folder, ibdev, &port_down_fops);
	debugfs_create_file_unsafe("port_up", 0200, folder, ibdev, &port_up_fops);
	add_switches(folder, &to_sim_device(ibdev)->faults);
	ports = debugfs_create_dir("ports", folder);
	rdma_for_each_port(ibdev, num)
		add_port(ports, sim_port(ibdev, num));
	to_sim_device(ibdev)->debugfs = folder;
	return 0;
}

/* Waits for those who are writing to its files. */
static void remove_folder(struct ib_device *ibdev, void *unused)
{
	debugfs_remove(to_sim_device(ibdev)->debugfs);
}

static void rename_folder(struct ib_device *ibdev, void *unused)
{
	remove_folder(ibdev, NULL);
	add_folder(ibdev);
}

/* ib_core tells its clients of a new name, but not the driver. */
static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_folder,
	.remove = remove_folder,
	.rename = rename_folder,
};

int sim_debugfs_init(void)
{
	int err;

	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = ib_register_client(&client);
	if (err)
		debugfs_remove(root);
	return err;
}

void sim_debugfs_exit(void)
{
	ib_unregister_client(&client);
	debugfs_remove(root);
}
