// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_hoard DEVICE KIND [FILE BYTES]
 *
 * Makes objects of one kind until one is refused, or until FILE, a cgroup's
 * memory.current, says BYTES. Prints how many and why it stopped, and keeps them.
 * It frees libibverbs' part of each, so that the cgroup pays for the kernel's alone.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define PAGE 4096
#define LOOK_EVERY 16

static struct endpoint end;

static bool forget(void *object)
{
	const bool made = object;

	free(object);
	return made;
}

static bool make_ctx(void)
{
	return ibv_open_device(end.context->device);
}

static bool make_pd(void)
{
	return forget(ibv_alloc_pd(end.context));
}

static bool make_cq(void)
{
	return forget(ibv_create_cq(end.context, 1, NULL, NULL, 0));
}

static bool make_qp(void)
{
	struct ibv_qp_init_attr init = { NULL, end.cq, end.cq, .qp_type = IBV_QPT_RC };

	return forget(ibv_create_qp(end.pd, &init));
}

static bool make_srq(void)
{
	return forget(ibv_create_srq(end.pd, &(struct ibv_srq_init_attr){ .attr.max_wr = 1 }));
}

static bool make_mr(void)
{
	return forget(ibv_reg_mr(end.pd, end.memory, 1, 0));
}

static bool make_odp_mr(void)
{
	return forget(ibv_reg_mr(end.pd, end.memory, 1, IBV_ACCESS_ON_DEMAND));
}

/* The same page over and over, so that ib_core's list has an entry for each. */
static bool make_scattered_mr(void)
{
	static uint8_t *pages;

	if (!pages) {
		const int fd = memfd_create("page", 0);

		pages = map_anonymous(ENDPOINT_BYTES);
		EXPECT(fd >= 0 && !ftruncate(fd, PAGE));
		for (size_t i = 0; i < ENDPOINT_BYTES; i += PAGE)
			EXPECT(mmap(pages + i, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
				    fd, 0) == pages + i);
	}
	return forget(ibv_reg_mr(end.pd, pages, ENDPOINT_BYTES, IBV_ACCESS_LOCAL_WRITE));
}

static bool make_mw(void)
{
	return forget(ibv_alloc_mw(end.pd, IBV_MW_TYPE_1));
}

static bool make_ah(void)
{
	struct ibv_ah_attr route = endpoint_route(&end, &end);

	return forget(ibv_create_ah(end.pd, &route));
}

/* To one group, under many LIDs. ib_uverbs searches a QP's, so each QP gets few. */
static bool make_attachment(void)
{
	const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	static uint8_t lid;

	if (!lid)
		endpoint_create_qp(&end, IBV_QPT_UD, NULL);
	errno = ibv_attach_mcast(end.qp, &group, lid++);
	return !errno;
}

static const struct kind {
	const char *name;
	bool (*make)(void);
} kinds[] = {
	{ "ctx", make_ctx },
	{ "pd", make_pd },
	{ "cq", make_cq },
	{ "qp", make_qp },
	{ "srq", make_srq },
	{ "mr", make_mr },
	{ "odp-mr", make_odp_mr },
	{ "scattered-mr", make_scattered_mr },
	{ "mw", make_mw },
	{ "ah", make_ah },
	{ "attachment", make_attachment },
};

static const struct kind *find_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(kinds[i].name, name))
			return &kinds[i];
	errx(2, "no kind is called %s", name);
}

static long long read_number(int fd)
{
	char text[32] = "";

	EXPECT(pread(fd, text, sizeof(text) - 1, 0) > 0);
	return atoll(text);
}

int main(int argc, char **argv)
{
	const struct kind *kind;
	unsigned int count = 0;
	bool enough = false;
	int fd;

	if (argc != 3 && argc != 5)
		errx(2, "usage: sim_hoard DEVICE KIND [FILE BYTES]");
	kind = find_kind(argv[2]);
	fd = argc == 5 ? open(argv[3], O_RDONLY) : -1;
	endpoint_open(&end, argv[1], IBV_QPT_RC);
	while (!enough && kind->make())
		enough = !(++count % LOOK_EVERY) && argc == 5 && read_number(fd) >= atoll(argv[4]);
	printf("%u: %s\n", count, enough ? "enough" : strerror(errno));
	fflush(stdout);
	pause();
}
