#include "date.h"

static const int first_year = 2001;

static int days_in_month(int year, int month) {
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (month == 2 && is_leap(year))
    return 29;
  return days[month - 1];
}

bool date_is_valid(struct date date) {
  if (date.month < 1 || date.month > MONTHS)
    return false;
  return date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

int date_ordinal(struct date date) {
  int days = date.day - 1;
  for (int year = first_year; year < date.year; year++)
    days += 365 + is_leap(year);
  for (int month = 1; month < date.month; month++)
    days += days_in_month(date.year, month);
  return days;
}

enum weekday date_weekday(struct date date) {
  return date_ordinal(date) % DAYS_IN_WEEK;
}

static struct date tomorrow(struct date date) {
  if (date.day < days_in_month(date.year, date.month)) {
    date.day += 1;
    return date;
  }
  date.day = 1;
  date.year += date.month == MONTHS;
  date.month = date.month % MONTHS + 1;
  return date;
}

struct date date_next_working_day(struct date date) {
  do {
    date = tomorrow(date);
  } while (date_weekday(date) >= SATURDAY);
  return date;
}
