// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_mads UMAD_FILE SEED COUNT
 *
 * Sends management datagrams that are each a little wrong, or wholly, to the first LIDs
 * of a simulated subnet. Prints how many were answered, and how many of those with an error.
 */
#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/support.h"

#define PICK(array) ((array)[below(ARRAY_SIZE(array))])
#define PERMISSIVE_LID 0xffff
#define GSI_QKEY 0x80010000
#define PORT_INFO 0x15
#define PHYSICAL_STATE_BYTE 33
#define DISABLED 0x30
#define GENTLE_START 1500 /* MADs that change nothing but counters */
#define BATCH 32
#define PATIENCE_MS 10

enum {
	BY_LID = 0x01,
	PERFORMANCE = 0x04,
	DIRECTED = 0x81
};

enum {
	GET = 1,
	SET = 2,
	TRAP = 5,
	TRAP_REPRESS = 7,
	REPLY = 0x81
};

/* An SMP. Other classes have the same first 24 bytes, and their data in the same place. */
struct mad {
	uint8_t base_version, class, class_version, method;
	uint16_t status;
	uint8_t hop_pointer, hop_count;
	uint64_t transaction;
	uint16_t attribute, reserved;
	uint32_t modifier;
	uint64_t mkey;
	uint16_t route_slid, route_dlid;
	uint8_t padding[28], data[64], initial_path[64], return_path[64];
};

struct message {
	struct ib_user_mad_hdr header;
	struct mad mad;
};

static unsigned int seed, answered, refused;

static uint32_t below(uint32_t limit)
{
	return rand_r(&seed) % limit;
}

static uint32_t register_agent(int fd, uint8_t qpn)
{
	struct ib_user_mad_reg_req request = { .qpn = qpn };

	EXPECT(!ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &request));
	return request.id;
}

/* The kernel checks a route only if it begins at the sender. */
static void choose_route(struct message *message)
{
	struct mad *mad = &message->mad;
	const bool begins_here = below(2);

	mad->route_slid = htobe16(begins_here ? PERMISSIVE_LID : 1 + below(5));
	mad->route_dlid = htobe16(PERMISSIVE_LID);
	mad->hop_count = begins_here || below(4) ? below(3) : below(256);
	mad->initial_path[1] = begins_here ? 1 : below(5);
	mad->initial_path[2] = below(4) ? below(5) : below(256);
	if (begins_here)
		message->header.lid = htobe16(PERMISSIVE_LID);
	else if (!below(3))
		mad->hop_pointer = below(2) ? below(4) : below(256);
}

static void make_message(struct message *message)
{
	static const uint16_t attributes[] = { 0x01, 0x02,	0x10,	   0x11,  0x12, 0x12,
					       0x14, PORT_INFO, PORT_INFO, 0x16,  0x17, 0x19,
					       0x1b, 0x1d,	0x20,	   0xff90 };
	static const uint32_t modifiers[] = { 0,	0,	   1,	     2,	  3,   4,
					      127,	128,	   254,	     255, 767, 768,
					      1U << 16, 15U << 28, 1U << 26, -1U };
	static const uint8_t classes[] = { BY_LID, DIRECTED, DIRECTED, PERFORMANCE };
	static const uint8_t methods[] = {
		GET, GET, GET, SET, SET, SET, TRAP, TRAP_REPRESS, REPLY
	};
	uint8_t *bytes = (uint8_t *)&message->mad;
	struct mad *mad = &message->mad;

	*mad = (struct mad){ 1, PICK(classes), 1, PICK(methods) };
	mad->transaction = htobe64(rand_r(&seed));
	mad->attribute = htobe16(PICK(attributes));
	mad->modifier = htobe32(PICK(modifiers));
	message->header.lid = htobe16(below(16) ? below(6) : below(1U << 16));
	message->header.pkey_index = below(16) ? 0 : below(1U << 16);
	message->header.qpn = htobe32(below(16) ? mad->class == PERFORMANCE : below(20));
	if (mad->class == DIRECTED)
		choose_route(message);
	for (uint32_t left = below(2) ? 0 : below(64); left; left--)
		mad->data[below(sizeof(mad->data))] = below(256);
	for (uint32_t left = below(8) ? 0 : below(300); left; left--)
		bytes[below(sizeof(*mad))] = below(256);
}

/* A change soon wrecks the routes, and an M_Key or a disabled port shuts out all that follows. */
static void spare_the_way_in(struct mad *mad, bool may_change)
{
	if (!may_change && mad->class != PERFORMANCE && mad->method == SET)
		mad->method = GET;
	if (mad->attribute != htobe16(PORT_INFO))
		return;
	for (size_t i = 0; i < sizeof(mad->mkey); i++)
		mad->data[i] = 0;
	if ((mad->data[PHYSICAL_STATE_BYTE] & 0xf0) == DISABLED)
		mad->data[PHYSICAL_STATE_BYTE] = 0;
}

static void count_replies(int fd)
{
	struct message reply;

	while (poll(&(struct pollfd){ fd, POLLIN }, 1, PATIENCE_MS) == 1 &&
	       read(fd, &reply, sizeof(reply)) > 0) {
		if (reply.header.status)
			continue;
		answered++;
		refused += !!(be16toh(reply.mad.status) & 0x7fff);
	}
}

int main(int argc, char **argv)
{
	uint32_t agents[2];
	int fd, count;

	if (argc != 4)
		errx(2, "usage: sim_mads UMAD_FILE SEED COUNT");
	fd = open(argv[1], O_RDWR | O_NONBLOCK);
	EXPECT(fd >= 0 && !ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	agents[0] = register_agent(fd, 0);
	agents[1] = register_agent(fd, 1);
	seed = atoi(argv[2]);
	count = atoi(argv[3]);

	for (int left = count; left > 0; left--) {
		struct message message = { .header = { .timeout_ms = 1000,
						       .qkey = htobe32(GSI_QKEY) } };

		make_message(&message);
		spare_the_way_in(&message.mad, count - left > GENTLE_START);
		message.header.id = agents[(message.mad.class == PERFORMANCE) ^ !below(32)];
		/* The kernel itself refuses some. */
		if (write(fd, &message, sizeof(message)) > 0 && left % BATCH == 1)
			count_replies(fd);
	}
	count_replies(fd);
	printf("%u %u\n", answered, refused);
	return 0;
}
