#include "lib/render/page/report_html.h"

#include "lib/render/page/page_data.h"
#include "lib/render/page/page_diff.h"

#define INCLUDE(file) ".incbin \"lib/render/page/" file "\"\n"

/* Defines @name as the text of some INCLUDE() files. */
#define EMBED(name, files)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, INCLUDE("page.html"));
EMBED(page_css, INCLUDE("page.css"));
/* clang-format off */
EMBED(sections_js, INCLUDE("common.js") INCLUDE("tally.js") INCLUDE("totals.js")
		   INCLUDE("findings.js") INCLUDE("flame.js") INCLUDE("tables.js")
		   INCLUDE("listings.js") INCLUDE("exponents.js"));
/* clang-format on */
EMBED(report_js, INCLUDE("timeline.js") INCLUDE("report.js"));
EMBED(diff_js, INCLUDE("diff.js"));

enum {
	MAX_DATA_SIZE = 4800000
};

/* Copies *@rest up to @mark, and goes on after it. */
static void copy_up_to(struct buffer *out, const char **rest, const char *mark)
{
	const char *found = strstr(*rest, mark);

	buffer_add(out, *rest, found - *rest);
	*rest = found + strlen(mark);
}

static void add_page(struct buffer *out, struct json_object *data, const char *script)
{
	const char *rest = page_html;

	copy_up_to(out, &rest, "@STYLE@");
	buffer_add_string(out, page_css);
	copy_up_to(out, &rest, "@DATA@");
	page_add_json(out, data);
	copy_up_to(out, &rest, "@SCRIPT@");
	buffer_printf(out, "%s%s%s", sections_js, script, rest);
}

struct error *report_make_html(struct buffer *out, const struct profile *profile)
{
	__cleanup_json struct json_object *data = json_object_new_object();
	const struct page_request request = {
		.profile = profile,
		.event = profile_main_event(profile),
		.max_size = MAX_DATA_SIZE,
		.can_narrow = true,
	};

	TRY(page_data_fill(data, &request));
	add_page(out, data, report_js);
	return NULL;
}

struct error *diff_make_html(struct buffer *out, const struct comparison *comparison)
{
	__cleanup_json struct json_object *data = json_object_new_object();

	TRY(page_diff_fill(data, comparison, MAX_DATA_SIZE));
	add_page(out, data, diff_js);
	return NULL;
}
