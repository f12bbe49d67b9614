/* SPDX-License-Identifier: BSD-3-Clause */
/* A line of text in the caller's buffer. It counts on past the end, as snprintf does. */
#ifndef SIM_TRACE_TEXT_H
#define SIM_TRACE_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

struct trace_text {
	char *buffer;
	size_t size;
	size_t length;
};

__attribute__((format(printf, 2, 3))) static inline void trace_printf(struct trace_text *text,
								      const char *format, ...)
{
	size_t room = text->length < text->size ? text->size - text->length : 0;
	va_list args;

	va_start(args, format);
	text->length += vsnprintf(room ? text->buffer + text->length : NULL, room, format, args);
	va_end(args);
}

#endif
