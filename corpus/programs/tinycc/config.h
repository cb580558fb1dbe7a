#define TCC_VERSION "0.9.27"
#define CONFIG_TCCDIR "upstream"
#define CONFIG_TRIPLET "x86_64-linux-gnu"
