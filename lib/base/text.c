#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

/* Output is UTF-8 whatever the user's locale is. */
static locale_t utf8_locale;

static void utf8_locale_init(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

size_t text_printable_char(const char *text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	mbstate_t state = {};
	locale_t previous;
	ssize_t length;
	bool printable;
	wchar_t wide;

	if (isascii(*text))
		return *text >= ' ' && *text <= '~';
	pthread_once(&once, utf8_locale_init);
	previous = uselocale(utf8_locale);
	length = mbrtowc(&wide, text, strnlen(text, 4), &state);
	printable = length > 0 && iswprint(wide);
	uselocale(previous);
	return printable ? length : 0;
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
