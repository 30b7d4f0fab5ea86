#include "lib/session/symbol_pattern.h"

#include <fnmatch.h>

#include "lib/base/text.h"
#include "lib/symbol/display_name.h"
#include "lib/symbol/function.h"

#define INLINED_MARK " (inlined)"

/* A name that was shortened stands for those that it could have come from. */
static struct error *glob_of_short_name(const char *text, char **ret)
{
	__cleanup_buffer struct buffer glob = {};

	while (*text) {
		bool is_gap = !strncmp(text, NAME_ELLIPSIS, strlen(NAME_ELLIPSIS));

		if (!is_gap && strchr("*?[\\", *text))
			buffer_add_char(&glob, '\\');
		buffer_add_char(&glob, is_gap ? '*' : *text);
		text += is_gap ? strlen(NAME_ELLIPSIS) : 1;
	}
	return buffer_to_string(&glob, ret);
}

/* Takes off what a report prints around a name. */
static char *copy_name(const char *text)
{
	size_t length;

	if (!fnmatch("\\[[.k]] ?*", text, 0))
		text += strlen("[.] ");
	length = strlen(text);
	if (!fnmatch("?*" INLINED_MARK, text, 0))
		length -= strlen(INLINED_MARK);
	else if (!fnmatch("0x+([0-9a-f]) +( )\\(*)", text, FNM_EXTMATCH))
		length = strcspn(text, " ");
	return strndup(text, length);
}

struct error *symbol_pattern_init(struct symbol_pattern *pattern, const char *text)
{
	*pattern = (struct symbol_pattern){ .text = copy_name(text), .ways = MATCH_NAME };
	text = pattern->text;
	if (!text)
		return &error_no_memory;
	if (!strncasecmp(text, "0x", 2) && text_to_u64(text, &pattern->address)) {
		pattern->ways |= MATCH_ADDRESS;
		return NULL;
	}
	if (!strstr(text, NAME_ELLIPSIS) && !strpbrk(text, "*?["))
		return NULL;
	pattern->ways |= MATCH_GLOB;
	if (strstr(text, NAME_ELLIPSIS))
		return glob_of_short_name(text, &pattern->glob);
	pattern->glob = strdup(text);
	return pattern->glob ? NULL : &error_no_memory;
}

void symbol_pattern_deinit(struct symbol_pattern *pattern)
{
	free(pattern->text);
	free(pattern->glob);
	free(pattern->hint);
}

struct error *symbol_pattern_failure(const struct symbol_pattern *pattern)
{
	return error_new(ERROR_OTHER, "no sample is in '%s'; %s", pattern->text,
			 pattern->hint ?: "'xperf report' lists the functions that have some");
}

static bool is_suffix_of_copy(const char *text)
{
	return !fnmatch(".@(constprop|isra|part|lto_priv|llvm).*", text, FNM_EXTMATCH);
}

size_t name_original_size(const char *name)
{
	const char *end = strchrnul(name, '.');

	while (*end && !is_suffix_of_copy(end))
		end = strchrnul(end + 1, '.');
	return end - name;
}

bool name_is_made_from(const char *name, const char *original)
{
	size_t size = strlen(original);

	return !strncmp(name, original, size) && (!name[size] || is_suffix_of_copy(name + size));
}

static bool is_label_of(const char *text, const struct dso *dso)
{
	__cleanup_buffer struct buffer label = {};

	dso_add_label(&label, dso);
	return !strcmp(text, buffer_string(&label));
}

/* script has a name only for what a symbol covers, and an address is a name in any spelling. */
static bool has_name(const struct symbol_pattern *pattern, const struct location *location)
{
	const struct symbol *function = location_function(location);

	if (function && !function->is_unnamed && name_is_made_from(function->name, pattern->text))
		return true;
	if (pattern->address && (!function || function->is_unnamed))
		return pattern->address == (function ? function->start : location->address);
	return *pattern->text == '[' && !location_symbol(location) &&
	       (!strcmp(pattern->text, "[unknown]") || is_label_of(pattern->text, location->dso));
}

static bool has_inlined(const struct symbol_pattern *pattern, const struct location *location)
{
	const struct source_frames *frames = location_functions(location);

	for (const struct source_frame *frame = frames->items;
	     frame < frames->items + frames->nr - 1; frame++) {
		if (frame->symbol &&
		    (!strcmp(frame->symbol->name, pattern->text) ||
		     (pattern->glob && !fnmatch(pattern->glob, frame->symbol->name, 0))))
			return true;
	}
	return false;
}

enum symbol_match symbol_pattern_match(const struct symbol_pattern *pattern, unsigned int ways,
				       const struct location *location)
{
	const struct symbol *function = location_function(location);

	if (ways & MATCH_NAME && has_name(pattern, location))
		return MATCH_NAME;
	if (ways & MATCH_ADDRESS && function && pattern->address >= function->start &&
	    pattern->address < function->end)
		return MATCH_ADDRESS;
	if (ways & MATCH_GLOB && function && !fnmatch(pattern->glob, function->name, 0))
		return MATCH_GLOB;
	return ways & MATCH_INLINED && has_inlined(pattern, location) ? MATCH_INLINED : 0;
}
