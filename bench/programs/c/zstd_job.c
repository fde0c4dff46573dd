// Compresses log-like text at three levels, and decompresses it again.
#define ZSTD_STATIC_LINKING_ONLY
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "harness.h"

enum { TEXT_BYTES = 900 << 10, LINE_BYTES = 128 };
static char text[TEXT_BYTES + LINE_BYTES];

static void *allocate(void *unused, size_t size) { return arena_allocate(size); }
static void release(void *unused, void *block) { arena_free(block); }

void prepare(const char *argument) {
  static const char *const WORDS[] = {"index", "images", "search", "account", "orders", "static"};
  uint64_t random = 1;
  for (int at = 0, time = 0; at < TEXT_BYTES; time += next_random(&random) % 50) {
    const char *folder = WORDS[next_random(&random) % 6];
    unsigned page = next_random(&random) % 2000;
    at += snprintf(text + at, LINE_BYTES, "%d GET /%s/%s-%u.html status=%u bytes=%u\n", time, folder,
                   WORDS[page % 6], page, page % 17 ? 200 : 404, page * 7919 % 65536);
  }
}

uint64_t work(void) {
  ZSTD_customMem memory = {allocate, release};
  ZSTD_CCtx *compressor = ZSTD_createCCtx_advanced(memory);
  ZSTD_DCtx *decompressor = ZSTD_createDCtx_advanced(memory);
  char *packed = arena_allocate(TEXT_BYTES), *unpacked = arena_allocate(TEXT_BYTES);
  uint64_t checksum = 0;
  for (int level = 1; level <= 5; level += 2) {
    size_t size = ZSTD_compressCCtx(compressor, packed, TEXT_BYTES, text, TEXT_BYTES, level);
    if (ZSTD_isError(size)) fail(ZSTD_getErrorName(size));
    if (ZSTD_decompressDCtx(decompressor, unpacked, TEXT_BYTES, packed, size) != TEXT_BYTES ||
        memcmp(text, unpacked, TEXT_BYTES))
      fail("the text did not survive");
    checksum += size;
  }
  arena_free(unpacked);
  arena_free(packed);
  ZSTD_freeDCtx(decompressor);
  ZSTD_freeCCtx(compressor);
  return checksum;
}
