#include "checksum.h"

#include <string.h>

static uint32_t table[256];

__attribute__((constructor)) static void fill_table(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t value = byte;
    for (int bit = 0; bit < 8; bit++)
      value = value & 1 ? POLYNOMIAL ^ value >> 1 : value >> 1;
    table[byte] = value;
  }
}

uint32_t crc32_of(const char *text) {
  uint32_t value = UINT32_MAX;
  for (; *text; text++)
    value = table[(value ^ *text) & 255] ^ value >> 8;
  return ~value;
}

bool luhn_is_valid(const char *digits) {
  int sum = 0;
  int length = strlen(digits);
  for (int i = 0; i < length; i++) {
    int digit = digits[length - 1 - i] - '0';
    if (i % 2 == 1)
      digit *= 2;
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 == 0;
}
