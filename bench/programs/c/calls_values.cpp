// The plain values that expressions and shapes work on.
#include "calls.h"
#include "harness.h"

int Variables::get(int index) const {
  if (index >= COUNT) fail("no such variable");
  return values[index];
}

void Variables::set(int index, int value) {
  if (index >= COUNT) fail("no such variable");
  values[index] = value;
}

Point Point::operator+(Point other) const { return {x + other.x, y + other.y}; }
Point Point::operator-(Point other) const { return {x - other.x, y - other.y}; }
int Point::squared_length() const { return x * x + y * y; }

bool Box::contains(Point point) const {
  return point.x >= low.x && point.x <= high.x && point.y >= low.y && point.y <= high.y;
}

int Box::width() const { return high.x - low.x; }
int Box::height() const { return high.y - low.y; }
