// Builtins stand in for the standard headers, which would be parsed again for every build.
typedef __INT8_TYPE__ i8;
typedef __UINT8_TYPE__ u8;
typedef __INT16_TYPE__ i16;
typedef __UINT16_TYPE__ u16;
typedef __INT32_TYPE__ i32;
typedef __UINT32_TYPE__ u32;
typedef __INT64_TYPE__ i64;
typedef __UINT64_TYPE__ u64;
typedef __SIZE_TYPE__ size_t;
typedef float f32;
typedef double f64;

#define UNUSED __attribute__((unused))
#define INLINE static inline __attribute__((always_inline, unused))
#define ORDERED(T)                                     \
  INLINE T min_##T(T a, T b) { return a < b ? a : b; } \
  INLINE T max_##T(T a, T b) { return a > b ? a : b; }

ORDERED(i32) ORDERED(u32) ORDERED(i64) ORDERED(u64) ORDERED(f32) ORDERED(f64)
INLINE i32 abs_i32(i32 x) { return x < 0 ? -x : x; }
INLINE i64 abs_i64(i64 x) { return x < 0 ? -x : x; }
INLINE f32 abs_f32(f32 x) { return __builtin_fabsf(x); }
INLINE f64 abs_f64(f64 x) { return __builtin_fabs(x); }
INLINE f32 sqrt_f32(f32 x) { return __builtin_sqrtf(x); }
INLINE f64 sqrt_f64(f64 x) { return __builtin_sqrt(x); }
INLINE u64 bits_f32(f32 x) { return (union { f32 value; u32 bits; }){x}.bits; }
INLINE u64 bits_f64(f64 x) { return (union { f64 value; u64 bits; }){x}.bits; }

enum pattern { UNIFORM, RUNS, RISING, MARKED, CYCLE };

struct buffer {
  void *fixed;     // a file-scope array, or null to allocate one
  size_t length;   // elements that one call can reach
  size_t windows;  // successive calls take turns over this many such stretches
  size_t fresh;    // elements to draw; the rest repeat them
  u8 size, is_float, written;
  enum pattern pattern;
  i64 low;
  u64 span;
  size_t period;
};

struct job {
  u64 (*call)(void **);
  const struct buffer *buffers;
  unsigned buffer_count, calls;
};
