#include "lib/analysis/explore/explorer.h"

#include <errno.h>
#include <sys/eventfd.h>

static _Atomic u64 bytes_done, bytes_total;

static void note_progress(u64 done, u64 total)
{
	bytes_done = done;
	bytes_total = total;
}

double explorer_percent(void)
{
	const u64 done = bytes_done, total = bytes_total;

	return percent_of(min(done, total), total);
}

static void adopt(struct explorer *explorer, struct subject *subject)
{
	subject->options.progress = note_progress;
	subject->options.is_cancelled = &explorer->is_cancelled;
}

struct error *explorer_init(struct explorer *explorer, struct subject *subject)
{
	*explorer = (struct explorer){ subject, !!subject, .done = eventfd(0, EFD_CLOEXEC) };
	if (subject)
		adopt(explorer, subject);
	return explorer->done < 0 ? error_system(errno, "cannot wait for a thread") : NULL;
}

static void destroy_studies(struct study **studies)
{
	for (int kind = 0; kind < NR_STUDY_KINDS; kind++)
		study_destroy(take(studies[kind]));
}

void explorer_clear(struct explorer *explorer)
{
	explorer->is_cancelled = true;
	if (explorer_is_busy(explorer))
		error_destroy(explorer_collect(explorer));
	destroy_studies(explorer->studies);
	subject_destroy(take(explorer->subject));
}

void explorer_deinit(struct explorer *explorer)
{
	explorer_clear(explorer);
	close_fd(&explorer->done);
}

static bool has_answer(const struct explorer *explorer, enum study_kind kind)
{
	const struct study *study = explorer->studies[kind];

	return study && topics_equal(&study->topic, &explorer->topics[kind]);
}

const struct study *explorer_ask(struct explorer *explorer, const struct topic *topic)
{
	explorer->kinds_asked |= BIT(topic->kind);
	explorer->topics[topic->kind] = *topic;
	return has_answer(explorer, topic->kind) ? explorer->studies[topic->kind] : NULL;
}

static unsigned int kinds_owed(const struct explorer *explorer)
{
	unsigned int kinds = 0;

	for (int kind = 0; kind < NR_STUDY_KINDS; kind++)
		kinds |= has_answer(explorer, kind) ? 0 : BIT(kind);
	return kinds & explorer->kinds_asked;
}

bool explorer_owes(const struct explorer *explorer)
{
	return kinds_owed(explorer);
}

static void *run_errand(void *argument)
{
	struct explorer *explorer = argument;
	struct errand *errand = &explorer->errand;

	errand->failure = errand->read ? errand->read(errand->subject) : NULL;
	for (int kind = 0; kind < NR_STUDY_KINDS && !errand->failure; kind++) {
		if (!(errand->kinds & BIT(kind)))
			continue;
		errand->studies[kind] = study_run(errand->subject, &errand->topics[kind]);
		errand->failure = errand->studies[kind] ? NULL : &error_no_memory;
	}
	eventfd_write(explorer->done, 1);
	return NULL;
}

static struct error *start_errand(struct explorer *explorer, struct subject *subject,
				  subject_read_fn *read, unsigned int kinds)
{
	struct errand *errand = &explorer->errand;
	int errnum;

	*errand = (struct errand){ .subject = subject, .read = read, .kinds = kinds };
	memcpy(errand->topics, explorer->topics, sizeof(errand->topics));
	explorer->is_cancelled = false;
	note_progress(0, 0);
	errnum = pthread_create(&errand->thread, NULL, run_errand, explorer);
	if (!errnum)
		return NULL;
	errand->subject = NULL;
	return error_system(errnum, "cannot start a thread");
}

/* What is furthest from the first screen is what the user waits for. */
static enum study_kind most_wanted(unsigned int kinds)
{
	return 31 - __builtin_clz(kinds);
}

struct error *explorer_proceed(struct explorer *explorer)
{
	const unsigned int owed = kinds_owed(explorer);
	const struct errand *errand = &explorer->errand;
	enum study_kind kind;

	if (!owed || !explorer->subject)
		return NULL;
	kind = most_wanted(owed);
	if (!explorer_is_busy(explorer))
		return start_errand(explorer, explorer->subject, NULL, BIT(kind));
	if (!errand->read && (errand->kinds != BIT(kind) ||
			      !topics_equal(&errand->topics[kind], &explorer->topics[kind])))
		explorer->is_cancelled = true;
	return NULL;
}

struct error *explorer_renew(struct explorer *explorer, struct subject *subject,
			     subject_read_fn *read)
{
	struct error *err;

	adopt(explorer, subject);
	err = start_errand(explorer, subject, read, explorer->kinds_asked);
	if (err)
		subject_destroy(subject);
	return err;
}

void explorer_cancel_renewal(struct explorer *explorer)
{
	if (explorer_is_busy(explorer) && explorer->errand.read)
		explorer->is_cancelled = true;
}

struct error *explorer_collect(struct explorer *explorer)
{
	struct errand *errand = &explorer->errand;
	struct subject *subject;
	eventfd_t count;

	pthread_join(errand->thread, NULL);
	eventfd_read(explorer->done, &count);
	subject = take(errand->subject);
	if (explorer->is_cancelled || errand->failure) {
		destroy_studies(errand->studies);
		subject_destroy(errand->read ? subject : NULL);
		if (explorer->is_cancelled)
			error_destroy(take(errand->failure));
		return errand->failure;
	}
	if (errand->read) {
		explorer_clear(explorer);
		explorer->subject = subject;
		explorer->nr_subjects++;
	}
	for (int kind = 0; kind < NR_STUDY_KINDS; kind++) {
		if (!errand->studies[kind])
			continue;
		study_destroy(explorer->studies[kind]);
		explorer->studies[kind] = errand->studies[kind];
	}
	return NULL;
}
