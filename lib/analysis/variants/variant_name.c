#include "lib/analysis/variants/variant_name.h"

#include <ctype.h>

#include "lib/base/hash_map.h"

/* Words end at punctuation, and where a capital follows a small letter or a digit. */
static bool ends_word(const unsigned char *at)
{
	return !isalnum(*at) || (isupper(*at) && !isupper(at[-1]));
}

static size_t length_of_word(const unsigned char *text)
{
	size_t length = 1;

	while (!ends_word(text + length))
		length++;
	return length;
}

/* Of @word at the start of @text, or 0. Its underscores may be left out, or be dots. */
static size_t length_of_match(const unsigned char *text, const char *word)
{
	const unsigned char *at = text;

	for (; *word; word++) {
		if (*word == '_')
			at += *at == '_' || *at == '.';
		else if (tolower(*at++) != tolower(*word))
			return 0;
	}
	return ends_word(at) ? at - text : 0;
}

/* As in dot.arch_haswell.0 and dot.constprop.1. */
static bool is_compilers_suffix(const unsigned char *text)
{
	static const char *const suffixes[] = { "arch", "constprop", "isra", "part", "lto_priv" };

	array_for_each(suffix, suffixes) {
		if (length_of_match(text, *suffix))
			return true;
	}
	return isdigit(*text);
}

static bool is_spelled_by_demangler(const unsigned char *text)
{
	static const char *const words[] = { "anonymous", "namespace", "operator", "std", "clone" };

	array_for_each(word, words) {
		if (length_of_match(text, *word))
			return true;
	}
	return false;
}

static void add_part(struct variant_name *name, const unsigned char *text, size_t length)
{
	memmove(name->parts[1], name->parts[0], sizeof(name->parts) - sizeof(name->parts[0]));
	snprintf(name->parts[0], sizeof(name->parts[0]), "%.*s", (int)length, text);
}

/* Gives the length of the longest, or 0. */
static size_t find_word(const struct variant_rules *rules, const unsigned char *text,
			const struct variant_word **ret)
{
	size_t longest = 0;

	for (const struct variant_word *word = rules->words; word->text; word++) {
		size_t length = length_of_match(text, word->text);

		if (length > longest) {
			longest = length;
			*ret = word;
		}
	}
	return longest;
}

struct variant_name variant_name_parse(const struct variant_rules *rules, const char *name)
{
	const unsigned char *start = (const unsigned char *)name;
	struct variant_name parsed = {};
	bool in_arguments = false;
	size_t length;

	for (const unsigned char *at = start; *at; at += length) {
		const struct variant_word *word = NULL;

		/* Mangling spells the types among those in its own way. */
		in_arguments |= *at == '<';
		length = isalnum(*at) ? find_word(rules, at, &word) ?: length_of_word(at) : 1;
		if (word && word->level >= variant_name_level(&parsed))
			parsed.word = word;
		if (word || !isalnum(*at) ||
		    (at > start && at[-1] == '.' && is_compilers_suffix(at)))
			continue;
		parsed.job = hash_combine(parsed.job, hash_bytes(at, length));
		if (!in_arguments && !is_spelled_by_demangler(at))
			add_part(&parsed, at, length);
	}
	return parsed;
}
