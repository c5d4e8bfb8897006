// SPDX-License-Identifier: GPL-2.0-only
/* The module, and how devices come and go. */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "device.h"
#include "inspect/inspect.h"
#include "qp/qp.h"

/* Regions and windows share the keys, and each kind has its reserve. */
#define MAX_MAX_OBJECTS (SIM_MAX_INDEX / 2 - SIM_KERNEL_RESERVE)

struct workqueue_struct *sim_kernel_wq, *sim_user_wq, *sim_pager_wq;

static unsigned int ports = 1;

static int set_ports(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, SIM_MAX_PORTS);
}

static const struct kernel_param_ops ports_ops = {
	.set = set_ports,
	.get = param_get_uint,
};

module_param_cb(ports, &ports_ops, &ports, 0644);
MODULE_PARM_DESC(ports, "Ports of the next device added, 1 to " __stringify(SIM_MAX_PORTS));

static unsigned int max_qp = SIM_MAX_OBJECTS;

static int set_max_qp(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, SIM_MAX_QP);
}

static const struct kernel_param_ops max_qp_ops = {
	.set = set_max_qp,
	.get = param_get_uint,
};

module_param_cb(max_qp, &max_qp_ops, &max_qp, 0644);
MODULE_PARM_DESC(max_qp, "QPs that the next device added can hold, besides each port's QP 0 and 1");

static unsigned int max_objects = SIM_MAX_OBJECTS;

static int set_max_objects(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, MAX_MAX_OBJECTS);
}

static const struct kernel_param_ops max_objects_ops = {
	.set = set_max_objects,
	.get = param_get_uint,
};

module_param_cb(max_objects, &max_objects_ops, &max_objects, 0644);
MODULE_PARM_DESC(max_objects, "Objects of each other kind that the next device added can hold");

/* Nests inside RTNL, so it is never held while a device registers or unregisters. */
static DEFINE_MUTEX(devices_lock);
static LIST_HEAD(devices);

static struct sim_device *find_device(const struct net_device *netdev)
{
	struct sim_device *dev;

	lockdep_assert_held(&devices_lock);
	list_for_each_entry(dev, &devices, node)
		if (dev->ports[0].netdev == netdev)
			return dev;
	return NULL;
}

static int claim_netdev(struct sim_device *dev, const struct sim_link_layer *layer)
{
	int err;

	mutex_lock(&devices_lock);
	err = find_device(dev->ports[0].netdev) ? -EEXIST : sim_device_attach(dev, layer);
	if (!err)
		list_add_tail(&dev->node, &devices);
	mutex_unlock(&devices_lock);
	return err;
}

/* Every way out ends here, including the unloading of rdma_rxe, whose driver id we share. */
static void sim_dealloc_driver(struct ib_device *ibdev)
{
	struct sim_device *dev = to_sim_device(ibdev);

	mutex_lock(&devices_lock);
	list_del(&dev->node);
	sim_device_cleanup(dev);
	mutex_unlock(&devices_lock);
}

static const struct ib_device_ops module_ops = {
	.owner = THIS_MODULE,
	.dealloc_driver = sim_dealloc_driver,
};

static int add_device(const char *name, struct net_device *netdev,
		      const struct sim_link_layer *layer)
{
	struct sim_device *dev;
	int err;

	dev = sim_device_alloc(netdev, READ_ONCE(ports), READ_ONCE(max_qp), READ_ONCE(max_objects));
	if (!dev)
		return -ENOMEM;
	ib_set_device_ops(&dev->ibdev, &module_ops);

	err = claim_netdev(dev, layer);
	if (!err)
		err = ib_register_device(&dev->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	return err;
}

static int add_roce_device(const char *name, struct net_device *netdev)
{
	return add_device(name, netdev, &sim_roce);
}

static int add_infiniband_device(const char *name, struct net_device *netdev)
{
	return add_device(name, netdev, &sim_infiniband);
}

static struct rdma_link_ops roce_link = {
	.type = "sim",
	.newlink = add_roce_device,
};

static struct rdma_link_ops infiniband_link = {
	.type = "simib",
	.newlink = add_infiniband_device,
};

static void follow_netdev(struct sim_device *dev, struct net_device *netdev, unsigned long event)
{
	switch (event) {
	case NETDEV_UNREGISTER:
		/* A netdev that only changes namespace stays registered. */
		if (netdev->reg_state != NETREG_REGISTERED)
			ib_unregister_device_queued(&dev->ibdev);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		sim_ports_follow_carrier(&dev->ibdev);
		break;
	}
}

/*
 * A device that is not registered just now misses the event. Its ports catch up
 * when it is enabled, and NETDEV_UNREGISTER is repeated while we hold the netdev.
 */
static int sim_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct sim_device *dev;

	mutex_lock(&devices_lock);
	dev = find_device(netdev);
	if (dev && ib_device_try_get(&dev->ibdev)) {
		follow_netdev(dev, netdev, event);
		ib_device_put(&dev->ibdev);
	}
	mutex_unlock(&devices_lock);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = sim_netdev_event,
};

static struct sim_device *get_any_device(void)
{
	struct sim_device *dev;

	mutex_lock(&devices_lock);
	dev = list_first_entry_or_null(&devices, struct sim_device, node);
	if (dev)
		get_device(&dev->ibdev.dev);
	mutex_unlock(&devices_lock);
	return dev;
}

static int create_workqueues(void)
{
	/* Storage consumers write dirty pages back through this one. */
	sim_kernel_wq = alloc_workqueue("rdma_sim", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	sim_user_wq = alloc_workqueue("rdma_sim_user", WQ_UNBOUND, 0);
	sim_pager_wq = alloc_workqueue("rdma_sim_pager", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return sim_kernel_wq && sim_user_wq && sim_pager_wq ? 0 : -ENOMEM;
}

static void destroy_workqueues(void)
{
	struct workqueue_struct *const all[] = { sim_kernel_wq, sim_user_wq, sim_pager_wq };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i])
			destroy_workqueue(all[i]);
}

static int __init sim_init(void)
{
	int err;

	err = create_workqueues();
	if (err)
		goto err_workqueue;
	err = sim_debugfs_init();
	if (err)
		goto err_workqueue;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto err_debugfs;
	sim_subnet_init(sim_deliver_packet);
	rdma_link_register(&roce_link);
	rdma_link_register(&infiniband_link);
	return 0;

err_debugfs:
	sim_debugfs_exit();
err_workqueue:
	destroy_workqueues();
	return err;
}

static void __exit sim_exit(void)
{
	struct sim_device *dev;

	rdma_link_unregister(&infiniband_link);
	rdma_link_unregister(&roce_link);
	/* ib_unregister_driver() would take rxe's devices too. */
	while ((dev = get_any_device())) {
		ib_unregister_device(&dev->ibdev);
		put_device(&dev->ibdev.dev);
	}
	unregister_netdevice_notifier(&netdev_notifier);
	sim_debugfs_exit();
	destroy_workqueues();
	/* Another task may still be on its way out of sim_dealloc_driver(). */
	synchronize_rcu_tasks();
}

module_init(sim_init);
module_exit(sim_exit);

MODULE_DESCRIPTION("Simulated RDMA device");
MODULE_LICENSE("GPL");
MODULE_ALIAS_RDMA_LINK("sim");
MODULE_ALIAS_RDMA_LINK("simib");
