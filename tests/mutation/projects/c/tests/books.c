#include <sys/wait.h>

#include "book.h"
#include "check.h"
#include "rates.h"

static struct book sample(void) {
  return (struct book){4, {{1, 9000}, {2, -250}, {1, -1000}, {3, 40}}};
}

static int run_total(const char *command, char *output, int size) {
  FILE *child = popen(command, "r");
  fgets(output, size, child);
  int status = pclose(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(adds_balances) {
  struct book book = sample();
  CHECK(book_balance(&book, 1) == 8000);
  CHECK(book_balance(&book, 4) == 0);
}

TEST(limits_overdrafts) {
  struct book book = {0};
  CHECK(book_post(&book, 1, -5000) == POSTED);
  CHECK(book_post(&book, 1, -1) == OVERDRAWN);
}

TEST(fills_up) {
  struct book book = {0};
  for (int i = 0; i < 8; i++)
    CHECK(book_post(&book, i, 1) == POSTED);
  CHECK(book_post(&book, 1, 1) == FULL);
}

TEST(transfers) {
  struct book book = sample();
  CHECK(book_transfer(&book, 1, 2, 4000) == POSTED);
  CHECK(book_balance(&book, 1) == 3940 && book_balance(&book, 2) == 3750);
}

TEST(undoes_transfers) {
  struct book book = {.count = 7};
  CHECK(book_transfer(&book, 1, 2, 10) == FULL);
  CHECK(book_transfer(&book, 1, 2, 9000) == OVERDRAWN);
  CHECK(book.count == 7);
}

TEST(sorts_entries) {
  struct book book = sample();
  book_sort(&book);
  CHECK(book.entries[0].amount == -1000 && book.entries[3].amount == 9000);
}

TEST(describes_statuses) {
  CHECK_TEXT(status_text(FULL), "the book is full");
  CHECK_TEXT(status_text(9), "unknown");
}

TEST(audits_on_threads) {
  struct book book = sample();
  CHECK(audit_turnover(&book) == 10290);
}

TEST(converts_at_fixed_rates) {
  cents amount = 2500;
  CHECK(to_dollars("USD", &amount) && amount == 2500);
}

TEST(converts_at_listed_rates) {
  cents pounds = 1000;
  cents euros = 2000;
  CHECK(to_dollars("GBP", &pounds) && pounds == 1270);
  CHECK(to_dollars("EUR", &euros) && euros == 2160);
}

TEST(refuses_unknown_currencies) {
  cents amount = 1;
  CHECK(!to_dollars("CHF", &amount));
}

TEST(totals_in_a_child) {
  char output[32] = "";
  CHECK(run_total("'" TOTAL "' 1.50 -0.25 10", output, sizeof output) == 0);
  CHECK_TEXT(output, "11.25");
}

TEST(hears_a_child_refuse) {
  char output[32] = "";
  CHECK(run_total("'" TOTAL "' 1 two", output, sizeof output) == 2);
  CHECK_TEXT(output, "bad amount two");
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  return run_test(argv[1]);
}
