#include "lib/render/text/script_backlog.h"

enum {
	MAX_SIZE = 16 << 20,
	/* A smaller page is the last, or from a live pipe that may now pause. */
	MIN_PAGE_SIZE = 16 << 10,
};

void script_backlog_deinit(struct script_backlog *backlog)
{
	vector_for_each(page, &backlog->pages)
		script_page_deinit(page);
	vector_deinit(&backlog->pages);
	backlog->size = 0;
}

struct error *script_backlog_flush(struct script_backlog *backlog, const struct script *script,
				   text_writer_fn *write_text)
{
	__cleanup(script_cache_deinit) struct script_cache cache = {};
	__cleanup_buffer struct buffer text = {};
	struct error *err = NULL;

	for (size_t i = 0; !err && i < backlog->pages.nr; i++) {
		script_fill_gaps(&text, script, &cache, &backlog->pages.items[i]);
		err = write_text(&text);
	}
	script_backlog_deinit(backlog);
	return err;
}

struct error *script_backlog_add(struct script_backlog *backlog, const struct script *script,
				 struct script_page *page, text_writer_fn *write_text)
{
	size_t size = page->text.size;

	if (!backlog->pages.nr && !page->gaps.nr)
		return write_text(&page->text);
	TRY(buffer_error(&page->text));
	TRY(vector_append(&backlog->pages, *page));
	backlog->size += size + page->gaps.nr * sizeof(*page->gaps.items);
	*page = (struct script_page){};
	buffer_reserve(&page->text, size + size / 8);
	if (size >= MIN_PAGE_SIZE && backlog->size < MAX_SIZE &&
	    location_symbol_is_pending(backlog->pages.items->gaps.items->frame.location))
		return NULL;
	return script_backlog_flush(backlog, script, write_text);
}
