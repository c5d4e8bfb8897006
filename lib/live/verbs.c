// SPDX-License-Identifier: GPL-2.0-only
/* libibverbs is loaded on demand: the command must start quickly, and work without it. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "base/error.h"
#include "lib/live/sources.h"

#define LIBRARY "libibverbs.so.1"
#define FIND(name) (verbs->name = dlsym(library, "ibv_" #name))

struct verbs {
	typeof(ibv_get_device_list) *get_device_list;
	typeof(ibv_free_device_list) *free_device_list;
	typeof(ibv_open_device) *open_device;
	typeof(ibv_close_device) *close_device;
	typeof(ibv_query_device) *query_device;
};

/* These return why they failed, or NULL. */
static const char *load(struct verbs *verbs)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);

	if (library && FIND(get_device_list) && FIND(free_device_list) && FIND(open_device) &&
	    FIND(close_device) && FIND(query_device))
		return NULL;
	return dlerror() ?: "cannot load " LIBRARY;
}

static const char *query(const struct verbs *verbs, struct ibv_device *device,
			 struct writer *limits)
{
	struct ibv_context *context = verbs->open_device(device);
	struct ibv_device_attr attr;
	int code;

	/* Its errno is that of a second attempt, under /dev/char, and would mislead. */
	if (!context)
		return "libibverbs cannot open it";
	code = verbs->query_device(context, &attr);
	verbs->close_device(context);
	if (code)
		return strerror(code);
	put_format(limits, "%d %d %d %d %d", attr.max_pd, attr.max_cq, attr.max_qp, attr.max_mr,
		   attr.max_srq);
	return NULL;
}

static const char *find_and_query(const struct verbs *verbs, const char *device,
				  struct writer *limits)
{
	struct ibv_device **list = verbs->get_device_list(NULL);
	const char *failure = "no provider of libibverbs offers it";

	if (!list)
		return strerror(errno);
	for (struct ibv_device **each = list; *each; each++)
		if (!strcmp((*each)->name, device))
			failure = query(verbs, *each, limits);
	verbs->free_device_list(list);
	return failure;
}

/* Only the verbs library can open any device, since each driver does that differently. */
int read_limits(const struct question *question, struct writer *text)
{
	struct verbs verbs;
	const char *failure = load(&verbs) ?: find_and_query(&verbs, question->device->name, text);

	return failure ? error_set(EOPNOTSUPP, "%s", failure) : 0;
}
