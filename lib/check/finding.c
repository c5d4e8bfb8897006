// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "lib/check/finding.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,"

static const char *const severities[] = { "note", "warning", "error" };
const struct names severity_names = { severities, ARRAY_SIZE(severities), "unknown" };

/* Whatever is found concerns the process or job that was asked about. */
void about(struct diagnosis *out, const char *format, ...)
{
	const struct facts *facts = out->facts;
	struct subject *subject = &out->subject;
	va_list args;

	*subject = (struct subject){ .port = VALUE_UNKNOWN, .pid = VALUE_UNKNOWN };
	if (facts->process_count) {
		subject->pid = facts->job ? VALUE_UNKNOWN : facts->processes->pid;
		memcpy(subject->job, facts->processes->job.name, sizeof(subject->job));
	}
	va_start(args, format);
	vsnprintf(subject->text, sizeof(subject->text), format, args);
	va_end(args);
}

static void set_device(struct subject *subject, const char *name, u64 port)
{
	snprintf(subject->device, sizeof(subject->device), "%s", name);
	subject->port = port;
}

void about_device(struct diagnosis *out, const char *name)
{
	about(out, "%s", name);
	set_device(&out->subject, name, VALUE_UNKNOWN);
}

void about_port(struct diagnosis *out, const struct port_facts *port)
{
	about(out, "%s/%u", port->now->device, port->now->number);
	set_device(&out->subject, port->now->device, port->now->number);
}

void about_process(struct diagnosis *out, u64 pid, const char *name, const struct job *job)
{
	about(out, "pid %llu (%s)", pid, name);
	out->subject.pid = pid;
	memcpy(out->subject.job, job->name, sizeof(out->subject.job));
}

/* NULL once memory has run out. */
static struct finding *last(struct diagnosis *out)
{
	return out->is_incomplete ? NULL : &out->findings[out->count - 1];
}

/* Add @lead and then the rest to *@text, which may be NULL. */
__printf(4, 0) static void append(struct diagnosis *out, char **text, const char *lead,
				  const char *format, va_list args)
{
	char *rest, *whole;

	if (vasprintf(&rest, format, args) < 0) {
		out->is_incomplete = true;
		return;
	}
	if (asprintf(&whole, "%s%s%s", *text ?: "", lead, rest) < 0) {
		out->is_incomplete = true;
	} else {
		free(*text);
		*text = whole;
	}
	free(rest);
}

void found(struct diagnosis *out, enum severity severity, const char *format, ...)
{
	struct finding *finding = array_add(out->findings, out->count);
	va_list args;

	out->is_incomplete |= !finding;
	if (!finding)
		return;
	*finding = (struct finding){ out->check, severity,
				     hash_bytes(severity, format, strlen(format)), out->subject };
	set_apart(out, out->check);
	va_start(args, format);
	append(out, &finding->message, "", format, args);
	va_end(args);
}

static struct item *add_figure(struct diagnosis *out, const char *key, enum kind kind)
{
	struct finding *finding = last(out);

	if (!finding || finding->figure_count == MAX_FIGURES)
		return NULL;
	finding->figures[finding->figure_count] = (struct item){ key, kind };
	return &finding->figures[finding->figure_count++];
}

void figure(struct diagnosis *out, const char *key, u64 number)
{
	struct item *item = number == VALUE_UNKNOWN ? NULL : add_figure(out, key, KIND_UINT);

	if (item)
		item->value.num = number;
}

void label(struct diagnosis *out, const char *key, const char *text)
{
	struct item *item = add_figure(out, key, KIND_TEXT);

	if (!item)
		return;
	item->value.text = strdup(text);
	out->is_incomplete |= !item->value.text;
}

void set_apart(struct diagnosis *out, const char *text)
{
	if (last(out))
		last(out)->kind = hash_bytes(last(out)->kind, text, strlen(text));
}

void on_device(struct diagnosis *out, const char *name, u64 port)
{
	if (last(out))
		set_device(&last(out)->subject, name, port);
}

__printf(3, 0) static void add_command(struct diagnosis *out, bool enters_netns, const char *format,
				       va_list args)
{
	char lead[sizeof(" && nsenter -t 4294967295 -n ")];
	struct finding *finding = last(out);
	int length;

	if (!finding)
		return;
	length = snprintf(lead, sizeof(lead), "%s", finding->remedy ? " && " : "");
	if (enters_netns)
		snprintf(lead + length, sizeof(lead) - length, "nsenter -t %u -n ",
			 out->facts->processes->pid);
	finding->is_command = true;
	append(out, &finding->remedy, lead, format, args);
}

void fix(struct diagnosis *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_command(out, false, format, args);
	va_end(args);
}

void fix_in_netns(struct diagnosis *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_command(out, out->facts->is_other_netns, format, args);
	va_end(args);
}

void caveat(struct diagnosis *out, const char *text)
{
	if (last(out))
		last(out)->caveat = text;
}

void advise(struct diagnosis *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (last(out))
		append(out, &last(out)->remedy, "a person must look: ", format, args);
	va_end(args);
}

void spare_node(struct diagnosis *out)
{
	if (!last(out) || !out->is_for_node)
		return;
	last(out)->severity = SEVERITY_NOTE;
	set_apart(out, "spared");
}

bool is_new(struct diagnosis *out, const void *thing)
{
	if (map_get(&out->seen, (uintptr_t)thing))
		return false;
	out->is_incomplete |= !!map_put(&out->seen, (uintptr_t)thing, out);
	return true;
}

/* Bytes that a terminal would act on are spelt in bash's $'...'. */
const char *quote(char buffer[QUOTED_SIZE], const char *name)
{
	char *at = stpcpy(buffer, "$'");

	if (*name && !name[strspn(name, PLAIN)])
		return name;
	for (; *name && at < buffer + QUOTED_SIZE - sizeof("\\000'"); name++) {
		if (*name < ' ' || *name > '~' || *name == '\'' || *name == '\\')
			at += snprintf(at, sizeof("\\000"), "\\%03o", (u8)*name);
		else
			*at++ = *name;
	}
	stpcpy(at, "'");
	return buffer;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	array_for_each(finding, diagnosis->findings, diagnosis->count) {
		for (size_t i = 0; i < finding->figure_count; i++)
			if (finding->figures[i].kind == KIND_TEXT)
				free((char *)finding->figures[i].value.text);
		free(finding->message);
		free(finding->remedy);
	}
	free(diagnosis->findings);
	free(diagnosis->verdicts);
}
