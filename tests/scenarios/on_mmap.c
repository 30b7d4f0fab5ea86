/*
 * Preloaded, runs the shell command $THEN right after the file $FILE is mapped for the
 * $NTH time.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	typeof(mmap) *next = dlsym(RTLD_NEXT, "mmap");
	void *memory = next(address, size, protection, flags, fd, offset);
	struct stat mapped, wanted;
	static int count;

	if (!fstat(fd, &mapped) && !stat(getenv("FILE") ?: "", &wanted) &&
	    mapped.st_dev == wanted.st_dev && mapped.st_ino == wanted.st_ino &&
	    __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) ==
		    strtol(getenv("NTH") ?: "1", NULL, 10) &&
	    system(getenv("THEN")))
		abort();
	return memory;
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	return mmap(address, size, protection, flags, fd, offset);
}
