/* Stands in for the vendored zlib, which is a corpus program of its own. */
typedef void *gzFile;
#define Z_OK 0
#define Z_ERRNO (-1)
#define gzopen(name, mode) NULL
#define gzread(file, data, size) (-1)
#define gzwrite(file, data, size) (-1)
#define gzclose(file) Z_ERRNO
#define gzerror(file, number) (*(number) = Z_ERRNO, "")
