#include "lib/session/kept_sample.h"

#include "arch/arch.h"
#include "lib/data/sample_codec.h"
#include "lib/session/batch.h"

struct error *kept_sample_create(const struct session *session, const struct session_sample *at,
				 struct kept_sample **ret)
{
	const struct record_header header = *at->source->header;
	__cleanup_free struct kept_sample *kept = malloc(sizeof(*kept) + header.size);

	if (!kept)
		return &error_no_memory;
	*kept = (struct kept_sample){
		.at = { .event = at->event, .thread = &kept->thread, .location = at->location },
		.python = resolver_python(at->resolver, &at->sample),
		.size = sizeof(*kept) + header.size,
		.thread = *at->thread,
	};
	memcpy(kept->record, at->source->header, header.size);
	TRY(sample_parse(&at->source->sampled_event->attr, (const void *)kept->record,
			 session_recording(session)->format_version, &kept->at.sample));
	arch_unpack_sample(session_arch(session), &kept->at.sample);
	*ret = take(kept);
	return NULL;
}
