// The driver is not what is measured: `cold` keeps the optimiser from unrolling and vectorising it.
#define DRIVER static __attribute__((noinline, cold))

INLINE u64 draw(u64 *state, u64 span) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (*state >> 32) * span >> 32;
}

INLINE u64 mix(u64 sum, u64 word) { return ((sum << 5 | sum >> 59) ^ word) * 0x9e3779b97f4a7c15u; }

INLINE void put(const struct buffer *b, void *data, size_t i, i64 value) {
  if (b->is_float && b->size == 4) ((f32 *)data)[i] = (f32)value * 0x1p-8f;
  else if (b->is_float) ((f64 *)data)[i] = (f64)value * 0x1p-8;
  else if (b->size == 1) ((u8 *)data)[i] = (u8)value;
  else if (b->size == 2) ((u16 *)data)[i] = (u16)value;
  else if (b->size == 4) ((u32 *)data)[i] = (u32)value;
  else ((u64 *)data)[i] = (u64)value;
}

// UNIFORM: independent draws. RUNS: each draw repeats about `period` times. RISING: the sum of the draws so far.
// MARKED: every `period` elements hold one zero, in their second half.
DRIVER void fill(const struct buffer *b, void *data, u64 state) {
  i64 held = 0;
  size_t mark = 0;
  for (size_t i = 0; i < b->fresh; i++) {
    i64 value = b->low + (i64)draw(&state, b->span);
    if (b->pattern == RUNS) {
      if (i == 0 || draw(&state, b->period) == 0) held = value;
      value = held;
    } else if (b->pattern == RISING) {
      held += value;
      value = held - value;
    } else if (b->pattern == MARKED) {
      if (i % b->period == 0) mark = i + b->period - 1 - draw(&state, b->period / 2);
      if (i == mark) value = 0;
    }
    put(b, data, i, value);
  }
}

// CYCLE: Sattolo's shuffle, so that following the links visits every element.
DRIVER void link_cycle(u32 *next, size_t length, u64 state) {
  next[0] = 0;
  for (size_t i = 1; i < length; i++) {
    size_t other = draw(&state, i);
    next[i] = next[other];
    next[other] = (u32)i;
  }
}

INLINE size_t bytes_of(const struct buffer *b) { return b->length * b->windows * b->size; }

DRIVER char *prepare(const struct buffer *b, u64 seed) {
  size_t bytes = bytes_of(b);
  char *data = b->fixed ? b->fixed : __builtin_malloc(bytes);
  if (!data) __builtin_abort();
  if (b->pattern == CYCLE) link_cycle((u32 *)data, b->length, seed);
  else fill(b, data, seed);
  for (size_t done = b->fresh * b->size; done < bytes; done *= 2)
    __builtin_memcpy(data + done, data, min_u64(done, bytes - done));
  return data;
}

DRIVER u64 checksum(u64 sum, const char *data, size_t bytes) {
  u64 word;
  for (; bytes >= sizeof word; data += sizeof word, bytes -= sizeof word) {
    __builtin_memcpy(&word, data, sizeof word);
    sum = mix(sum, word);
  }
  word = 0;
  __builtin_memcpy(&word, data, bytes);
  return mix(sum, word);
}

DRIVER u64 run(const struct job *job, u64 seed) {
  const struct buffer *buffers = job->buffers;
  unsigned count = job->buffer_count;
  char *data[count];
  void *window[count];
  u64 sum = 0;
  for (unsigned b = 0; b < count; b++) data[b] = prepare(&buffers[b], mix(mix(1, seed), b));
  for (unsigned call = 0; call < job->calls; call++) {
    for (unsigned b = 0; b < count; b++)
      window[b] = data[b] + call % (unsigned)buffers[b].windows * buffers[b].length * buffers[b].size;
    sum = mix(sum, job->call(window) + call);
  }
  for (unsigned b = 0; b < count; b++) {
    if (buffers[b].written) sum = checksum(sum, data[b], bytes_of(&buffers[b]));
    if (!buffers[b].fixed) __builtin_free(data[b]);
  }
  return sum;
}

__attribute__((cold)) int main(int argc, char **argv) {
  u64 seed = argc > 1 ? checksum(0, argv[1], __builtin_strlen(argv[1])) : 0;
  for (unsigned n = 0; n < sizeof jobs / sizeof *jobs; n++)
    __builtin_printf("kernel_%u %016llx\n", n, (unsigned long long)run(&jobs[n], seed + n));
  return 0;
}
