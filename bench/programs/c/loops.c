// Four hot loops, in a unit of their own: only ThinLTO can inline them into their caller.
#include "loops.h"

void saxpy(size_t n, float a, const float *x, float *y) {
  for (size_t i = 0; i < n; i++) y[i] += a * x[i];
}

void matmul(size_t n, const float *a, const float *b, float *product) {
  for (size_t i = 0; i < n; i++)
    for (size_t k = 0; k < n; k++) {
      float factor = a[i * n + k];
      for (size_t j = 0; j < n; j++) product[i * n + j] += factor * b[k * n + j];
    }
}

void histogram(size_t n, const unsigned char *bytes, uint32_t *counts) {
  for (size_t i = 0; i < n; i++) counts[bytes[i]]++;
}

uint32_t bytescan(size_t n, const unsigned char *bytes, unsigned char wanted) {
  uint32_t found = 0;
  for (size_t i = 0; i < n; i++)
    if (bytes[i] == wanted) found++;
  return found;
}
