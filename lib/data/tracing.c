#include "lib/data/tracing.h"

#include <traceevent/event-parse.h>

#include "lib/base/cursor.h"
#include "lib/base/lock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
	/* A payload's offsets and lengths have 16 bits each. */
	PAYLOAD_REACH = 4 << 16
};

struct tracing {
	pthread_mutex_t lock; /* libtraceevent keeps caches in its handle */
	struct tep_handle *tep;
	struct trace_seq text;
	struct function_namer namer;
	/* libtraceevent trusts offsets and terminators, so it gets a copy with zeros after it. */
	u8 payload[PAYLOAD_REACH];
};

static char *name_function(void *context, unsigned long long *address, char **module)
{
	const struct tracing *tracing = context;
	u64 start = *address;
	const char *name = tracing->namer.name(tracing->namer.context, &start);

	*address = start;
	*module = NULL;
	return (char *)name;
}

static void parse_formats(struct tep_handle *tep, struct cursor *in, const char *subsystem)
{
	for (u32 count = cursor_u32(in); count && !in->overrun; count--) {
		u64 size = cursor_u64(in);
		const char *format = cursor_bytes(in, size);

		/* A format whose print part is not understood still shows its fields. */
		if (format && tep_parse_event(tep, format, size, subsystem))
			log_verbose("a tracepoint format of '%s' is not understood", subsystem);
	}
}

static void parse_strings(struct tep_handle *tep, struct cursor *in)
{
	u32 size = cursor_u32(in);
	const char *bytes = cursor_bytes(in, size);
	__cleanup_free char *text = bytes ? strndup(bytes, size) : NULL;

	if (text)
		tep_parse_printk_formats(tep, text);
}

static bool parse_tracing_data(struct tep_handle *tep, struct cursor *in)
{
	const char *magic = cursor_bytes(in, strlen(TRACING_MAGIC));
	const u8 *machine;

	cursor_string(in); /* the version: later ones only add to the end */
	machine = cursor_bytes(in, 2);
	if (in->overrun || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) ||
	    machine[0] != tep_is_bigendian() || (machine[1] != 4 && machine[1] != 8))
		return false;
	tep_set_file_bigendian(tep, machine[0]);
	tep_set_long_size(tep, machine[1]);
	tep_set_page_size(tep, cursor_u32(in));

	/* header_page and header_event describe ftrace's own rings. */
	for (int i = 0; i < 2; i++) {
		cursor_string(in);
		cursor_bytes(in, cursor_u64(in));
	}
	parse_formats(tep, in, "ftrace");
	for (u32 count = cursor_u32(in); count && !in->overrun; count--)
		parse_formats(tep, in, cursor_string(in));
	cursor_bytes(in, cursor_u32(in)); /* kallsyms */
	parse_strings(tep, in);
	return !in->overrun;
}

struct error *tracing_create(const struct buffer *data, struct tracing **ret)
{
	struct tracing *tracing = calloc(1, sizeof(*tracing));
	struct cursor in;

	if (!tracing)
		return &error_no_memory;
	pthread_mutex_init(&tracing->lock, NULL);
	trace_seq_init(&tracing->text);
	tracing->tep = tep_alloc();
	if (!tracing->tep || tep_set_function_resolver(tracing->tep, name_function, tracing)) {
		tracing_destroy(tracing);
		return &error_no_memory;
	}
	tep_set_loglevel(TEP_LOG_NONE);
	in = cursor_over(data->data ?: "", data->size);
	if (!parse_tracing_data(tracing->tep, &in))
		log_warning("the tracepoints' formats are %s, so their fields may not show",
			    data->size ? "damaged" : "not in the recording");
	*ret = tracing;
	return NULL;
}

void tracing_destroy(struct tracing *tracing)
{
	if (!tracing)
		return;
	tep_free(tracing->tep);
	trace_seq_destroy(&tracing->text);
	pthread_mutex_destroy(&tracing->lock);
	free(tracing);
}

static bool fields_fit(const struct tep_format_field *field, size_t size)
{
	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    (size_t)field->offset + field->size > size)
			return false;
	}
	return true;
}

void tracing_format(struct tracing *tracing, u64 id, struct byte_span raw,
		    struct function_namer namer, struct buffer *out)
{
	LOCK_SCOPE(&tracing->lock);
	struct tep_record record = { .data = tracing->payload, .size = raw.size };
	const struct tep_event *event = id <= UINT16_MAX ? tep_find_event(tracing->tep, id) : NULL;

	if (!event || !raw.size)
		return;
	memcpy(tracing->payload, raw.data, raw.size);
	if (fields_fit(event->format.common_fields, raw.size) &&
	    fields_fit(event->format.fields, raw.size) &&
	    tep_find_event_by_record(tracing->tep, &record) == event) {
		tracing->namer = namer;
		trace_seq_reset(&tracing->text);
		tep_print_event(tracing->tep, &tracing->text, &record, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&tracing->text);
		buffer_add_printable(out, tracing->text.buffer ?: "");
	} else {
		buffer_add_string(out, "[the payload does not fit its format]");
	}
	memset(tracing->payload, 0, raw.size);
}
