/*
 * One stack out of a sample's two. Each native call of the interpreter's loop runs one or more
 * Python frames, which take its place; the interpreter's other frames mostly just lead there.
 */
#include "lib/symbol/python_code.h"

struct weaver {
	struct python_resolver *resolver;
	struct byte_span frames;
	size_t at;
	const struct dso *interpreter; /* NULL if the native stack has no call of its loop */
	size_t nr_loops;	       /* such calls */
	size_t nr_runs;		       /* of Python frames, each in one of them */
	bool is_cut;
};

static const char *name_of(const struct frame *frame)
{
	const struct symbol *symbol =
		dso_in_kernel(frame->location->dso) ? NULL : location_symbol(frame->location);

	return symbol ? symbol->name : "";
}

static bool is_loop(const struct frame *frame)
{
	const char *name = name_of(frame);

	return text_starts_with(name, "_PyEval_EvalFrameDefault") ||
	       text_starts_with(name, "_TAIL_CALL_");
}

/* Inside the innermost Python frame, the interpreter may do work that is worth a name. */
static bool only_passes_on(const struct frame *frame)
{
	const char *name = name_of(frame);

	return !*name || strstr(name, "call") || strstr(name, "Call");
}

static void survey(struct weaver *weaver, struct stack native)
{
	struct python_frame frame;
	bool is_in_run = false;

	for (size_t i = 0; i < native.nr; i++) {
		if (!is_loop(&native.frames[i]))
			continue;
		weaver->interpreter = native.frames[i].location->dso;
		weaver->nr_loops++;
	}
	for (size_t at = 0; python_frame_next(weaver->frames, &at, &frame);) {
		weaver->nr_runs += !is_in_run;
		is_in_run = !(frame.flags & PYTHON_CALLED_NATIVELY);
		weaver->is_cut |= frame.flags & PYTHON_CALLERS_OMITTED;
	}
}

static void add(struct weaver *weaver, struct frame frame)
{
	if (vector_append(&weaver->resolver->woven, frame))
		weaver->resolver->store->out_of_memory = true;
}

/* Until no more than @nr_left remain. */
static void add_runs(struct weaver *weaver, size_t nr_left)
{
	struct python_frame frame;

	while (weaver->nr_runs > nr_left &&
	       python_frame_next(weaver->frames, &weaver->at, &frame)) {
		const struct python_line *line = python_find_line(weaver->resolver, &frame);

		if (line)
			add(weaver, (struct frame){ .location = line->location });
		if (frame.flags & PYTHON_CALLERS_OMITTED || weaver->at + 1 >= weaver->frames.size)
			weaver->nr_runs = 0;
		else if (frame.flags & PYTHON_CALLED_NATIVELY)
			weaver->nr_runs--;
	}
}

/*
 * Calls and runs pair up from the inside, since a greenlet has its parent's calls beyond its own.
 * But in a stripped interpreter, the innermost call may be in a part of the loop without a name.
 */
static void add_loop(struct weaver *weaver, bool has_outer_ends)
{
	const size_t nr_left = weaver->nr_runs - !!weaver->nr_runs;

	weaver->nr_loops--;
	add_runs(weaver, has_outer_ends ? min(weaver->nr_loops, nr_left) : nr_left);
}

/* A chain without frame pointers leads to what is no code, and -X perf adds its own "py::f". */
static bool is_kept(const struct weaver *weaver, const struct frame *frame)
{
	const struct dso *dso = frame->location->dso;

	if (dso == weaver->interpreter)
		return !weaver->at && !only_passes_on(frame);
	return dso->kind != DSO_UNKNOWN && !text_starts_with(name_of(frame), "py::") &&
	       (weaver->nr_runs || !location_in_c_runtime(frame->location));
}

struct stack python_weave(struct python_resolver *resolver, struct stack native,
			  struct byte_span frames)
{
	struct weaver weaver = { .resolver = resolver, .frames = frames };
	bool has_outer_ends;

	if (frames.size)
		survey(&weaver, native);
	if (!weaver.nr_runs)
		return native;
	has_outer_ends = native.end == STACK_WHOLE && !weaver.is_cut;
	resolver->woven.nr = 0;
	for (size_t i = 0; i < native.nr && (weaver.nr_runs || has_outer_ends); i++) {
		const struct frame *frame = &native.frames[i];

		if (is_loop(frame))
			add_loop(&weaver, has_outer_ends);
		else if (!i || is_kept(&weaver, frame))
			add(&weaver, *frame);
	}
	add_runs(&weaver, 0);
	if (!resolver->woven.nr)
		return native;
	return (struct stack){ resolver->woven.items, resolver->woven.nr,
			       weaver.is_cut ? STACK_PYTHON_CUT : STACK_WHOLE };
}
