/* The ways to sum samples into rows. */
#include "lib/render/tui/screen.h"

static const struct sort_choice {
	const char *label;
	const char *keys; /* NULL for those of -s */
	bool by_total;
} choices[] = {
	{ "function", "dso,sym", false },
	{ "function, with all that it calls", "dso,sym", true },
	{ "binary", "dso", false },
	{ "thread", "tid", false },
	{ "thread name and function", "comm,dso,sym", false },
	{ "source line", "srcline", false },
	{ "vector width", "width", false },
	{ "extension", "isa", false },
	{ "lane type", "lanes", false },
	{ "Python line", "pyline", false },
	{ "Python function", "pyfunc", false },
	{ "the keys of -s", NULL, false },
};

static bool has_python(const struct profile *profile)
{
	vector_for_each(entry, &profile->entries) {
		if (entry->of.python.line)
			return true;
	}
	return false;
}

static bool is_on_offer(const struct browser *browser, const struct sort_choice *choice)
{
	const struct profile *profile = &browser->table.profile;

	if (!choice->keys)
		return browser->given_order.nr;
	if (choice->by_total)
		return profile->events.items[browser->zoom.event].has_stacks;
	return strncmp(choice->keys, "py", 2) || has_python(profile);
}

static struct error *compose(struct browser *browser)
{
	array_for_each(choice, choices) {
		if (!is_on_offer(browser, choice))
			continue;
		buffer_printf(&browser->sheet.text, " %-36s%s%s", choice->label,
			      choice->keys ? "-s " : "", choice->keys ?: "");
		sheet_take_choice(&browser->sheet, choice - choices + 1,
				  (struct target){ .number = choice - choices });
	}
	return NULL;
}

static struct error *choose(struct browser *browser, int key __maybe_unused)
{
	const struct sort_choice *choice = &choices[selected_target(browser)->number];
	struct histogram_options *sorting = &browser->sorting;

	sorting->order = choice->keys ? (struct sort_order){} : browser->given_order;
	sorting->sort_by_self = !choice->by_total;
	sorting->children |= choice->by_total;
	browser_leave(browser);
	browser_recount(browser);
	present_screen(browser)->view = (struct viewport){};
	return choice->keys ? sort_order_parse(&sorting->order, choice->keys) : NULL;
}

static const struct key_binding keys[] = {
	{ { PRESS_ENTER }, .act = choose },
	{},
};

const struct screen_type sort_screen = { "Sort by", "Enter choose  Esc back", compose,
					 .keys = keys };
