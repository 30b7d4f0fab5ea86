/* The field "decoded" of script: a sample's instruction with its operands, for text and JSON. */
#pragma once

#include "lib/analysis/code/access.h"
#include "lib/analysis/loops/flow_graph.h"
#include "lib/session/session.h"

struct decoded_operand {
	char name[REGISTER_NAME_MAX];
	const char *role;
	struct lanes lanes; /* without data if the sample does not hold them */
	bool has_active;    /* which of those are active is known, even so */
	bool has_address;
	u64 address;
};

struct decoded_insn {
	struct insn insn; /* all zeros if the code is not at hand */
	const char *text;
	const char *name;
	const struct source_line *loop_line; /* NULL if it is in no loop */
	u64 loop;			     /* the address of the innermost */
	unsigned int nr_operands;
	struct decoded_operand operands[INSN_MAX_OPERANDS + 2];
};

DEFINE_INTEGER_MAP(flow_graphs, struct flow_graph);

/* For one thread. All zeros is a new one. */
struct sample_decoder {
	struct insn_window_cache windows;
	struct flow_graphs graphs; /* by the address of their function's symbol */
	struct buffer text;
};

void sample_decoder_deinit(struct sample_decoder *decoder);

/* Of the instruction at the IP. The result is valid until the next call. */
__must_check struct error *sample_decode(struct sample_decoder *decoder,
					 struct disassembler *disassembler,
					 const struct session_sample *item,
					 struct decoded_insn *ret);
