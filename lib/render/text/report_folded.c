#include "lib/render/text/report_folded.h"

#include "lib/base/number.h"
#include "lib/base/text.h"

struct folded_line {
	struct interned frames; /* numbers of words */
	const struct profile_event *event;
	struct weight weight;
};

struct folder {
	const struct profile *profile;
	bool name_events; /* in a first frame, as their samples must not be summed */
	bool shows_unnamed;
	struct intern_table words;
	VECTOR(u32) place_words;
	struct intern_table stacks;
	VECTOR(struct folded_line) lines; /* one for each of the stacks */
	VECTOR(u32) stack;
	struct buffer word;
};

static void folder_deinit(struct folder *folder)
{
	intern_table_deinit(&folder->words);
	vector_deinit(&folder->place_words);
	intern_table_deinit(&folder->stacks);
	vector_deinit(&folder->lines);
	vector_deinit(&folder->stack);
	buffer_deinit(&folder->word);
}

/* A semicolon would end the frame, and a number after a last space be read as a count. */
static struct error *intern_word(struct folder *folder, const char *name, u32 *ret)
{
	struct buffer *word = &folder->word;
	char *at;

	word->size = 0;
	buffer_add_printable(word, *name ? name : "[unknown]");
	buffer_add_char(word, '\0');
	TRY(buffer_error(word));
	for (at = word->data; (at = strchr(at, ';'));)
		*at = ':';
	at = strrchr(word->data, ' ');
	if (at && !at[1 + strspn(at + 1, "0123456789.")])
		*at = '_';
	return intern_string(&folder->words, word->data, ret);
}

static struct error *name_function(struct folder *folder, const struct function *function, u32 *ret)
{
	__cleanup_buffer struct buffer label = {};

	if (folder->shows_unnamed || !function_is_recovered(function))
		return intern_word(folder, profile_label(folder->profile, function), ret);
	dso_add_label(&label, function->dso);
	return intern_word(folder, buffer_string(&label), ret) ?: buffer_error(&label);
}

static struct error *name_places(struct folder *folder)
{
	const struct profile *profile = folder->profile;
	__cleanup_free u32 *function_words = calloc(profile->functions.nr, sizeof(u32));

	if (!function_words)
		return &error_no_memory;
	for (size_t i = 0; i < profile->functions.nr; i++)
		TRY(name_function(folder, &profile->functions.items[i], &function_words[i]));
	vector_for_each(place, &profile->places)
		TRY(vector_append(&folder->place_words, function_words[place->function]));
	return NULL;
}

static struct error *fold_entry(struct folder *folder, const struct profile_entry *entry)
{
	const struct profile *profile = folder->profile;
	const struct profile_event *event = &profile->events.items[entry->of.event];
	u32 nr, size = 0, id;
	const u32 *places = profile_stack(profile, entry, &nr);

	TRY(vector_reserve(&folder->stack, nr + 2));
	if (folder->name_events)
		TRY(intern_word(folder, event->name, &folder->stack.items[size++]));
	TRY(intern_word(folder, entry->of.comm, &folder->stack.items[size++]));
	while (nr)
		folder->stack.items[size++] = folder->place_words.items[places[--nr]];

	TRY(intern(&folder->stacks, folder->stack.items, size * sizeof(u32), &id));
	if (id == folder->lines.nr)
		TRY(vector_append(&folder->lines,
				  (struct folded_line){ .frames = folder->stacks.items[id],
							.event = event }));
	weight_add(&folder->lines.items[id].weight, entry->weight);
	return NULL;
}

static int compare_lines(const void *left, const void *right, void *words)
{
	const struct interned *a = &((const struct folded_line *)left)->frames;
	const struct interned *b = &((const struct folded_line *)right)->frames;
	const u32 *a_words = a->bytes, *b_words = b->bytes;

	for (size_t i = 0; i < min(a->size, b->size) / sizeof(u32); i++) {
		if (a_words[i] != b_words[i])
			return strcmp(interned_string(words, a_words[i]),
				      interned_string(words, b_words[i]));
	}
	return compare(a->size, b->size);
}

static void print_line(struct buffer *out, const struct folder *folder,
		       const struct folded_line *line)
{
	const u32 *words = line->frames.bytes;
	size_t nr = line->frames.size / sizeof(*words);

	for (size_t i = 0; i < nr; i++) {
		const struct interned *word = &folder->words.items[words[i]];

		buffer_add(out, word->bytes, word->size);
		buffer_add_char(out, i + 1 < nr ? ';' : ' ');
	}
	buffer_add_unsigned(out, profile_event_count(line->event, line->weight), 0);
	buffer_add_char(out, '\n');
}

struct error *report_print_folded(struct sink *sink, const struct profile *profile,
				  const struct report_options *options)
{
	__cleanup(folder_deinit) struct folder folder = { .profile = profile,
							  .shows_unnamed = options->show_unnamed };
	size_t nr_events = 0;

	vector_for_each(event, &profile->events)
		nr_events += event->matched.samples > 0;
	folder.name_events = nr_events > 1;
	TRY(name_places(&folder));
	vector_for_each(entry, &profile->entries)
		TRY(fold_entry(&folder, entry));
	if (folder.lines.nr)
		qsort_r(folder.lines.items, folder.lines.nr, sizeof(struct folded_line),
			compare_lines, &folder.words);
	vector_for_each(line, &folder.lines) {
		print_line(&sink->text, &folder, line);
		TRY(sink->drain(&sink->text));
	}
	return NULL;
}
