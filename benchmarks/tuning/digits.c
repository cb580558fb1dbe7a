/* It lies apart from waiting.c, so that LTO has something to gain. */
unsigned digits(unsigned value, unsigned base) { return value % base + value / base % base; }
