/* Round trips through PPMd variant H, as in 7-Zip. The level is the model's order. */
#include "Ppmd7.h"
#include "round_trip.h"

enum { MODEL_BYTES = 4 << 20, END_MARK = -1 };

static CPpmd7 model;
static const uint8_t *next_in;
static uint8_t *next_out;

static Byte read_byte(const IByteIn *stream) {
  (void)stream;
  return *next_in++;
}

static void write_byte(const IByteOut *stream, Byte byte) {
  (void)stream;
  *next_out++ = byte;
}

static void reset_model(unsigned order) {
  static const IAlloc allocator = {malloc, free};
  if (!Ppmd7_WasAllocated(&model)) {
    Ppmd7_Construct(&model);
    REQUIRE(Ppmd7_Alloc(&model, MODEL_BYTES, &allocator));
  }
  Ppmd7_Init(&model, order);
}

static size_t pack(int order, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  IByteOut stream = {write_byte};
  CPpmd7z_RangeEnc encoder = {.Stream = &stream};
  next_out = out;
  write_byte(&stream, (Byte)order);
  reset_model((unsigned)order);
  Ppmd7z_RangeEnc_Init(&encoder);
  for (size_t i = 0; i < size; i++)
    Ppmd7_EncodeSymbol(&model, &encoder, in[i]);
  Ppmd7_EncodeSymbol(&model, &encoder, END_MARK);
  Ppmd7z_RangeEnc_FlushData(&encoder);
  REQUIRE(next_out <= out + capacity);
  return (size_t)(next_out - out);
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  IByteIn stream = {read_byte};
  CPpmd7z_RangeDec decoder = {.Stream = &stream};
  next_in = in;
  reset_model(read_byte(&stream));
  REQUIRE(Ppmd7z_RangeDec_Init(&decoder));
  size_t written = 0;
  for (int symbol; written < capacity && (symbol = Ppmd7_DecodeSymbol(&model, &decoder)) >= 0;)
    out[written++] = (uint8_t)symbol;
  REQUIRE(next_in <= in + size);
  return written;
}

int main(int argc, char **argv) {
  static const Level levels[] = {{2, 100}, {6, 100}, {16, 40}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 1);
  return 0;
}
