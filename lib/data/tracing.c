#include "lib/data/tracing.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

#include "lib/base/cursor.h"
#include "lib/base/lock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/vector.h"
#include "lib/data/tracing_bounds.h"

enum {
	/* A payload's offsets and lengths have 16 bits each. */
	PAYLOAD_REACH = 4 << 16,
	TRIAL_PAYLOAD_SIZE = 8192, /* the kernel's limit */
	TRIAL_SECONDS = 1,	   /* of user time, for one format */
	MAX_TRIALS = 4,
};

struct format {
	const char *subsystem;
	const char *text;
	size_t size;
};

struct formats {
	VECTOR(struct format);
};

struct tracing {
	pthread_mutex_t lock; /* libtraceevent keeps caches in its handle */
	struct tep_handle *tep;
	struct trace_seq text;
	struct function_namer namer;
	/* libtraceevent trusts offsets and terminators, so it gets a copy with zeros after it. */
	u8 payload[PAYLOAD_REACH];
	bool warned_of_division[UINT16_MAX + 1]; /* by id */
};

/* libtraceevent divides by whatever a payload holds. */
static _Thread_local sigjmp_buf *volatile division_escape;
static struct sigaction other_divisions;

static void escape_division(int number, siginfo_t *info, void *context __maybe_unused)
{
	if (division_escape && info->si_code > 0)
		siglongjmp(*division_escape, 1);
	sigaction(number, &other_divisions, NULL);
	if (info->si_code <= 0)
		raise(number);
}

static void catch_divisions(void)
{
	/* With no mask to restore, sigsetjmp() needs no system call. */
	const struct sigaction action = { .sa_sigaction = escape_division,
					  .sa_flags = SA_SIGINFO | SA_NODEFER };
	struct sigaction previous;

	if (!sigaction(SIGFPE, &action, &previous) && previous.sa_sigaction != escape_division)
		other_divisions = previous;
}

static char *name_function(void *context, unsigned long long *address, char **module)
{
	const struct tracing *tracing = context;
	u64 start = *address;
	const char *name =
		tracing->namer.name ? tracing->namer.name(tracing->namer.context, &start) : NULL;

	*address = start;
	*module = NULL;
	return (char *)name;
}

static struct error *find_formats(struct cursor *in, const char *subsystem, struct formats *formats)
{
	for (u32 count = cursor_u32(in); count && !in->overrun; count--) {
		u64 size = cursor_u64(in);
		const char *text = cursor_bytes(in, size);

		if (text)
			TRY(vector_append(formats, (struct format){ subsystem, text, size }));
	}
	return NULL;
}

static void parse_strings(struct tep_handle *tep, struct cursor *in)
{
	u32 size = cursor_u32(in);
	const char *bytes = cursor_bytes(in, size);
	__cleanup_free char *text = bytes ? strndup(bytes, size) : NULL;

	if (text)
		tep_parse_printk_formats(tep, text);
}

/* Leaves @in at the strings, or overrun if the data is damaged. */
static struct error *parse_layout(struct tep_handle *tep, struct cursor *in, struct formats *ret)
{
	const char *magic = cursor_bytes(in, strlen(TRACING_MAGIC));
	const u8 *machine;

	cursor_string(in); /* the version: later ones only add to the end */
	machine = cursor_bytes(in, 2);
	in->overrun = in->overrun || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) ||
		      machine[0] != tep_is_bigendian() || (machine[1] != 4 && machine[1] != 8);
	if (in->overrun)
		return NULL;
	tep_set_file_bigendian(tep, machine[0]);
	tep_set_long_size(tep, machine[1]);
	tep_set_page_size(tep, cursor_u32(in));

	/* header_page and header_event describe ftrace's own rings. */
	for (int i = 0; i < 2; i++) {
		cursor_string(in);
		cursor_bytes(in, cursor_u64(in));
	}
	TRY(find_formats(in, "ftrace", ret));
	for (u32 count = cursor_u32(in); count && !in->overrun; count--)
		TRY(find_formats(in, cursor_string(in), ret));
	cursor_bytes(in, cursor_u32(in)); /* kallsyms */
	return NULL;
}

/* NULL if it makes no sense at all. One whose print part is not understood shows its fields. */
static const struct tep_event *parse_format(struct tracing *tracing, const struct format *format)
{
	struct tep_event *event = NULL;

	tep_parse_format(tracing->tep, &event, format->text, format->size, format->subsystem);
	if (event && !tracing_bound_lengths(event))
		event->flags |= TEP_EVENT_FL_FAILED;
	return event;
}

static void try_format(struct tracing *tracing, const struct format *format)
{
	const struct tep_event *event = parse_format(tracing, format);
	__cleanup_buffer struct buffer text = {};
	u8 payload[TRIAL_PAYLOAD_SIZE] = {};

	if (!event)
		return;
	/* Each field is 1, which is harmless both as a divisor and as a length. */
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next)
		payload[(size_t)field->offset % sizeof(payload)] = 1;
	*(unaligned_u16 *)payload = event->id;
	tracing_format(tracing, event->id, (struct byte_span){ payload, sizeof(payload) },
		       (struct function_namer){}, &text);
}

/*
 * A damaged format can crash libtraceevent or keep it busy for good, so a child
 * parses and uses them first, from *@index on. It moves a shared file offset past
 * each that it survives, which leaves *@index at the first that it does not.
 */
static struct error *pass_safe_formats(struct tracing *tracing, const struct formats *formats,
				       size_t *index)
{
	const struct itimerval limit = { .it_value.tv_sec = TRIAL_SECONDS };
	__cleanup_close int progress = memfd_create("xperf-formats", MFD_CLOEXEC);
	pid_t child = progress < 0 ? -1 : fork();

	if (child < 0)
		return error_system(errno,
				    "cannot start a process to check the tracepoints' formats");
	if (!child) {
		for (int number = 1; number < NSIG; number++)
			signal(number, SIG_DFL);
		catch_divisions();
		log_set_handler(NULL);
		prctl(PR_SET_DUMPABLE, 0);
		for (size_t i = *index; i < formats->nr; i++) {
			setitimer(ITIMER_VIRTUAL, &limit, NULL);
			try_format(tracing, &formats->items[i]);
			lseek(progress, 1, SEEK_CUR);
		}
		_exit(0);
	}
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	*index += lseek(progress, 0, SEEK_CUR);
	return NULL;
}

static struct error *load_safe_formats(struct tracing *tracing, const struct formats *formats,
				       size_t *ret_nr_loaded)
{
	for (size_t next = 0, trials = 0; next < formats->nr && trials < MAX_TRIALS;
	     next++, trials++) {
		size_t first = next;

		TRY(pass_safe_formats(tracing, formats, &next));
		for (size_t i = first; i < next; i++)
			parse_format(tracing, &formats->items[i]);
		*ret_nr_loaded += next - first;
	}
	return NULL;
}

static void formats_deinit(struct formats *formats)
{
	vector_deinit(formats);
}

static struct error *load(struct tracing *tracing, const struct buffer *data)
{
	struct cursor in = cursor_over(data->data ?: "", data->size);
	__cleanup(formats_deinit) struct formats formats = {};
	size_t nr_safe = 0;

	if (!tracing->tep || tep_set_function_resolver(tracing->tep, name_function, tracing))
		return &error_no_memory;
	catch_divisions();
	tep_set_loglevel(TEP_LOG_NONE);
	TRY(parse_layout(tracing->tep, &in, &formats));
	TRY(load_safe_formats(tracing, &formats, &nr_safe));
	if (!in.overrun)
		parse_strings(tracing->tep, &in);
	if (in.overrun || nr_safe < formats.nr)
		log_warning("the tracepoints' formats are %s, so their fields may not show",
			    data->size ? "damaged" : "not in the recording");
	return NULL;
}

struct error *tracing_create(const struct buffer *data, struct tracing **ret)
{
	struct tracing *tracing = calloc(1, sizeof(*tracing));
	struct error *err;

	if (!tracing)
		return &error_no_memory;
	pthread_mutex_init(&tracing->lock, NULL);
	trace_seq_init(&tracing->text);
	tracing->tep = tep_alloc();
	err = load(tracing, data);
	if (err)
		tracing_destroy(tracing);
	else
		*ret = tracing;
	return err;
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

static bool print_by_format(struct tracing *tracing, struct tep_record *record)
{
	sigjmp_buf escape;

	if (sigsetjmp(escape, false)) {
		division_escape = NULL;
		return false;
	}
	division_escape = &escape;
	tep_print_event(tracing->tep, &tracing->text, record, "%s", TEP_PRINT_INFO);
	division_escape = NULL;
	return true;
}

static void print_undivided(struct tracing *tracing, struct tep_event *event,
			    struct tep_record *record)
{
	if (!tracing->warned_of_division[(u16)event->id])
		log_warning(
			"the format of '%s:%s' divides by zero; such samples show their plain fields",
			event->system, event->name);
	tracing->warned_of_division[(u16)event->id] = true;
	trace_seq_reset(&tracing->text);
	trace_seq_puts(&tracing->text, "[division by zero]");
	tep_print_fields(&tracing->text, record->data, record->size, event);
}

void tracing_format(struct tracing *tracing, u64 id, struct byte_span raw,
		    struct function_namer namer, struct buffer *out)
{
	LOCK_SCOPE(&tracing->lock);
	struct tep_record record = { .data = tracing->payload, .size = raw.size };
	struct tep_event *event = id <= UINT16_MAX ? tep_find_event(tracing->tep, id) : NULL;

	if (!event || !raw.size)
		return;
	memcpy(tracing->payload, raw.data, raw.size);
	if (fields_fit(event->format.common_fields, raw.size) &&
	    fields_fit(event->format.fields, raw.size) &&
	    tep_find_event_by_record(tracing->tep, &record) == event) {
		tracing->namer = namer;
		trace_seq_reset(&tracing->text);
		if (!print_by_format(tracing, &record))
			print_undivided(tracing, event, &record);
		trace_seq_terminate(&tracing->text);
		buffer_add_printable(out, tracing->text.buffer ?: "");
	} else {
		buffer_add_string(out, "[the payload does not fit its format]");
	}
	memset(tracing->payload, 0, raw.size);
}
