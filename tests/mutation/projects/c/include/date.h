#pragma once
#include <stdbool.h>

enum { DAYS_IN_WEEK = 7, MONTHS = 12 };
enum weekday { MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY };

struct date {
  int year;
  unsigned month : 4;
  unsigned day : 5;
};

static inline bool is_leap(int year) {
  if (year % 100 == 0)
    return year % 400 == 0;
  return year % 4 == 0;
}

bool date_is_valid(struct date date);
int date_ordinal(struct date date);
enum weekday date_weekday(struct date date);
struct date date_next_working_day(struct date date);
