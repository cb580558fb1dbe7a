/* Tags stay as they are, since not every toolchain links iconv. */
#include <errno.h>
typedef void *iconv_t;
#define iconv_open(to, from) ((iconv_t)-1)
#define iconv(converter, in, in_size, out, out_size) (-1)
#define iconv_close(converter) 0
