// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attributes as words, for scenes and for the log of requests:
 *
 *   NAME=VALUE        a number or a string, as the attribute has it
 *   NAME=hex:BYTES    any payload; an address is filled up with zeros
 *   NAME{ ... }       a nest
 *   pad=SIZE          so many bytes of padding
 *   junk=hex:BYTES    bytes without an attribute's header
 */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "tests/cli/fake/fake.h"

enum form {
	NEST,
	U8 = 1,
	U32 = 4,
	U64 = 8,
	STRING,
	ADDRESS,
	ZEROS
};

struct word {
	const char *name;
	u16 number;
	enum form form;
};

#define CMD(name) RDMA_NLDEV_CMD_##name
#define ATTR(name) RDMA_NLDEV_ATTR_##name

/* What older headers lack is in digits here, as a check on the command's own numbers. */
/* clang-format off */
static const struct word commands[] = {
	{ "get", CMD(GET) }, { "set", CMD(SET) }, { "port_get", CMD(PORT_GET) },
	{ "newlink", CMD(NEWLINK) }, { "dellink", CMD(DELLINK) }, { "newdev", 26 }, { "deldev", 27 },
	{ "sys_get", CMD(SYS_GET) }, { "sys_set", CMD(SYS_SET) }, { "chardev", CMD(GET_CHARDEV) },
	{ "res_get", CMD(RES_GET) }, { "qp_get", CMD(RES_QP_GET) }, { "mr_get", CMD(RES_MR_GET) },
	{ "qp_raw", CMD(RES_QP_GET_RAW) }, { "cq_raw", CMD(RES_CQ_GET_RAW) },
	{ "mr_raw", CMD(RES_MR_GET_RAW) }, { "srq_raw", 25 }, { "stat_get", CMD(STAT_GET) },
	{ "stat_set", CMD(STAT_SET) }, { "stat_del", CMD(STAT_DEL) },
	{ "stat_status", 24 }, { "frmr_get", 29 }, { "frmr_set", 30 },
	{ "cm_id_get", CMD(RES_CM_ID_GET) }, { "pd_get", CMD(RES_PD_GET) }, { "ctx_get", 22 }, { "srq_get", 23 },
	{},
};

static const struct word attributes[] = {
	{ "pad", ATTR(PAD), ZEROS }, { "future", 999, U32 },
	/* Devices and ports */
	{ "dev", ATTR(DEV_INDEX), U32 }, { "name", ATTR(DEV_NAME), STRING },
	{ "port", ATTR(PORT_INDEX), U32 }, { "caps", ATTR(CAP_FLAGS), U64 },
	{ "fw", ATTR(FW_VERSION), STRING }, { "node_guid", ATTR(NODE_GUID), U64 },
	{ "node_type", ATTR(DEV_NODE_TYPE), U8 }, { "protocol", ATTR(DEV_PROTOCOL), STRING },
	{ "dim", ATTR(DEV_DIM), U8 }, { "dev_type", 99, U8 }, { "parent", 100, STRING },
	{ "subnet", ATTR(SUBNET_PREFIX), U64 }, { "lid", ATTR(LID), U32 },
	{ "sm_lid", ATTR(SM_LID), U32 }, { "lmc", ATTR(LMC), U8 },
	{ "port_state", ATTR(PORT_STATE), U8 }, { "phys_state", ATTR(PORT_PHYS_STATE), U8 },
	{ "ndev", ATTR(NDEV_INDEX), U32 }, { "ndev_name", ATTR(NDEV_NAME), STRING },
	{ "link_type", ATTR(LINK_TYPE), STRING }, { "driver_id", ATTR(UVERBS_DRIVER_ID), U32 },
	{ "netns_mode", RDMA_NLDEV_SYS_ATTR_NETNS_MODE, U8 }, { "qkey_mode", 96, U8 },
	{ "event", 102, U8 }, { "monitor", 103, U8 },
	{ "chardev", ATTR(CHARDEV), U64 }, { "chardev_name", ATTR(CHARDEV_NAME), STRING },
	/* Objects */
	{ "summary", ATTR(RES_SUMMARY) }, { "kind", ATTR(RES_SUMMARY_ENTRY) },
	{ "kind_name", ATTR(RES_SUMMARY_ENTRY_NAME), STRING },
	{ "count", ATTR(RES_SUMMARY_ENTRY_CURR), U64 }, { "maximum", 118, U64 },
	{ "rkey", ATTR(RES_RKEY), U32 }, { "dma_lkey", ATTR(RES_LOCAL_DMA_LKEY), U32 },
	{ "global_rkey", ATTR(RES_UNSAFE_GLOBAL_RKEY), U32 },
	{ "ctxn", ATTR(RES_CTXN), U32 }, { "cm_idn", ATTR(RES_CM_IDN), U32 }, { "lkey", ATTR(RES_LKEY), U32 },
	{ "lqpn", ATTR(RES_LQPN), U32 }, { "cqn", ATTR(RES_CQN), U32 },
	{ "rqpn", ATTR(RES_RQPN), U32 }, { "sq_psn", ATTR(RES_SQ_PSN), U32 },
	{ "rq_psn", ATTR(RES_RQ_PSN), U32 },
	{ "mrn", ATTR(RES_MRN), U32 }, { "pdn", ATTR(RES_PDN), U32 },
	{ "srqn", 90, U32 }, { "type", ATTR(RES_TYPE), U8 }, { "subtype", 98, STRING },
	{ "state", ATTR(RES_STATE), U8 }, { "pid", ATTR(RES_PID), U32 },
	{ "module", ATTR(RES_KERN_NAME), STRING }, { "ps", ATTR(RES_PS), U32 },
	{ "src", ATTR(RES_SRC_ADDR), ADDRESS }, { "dst", ATTR(RES_DST_ADDR), ADDRESS },
	{ "poll_ctx", ATTR(RES_POLL_CTX), U8 }, { "iova", ATTR(RES_IOVA), U64 },
	{ "mrlen", ATTR(RES_MRLEN), U64 }, { "raw", ATTR(RES_RAW), STRING }, { "details", 97, U8 },
	{ "qps", ATTR(RES_QP) }, { "qp", ATTR(RES_QP_ENTRY) }, { "mrs", ATTR(RES_MR) },
	{ "mr", ATTR(RES_MR_ENTRY) }, { "min", 91, U32 }, { "max", 92, U32 },
	{ "driver", ATTR(DRIVER) }, { "str", ATTR(DRIVER_STRING), STRING },
	{ "print", ATTR(DRIVER_PRINT_TYPE), U8 }, { "s32", ATTR(DRIVER_S32), U32 },
	{ "u32", ATTR(DRIVER_U32), U32 }, { "s64", ATTR(DRIVER_S64), U64 },
	{ "u64", ATTR(DRIVER_U64), U64 },
	/* Counters */
	{ "res", ATTR(STAT_RES), U32 }, { "mode", ATTR(STAT_MODE), U32 },
	{ "mask", ATTR(STAT_AUTO_MODE_MASK), U32 }, { "cntn", ATTR(STAT_COUNTER_ID), U32 },
	{ "counters", ATTR(STAT_HWCOUNTERS) }, { "counter", ATTR(STAT_HWCOUNTER_ENTRY) },
	{ "label", ATTR(STAT_HWCOUNTER_ENTRY_NAME), STRING },
	{ "value", ATTR(STAT_HWCOUNTER_ENTRY_VALUE), U64 }, { "index", 94, U32 },
	{ "enabled", 95, U8 }, { "optional", 104, U8 },
	/* FRMR pools */
	{ "pools", 105 }, { "pool", 106 }, { "key", 107 }, { "ats", 108, U8 }, { "access", 109, U32 },
	{ "vendor", 110, U64 }, { "blocks", 111, U64 }, { "queue", 112, U32 },
	{ "max_in_use", 113, U64 }, { "in_use", 114, U64 }, { "aging", 115, U32 },
	{ "pinned", 116, U32 }, { "kernel_vendor", 117, U64 },
	{},
};
/* clang-format on */

void scene_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("fake kernel: ", stderr);
	vfprintf(stderr, format, args);
	va_end(args);
	abort();
}

static const struct word *by_name(const struct word *word, const char *name)
{
	for (; word->name; word++)
		if (!strcmp(word->name, name))
			return word;
	scene_error("unknown word '%s'\n", name);
}

static const struct word *by_number(const struct word *word, u16 number)
{
	while (word->name && word->number != number)
		word++;
	return word;
}

u16 command_by_name(const char *name)
{
	return by_name(commands, name)->number;
}

size_t begin_nest(struct writer *writer, u16 type)
{
	put_bytes(writer, &(struct nlattr){ .nla_type = type }, NLA_HDRLEN);
	return writer->length - NLA_HDRLEN;
}

void end_nest(struct writer *writer, size_t start)
{
	((struct nlattr *)(writer->data + start))->nla_len = writer->length - start;
	put_repeated(writer, '\0', -writer->length % NLA_ALIGNTO);
}

void put_attr(struct writer *writer, u16 type, const void *payload, size_t length)
{
	const size_t start = begin_nest(writer, type);

	put_bytes(writer, payload, length);
	end_nest(writer, start);
}

static void put_payload(struct writer *writer, enum form form, const char *value)
{
	const size_t start = writer->length;
	const u64 number = strtoull(value, NULL, 0);

	if (!strncmp(value, "hex:", strlen("hex:")))
		for (value += strlen("hex:"); value[0] && value[1]; value += 2)
			put_char(writer, strtoul((char[]){ value[0], value[1], '\0' }, NULL, 16));
	else if (form == STRING)
		put_bytes(writer, value, strlen(value) + 1);
	else if (form == ZEROS)
		put_repeated(writer, '\0', number);
	else if (form == U8)
		put_char(writer, number);
	else
		put_bytes(writer, form == U32 ? (void *)&(u32){ number } : &number, form);

	if (form == ADDRESS)
		put_repeated(writer, '\0',
			     start + sizeof(struct sockaddr_storage) - writer->length);
}

void put_text_attr(struct writer *writer, u16 type, const char *value)
{
	const size_t start = begin_nest(writer, type);

	put_payload(writer, STRING, value);
	end_nest(writer, start);
}

static void put_words(struct writer *writer, char ***words)
{
	char *value;

	while ((value = **words) && ++*words && strcmp(value, ":") != 0 && *value != '}') {
		const char *name = strsep(&value, "={");
		const struct word *attribute;
		size_t start;

		if (!value)
			scene_error("'%s' has no value\n", name);
		if (!strcmp(name, "junk")) {
			put_payload(writer, STRING, value);
			continue;
		}
		attribute = by_name(attributes, name);
		start = begin_nest(writer, attribute->number);
		if (attribute->form == NEST)
			put_words(writer, words);
		else
			put_payload(writer, attribute->form, value);
		end_nest(writer, start);
	}
}

struct span read_attrs(char ***words)
{
	struct writer writer = WRITER_TO_MEMORY;

	writer_make_room(&writer, 0);
	put_words(&writer, words);
	return (struct span){ writer.data, writer.length };
}

/* What a strict kernel would reject is written as "?TYPE". */
static void log_attrs(FILE *log, struct span span)
{
	const struct nlattr *attr;

	while ((attr = span_next(&span))) {
		const struct word *word = by_number(attributes, attr_type(attr));

		if (word->name && word->form == NEST && attr->nla_type & NLA_F_NESTED) {
			fprintf(log, " %s{", word->name);
			log_attrs(log, attr_payload(attr));
			fputs(" }", log);
		} else if (word->form == STRING && attr_string(attr)) {
			fprintf(log, " %s=%s", word->name, attr_string(attr));
		} else if (word->form != NEST && word->form == attr_payload(attr).length) {
			fprintf(log, " %s=%llu", word->name, attr_number_or(attr, 0));
		} else {
			fprintf(log, " ?%u", attr_type(attr));
		}
	}
}

void log_request(const struct nlmsghdr *request)
{
	const char *path = getenv("FAKE_LOG");
	FILE *log = path && *path ? fopen(path, "ae") : NULL;

	if (!log)
		return;
	fputs(by_number(commands, RDMA_NL_GET_OP(request->nlmsg_type))->name ?: "?", log);
	log_attrs(log, message_payload(request));
	fputc('\n', log);
	fclose(log);
}
