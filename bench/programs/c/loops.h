#pragma once
#include <stddef.h>
#include <stdint.h>

void saxpy(size_t n, float a, const float *x, float *y);
void matmul(size_t n, const float *a, const float *b, float *product);
void histogram(size_t n, const unsigned char *bytes, uint32_t *counts);
uint32_t bytescan(size_t n, const unsigned char *bytes, unsigned char wanted);
