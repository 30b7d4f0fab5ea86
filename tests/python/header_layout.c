/* Writes the struct python_layout that the headers of the Python it is compiled with describe. */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "lib/capture/python/layout.h"

static u32 kind_bit(void)
{
	const PyASCIIObject string = { .state = { .kind = 1 } };
	u32 state;

	memcpy(&state, &string.state, sizeof(state));
	return __builtin_ctz(state);
}

static void describe_frames(struct python_layout *layout)
{
#if PY_MINOR_VERSION < 11
	layout->interpreter.threads = offsetof(PyInterpreterState, tstate_head);
	layout->thread.frame = offsetof(PyThreadState, frame);
	layout->frame.previous = offsetof(PyFrameObject, f_back);
	layout->frame.code = offsetof(PyFrameObject, f_code);
	layout->frame.position = offsetof(PyFrameObject, f_lasti);
	layout->code.name = offsetof(PyCodeObject, co_name);
#else
	layout->interpreter.threads = offsetof(PyInterpreterState, threads.head);
	layout->frame.previous = offsetof(_PyInterpreterFrame, previous);
	layout->code.name = offsetof(PyCodeObject, co_qualname);
	layout->code.bytecode = offsetof(PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	layout->thread.frame = offsetof(PyThreadState, cframe);
	layout->thread.frame_in_cframe = offsetof(_PyCFrame, current_frame);
	layout->frame.code = offsetof(_PyInterpreterFrame, f_code);
	layout->frame.position = offsetof(_PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
	layout->thread.frame = offsetof(PyThreadState, current_frame);
	layout->frame.code = offsetof(_PyInterpreterFrame, f_executable);
	layout->frame.position = offsetof(_PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
	layout->frame.is_entry = offsetof(_PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
	layout->frame.owner = offsetof(_PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	layout->frame.copy = offsetof(_PyInterpreterFrame, tlbc_index);
	layout->code.copies = offsetof(PyCodeObject, co_tlbc);
#endif
#if PY_MINOR_VERSION == 9
	layout->code.line_table = offsetof(PyCodeObject, co_lnotab);
#else
	layout->code.line_table = offsetof(PyCodeObject, co_linetable);
#endif
}

int main(void)
{
	struct python_layout layout = {
		.minor = PY_MINOR_VERSION,
		.runtime.interpreters = offsetof(_PyRuntimeState, interpreters.head),
		.interpreter.next = offsetof(PyInterpreterState, next),
		.thread = { offsetof(PyThreadState, next), offsetof(PyThreadState, thread_id) },
		.code = { .file = offsetof(PyCodeObject, co_filename),
			  .first_line = offsetof(PyCodeObject, co_firstlineno) },
		.object = { offsetof(PyObject, ob_type), offsetof(PyTypeObject, tp_name) },
		.bytes = { offsetof(PyVarObject, ob_size), offsetof(PyBytesObject, ob_sval) },
		.string = { offsetof(PyASCIIObject, length), offsetof(PyASCIIObject, state),
			    sizeof(PyASCIIObject), kind_bit() },
	};

	describe_frames(&layout);
	return fwrite(&layout, sizeof(layout), 1, stdout) != 1;
}
