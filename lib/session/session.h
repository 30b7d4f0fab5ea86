/*
 * lib/session: one pass over one recording, on all cores.
 *
 * Records are taken in time order. Those that describe processes go to the
 * machine; samples are cut into batches, which workers process side by side.
 * Then the batches are consumed one at a time, in order. Where batches begin
 * does not depend on the number of workers.
 */
#pragma once

#include "lib/data/recording.h"
#include "lib/session/filter.h"
#include "lib/symbol/resolver.h"

struct session_options {
	struct symbol_store *store;
	struct filter filter;
	bool no_inline; /* these two are for the command to honour */
	bool always_inline;
	bool att_syntax; /* session_arch() writes instructions so, if it can */
	u64 nr_threads;	 /* 0: one for each CPU */

	/*
	 * Called now and then, by one thread at a time. @total is 0 for a pipe; both are
	 * UINT64_MAX at the end.
	 */
	void (*progress)(u64 done, u64 total);
	const atomic_bool *is_cancelled; /* or NULL; once it is set, the pass fails */
	const char *name;		 /* of the recording, in place of its path; or NULL */
};

/* Valid during the callback that gets it; its location lives as long as the session. */
struct session_sample {
	struct sample sample;
	const struct recorded_event *event;
	const struct thread_view *thread; /* as it was at the time */
	const struct location *location;  /* of the IP; never NULL */
	struct resolver *resolver;	  /* this worker's, for stacks and other addresses */
	const struct batch_entry *source; /* private */
};

/*
 * What a command does with the samples. The session owns two kinds of state,
 * of the sizes given here, which start as all zeros:
 *
 * - A worker's belongs to one thread. It is for caches, and for results that do
 *   not depend on order, like counts and sums; these are the cheapest.
 * - A batch's is for results that do, like text or a first example. It is used
 *   again for a later batch just as consume() left it.
 *
 * Every callback is optional. The first error ends the pass; &session_stop ends
 * it with success. So does a change to a mapped file; see file_watch.h.
 */
struct session_ops {
	size_t worker_size;
	size_t batch_size;
	bool no_symbols; /* none will be asked for, so none are read ahead */
	bool streams;	 /* consume() prints, so it gets no batch from a file that has changed */

	/* On any worker, for each sample that passes the filter; in order within a batch. */
	struct error *(*sample)(void *context, void *worker, void *batch,
				const struct session_sample *sample);
	/* Shortly before that, to start loading what it will read. It must change no result. */
	void (*prefetch)(void *context, void *worker, const struct session_sample *sample);
	/* Like sample(), for the kernel's other records. @where has no location. */
	struct error *(*record)(void *context, void *worker, void *batch,
				const struct record_header *record,
				const struct session_sample *where);
	/* For one batch at a time, in order. */
	struct error *(*consume)(void *context, void *batch);
	/* For one worker at a time, after the last batch of a successful pass. */
	struct error *(*merge)(void *context, void *worker);

	void (*worker_deinit)(void *worker);
	void (*batch_deinit)(void *batch);
};

extern struct error session_stop;

struct session;

/* @path is a file, a directory or "-". @options must outlive the session. */
__must_check struct error *session_open(const char *path, const struct session_options *options,
					struct session **ret);
void session_destroy(struct session *session);
DEFINE_CLEANUP(struct session, session_destroy)

const struct recording *session_recording(const struct session *session);
const struct arch *session_arch(const struct session *session);
struct machine *session_machine(const struct session *session);
const struct filter *session_filter(const struct session *session);

/* The filter's times, with its shares resolved. */
const struct span_list *session_times(const struct session *session);

/* Runs once. */
__must_check struct error *session_run(struct session *session, const struct session_ops *ops,
				       void *context);

/* The second copies the recording into an archive, if the first has no objection. */
__must_check struct error *session_check_archivable(const struct session *session);
__must_check struct error *session_archive_recording(const struct session *session,
						     struct bundle_writer *writer);

/* Call after the last use of a thread. Closes the file, and frees what only the pass needed. */
__must_check struct error *session_finish(struct session *session);

/*
 * Call after the last use of a location. Gives the warnings that every command
 * owes the user: lost samples, a file that is cut off, binaries that changed.
 */
__must_check struct error *session_conclude(struct session *session);
