// The classes of the `calls` workload. Their members are defined in other units than their callers,
// as in most object-oriented programs, so that few calls can be inlined.
#pragma once
#include <cstdint>
#include <memory>

class Variables {
 public:
  static constexpr int COUNT = 4;
  int get(int index) const;
  void set(int index, int value);

 private:
  int values[COUNT] = {};
};

class Expression {
 public:
  virtual ~Expression();
  virtual int evaluate(const Variables &variables) const = 0;
};

std::unique_ptr<Expression> random_expression(int depth, uint64_t *random);

struct Point {
  int x, y;
  Point operator+(Point other) const;
  Point operator-(Point other) const;
  int squared_length() const;
};

struct Box {
  Point low, high;
  bool contains(Point point) const;
  int width() const;
  int height() const;
};

class Shape {
 public:
  explicit Shape(Point position);
  virtual ~Shape();
  Point position() const;
  void move_to(Point target);
  virtual Box bounds() const = 0;
  virtual bool contains(Point point) const = 0;
  virtual int area() const = 0;

 private:
  Point origin;
};

constexpr int CANVAS = 256;

std::unique_ptr<Shape> random_shape(uint64_t *random);
