#include "lib/analysis/findings/unjudged.h"

#include <inttypes.h>
#include <stdarg.h>

#include "lib/base/number.h"

enum {
	MIN_RECORDING_SAMPLES = 100,
	MIN_LIMIT_PERCENT = 5,
};

void suspicion_raise(struct suspicion *best, struct suspicion other)
{
	char best_label[FUNCTION_LABEL_MAX], label[FUNCTION_LABEL_MAX];

	/* One sample may be chance. */
	if (other.samples < 2)
		return;
	if ((compare(other.samples, best->samples)     ?:
		     compare(best->began, other.began) ?:
		     strcmp(function_label(best->location, best_label),
			    function_label(other.location, label))) > 0)
		*best = other;
}

static __printf(3, 4) struct error *add_limit(struct findings *findings, u64 kinds,
					      const char *format, ...)
{
	__cleanup_free char *reason = NULL;
	va_list args;
	int size;

	va_start(args, format);
	size = vasprintf(&reason, format, args);
	va_end(args);
	if (size < 0) {
		reason = NULL;
		return &error_no_memory;
	}
	TRY(vector_append(&findings->limits, (struct finding_limit){ kinds, reason }));
	reason = NULL;
	return NULL;
}

static struct error *add_sample_limits(struct findings *findings, const struct blind_spots *blind)
{
	const struct suspicion *suspicion = &blind->too_rare;
	char sym[FUNCTION_LABEL_MAX];

	if (blind->counts.samples < MIN_RECORDING_SAMPLES)
		TRY(add_limit(findings, ALL_FINDING_KINDS & ~finding_kinds_needing(NEEDS_TRAPS),
			      "too few samples in user code (%" PRIu64
			      "); record for longer, or raise -F",
			      blind->counts.samples));
	vector_for_each(finding, findings) {
		if (finding->kind == suspicion->kind)
			return NULL;
	}
	if (!suspicion->samples)
		return NULL;
	return add_limit(findings, BIT(suspicion->kind),
			 "too few samples (%" PRIu64 ") show it in %s; record for longer",
			 suspicion->samples, function_label(suspicion->location, sym));
}

static struct error *add_register_limits(struct findings *findings, const struct arch *arch,
					 const struct sample_counts *counts)
{
	double no_vectors = percent_of(counts->samples - counts->with_vectors, counts->samples);
	unsigned int lacking = NEEDS_VECTORS | (counts->with_state ? 0 : NEEDS_FP_CONTROL);

	if (no_vectors >= MIN_LIMIT_PERCENT)
		TRY(add_limit(findings, finding_kinds_needing(lacking),
			      "%.0f%% of the samples in user code have no vector state",
			      no_vectors));
	if (!counts->with_vectors || counts->with_fp_control)
		return NULL;
	return add_limit(findings, finding_kinds_needing(NEEDS_FP_CONTROL),
			 "the kernel path records no %s; nor memory operands, so odd values that "
			 "never reach a register are missed too",
			 arch->fp_control_name);
}

static struct error *add_unread_limit(struct findings *findings, const struct blind_spots *blind)
{
	u64 nr = blind->nr_unread_functions;
	char sym[FUNCTION_LABEL_MAX], more[48] = "";

	if (!nr)
		return NULL;
	if (nr > 1)
		snprintf(more, sizeof(more), " and %" PRIu64 " more function%s", nr - 1,
			 nr > 2 ? "s" : "");
	return add_limit(findings, finding_kinds_needing(NEEDS_MEMORY),
			 "samples lack the memory operands of arithmetic in %s%s",
			 function_label(blind->unread.location, sym), more);
}

/* " (APX, AVX10.2)", if any of @isas has a name. */
static void format_isas(u64 isas, struct buffer *out)
{
	for_each_bit(isa, isas & ~BIT(ISA_NONE))
		buffer_printf(out, "%s%s", out->size ? ", " : " (", insn_isa_name(isa));
	buffer_add_string(out, out->size ? ")" : "");
}

static struct error *add_code_limits(struct findings *findings, const struct blind_spots *blind)
{
	const struct sample_counts *counts = &blind->counts;
	double no_code = percent_of(blind->without_code, counts->samples);
	double unknown = percent_of(counts->near_unknown, counts->samples);
	__cleanup_buffer struct buffer isas = {};
	u64 from_code = 0;

	for_each_bit(kind, ALL_FINDING_KINDS)
		from_code |= finding_kinds[kind]->tracker ? 0 : BIT(kind);
	findings->lacks_code = no_code >= MIN_LIMIT_PERCENT;
	if (findings->lacks_code)
		TRY(add_limit(findings, from_code,
			      "the code of %.0f%% of the samples in user code is not at hand",
			      no_code));
	if (unknown < MIN_LIMIT_PERCENT)
		return NULL;
	format_isas(counts->unknown_isas, &isas);
	return add_limit(
		findings, from_code,
		"%.0f%% of the samples in user code are at or near instructions that xperf "
		"does not know%s",
		unknown, buffer_string(&isas));
}

/* For @samples in a @unit that has registers of its own. */
static struct error *add_unit_limit(struct findings *findings, const struct blind_spots *blind,
				    u64 samples, enum insn_width unit)
{
	const bool has_state = unit == WIDTH_FPU && blind->counts.with_fpu_state;
	const u64 kinds = finding_kinds_needing(NEEDS_VECTOR_FLOATS);
	double percent = percent_of(samples, blind->counts.samples);

	if (percent < MIN_LIMIT_PERCENT)
		return NULL;
	return add_limit(findings, kinds & ~(has_state ? BIT(FINDING_DENORMAL) : 0),
			 "%.0f%% of the samples in user code are in %s code, %s", percent,
			 insn_width_name(unit),
			 has_state ? "where xperf looks only for denormals" :
				     "whose registers are not recorded");
}

static struct error *add_loop_limit(struct findings *findings, const struct blind_spots *blind,
				    u64 kinds, u64 samples, const char *where)
{
	const double percent = percent_of(samples, blind->counts.samples);

	if (percent < MIN_LIMIT_PERCENT)
		return NULL;
	return add_limit(findings, kinds, "%.0f%% of the samples in user code are in %s", percent,
			 where);
}

static struct error *add_loop_limits(struct findings *findings, const struct blind_spots *blind)
{
	const u64 kinds = finding_kinds_of_loops();

	TRY(add_loop_limit(
		findings, blind, kinds,
		blind->unsurveyed - min(blind->unsurveyed, blind->without_code),
		"code whose loops cannot be followed: its function is not at hand, or is huge"));
	TRY(add_loop_limit(findings, blind, kinds & ~finding_kinds_needing(NEEDS_VECTORS),
			   blind->in_opaque_loops,
			   "loops with x87, MMX, AMX or unknown instructions"));
	return add_loop_limit(findings, blind, finding_kinds_needing(NEEDS_ADDRESSES),
			      blind->without_addresses,
			      "vector loops, and have no general registers");
}

struct error *findings_add_limits(struct findings *findings, const struct arch *arch,
				  const struct blind_spots *blind)
{
	if (!arch->insns)
		return add_limit(findings, ALL_FINDING_KINDS,
				 "xperf does not decode %s instructions", arch->name);
	TRY(add_sample_limits(findings, blind));
	TRY(add_register_limits(findings, arch, &blind->counts));
	TRY(add_unread_limit(findings, blind));
	TRY(add_code_limits(findings, blind));
	TRY(add_loop_limits(findings, blind));
	TRY(add_unit_limit(findings, blind, blind->counts.in_fpu, WIDTH_FPU));
	TRY(add_unit_limit(findings, blind, blind->counts.on_tiles, WIDTH_TILE));
	if (!blind->counts.samples || blind->knows_cpu)
		return NULL;
	return add_limit(findings, finding_kinds_needing(NEEDS_CPU_WIDTHS),
			 "the recording does not say what its CPU can do");
}
