/* The C library's string functions, on lengths from a few bytes to a few pages. */
#include <string.h>
#include <time.h>

static char a[16384], b[16384];
static volatile size_t sink;

static void call_all(size_t length)
{
	memset(a, 'x', length);
	a[length] = '\0';
	memcpy(b, a, length + 1);
	memmove(b + 1, b, length - 1);
	sink = strlen(a) + strnlen(b, length);
	sink = memcmp(a, b, length) + strcmp(a, b) + strncmp(a, b, length) + strcasecmp(a, b);
	sink = !memchr(a, 'y', length) + !strchr(a, 'y') + !strrchr(a, 'x') + !strstr(a, "yz");
	sink = strcspn(a, "yz") + (stpcpy(b, a) - b);
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC * 3 / 2) {
		for (size_t length = 3; length < sizeof(a); length += length / 2) {
			for (size_t i = 0; i < sizeof(a) / (length + 64); i++)
				call_all(length);
		}
	}
	return 0;
}
