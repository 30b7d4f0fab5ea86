#include "lib/render/json/findings_json.h"

#include "lib/base/clock.h"
#include "lib/base/number.h"
#include "lib/render/finding_prose.h"
#include "lib/render/json/regs_json.h"

static const char *const role_names[] = {
	[ROLE_INPUT] = "input",
	[ROLE_RESULT] = "result",
	[ROLE_MASK] = "mask",
	[ROLE_DIRTY] = "dirty",
};

void json_set_kinds(struct json_object *object, const char *key, u64 kinds)
{
	struct json_object *names = json_set_array(object, key);

	for_each_bit(kind, kinds)
		json_append(names, json_text(finding_kind_name(kind)));
}

static struct json_object *operand_json(const struct evidence_operand *operand)
{
	struct json_object *object = json_object_new_object(), *active;

	json_set_text(object, "name", operand->name);
	json_set_text(object, "role", role_names[operand->role]);
	json_set_text(object, "type", lane_type_name(operand->type));
	json_set(object, "lanes", json_lanes(operand->bytes, operand->type, operand->nr_lanes));
	active = json_set_array(object, "active");
	for (unsigned int i = 0; i < operand->nr_lanes; i++)
		json_append(active, json_object_new_boolean(lane_set_has(&operand->active, i)));
	return object;
}

static struct json_object *evidence_json(const struct finding *finding)
{
	struct json_object *object = json_object_new_object(), *operands, *faults;
	const struct evidence *evidence = &finding->evidence;

	json_set_text(object, "instruction", finding->instruction);
	json_set_address(object, "address", finding->address);
	json_set_u64(object, "time_ns", evidence->time);
	faults = json_set_array(object, "faulting_lanes");
	for (unsigned int n = 0; (n = lane_set_next(&evidence->faults, n)) < VECTOR_MAX_BYTES; n++)
		json_append(faults, json_object_new_uint64(n));
	operands = json_set_array(object, "operands");
	for (unsigned int i = 0; i < evidence->nr_operands; i++)
		json_append(operands, operand_json(&evidence->operands[i]));
	return object;
}

static void set_saving(struct json_object *parent, const struct finding *finding)
{
	struct json_object *object = json_set_object(parent, "saving");
	const struct saving *saving = &finding->saving;

	json_set_real(object, "percent", saving->percent);
	if (saving->is_time)
		json_set_real(object, "seconds", (double)saving->amount / NSEC_PER_SEC);
	json_set_real(object, "speedup", finding_speedup(finding));
	json_set_text(object, "basis", saving->basis);
}

static void set_python_line(struct json_object *object, const struct python_line *line)
{
	json_set_text(object, "pyline", line->label);
	json_set_text(object, "pyfunc", line->function);
	json_set_text(object, "pyfile", line->source.path);
}

static void set_python(struct json_object *parent, const struct finding *finding)
{
	const u64 whole = finding_python_whole(finding);
	struct json_object *shares;

	set_python_line(parent, finding->python.items[0].place.line);
	shares = json_set_array(parent, "python");
	vector_for_each(share, &finding->python) {
		struct json_object *object = json_append(shares, json_object_new_object());

		set_python_line(object, share->place.line);
		json_set_u64(object, "samples", share->samples);
		json_set_real(object, "percent", percent_of(share->samples, whole));
		if (share->place.innermost != share->place.line)
			set_python_line(json_set_object(object, "through"), share->place.innermost);
	}
}

struct json_object *finding_json(const struct finding *finding)
{
	struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	json_set_text(object, "kind", finding_kind_name(finding->kind));
	json_set_text(object, "sym", finding->sym);
	json_set_text(object, "dso", finding->dso);
	json_set_text(object, "srcline", finding->srcline);
	if (finding->python.nr)
		set_python(object, finding);
	json_set_u64(object, "samples", finding->samples);
	json_set_real(object, "percent", finding->percent);
	json_set_u64(object, "out_of", finding->out_of);
	json_set_s64(object, "tid", finding->evidence.tid);
	json_set_text(object, "event", finding->event);
	json_set_real(object, "began", (double)finding->began / NSEC_PER_SEC);
	json_set_s64(object, "began_tid", finding->began_tid);
	finding_describe(&text, finding);
	json_set_text(object, "description", buffer_string(&text));
	json_set(object, "evidence", evidence_json(finding));
	if (finding->saving.basis)
		set_saving(object, finding);
	json_set_text(object, "remedy", finding->remedy);
	json_set_text(object, "command", finding->command);
	if (finding->only_in)
		json_set_text(object, "only_in", finding->only_in);
	return object;
}

void findings_set_json(struct json_object *object, const struct findings *findings)
{
	struct json_object *found = json_set_array(object, "findings");
	struct json_object *notes = json_set_array(object, "notes");
	struct json_object *limits = json_set_array(object, "unjudged");

	vector_for_each(finding, findings)
		json_append(finding->is_note ? notes : found, finding_json(finding));
	vector_for_each(limit, &findings->limits) {
		struct json_object *entry = json_append(limits, json_object_new_object());

		json_set_kinds(entry, "kinds", limit->kinds);
		json_set_text(entry, "reason", limit->reason);
	}
	json_set_u64(object, "ignored", findings->nr_ignored);
}

void findings_print_json(struct buffer *out, const struct findings *findings)
{
	__cleanup_json struct json_object *object = json_object_new_object();

	findings_set_json(object, findings);
	buffer_add_json(out, object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}
