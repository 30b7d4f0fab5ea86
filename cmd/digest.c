#include "cmd/digest.h"

#include <ctype.h>

#include "cmd/command.h"
#include "lib/base/buffer.h"
#include "lib/base/intern.h"
#include "lib/base/log.h"

struct held_message {
	enum log_level level;
	char *text;
	size_t nr_inputs;
	size_t last_input;
};

static struct {
	const char *input;
	size_t nr_inputs;
	struct intern_table gists;
	VECTOR(struct held_message) messages; /* one for each gist */
} digest;

/* What is left of @message without the input's name, its figures and their plurals. */
static void add_gist(struct buffer *gist, const char *message)
{
	size_t name_size = strlen(digest.input);
	bool is_quoted = false;

	for (const char *at = message; *at; at++) {
		if (*at == '\'') {
			is_quoted = !is_quoted;
			if (is_quoted && !strncmp(at + 1, digest.input, name_size))
				at += name_size;
		} else if (is_quoted || (!isdigit((u8)*at) && *at != 's')) {
			buffer_add_char(gist, *at);
		}
	}
}

static struct error *find_like(enum log_level level, const char *message, struct held_message **ret)
{
	__cleanup_buffer struct buffer gist = {};
	u32 id;

	add_gist(&gist, message);
	/* Two messages about one input are never the same. */
	do {
		buffer_add_char(&gist, level);
		TRY(buffer_error(&gist));
		TRY(intern(&digest.gists, gist.data, gist.size, &id));
		TRY(vector_extend(&digest.messages, id + 1));
		*ret = &digest.messages.items[id];
	} while ((*ret)->last_input == digest.nr_inputs);
	(*ret)->text = (*ret)->text ?: strdup(message);
	return (*ret)->text ? NULL : &error_no_memory;
}

static void hold(enum log_level level, const char *message)
{
	struct held_message *held;

	if (find_like(level, message, &held)) {
		print_log(level, message);
		return;
	}
	held->level = level;
	held->nr_inputs++;
	held->last_input = digest.nr_inputs;
}

void digest_begin_input(const char *name)
{
	digest.input = name;
	digest.nr_inputs++;
	log_set_handler(hold);
}

void digest_print(void)
{
	messages_init();
	vector_for_each(held, &digest.messages) {
		if (held->nr_inputs > 1)
			log_message(held->level, "%s (%zu of the %zu files have such a warning)",
				    held->text, held->nr_inputs, digest.nr_inputs);
		else if (held->text)
			log_message(held->level, "%s", held->text);
		free(held->text);
	}
	vector_deinit(&digest.messages);
	intern_table_deinit(&digest.gists);
	memset(&digest, 0, sizeof(digest));
}
