#include "primes.h"

bool is_prime(int number) {
  for (int divisor = 2; divisor <= number / divisor; divisor++)
    if (number % divisor == 0)
      return false;
  return number >= 2;
}
