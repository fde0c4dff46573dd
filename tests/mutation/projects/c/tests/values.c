#include "check.h"
#include "checksum.h"
#include "date.h"
#include "money.h"

TEST(parses_amounts) {
  cents amount = 0;
  CHECK(money_parse("1290.05", &amount) && amount == 129005);
  CHECK(money_parse("-7", &amount) && amount == -700);
}

TEST(refuses_bad_amounts) {
  cents amount = 0;
  CHECK(!money_parse("", &amount));
  CHECK(!money_parse("1.5", &amount));
  CHECK(!money_parse("12x", &amount));
}

TEST(formats_amounts) {
  char text[32] = "";
  money_format(-100507, text, sizeof text);
  CHECK_TEXT(text, "-1005.07");
  money_format(0, text, sizeof text);
  CHECK_TEXT(text, "0.00");
}

TEST(rounds_halves) {
  CHECK(scale(5, 500) == 3);
  CHECK(scale(-5, 500) == -3);
  CHECK(scale(1, 499) == 0);
}

TEST(charges_fees) {
  CHECK(money_fee(100) == 30);
  CHECK(money_fee(100000) == 1500);
}

TEST(splits_fairly) {
  cents shares[3] = {0};
  money_split(101, 3, shares);
  CHECK(shares[0] == 34 && shares[1] == 34 && shares[2] == 33);
}

TEST(knows_its_units) {
  CHECK(UNITS(1 + 2) == 300);
  CHECK(sizeof(cents) == 8);
}

TEST(knows_leap_years) {
  CHECK(is_leap(2024) && is_leap(2000));
  CHECK(!is_leap(2023) && !is_leap(2100));
}

TEST(validates_dates) {
  CHECK(date_is_valid((struct date){2024, 2, 29}));
  CHECK(date_is_valid((struct date){2024, 12, 1}));
  CHECK(!date_is_valid((struct date){2023, 2, 29}));
  CHECK(!date_is_valid((struct date){2023, 13, 1}));
}

TEST(finds_weekdays) {
  CHECK(date_weekday((struct date){2001, 1, 1}) == MONDAY);
  CHECK(date_weekday((struct date){2024, 12, 25}) == WEDNESDAY);
}

TEST(skips_weekends) {
  struct date next = date_next_working_day((struct date){2023, 12, 29});
  CHECK(next.year == 2024 && next.month == 1 && next.day == 1);
}

TEST(computes_checksums) {
  CHECK(crc32_of("123456789") == 0xcbf43926);
}

TEST(checks_card_numbers) {
  CHECK(luhn_is_valid("79927398713"));
  CHECK(!luhn_is_valid("79927398714"));
}

int main(int argc, char **argv) {
  return argc == 2 ? run_test(argv[1]) : 2;
}
