#include "lib/analysis/profile/fingerprint.h"

#include "lib/analysis/code/disasm.h"

enum {
	MAX_INSNS = 512,
	MAX_KEPT_DIGITS = 4,
};

/* Far enough from 0 that whatever depends on it is a long number. */
#define ANY_ADDRESS BIT(40)

/* Long numbers are addresses, more often than not. */
static u64 hash_assembly(u64 hash, const char *text)
{
	while (*text) {
		size_t digits = strncmp(text, "0x", 2) ? 0 : strspn(text + 2, "0123456789abcdef");

		if (digits > MAX_KEPT_DIGITS)
			text += 2 + digits;
		else
			hash = hash_combine(hash, *text++);
	}
	return hash;
}

u64 function_fingerprint(const struct arch *arch, const struct location *location)
{
	struct code_view code = code_view_of(arch, location, NULL);
	__cleanup_buffer struct buffer text = {};
	u64 at, end, hash = 0;
	struct insn insn;

	if (!location_function_range(location, &at, &end))
		return 0;
	for (int i = 0;
	     i < MAX_INSNS && at < end && code_decode(&code, at - location->address, &insn);
	     i++, at += insn.length) {
		text.size = 0;
		arch->insns->format(&insn, ANY_ADDRESS, &text);
		/* Padding changes with the address. */
		if (insn.landmark != LANDMARK_NOP)
			hash = hash_assembly(hash, buffer_string(&text));
	}
	return hash;
}
