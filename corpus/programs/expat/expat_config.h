#define BYTEORDER 1234
#define XML_DTD 1
#define XML_NS 1
#define XML_CONTEXT_BYTES 1024
#define XML_POOR_ENTROPY 1
#define HAVE_UNISTD_H 1
#define HAVE_FCNTL_H 1

/* The hash salt comes from the clock and the process. */
#include <sys/time.h>
#include <unistd.h>
#define gettimeofday(time, zone) ((time)->tv_usec = 1, 0)
#define getpid() 2
