#include "lib/analysis/profile/places.h"

#include <inttypes.h>

#include "lib/base/buffer.h"

/* Several addresses share a symbol, and asking by its pointer is cheaper than by its name. */
DEFINE_INTEGER_MAP(functions_by_symbol, u32);
DEFINE_INTEGER_MAP(dso_by_label, const char *);

enum {
	FIRST_PLACE = CUT_PLACE + 1
};

struct namer {
	struct profile *profile;
	struct functions_by_symbol known;
	struct buffer text;
	VECTOR(struct stack_places)
	expansions; /* from FIRST_PLACE on, the places that it stands for */
};

static void namer_deinit(struct namer *namer)
{
	functions_by_symbol_deinit(&namer->known);
	buffer_deinit(&namer->text);
	vector_deinit(&namer->expansions);
}

struct error *places_init(struct profile *profile)
{
	static const struct dso nowhere = { .name = "[unknown]", .path = "[unknown]" };
	static const struct source_line no_line;
	struct function cut = { .name = STACK_CUT_NAME, .dso = &nowhere };
	u32 id;

	TRY(intern_string(&profile->names, cut.name, &cut.label));
	TRY(intern_string(&profile->function_keys, cut.name, &id));
	TRY(vector_append(&profile->functions, cut));
	return vector_append(&profile->places, (struct place){ .line = &no_line, .function = id });
}

static struct error *name_function(struct namer *namer, struct function *function, u64 address)
{
	struct intern_table *names = &namer->profile->names;
	char hex[sizeof("0x") + 16];
	u32 id;

	if (function->symbol) {
		function->name = function->symbol->name;
		return intern_string(names, function->name, &function->label);
	}
	snprintf(hex, sizeof(hex), "0x%016" PRIx64, address);
	TRY(intern_string(names, hex, &id));
	function->name = interned_string(names, id);

	namer->text.size = 0;
	dso_add_label(&namer->text, function->dso);
	return intern_string(names, buffer_string(&namer->text), &function->label);
}

/* Pointers differ between inputs, so a function is known by its binary, address and name. */
static struct error *intern_function(struct namer *namer, const struct location *location,
				     const struct symbol *symbol, u32 *ret)
{
	struct profile *profile = namer->profile;
	struct function function = {
		.dso = location->dso,
		.symbol = symbol,
		.in_kernel = dso_in_kernel(location->dso) ||
			     (location->dso->kind == DSO_UNKNOWN && (s64)location->address < 0),
	};
	struct buffer *key = &namer->text;

	key->size = 0;
	/* Each boot moves the kernel. */
	buffer_add_u64(key, !symbol ? location->address : function.in_kernel ? 0 : symbol->key);
	buffer_add(key, location->dso->path, location->dso->path_size + 1);
	buffer_add_string(key, symbol ? symbol->name : "");
	TRY(buffer_error(key));
	TRY(intern(&profile->function_keys, key->data, key->size, ret));
	if (*ret < profile->functions.nr)
		return NULL;
	TRY(name_function(namer, &function, location->address));
	return vector_append(&profile->functions, function);
}

static struct error *find_function(struct namer *namer, const struct location *location,
				   const struct symbol *symbol, u32 *ret)
{
	u32 *known;

	if (!symbol)
		return intern_function(namer, location, NULL, ret);
	known = functions_by_symbol_get(&namer->known, (uintptr_t)symbol);
	if (!known)
		return &error_no_memory;
	if (!*known)
		TRY(intern_function(namer, location, symbol, known));
	*ret = *known;
	return NULL;
}

/* Adds a place for each function at @id's location, unless it has only one. */
static struct error *expand_place(struct namer *namer, u32 id)
{
	struct profile *profile = namer->profile;
	const struct location *location = profile->places.items[id].location;
	const struct source_frames *frames = place_frames(profile->details, location);
	struct stack_places expansion = { frames->nr > 1 ? profile->places.nr : id, frames->nr };

	for (size_t i = 0; frames->nr > 1 && i < frames->nr; i++) {
		struct place place = { .location = location, .line = &frames->items[i].line };

		TRY(find_function(namer, location,
				  frames->items[i].symbol ?: location_function(location),
				  &place.function));
		TRY(vector_append(&profile->places, place));
	}
	return vector_append(&namer->expansions, expansion);
}

static struct error *add_frames(struct namer *namer, const u32 *places, size_t nr,
				struct stack_places *ret)
{
	struct profile *profile = namer->profile;
	size_t first = profile->frames.nr;

	for (size_t i = 0; i < nr; i++) {
		struct stack_places run = { places[i], 1 };

		if (namer->expansions.nr && places[i] != CUT_PLACE)
			run = namer->expansions.items[places[i] - FIRST_PLACE];
		for (u32 n = 0; n < run.nr; n++)
			TRY(vector_append(&profile->frames, run.first + n));
	}
	*ret = (struct stack_places){ first, profile->frames.nr - first };
	return NULL;
}

static struct error *add_stack(struct namer *namer, const struct interned *stack)
{
	const size_t nr = stack->size / sizeof(u32);
	const u32 *places = stack->bytes;
	struct stack_forms forms;
	size_t nr_native = 0;

	while (nr_native < nr && places[nr_native] != WOVEN_FOLLOWS)
		nr_native++;
	TRY(add_frames(namer, places, nr_native, &forms.native));
	forms.woven = forms.native;
	if (nr_native < nr)
		TRY(add_frames(namer, places + nr_native + 1, nr - nr_native - 1, &forms.woven));
	return vector_append(&namer->profile->stacks, forms);
}

/* Small libraries have functions at the same addresses, which a label alone must tell apart. */
static struct error *qualify_labels(struct namer *namer)
{
	__cleanup(dso_by_label_deinit) struct dso_by_label owners = {};
	struct profile *profile = namer->profile;
	static const char *const several = "";

	vector_for_each(function, &profile->functions) {
		const char **owner;

		if (!function_is_recovered(function))
			continue;
		owner = dso_by_label_get(&owners, function->label);
		if (!owner)
			return &error_no_memory;
		*owner = !*owner || !strcmp(*owner, function->dso->name) ? function->dso->name :
									   several;
	}
	vector_for_each(function, &profile->functions) {
		const char **owner = dso_by_label_find(&owners, function->label);

		if (!owner || *owner != several)
			continue;
		namer->text.size = 0;
		buffer_printf(&namer->text, "%s (%s)", function->name, function->dso->name);
		TRY(intern_string(&profile->names, buffer_string(&namer->text), &function->label));
	}
	return buffer_error(&namer->text);
}

struct error *places_resolve(struct profile *profile)
{
	const struct intern_table *stacks = &profile->tables.stacks;
	__cleanup(namer_deinit) struct namer namer = { .profile = profile };
	u32 end = profile->places.nr;

	for (u32 id = FIRST_PLACE; id < end; id++) {
		struct place *place = &profile->places.items[id];

		TRY(find_function(&namer, place->location, location_function(place->location),
				  &place->function));
		if (stacks->nr && profile->details & DETAIL_INLINES)
			TRY(expand_place(&namer, id));
	}
	vector_for_each(stack, stacks)
		TRY(add_stack(&namer, stack));
	return qualify_labels(&namer);
}

struct error *places_mark_findings(struct profile *profile)
{
	__cleanup(kinds_by_function_deinit) struct kinds_by_function found = {};
	u64 *kinds;

	vector_for_each(findings, &profile->input_findings) {
		vector_for_each(finding, findings) {
			kinds = kinds_by_function_get(&found, finding_function_key(finding));
			if (!kinds)
				return &error_no_memory;
			*kinds |= finding->is_note || finding->is_ignored ? 0 : BIT(finding->kind);
		}
	}
	for (size_t i = FIRST_PLACE; found.nr && i < profile->places.nr; i++) {
		struct place *place = &profile->places.items[i];

		kinds = kinds_by_function_find(&found, function_key_at(place->location, 0));
		place->findings = kinds ? *kinds : 0;
	}
	return NULL;
}
