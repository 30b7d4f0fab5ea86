#include "lib/symbol/display_name.h"

#include <setjmp.h>

#include "lib/base/text.h"

/* Keeps libiberty.h from declaring a basename() that clashes with the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

struct demangling {
	struct buffer *out;
	jmp_buf too_long;
};

struct raw_name raw_name_of(const char *string)
{
	return (struct raw_name){ string, strlen(string) };
}

static bool is_plain(struct raw_name name)
{
	for (size_t i = 0; i < name.length; i++)
		if (name.text[i] < ' ' || name.text[i] > '~')
			return false;
	return true;
}

const char *name_printable(struct arena *arena, struct raw_name name)
{
	__cleanup_buffer struct buffer raw = {}, printable = {};

	name.length = min(name.length, (size_t)NAME_MAX_LENGTH);
	if (is_plain(name))
		return arena_string(arena, name.text, name.length);
	buffer_add(&raw, name.text, name.length);
	buffer_add_printable(&printable, buffer_string(&raw));
	if (raw.failed || printable.failed)
		return NULL;
	return arena_string(arena, buffer_string(&printable), printable.size);
}

/* A short mangled name can expand without end, and only a jump stops the demangler. */
static void add_demangled(const char *text, size_t length, void *context)
{
	struct demangling *demangling = context;

	buffer_add(demangling->out, text, length);
	if (demangling->out->size > NAME_MAX_LENGTH || demangling->out->failed)
		longjmp(demangling->too_long, 1);
}

static bool demangle(const char *mangled, struct buffer *out)
{
	struct demangling demangling = { .out = out };

	if (setjmp(demangling.too_long))
		return false;
	/* Rust's older scheme is valid C++ too, so it has to go first. */
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, add_demangled, &demangling))
		return true;
	out->size = 0;
	return cplus_demangle_v3_callback(mangled, DMGL_NO_OPTS, add_demangled, &demangling);
}

const char *name_demangled(struct arena *arena, struct raw_name name)
{
	__cleanup_buffer struct buffer mangled = {}, out = {};
	const char *suffix;

	if (name.length < 2 || name.length > NAME_MAX_LENGTH || name.text[0] != '_')
		return name_printable(arena, name);
	/* A symbol version, or "@plt". */
	suffix = memchr(name.text, '@', name.length) ?: name.text + name.length;
	buffer_add(&mangled, name.text, suffix - name.text);
	if (!demangle(buffer_string(&mangled), &out))
		return name_printable(arena, name);
	buffer_add(&out, suffix, name.text + name.length - suffix);
	name = raw_name_of(buffer_string(&out));
	return out.failed ? NULL : name_printable(arena, name);
}
