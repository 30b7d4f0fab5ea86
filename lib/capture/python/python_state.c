/*
 * The interpreter's own notion of the current state is empty while the GIL is released. So this
 * goes through the states of all interpreters, the newest first. That is slow, so most samples
 * look only at the one that was found before, and failing that at the newest.
 */
#include "lib/capture/python/python_state.h"

enum {
	NEWEST_STEPS = 12,
	/* A list that other threads are changing can lead anywhere. */
	MAX_STEPS = 1 << 15,
	MIN_PAUSE = 32,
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
static u64 find_state(struct memory_view *view, const struct python_runtime *runtime, u64 self,
		      u32 *steps)
{
	const struct python_layout *layout = &runtime->layout;
	u64 interpreter = view_word(view, runtime->address + layout->runtime.interpreters);
	u64 state = 0;

	for (; *steps && (state || interpreter); --*steps) {
		if (!state) {
			state = view_word(view, interpreter + layout->interpreter.threads);
			interpreter = view_word(view, interpreter + layout->interpreter.next);
		} else if (frame_of(view, layout, state, self)) {
			return state;
		} else {
			state = view_word(view, state + layout->thread.next);
		}
	}
	return 0;
}

static u64 search_states(struct memory_view *view, const struct python_runtime *runtime,
			 struct state_search *search, u64 self, bool is_due)
{
	u32 steps = is_due ? MAX_STEPS : NEWEST_STEPS;
	const u64 state = find_state(view, runtime, self, &steps);
	const u32 longest = MIN_PAUSE + PAUSE_PER_STEP * (MAX_STEPS - steps);
	u64 frame;

	/* A thread that has only just started will soon have one. */
	if (is_due)
		search->wait = search->pause =
			state ? longest : min(2 * search->pause + 1, longest);
	if (!state)
		return 0;
	/* Its id may be from before a new thread took it over, and its frame from after. */
	if (state != search->found)
		view_refresh(view);
	frame = frame_of(view, &runtime->layout, state, self);
	search->found = frame ? state : search->found;
	return frame;
}

u64 python_innermost_frame(struct memory_view *view, const struct python_runtime *runtime,
			   struct state_search *search, u64 self)
{
	const bool is_due = !search->wait;
	u64 frame = 0;

	search->wait -= !is_due;
	if (search->found && !is_due)
		frame = frame_of(view, &runtime->layout, search->found, self);
	/* That state may have been freed since. */
	view->failed = false;
	return frame ?: search_states(view, runtime, search, self, is_due);
}
