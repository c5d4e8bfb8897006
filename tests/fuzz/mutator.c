// SPDX-License-Identifier: GPL-2.0-only
/* What the mutators of netlink and of snapshots share. */
#include <stdlib.h>

#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

#define MAX_GROWTH 64

unsigned int mutator_state;

unsigned int pick(unsigned int count)
{
	return rand_r(&mutator_state) % count;
}

void put_mutated_bytes(struct writer *out, struct span bytes)
{
	/* A number has to keep its width to be read at all. */
	const size_t room = bytes.length + (bytes.length && pick(2) ? 0 : MAX_GROWTH);
	char *copy = memcpy(writer_reserve(out, room), bytes.data, bytes.length);

	writer_commit(out, copy + LLVMFuzzerMutate((u8 *)copy, bytes.length, room));
}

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

void put_mutated_attrs(struct writer *out, struct span attrs)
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

size_t splice_input(struct span input, size_t max_size, struct span old, const struct writer *new)
{
	const size_t size = input.length - old.length + new->length;
	const char *after = old.data + old.length;
	char *start = (char *)old.data;

	if (size > max_size)
		return input.length;
	memmove(start + new->length, after, input.data + input.length - after);
	memcpy(start, new->data, new->length);
	return size;
}
