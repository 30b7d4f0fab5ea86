/* What the kinds nan and inf share: whether a value matters, and where it was made. */
#pragma once

#include "lib/analysis/findings/describe.h"
#include "lib/analysis/findings/detect.h"

/* The first counters of both kinds. */
enum {
	ODD_FROM_MEMORY,
	/* A result that is kept, with no odd input in sight, in a thread that raised its flag. */
	ODD_UNEXPLAINED,
	NR_ODD_COUNTERS
};

/* The arithmetic with a lane of @class that is not dropped again. An origin is decisive. */
struct detection detect_odd_value(const struct sample_facts *facts, enum lane_class class);

/* Those that an instruction raises when it makes a value of @class. */
u32 exceptions_making(const struct arch *arch, enum lane_class class);

/* These three do the work of the members of struct kind_descriptor. */
bool odd_value_suffices(const struct detection_sum *sum, u64 out_of);
void odd_value_add_evidence(struct evidence *evidence, const struct sample_facts *facts,
			    enum lane_class class);
void odd_value_advise(struct finding_draft *draft, const struct session *session,
		      const struct detection_sum *sum, enum lane_class class);

/* Appends "Record with --trap=invalid", or what fits a recording that trapped others. */
void advise_trapping(struct buffer *out, const struct session *session, u32 exceptions);

/* Appends the remedy for an instruction that makes a bad result. */
void advise_guarding(struct buffer *out, const struct insn *insn);

/* Appends " in lanes 3, 7", if the evidence marks some lanes of several. */
void evidence_format_faults(struct buffer *out, const struct evidence *evidence);
