#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

/* Output is UTF-8 whatever the user's locale is. */
static locale_t utf8_locale;

static void utf8_locale_init(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Like text_printable_char(), and gives the columns that the character takes. */
static size_t measure_wide_char(const char *text, int *ret_columns)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	mbstate_t state = {};
	locale_t previous;
	ssize_t length;
	wchar_t wide;

	pthread_once(&once, utf8_locale_init);
	previous = uselocale(utf8_locale);
	length = mbrtowc(&wide, text, strnlen(text, 4), &state);
	*ret_columns = length > 0 ? wcwidth(wide) : -1;
	uselocale(previous);
	return *ret_columns < 0 ? 0 : length;
}

static inline size_t measure_char(const char *text, int *ret_columns)
{
	if (!isascii(*text))
		return measure_wide_char(text, ret_columns);
	*ret_columns = 1;
	return *text >= ' ' && *text <= '~';
}

size_t text_printable_char(const char *text)
{
	int columns;

	return measure_char(text, &columns);
}

size_t text_columns(const char *text)
{
	size_t total = 0;

	while (*text) {
		int columns;
		size_t length = measure_char(text, &columns);

		total += length ? (size_t)columns : strlen("\\xNN");
		text += length ?: 1;
	}
	return total;
}

void buffer_add_printable(struct buffer *buffer, const char *text)
{
	while (*text) {
		size_t run = 0, length;

		while ((length = text_printable_char(text + run)))
			run += length;
		buffer_add(buffer, text, run);
		text += run;
		if (*text)
			buffer_printf(buffer, "\\x%02x", (u8)*text++);
	}
}

void buffer_add_padded(struct buffer *buffer, const char *text, int width)
{
	int padding = abs(width) - (int)text_columns(text);

	if (padding > 0 && width > 0)
		buffer_add_repeated(buffer, ' ', padding);
	buffer_add_printable(buffer, text);
	if (padding > 0 && width < 0)
		buffer_add_repeated(buffer, ' ', padding);
}

void buffer_add_fitted(struct buffer *buffer, const char *text, size_t width)
{
	const bool is_cut = width && text_columns(text) > width;
	size_t used = is_cut, length;

	for (int columns; (length = measure_char(text, &columns)) && used + columns <= width;
	     text += length) {
		buffer_add(buffer, text, length);
		used += columns;
	}
	buffer_add_repeated(buffer, '~', is_cut);
	buffer_add_repeated(buffer, ' ', width - used);
}

char *text_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((u8)end[-1]))
		*--end = '\0';
	while (isspace((u8)*text))
		text++;
	return text;
}

char *text_next_item(char **list)
{
	while (*list) {
		char *item = text_trim(strsep(list, ","));

		if (*item)
			return item;
	}
	return NULL;
}

bool text_has_word(const char *words, const char *word, bool by_prefix)
{
	const size_t wanted = strlen(word);

	for (size_t length; *words; words += length + strspn(words + length, " ")) {
		length = strcspn(words, " ");
		if ((by_prefix ? length >= wanted : length == wanted) &&
		    !memcmp(words, word, wanted))
			return true;
	}
	return false;
}

bool text_to_u64(const char *text, u64 *ret)
{
	char *end;

	text += strspn(text, " \t");
	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*ret = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return !errno && !end[strspn(end, " \t\n")];
}

bool text_to_percent(const char *text, double *ret)
{
	char *end;

	*ret = strtod(text, &end);
	return end != text && *ret >= 0 && *ret <= 100 && !end[strspn(end, "% \t")];
}

bool text_take_billionths(const char **text, u64 *ret)
{
	const char *at = *text + strspn(*text, " \t");
	u64 value = 0, unit = NSEC_PER_SEC;

	if (!isdigit((u8)at[*at == '.']))
		return false;
	for (; isdigit((u8)*at); at++) {
		value = 10 * value + (*at - '0') * unit;
		if (value > UINT64_MAX / 11)
			return false;
	}
	if (*at == '.') {
		while (isdigit((u8) * ++at))
			value += (*at - '0') * (unit /= 10);
	}
	*text = at;
	*ret = value;
	return true;
}

bool text_to_size(const char *text, u64 *ret)
{
	static const char units[] = "bkmg";
	const char *unit;

	if (!text_take_billionths(&text, ret))
		return false;
	text += strspn(text, " ");
	unit = *text ? strchr(units, tolower((u8)*text)) : NULL;
	if (!unit || (text[1] &&
		      (unit == units || (strcasecmp(text + 1, "b") && strcasecmp(text + 1, "ib")))))
		return false;
	*ret = ((unsigned __int128)*ret << 10 * (unit - units)) / NSEC_PER_SEC;
	return true;
}

bool text_to_duration(const char *text, u64 *ret)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	size_t size;

	if (!text_take_billionths(&text, ret))
		return false;
	text += strspn(text, " \t");
	size = strcspn(text, " \t");
	if (text[size + strspn(text + size, " \t")])
		return false;
	array_for_each(unit, units) {
		if (size == strlen(*unit) && !strncasecmp(text, *unit, size))
			return true;
		*ret /= 1000;
	}
	return false;
}

bool text_to_seconds(const char *text, u64 *ret)
{
	return text_to_duration(text, ret) ||
	       (text_take_billionths(&text, ret) && !text[strspn(text, " ")]);
}
