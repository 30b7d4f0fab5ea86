/*
 * A whole recording, through the reader, the machine and script. No binary that it names
 * is found.
 */
#include <sys/mman.h>

#include "lib/base/file.h"
#include "lib/render/json/script_json.h"
#include "lib/render/text/script_text.h"
#include "tests/fuzz/fuzz.h"

struct run {
	struct script script;
	_Atomic size_t nr_lines;
};

static struct error *add_sample(void *context, void *cache, void *text,
				const struct session_sample *item)
{
	struct run *run = context;

	/* A small file can hold millions, and the later ones teach nothing. */
	if (run->nr_lines++ > 1000)
		return &session_stop;
	script_add_sample(text, &run->script, cache, item, NULL);
	script_add_json(text, &run->script, item, NULL);
	return NULL;
}

static struct error *add_record(void *context, void *cache __maybe_unused, void *text,
				const struct record_header *record,
				const struct session_sample *where)
{
	script_add_record(text, &((struct run *)context)->script, record, where);
	return NULL;
}

static struct error *check_text(void *context __maybe_unused, void *batch)
{
	struct buffer *text = batch;

	require_printable(text);
	text->size = 0;
	return NULL;
}

static void deinit_cache(void *cache)
{
	script_cache_deinit(cache);
}

static void deinit_text(void *text)
{
	buffer_deinit(text);
}

/* Every machine has this directory, and no binary is in it. */
#define NOWHERE "/proc/self/fdinfo"

static const struct symbol_options symbols = { .symfs = NOWHERE,
					       .kallsyms = "/proc/version",
					       .buildid_dir = NOWHERE };

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct session_ops ops = {
		.worker_size = sizeof(struct script_cache),
		.batch_size = sizeof(struct buffer),
		.sample = add_sample,
		.record = add_record,
		.consume = check_text,
		.worker_deinit = deinit_cache,
		.batch_deinit = deinit_text,
	};
	struct session_options options = { .nr_threads = size % 4 ? 1 : 2 };
	struct script_options shown = { .lanes.automatic = true };
	__cleanup(symbol_store_destroy_p) struct symbol_store *store = NULL;
	__cleanup(session_destroy_p) struct session *session = NULL;
	__cleanup_close int fd = memfd_create("recording", 0);
	struct run run = {};
	char path[32];

	require(succeeds(symbol_store_create(&symbols, &store)));
	options.store = store;
	require(!file_write_all(fd, data, size));
	sprintf(path, "/proc/self/fd/%d", fd);
	require(succeeds(field_choice_parse(&shown.fields, "+misc,+srcline")));
	if (succeeds(session_open(path, &options, &session)) &&
	    succeeds(script_init(&run.script, &shown, session)) &&
	    succeeds(session_run(session, &ops, &run)))
		succeeds(session_conclude(session));
	script_deinit(&run.script);
	return 0;
}
