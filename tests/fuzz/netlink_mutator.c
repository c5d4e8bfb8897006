// SPDX-License-Identifier: GPL-2.0-only
/*
 * A byte more or less in a reply makes every length around it wrong. So half of
 * the mutations change one attribute instead, and keep those lengths right.
 */
#include "tests/fuzz/fuzz.h"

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
	const struct span input = { (const char *)data, size };
	struct writer new = WRITER_TO_MEMORY;
	struct span old;

	mutator_state = seed;
	old = pick_datagram(input);
	if (!old.length || pick(2))
		return LLVMFuzzerMutate(data, size, max_size);

	mutate_datagram(old, &new);
	size = splice_input(input, max_size, old, &new);
	memcpy((char *)old.data - sizeof(u16), &(u16){ old.length + size - input.length },
	       sizeof(u16));
	writer_free(&new);
	return size;
}
