#pragma once
#include "money.h"

#define BOOK_CAPACITY 8
#define OVERDRAFT UNITS(50)
#define FOR_EACH_ENTRY(it, book) \
  for (const struct entry *it = (book)->entries; it < (book)->entries + (book)->count; it++)

enum status {
#define STATUS(name, text) name,
#include "statuses.def"
#undef STATUS
};

struct entry {
  int account;
  cents amount;
};

struct book {
  int count;
  struct entry entries[BOOK_CAPACITY];
};

const char *status_text(enum status status);
enum status book_post(struct book *book, int account, cents amount);
enum status book_transfer(struct book *book, int from, int to, cents amount);
cents book_balance(const struct book *book, int account);
void book_sort(struct book *book);
cents audit_turnover(const struct book *book);
