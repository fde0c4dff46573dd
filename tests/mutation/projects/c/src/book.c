#include "book.h"

#include <stdlib.h>

const char *status_text(enum status status) {
  switch (status) {
#define STATUS(name, text) case name: return text;
#include "statuses.def"
#undef STATUS
  }
  return "unknown";
}

cents book_balance(const struct book *book, int account) {
  cents balance = 0;
  FOR_EACH_ENTRY(entry, book) {
    if (entry->account == account)
      balance += entry->amount;
  }
  return balance;
}

enum status book_post(struct book *book, int account, cents amount) {
  if (book->count >= BOOK_CAPACITY)
    return FULL;
  if (book_balance(book, account) + amount < -OVERDRAFT)
    return OVERDRAWN;
  book->entries[book->count] = (struct entry){account, amount};
  book->count += 1;
  return POSTED;
}

enum status book_transfer(struct book *book, int from, int to, cents amount) {
  int before = book->count;
  enum status status = book_post(book, from, -amount - money_fee(amount));
  if (status != POSTED)
    goto undo;
  status = book_post(book, to, amount);
  if (status == POSTED)
    return status;
undo:
  book->count = before;
  return status;
}

static int by_amount(const void *left, const void *right) {
  const struct entry *a = left;
  const struct entry *b = right;
  return (a->amount > b->amount) - (a->amount < b->amount);
}

void book_sort(struct book *book) {
  qsort(book->entries, book->count, sizeof *book->entries, by_amount);
}
