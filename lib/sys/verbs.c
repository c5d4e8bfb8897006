// SPDX-License-Identifier: GPL-2.0-only
/* libibverbs is loaded on demand: the command must start quickly, and work without it. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "sys/verbs.h"

#define LIBRARY "libibverbs.so.1"

struct verbs {
	typeof(ibv_get_device_list) *get_device_list;
	typeof(ibv_free_device_list) *free_device_list;
	typeof(ibv_open_device) *open_device;
	typeof(ibv_close_device) *close_device;
	typeof(ibv_query_device) *query_device;
};

static bool load(struct verbs *verbs)
{
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);

	if (!library)
		return false;
	verbs->get_device_list = dlsym(library, "ibv_get_device_list");
	verbs->free_device_list = dlsym(library, "ibv_free_device_list");
	verbs->open_device = dlsym(library, "ibv_open_device");
	verbs->close_device = dlsym(library, "ibv_close_device");
	verbs->query_device = dlsym(library, "ibv_query_device");
	dlclose(library);
	return verbs->get_device_list && verbs->free_device_list && verbs->open_device &&
	       verbs->close_device && verbs->query_device;
}

static bool query(const struct verbs *verbs, struct ibv_device *device,
		  struct device_limits *limits)
{
	struct ibv_context *context = verbs->open_device(device);
	struct ibv_device_attr attr;
	bool ok;

	if (!context)
		return false;
	ok = !verbs->query_device(context, &attr);
	if (ok)
		*limits = (struct device_limits){ attr.max_pd, attr.max_cq, attr.max_qp,
						  attr.max_mr, attr.max_srq };
	verbs->close_device(context);
	return ok;
}

bool verbs_device_limits(const char *device, struct device_limits *limits)
{
	struct verbs verbs;
	struct ibv_device **list = load(&verbs) ? verbs.get_device_list(NULL) : NULL;
	bool ok = false;

	if (!list)
		return false;
	for (struct ibv_device **each = list; *each; each++)
		if (!strcmp((*each)->name, device))
			ok = query(&verbs, *each, limits);
	verbs.free_device_list(list);
	return ok;
}
