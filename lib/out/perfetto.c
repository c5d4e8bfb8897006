// SPDX-License-Identifier: GPL-2.0-only
/* The format knows processes and threads: all tracks are threads of one process. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "out/json.h"
#include "out/perfetto.h"

#define TRACK_NAME_SIZE 256

static void put_name(struct writer *writer, const char *kind, u32 track, const char *name)
{
	put_format(writer,
		   "{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"%s\",\"args\":{\"name\":", track,
		   kind);
	json_put_string(writer, name);
	put_string(writer, "}}");
}

int perfetto_open(struct perfetto *perfetto, const char *path, const char *title)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_errno(errno, "cannot write '%s'", path);
	*perfetto = (struct perfetto){ .path = path, .writer = WRITER_TO_FD(fd) };
	put_string(&perfetto->writer, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	put_name(&perfetto->writer, "process_name", 0, title);
	return perfetto_flush(perfetto);
}

int perfetto_flush(struct perfetto *perfetto)
{
	if (perfetto->path && writer_flush(&perfetto->writer))
		return error_errno(perfetto->writer.error, "cannot write '%s'", perfetto->path);
	return 0;
}

int perfetto_close(struct perfetto *perfetto, int status)
{
	if (!perfetto->path)
		return status;
	if (!perfetto->writer.error) {
		put_string(&perfetto->writer, "\n]}\n");
		status = perfetto_flush(perfetto) ?: status;
	} else if (!status) {
		status = perfetto_flush(perfetto);
	}
	if (close(perfetto->writer.fd) && !status)
		status = error_errno(errno, "cannot write '%s'", perfetto->path);
	writer_free(&perfetto->writer);
	*perfetto = (struct perfetto){};
	return status;
}

u32 perfetto_track(struct perfetto *perfetto, const char *format, ...)
{
	char name[TRACK_NAME_SIZE];
	va_list args;

	perfetto->track_count++;
	if (perfetto->path) {
		va_start(args, format);
		vsnprintf(name, sizeof(name), format, args);
		va_end(args);
		put_string(&perfetto->writer, ",\n");
		put_name(&perfetto->writer, "thread_name", perfetto->track_count, name);
	}
	return perfetto->track_count;
}

static void put_microseconds(struct writer *writer, const char *key, u64 nanoseconds)
{
	put_format(writer, ",\"%s\":%llu.%03llu", key, nanoseconds / 1000, nanoseconds % 1000);
}

static void end_event(struct writer *writer, u32 track, const char *name, u64 time_ns,
		      const struct record *details)
{
	put_microseconds(writer, "ts", time_ns);
	put_format(writer, ",\"pid\":1,\"tid\":%u,\"name\":", track);
	json_put_string(writer, name);
	if (details) {
		put_string(writer, ",\"args\":");
		json_put_record(writer, details, &(struct print_options){ FORMAT_JSON_LINES });
	}
	put_char(writer, '}');
}

void perfetto_slice(struct perfetto *perfetto, u32 track, const char *name, u64 start_ns,
		    u64 duration_ns, const struct record *details)
{
	if (!perfetto->path)
		return;
	put_string(&perfetto->writer, ",\n{\"ph\":\"X\"");
	put_microseconds(&perfetto->writer, "dur", duration_ns);
	end_event(&perfetto->writer, track, name, start_ns, details);
}

void perfetto_instant(struct perfetto *perfetto, u32 track, const char *name, u64 time_ns,
		      const struct record *details)
{
	if (!perfetto->path)
		return;
	put_string(&perfetto->writer, ",\n{\"ph\":\"i\",\"s\":\"t\"");
	end_event(&perfetto->writer, track, name, time_ns, details);
}
