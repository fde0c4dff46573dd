#pragma once
#include <stdbool.h>
#include <stdint.h>

#define POLYNOMIAL 0xedb88320u

uint32_t crc32_of(const char *text);
bool luhn_is_valid(const char *digits);
