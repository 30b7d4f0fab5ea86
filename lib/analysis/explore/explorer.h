/*
 * lib/analysis/explore: a profile that is looked at from ever new sides.
 *
 * What the timeline can tell is counted at once; see zoom.h. The rest takes another pass, on a
 * thread of its own, so that whoever asks never waits:
 *
 *	explorer_forget_topics(explorer);
 *	study = explorer_ask(explorer, &topic);		NULL: show that it is on its way
 *	TRY(explorer_proceed(explorer));
 *	... once ->done is readable: TRY(explorer_collect(explorer)), and ask again
 */
#pragma once

#include "lib/analysis/explore/study.h"

/* Fills in the profile of a subject, on the explorer's thread. */
typedef struct error *subject_read_fn(struct subject *subject);

struct errand {
	pthread_t thread;
	struct subject *subject;
	subject_read_fn *read; /* NULL if it has been read, and is the explorer's */
	struct error *failure; /* of that */
	unsigned int kinds;    /* a bit for each topic to study */
	struct topic topics[NR_STUDY_KINDS];
	struct study *studies[NR_STUDY_KINDS];
};

/* There is one at a time, and it must not move. */
struct explorer {
	struct subject *subject; /* NULL until one has been read */
	u64 nr_subjects;	 /* so far */
	int done;

	/* Private. */
	struct study *studies[NR_STUDY_KINDS];
	unsigned int kinds_asked;
	struct topic topics[NR_STUDY_KINDS];
	struct errand errand;
	atomic_bool is_cancelled;
};

/* Takes over @subject, also on failure. It has been read, or is NULL. */
__must_check struct error *explorer_init(struct explorer *explorer, struct subject *subject);
void explorer_deinit(struct explorer *explorer);

/* Lets go of the subject and all that is known of it. */
void explorer_clear(struct explorer *explorer);

static inline void explorer_forget_topics(struct explorer *explorer)
{
	explorer->kinds_asked = 0;
}

/* The study is valid until the next explorer_collect(). */
const struct study *explorer_ask(struct explorer *explorer, const struct topic *topic);

/* Whether something was asked that has no answer yet. */
bool explorer_owes(const struct explorer *explorer);

/* Sets out to answer that, and gives up what is no longer asked. */
__must_check struct error *explorer_proceed(struct explorer *explorer);

static inline bool explorer_is_busy(const struct explorer *explorer)
{
	return explorer->errand.subject;
}

/* How far the current pass has come. */
double explorer_percent(void);

/*
 * Takes over @subject, also on failure, to replace the present one when it has been read and has
 * answered what was asked. The explorer must not be busy.
 */
__must_check struct error *explorer_renew(struct explorer *explorer, struct subject *subject,
					  subject_read_fn *read);

/* Keeps the present subject after all. */
void explorer_cancel_renewal(struct explorer *explorer);

/* Waits for the errand, and takes what it has found. Fails if a new subject could not be read. */
__must_check struct error *explorer_collect(struct explorer *explorer);
