#define VERSION "1.7.1"
#define HAVE_LOCALE_H 1
#define HAVE_LANGINFO_H 1
#define HAVE_UNISTD_H 1

/* Suggestions stop at a time limit, which would make the work depend on the machine. */
#include <ctime>
#define clock() 0
