/* The two entries of the environment that bring the agent into a program. */
#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/capture/agent/agent.h"

/* A copy of environ with room for the entries. Like setenv()'s, it is never freed. */
struct roomy_environment {
	struct roomy_environment *previous; /* for leak checkers to find */
	size_t max_entries;
	size_t text_size;
	char *entries[];
};

static struct roomy_environment *roomy;
static bool is_lent;

static bool is_entry(const char *entry, const char *name_and_sign)
{
	return entry && !strncmp(entry, name_and_sign, strlen(name_and_sign));
}

const char *environment_find(char *const envp[], const char *name_and_sign)
{
	const char *value = NULL;

	for (; envp && *envp; envp++) {
		if (is_entry(*envp, name_and_sign))
			value = *envp + strlen(name_and_sign);
	}
	return value;
}

size_t environment_count(char *const envp[])
{
	size_t count = 0;

	while (envp && envp[count])
		count++;
	return count;
}

/* Another thread may be reading the list, so its old end goes last. */
void environment_append(char **end, char *text)
{
	end[2] = NULL;
	end[1] = text + strlen(text) + 1;
	__atomic_store_n(end, text, __ATOMIC_RELEASE);
}

const char *environment_clean(void)
{
	char **entry = environ;
	const char *address;

	while (entry && *entry &&
	       !(is_entry(entry[0], PRELOAD_VARIABLE "=") &&
		 is_entry(entry[1], AGENT_VARIABLE "=")))
		entry++;
	if (!entry || !*entry)
		return NULL;
	address = entry[1] + strlen(AGENT_VARIABLE "=");
	while ((entry[0] = entry[2]))
		entry++;
	/* Some runtimes look for the auxiliary vector behind the end. The gap is one entry. */
	entry[1] = (char *)AT_IGNORE;
	return address;
}

static bool make_room(size_t count, size_t text_size)
{
	struct roomy_environment *larger;

	if (roomy && environ == roomy->entries && count <= roomy->max_entries &&
	    text_size <= roomy->text_size)
		return true;
	larger = calloc(1, sizeof(*larger) + (count + 3) * sizeof(char *) + text_size);
	if (!larger)
		return false;
	*larger = (struct roomy_environment){ roomy, count, text_size };
	for (size_t i = 0; i < count; i++)
		larger->entries[i] = environ[i];
	roomy = larger;
	environ = roomy->entries;
	return true;
}

bool environment_lend(const struct agent_preload *preload)
{
	const char *own;
	size_t count;
	char *text;

	if (__atomic_exchange_n(&is_lent, true, __ATOMIC_ACQUIRE))
		return false;
	own = environment_find(environ, PRELOAD_VARIABLE "=");
	count = environment_count(environ);
	if (environment_find(environ, AGENT_VARIABLE "=") ||
	    !make_room(count, agent_entries_size(own))) {
		__atomic_store_n(&is_lent, false, __ATOMIC_RELEASE);
		return false;
	}
	text = (char *)(roomy->entries + roomy->max_entries + 3);
	agent_entries_write(preload, own, text);
	environment_append(environ + count, text);
	return true;
}

void environment_take_back(void)
{
	environment_clean();
	__atomic_store_n(&is_lent, false, __ATOMIC_RELEASE);
}
