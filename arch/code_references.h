/* The places in some code that call an address or take it, found without decoding the code. */
#pragma once

#include "arch/abi.h"
#include "lib/base/error.h"

struct code_reference {
	u64 source;
	u64 target;
	bool is_call;
};

typedef struct error *code_reference_fn(const struct code_reference *reference, void *context);

/* @code is at @address, always so if it @is_fixed. Other bytes may look like a reference by chance.
 */
__must_check struct error *code_references_visit(const struct abi *abi, struct byte_span code,
						 u64 address, bool is_fixed,
						 code_reference_fn *visit, void *context);
