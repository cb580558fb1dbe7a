#define PACKAGE_VERSION "5.6.0"
#define VERSION_OS "Linux"
#define HAVE___BUILTIN_CLZ 1
