/* A python3 of its own. With -DLIBRARY, it loads that only after it has run for a while. */
#include <dlfcn.h>
#include <time.h>

int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv)
{
#ifdef LIBRARY
	typeof(Py_BytesMain) *run;

	while (clock() < CLOCKS_PER_SEC / 20)
		for (volatile int i = 0; i < 100000; i++)
			;
	run = dlsym(dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL), "Py_BytesMain");
	return run(argc, argv);
#else
	return Py_BytesMain(argc, argv);
#endif
}
