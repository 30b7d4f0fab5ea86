/*
 * The interpreter's own notion of the current state is empty while the GIL is released. So this
 * goes through the states, the newest first, and those of subinterpreters before the main one's.
 * That may have hundreds. Most samples look only at the one that was found before, and failing
 * that at the newest.
 */
#include "lib/capture/python/python_state.h"

enum {
	NEWEST_STEPS = 12,
	/* A list that other threads are changing can lead anywhere. */
	MAX_STEPS = 1 << 15,
	PAUSE_PER_STEP = 4,
};

/* A state that is made for a new thread has its creator's id at first, but no frame. */
static u64 frame_of(struct memory_view *view, const struct python_layout *layout, u64 state,
		    u64 self)
{
	u64 frame;

	if (view_word(view, state + layout->thread.id) != self)
		return 0;
	frame = view_word(view, state + layout->thread.frame);
	if (frame && (layout->minor == 11 || layout->minor == 12))
		return view_word(view, frame + layout->thread.frame_in_cframe);
	return frame;
}

/* Takes its steps off *@steps. */
static u64 find_state(struct memory_view *view, const struct python_layout *layout, u64 interpreter,
		      u64 self, u32 *steps)
{
	u64 state = view_word(view, interpreter + layout->interpreter.threads);

	for (; state && *steps; --*steps) {
		if (!frame_of(view, layout, state, self)) {
			state = view_word(view, state + layout->thread.next);
			continue;
		}
		/* Its id may be from before a new thread took it over, and its frame from after. */
		view_refresh(view);
		return frame_of(view, layout, state, self) ? state : 0;
	}
	return 0;
}

static u64 frame_in_main(struct memory_view *view, const struct python_layout *layout,
			 u64 interpreter, struct state_search *search, u64 self)
{
	u64 frame = search->found ? frame_of(view, layout, search->found, self) : 0, state;
	u32 steps = search->wait ? NEWEST_STEPS : MAX_STEPS;

	if (frame)
		return frame;
	/* That state may have been freed since. */
	view->failed = false;
	state = find_state(view, layout, interpreter, self, &steps);
	/* A thread that has only just started will soon have one. */
	if (search->wait)
		search->wait--;
	else
		search->wait = search->pause =
			min(2 * search->pause + 1, PAUSE_PER_STEP * (MAX_STEPS - steps));
	if (!state)
		return 0;
	search->found = state;
	return frame_of(view, layout, state, self);
}

u64 python_innermost_frame(struct memory_view *view, const struct python_runtime *runtime,
			   struct state_search *search, u64 self)
{
	const struct python_layout *layout = &runtime->layout;
	u64 interpreter = view_word(view, runtime->address + layout->runtime.interpreters);

	for (u32 steps = MAX_STEPS; interpreter && steps;) {
		const u64 older = view_word(view, interpreter + layout->interpreter.next);
		u64 state;

		if (!older)
			return view->failed ?
				       0 :
				       frame_in_main(view, layout, interpreter, search, self);
		steps--;
		state = find_state(view, layout, interpreter, self, &steps);
		if (state)
			return frame_of(view, layout, state, self);
		interpreter = older;
	}
	view->failed |= !!interpreter;
	return 0;
}
