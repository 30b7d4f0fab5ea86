/* Registers and their lanes as JSON. */
#pragma once

#include "lib/render/json/json.h"
#include "lib/render/json/json_stream.h"
#include "lib/render/reg_tokens.h"

/* A number; but "nan", "inf" and "-inf" are strings, as is every LANE_NONE. */
struct json_object *json_lane(u64 bits, enum lane_type type);
struct json_object *json_lanes(const void *vector, enum lane_type type, unsigned int nr_lanes);
void stream_lanes(struct buffer *out, const char *key, const void *vector, enum lane_type type,
		  unsigned int nr_lanes);

/*
 * Block @regs of @sample as an object, or null for an absent block. Each name maps to a
 * "0x..." string, or to {"type": "f32", "lanes": [...]}.
 */
void stream_registers(struct buffer *out, const char *key, const struct reg_tokens *tokens,
		      const struct sample *sample, const struct sample_regs *regs,
		      const struct insn *insn);
