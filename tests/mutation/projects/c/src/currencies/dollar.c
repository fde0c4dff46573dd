#include "rates.h"

__attribute__((constructor)) static void fix_dollar(void) {
  rate_fix("USD", 1000);
}
