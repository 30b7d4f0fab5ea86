/*
 * lib/render/archive: a recording together with all that its readers need of the
 * machine that made it. See xperf-archive(1).
 */
#pragma once

#include "lib/base/bundle.h"
#include "lib/session/session.h"

/* Reads all of @session, so that every file that a command could ask for has been opened. */
__must_check struct error *archive_write(struct session *session, bool with_source,
					 struct bundle_writer *writer);
