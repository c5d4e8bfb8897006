// SPDX-License-Identifier: GPL-2.0-only
/*
 * Blind changes seldom get past JSON and base64. So most mutations change the
 * bytes that one string stands for, or else the command line.
 */
#include <json-c/json.h>
#include <resolv.h>

#include "tests/fuzz/fuzz.h"

static struct span pick_line(struct span text)
{
	struct span chosen = {};

	for (unsigned int count = 1; text.length; count++) {
		const struct span line = take_line(&text);

		chosen = pick(count) ? chosen : line;
	}
	return chosen;
}

static void put_mutated_member(struct writer *out, struct json_object *member)
{
	struct json_object *encoded = json_object_object_get(member, "base64");
	const char *text = json_object_get_string(encoded ?: member) ?: "";
	struct writer bytes = WRITER_TO_MEMORY;
	char *room = writer_reserve(&bytes, strlen(text) + 1);
	const int length = encoded ? b64_pton(text, (u8 *)room, strlen(text)) : -1;

	if (length < 0)
		put_mutated_bytes(out, (struct span){ text, strlen(text) });
	else
		put_mutated_attrs(out, (struct span){ room, length });
	writer_free(&bytes);
}

static void mutate_member(struct json_object *line, const char *name)
{
	struct writer bytes = WRITER_TO_MEMORY, text = WRITER_TO_MEMORY;
	struct json_object *new = json_object_new_object();
	size_t size;

	put_mutated_member(&bytes, json_object_object_get(line, name));
	size = 2 * bytes.length + 4;
	b64_ntop((const u8 *)writer_string(&bytes), bytes.length, writer_reserve(&text, size),
		 size);
	json_object_object_add(new, "base64", json_object_new_string(text.data));
	json_object_object_add(line, name, new);
	writer_free(&bytes);
	writer_free(&text);
}

/* @out stays empty unless @text is an object. */
static void put_mutated_line(struct writer *out, struct span text)
{
	static const char *const errors[] = { "ENOMSG", "ENOENT", "ENODEV", "EINVAL", "EOPNOTSUPP",
					      "EAGAIN", "EPERM",  "ENOMEM", "EIO" };
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *line = json_tokener_parse_ex(tokener, text.data ?: "", text.length);

	json_tokener_free(tokener);
	if (json_object_is_type(line, json_type_object)) {
		if (json_object_object_get(line, "format"))
			mutate_member(line, pick(2) ? "host" : "kernel");
		else if (pick(4))
			mutate_member(line, pick(16) ? "value" : pick(2) ? "reason" : "warnings");
		else
			json_object_object_add(line, "error",
					       json_object_new_string(
						       errors[pick(ARRAY_SIZE(errors))]));
		put_string(out,
			   json_object_to_json_string_ext(line, JSON_C_TO_STRING_NOSLASHESCAPE));
	}
	json_object_put(line);
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	const struct span input = { (const char *)data, size };
	struct span text = input, old = take_command(&text);
	struct writer new = WRITER_TO_MEMORY;

	mutator_state = seed;
	if (!pick(8)) {
		put_mutated_bytes(&new, old);
	} else if (pick(4)) {
		old = pick_line(text);
		put_mutated_line(&new, old);
	}
	size = new.length ? splice_input(input, max_size, old, &new) :
			    LLVMFuzzerMutate(data, size, max_size);
	writer_free(&new);
	return size;
}
