// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>
#include <wchar.h>

#include "base/text.h"

u32 utf8_next(const char **text)
{
	static const u32 lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const u8 *bytes = (const u8 *)(*text)++;
	unsigned int length;
	u32 character;

	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return UTF8_INVALID;

	length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	character = bytes[0] & (0x7f >> length);
	for (unsigned int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return UTF8_INVALID;
		character = character << 6 | (bytes[i] & 0x3f);
	}
	if (character < lowest[length] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return UTF8_INVALID;
	*text += length - 1;
	return character;
}

bool is_control(u32 character)
{
	switch (character) {
	case 0x00 ... 0x1f:
	case 0x7f ... 0x9f:
	case 0x061c: /* the rest are line separators and direction marks */
	case 0x200e ... 0x200f:
	case 0x2028 ... 0x202e:
	case 0x2066 ... 0x2069:
		return true;
	default:
		return false;
	}
}

/* What splits words for scripts, in any language's idea of white space. */
static bool is_space(u32 character)
{
	return character == ' ' || character == 0xa0 || character == 0x1680 ||
	       (character >= 0x2000 && character <= 0x200a) || character == 0x202f ||
	       character == 0x205f || character == 0x3000;
}

static void put_escaped(struct writer *writer, const char *text, bool as_word)
{
	while (*text) {
		const char *start = text;
		u32 character;

		while (*text > ' ' && *text < 0x7f && *text != '\\')
			text++;
		put_bytes(writer, start, text - start);
		if (!*text)
			break;

		start = text;
		character = utf8_next(&text);
		if (character == UTF8_INVALID || is_control(character) ||
		    (character == ' ' || character == '\\' ? as_word : is_space(character)))
			while (start < text)
				put_format(writer, "\\x%02x", (u8)*start++);
		else
			put_bytes(writer, start, text - start);
	}
}

void put_line_escaped(struct writer *writer, const char *text)
{
	put_escaped(writer, text, false);
}

void put_word_escaped(struct writer *writer, const char *text)
{
	put_escaped(writer, text, true);
}

void put_valid_utf8(struct writer *writer, const char *text)
{
	while (*text) {
		const char *start = text;

		if (utf8_next(&text) == UTF8_INVALID)
			put_string(writer, "\xef\xbf\xbd");
		else
			put_bytes(writer, start, text - start);
	}
}

/* wcwidth() knows only ASCII in the locale that we run in. */
static size_t character_width(u32 character)
{
	static locale_t utf8;
	locale_t previous;
	int width;

	if (character < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	width = wcwidth(character);
	uselocale(previous);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	/* Tables measure each cell twice, and nearly all are ASCII. */
	while ((signed char)text[width] > 0)
		width++;
	for (text += width; *text;)
		width += character_width(utf8_next(&text));
	return width;
}
