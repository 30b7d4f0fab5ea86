#include "lib/render/page/report_html.h"

#include "lib/render/page/page_data.h"

#define EMBED(name, file)                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"lib/render/page/" file \
		"\"\n.byte 0\n.popsection");                                       \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");
EMBED(charts_js, "charts.js");
EMBED(common_js, "common.js");

enum {
	MAX_FRAMES = 40000,
	MAX_DATA_SIZE = 4500000,
};

/* Names must not end the script element that holds them; JSON has these only in strings. */
static void add_inert_json(struct buffer *out, struct json_object *value)
{
	__cleanup_buffer struct buffer json = {};
	const char *text;

	buffer_add_json(&json, value, JSON_C_TO_STRING_PLAIN);
	out->failed |= json.failed;
	for (text = buffer_string(&json); *text;) {
		size_t size = strcspn(text, "<>&");

		buffer_add(out, text, size);
		text += size;
		if (*text)
			buffer_printf(out, "\\u%04x", *text++);
	}
}

static struct error *make_data(struct buffer *data, const struct profile *profile)
{
	__cleanup_json struct json_object *page = json_object_new_object();
	__cleanup(call_tree_deinit) struct call_tree tree = {};
	size_t max_frames = MAX_FRAMES;

	TRY(page_data_fill(page, profile));
	TRY(page_flame_build(&tree, profile));
	/* How many frames fit depends on the length of their names. */
	do {
		TRY(page_flame_fill(page, profile, &tree, max_frames));
		data->size = 0;
		add_inert_json(data, page);
	} while (data->size > MAX_DATA_SIZE && (max_frames /= 2));
	return buffer_error(data);
}

/* Copies *@rest up to @mark, and goes on after it. */
static void copy_up_to(struct buffer *out, const char **rest, const char *mark)
{
	const char *found = strstr(*rest, mark);

	buffer_add(out, *rest, found - *rest);
	*rest = found + strlen(mark);
}

struct error *report_make_html(struct buffer *out, const struct profile *profile)
{
	__cleanup_buffer struct buffer data = {};
	const char *rest = page_html;

	TRY(make_data(&data, profile));
	copy_up_to(out, &rest, "@STYLE@");
	buffer_add_string(out, page_css);
	copy_up_to(out, &rest, "@DATA@");
	buffer_add(out, data.data, data.size);
	copy_up_to(out, &rest, "@SCRIPT@");
	buffer_printf(out, "%s%s%s%s", common_js, charts_js, page_js, rest);
	return NULL;
}
