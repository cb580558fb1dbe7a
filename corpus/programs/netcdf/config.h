/* What NetCDF's configure script finds on 64-bit Linux, as far as ncx.c needs it. */
#define HAVE_INTTYPES_H 1
#define HAVE_STDINT_H 1
#define SIZEOF_UCHAR 1
#define SIZEOF_SHORT 2
#define SIZEOF_USHORT 2
#define SIZEOF_INT 4
#define SIZEOF_UINT 4
#define SIZEOF_FLOAT 4
#define SIZEOF_LONG 8
#define SIZEOF_LONG_LONG 8
#define SIZEOF_LONGLONG 8
#define SIZEOF_ULONGLONG 8
#define SIZEOF_DOUBLE 8
#define SIZEOF_OFF_T 8
#define SIZEOF_SIZE_T 8

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef long long longlong, int64;
typedef unsigned long long ulonglong, uint64;
