// TIMES_N(F, i) is F(i) F(i + 1) ... F(i + N - 1).
#define TIMES_4(F, i) F((i)) F((i + 1)) F((i + 2)) F((i + 3))
#define TIMES_16(F, i) TIMES_4(F, i) TIMES_4(F, i + 4) TIMES_4(F, i + 8) TIMES_4(F, i + 12)
#define TIMES_64(F, i) TIMES_16(F, i) TIMES_16(F, i + 16) TIMES_16(F, i + 32) TIMES_16(F, i + 48)
#define TIMES_256(F, i) TIMES_64(F, i) TIMES_64(F, i + 64) TIMES_64(F, i + 128) TIMES_64(F, i + 192)
