// SPDX-License-Identifier: GPL-2.0-only
/* libibverbs is loaded on demand: the command must start quickly, and work without it. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "base/error.h"
#include "lib/live/sources.h"

#define LIBRARY "libibverbs.so.1"
#define FIND(name) (verbs.name = dlsym(library, "ibv_" #name))

static struct {
	typeof(ibv_get_device_list) *get_device_list;
	typeof(ibv_free_device_list) *free_device_list;
	typeof(ibv_open_device) *open_device;
	typeof(ibv_close_device) *close_device;
	typeof(ibv_query_device) *query_device;
} verbs;

/* Making it takes a request for each device, so it lasts until we list them again. */
static struct ibv_device **devices;

/* These return why they failed, or NULL. */
static const char *load(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);

	if (library && FIND(get_device_list) && FIND(free_device_list) && FIND(open_device) &&
	    FIND(close_device) && FIND(query_device))
		return NULL;
	return dlerror() ?: "cannot load " LIBRARY;
}

static const char *get_devices(void)
{
	devices = verbs.get_device_list(NULL);
	return devices ? NULL : strerror(errno);
}

static const char *query(struct ibv_device *device, struct writer *limits)
{
	struct ibv_context *context = verbs.open_device(device);
	struct ibv_device_attr attr;
	int code;

	/* Its errno is that of a second attempt, under /dev/char, and would mislead. */
	if (!context)
		return "libibverbs cannot open it";
	code = verbs.query_device(context, &attr);
	verbs.close_device(context);
	if (code)
		return strerror(code);
	put_format(limits, "%d %d %d %d %d", attr.max_pd, attr.max_cq, attr.max_qp, attr.max_mr,
		   attr.max_srq);
	put_format(limits, " %d %d %d %d %d %llu", attr.max_cqe, attr.max_qp_wr, attr.max_sge,
		   attr.max_srq_wr, attr.max_srq_sge, (u64)attr.max_mr_size);
	return NULL;
}

static const char *find_and_query(const char *name, struct writer *limits)
{
	for (struct ibv_device **each = devices; *each; each++)
		if (!strcmp((*each)->name, name))
			return query(*each, limits);
	return "no provider of libibverbs offers it";
}

void forget_verbs_devices(void)
{
	if (devices)
		verbs.free_device_list(devices);
	devices = NULL;
}

/* Only the verbs library can open any device, since each driver does that differently. */
int read_limits(const struct question *question, struct writer *text)
{
	const char *failure = devices ? NULL : load() ?: get_devices();

	failure = failure ?: find_and_query(question->device->name, text);
	return failure ? error_set(EOPNOTSUPP, "%s", failure) : 0;
}
