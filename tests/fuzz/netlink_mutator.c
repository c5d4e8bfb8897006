// SPDX-License-Identifier: GPL-2.0-only
/*
 * A byte more or less in a reply makes every length around it wrong. So half of
 * the mutations change one attribute instead, and keep those lengths right.
 */
#include <stdlib.h>

#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

#define MAX_GROWTH 64

size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed);

static unsigned int state;

static unsigned int pick(unsigned int count)
{
	return rand_r(&state) % count;
}

static void put_mutated_bytes(struct writer *out, struct span bytes)
{
	/* A number has to keep its width to be read at all. */
	const size_t room = bytes.length + (bytes.length && pick(2) ? 0 : MAX_GROWTH);
	char *copy = memcpy(writer_reserve(out, room), bytes.data, bytes.length);

	writer_commit(out, copy + LLVMFuzzerMutate((u8 *)copy, bytes.length, room));
}

static void put_mutated_attrs(struct writer *out, struct span attrs);

static void put_mutated_attr(struct writer *out, const struct nlattr *attr)
{
	const struct span payload = attr_payload(attr);
	size_t nest;

	switch (pick(12)) {
	case 0: /* it is left out */
		break;
	case 1:
		put_attr(out, attr->nla_type, payload.data, payload.length);
		put_attr(out, attr->nla_type, payload.data, payload.length);
		break;
	case 2:
		put_attr(out, attr->nla_type, payload.data, payload.length);
		put_attr(out, pick(NLDEV_ATTR_COUNT), payload.data, payload.length);
		break;
	default:
		nest = begin_nest(out, attr->nla_type);
		put_mutated_attrs(out, payload);
		end_nest(out, nest);
	}
}

static void put_mutated_attrs(struct writer *out, struct span attrs)
{
	const struct nlattr *attr, *chosen = NULL;
	struct span rest = attrs;

	for (unsigned int count = 1; (attr = span_next(&rest)); count++)
		chosen = pick(count) ? chosen : attr;
	if (!chosen || rest.length) {
		put_mutated_bytes(out, attrs);
		return;
	}
	while ((attr = span_next(&attrs))) {
		if (attr == chosen)
			put_mutated_attr(out, attr);
		else
			put_attr(out, attr->nla_type, attr + 1, attr_payload(attr).length);
	}
}

/* It is taken for a single message. */
static void mutate_datagram(struct span datagram, struct writer *out)
{
	struct writer aligned = WRITER_TO_MEMORY;

	put_bytes(out, datagram.data, NLMSG_HDRLEN);
	put_bytes(&aligned, datagram.data + NLMSG_HDRLEN, datagram.length - NLMSG_HDRLEN);
	put_mutated_attrs(out, (struct span){ writer_string(&aligned), aligned.length });
	((struct nlmsghdr *)out->data)->nlmsg_len = out->length;
	writer_free(&aligned);
}

/* Of those that have attributes; empty if none has. */
static struct span pick_datagram(struct span input)
{
	struct span chosen = {}, datagram;
	unsigned int count = 0;

	take_command(&input);
	while (input.length)
		if (!take_datagram(&input, &datagram) &&
		    datagram.length > NLMSG_LENGTH(sizeof(int)) && !pick(++count))
			chosen = datagram;
	return chosen;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	struct writer new = WRITER_TO_MEMORY;
	struct span old;
	u8 *start;

	state = seed;
	old = pick_datagram((struct span){ (const char *)data, size });
	if (!old.length || pick(2))
		return LLVMFuzzerMutate(data, size, max_size);

	mutate_datagram(old, &new);
	start = (u8 *)old.data;
	if (size - old.length + new.length <= max_size) {
		memmove(start + new.length, start + old.length, data + size - (start + old.length));
		memcpy(start, new.data, new.length);
		memcpy(start - sizeof(u16), &(u16){ new.length }, sizeof(u16));
		size = size - old.length + new.length;
	}
	writer_free(&new);
	return size;
}
