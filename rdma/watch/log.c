// SPDX-License-Identifier: GPL-2.0-only
/* Of events that are alike the first few are printed. The rest are counted, ever more rarely. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "rdma/watch/log.h"

#define LINES_BEFORE_FOLDING 3
#define FIRST_WINDOW_NS (5 * NS_PER_SECOND)
#define LONGEST_WINDOW_NS (60 * NS_PER_SECOND)
/* Past so many, events are alike whatever their process, port and cause. */
#define MAX_FINE_FOLDS 256

struct fold {
	struct incident last;
	u64 printed, held;
	u64 window_ns, due_at;
};

u64 hash_words(u64 seed, const char *text)
{
	for (bool is_in_word = false; *text; text++) {
		/* The digits of a name, as in mlx5_1, count. */
		if (!is_in_word && (isdigit((unsigned char)*text) || *text == '.'))
			continue;
		is_in_word = *text != ' ';
		seed = hash_bytes(seed, text, 1);
	}
	return seed;
}

/* A state and its opposite share a fold, so that the last line is the one that holds. */
static u64 kind_of(const struct incident *incident)
{
	switch (incident->event) {
	case EVENT_PORT_UP:
		return EVENT_PORT_DOWN;
	case EVENT_GID_REMOVED:
		return EVENT_GID_ADDED;
	case EVENT_DEVICE_REMOVED:
		return EVENT_DEVICE_ADDED;
	default:
		return (u64)incident_level(incident) << 32 | incident->event;
	}
}

static u64 fold_key(const struct log *log, const struct incident *incident)
{
	const u64 numbers[] = { kind_of(incident), incident->port, incident->party.pid };
	u64 key = hash_bytes(0, numbers, sizeof(numbers));

	key = hash_bytes(key, incident->device, strlen(incident->device));
	key = hash_words(key, incident->cause);
	return log->folds.count < MAX_FINE_FOLDS || map_get(&log->folds, key) ? key : numbers[0];
}

int log_put(struct log *log, struct incident *incident, const char *format, ...)
{
	struct fold *fold = map_get_or_add(&log->folds, fold_key(log, incident), sizeof(*fold));
	va_list args;

	if (!fold)
		return -ENOMEM;
	va_start(args, format);
	vsnprintf(incident->what, sizeof(incident->what), format, args);
	va_end(args);
	log->has_trouble |= incident_level(incident) == LEVEL_ERROR ||
			    incident->event == EVENT_QP_STALLED;
	if (!fold->printed) {
		fold->window_ns = FIRST_WINDOW_NS;
		fold->due_at = clock_now() + fold->window_ns;
	}
	if (fold->printed++ < LINES_BEFORE_FOLDING)
		return incident_print(log->trace, incident, 1);
	fold->last = *incident;
	fold->held++;
	return 0;
}

int log_put_qp(struct log *log, struct incident *incident, const char *words)
{
	struct writer qp = WRITER_TO_MEMORY;
	int err;

	incident_put_qp(&qp, incident);
	err = log_put(log, incident, "%s %s", writer_string(&qp), words);
	writer_free(&qp);
	return err;
}

static bool has_calmed(const void *data, const void *now)
{
	const struct fold *fold = data;

	return !fold->held && fold->due_at <= *(const u64 *)now;
}

int log_flush(struct log *log, u64 now)
{
	struct fold *fold;
	int err = 0;

	map_prune(&log->folds, has_calmed, &now, free);
	map_for_each(fold, &log->folds) {
		if (err || fold->due_at > now)
			continue;
		err = incident_print(log->trace, &fold->last, fold->held);
		fold->held = 0;
		fold->window_ns = min_u64(2 * fold->window_ns, LONGEST_WINDOW_NS);
		fold->due_at = clock_now() + fold->window_ns;
	}
	return err;
}

void log_free(struct log *log)
{
	map_clear(&log->folds, free);
}
