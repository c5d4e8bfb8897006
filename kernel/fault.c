// SPDX-License-Identifier: GPL-2.0-only
/* Faults to order, through a folder in debugfs for each device. */
#include <linux/debugfs.h>

#include "qp.h"

static struct dentry *root;

/* As hardware does on an internal error. QP 1 is the first port's. */
static int fail_qp(void *ibdev, u64 qpn)
{
	struct sim_qp *qp = qpn <= SIM_MAX_INDEX ? sim_qp_get(sim_port(ibdev, 1), qpn) : NULL;
	bool was_sound;

	if (!qp)
		return -ENOENT;

	mutex_lock(&qp->req.lock);
	mutex_lock(&qp->resp.lock);
	was_sound = sim_qp_state(qp) != IB_QPS_ERR;
	sim_qp_blame(qp, RDMA_SIM_ERR_INJECTED, IB_WC_SUCCESS);
	sim_qp_fail(qp, IB_QPS_ERR);
	if (was_sound)
		sim_qp_event(qp, IB_EVENT_QP_FATAL);
	mutex_unlock(&qp->resp.lock);
	mutex_unlock(&qp->req.lock);
	sim_qp_put(qp);
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(fail_qp_fops, NULL, fail_qp, "%llu\n");

static int add_folder(struct ib_device *ibdev)
{
	struct dentry *folder;

	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;

	folder = debugfs_create_dir(dev_name(&ibdev->dev), root);
	debugfs_create_file_unsafe("fail_qp", 0200, folder, ibdev, &fail_qp_fops);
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

int sim_fault_init(void)
{
	int err;

	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = ib_register_client(&client);
	if (err)
		debugfs_remove(root);
	return err;
}

void sim_fault_exit(void)
{
	ib_unregister_client(&client);
	debugfs_remove(root);
}
