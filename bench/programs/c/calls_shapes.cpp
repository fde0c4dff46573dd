// A hierarchy of shapes that can be moved, measured and hit.
#include "calls.h"
#include "harness.h"

Shape::Shape(Point position) : origin(position) {}
Shape::~Shape() = default;
Point Shape::position() const { return origin; }
void Shape::move_to(Point target) { origin = target; }

namespace {

class Rectangle : public Shape {
 public:
  Rectangle(Point corner, Point size) : Shape(corner), size(size) {}
  Box bounds() const override { return {position(), position() + size}; }
  bool contains(Point point) const override { return bounds().contains(point); }
  int area() const override { return bounds().width() * bounds().height(); }

 private:
  Point size;
};

class Disc : public Shape {
 public:
  Disc(Point centre, int radius) : Shape(centre), radius(radius) {}
  Box bounds() const override {
    Point reach = {radius, radius};
    return {position() - reach, position() + reach};
  }
  bool contains(Point point) const override {
    return (point - position()).squared_length() <= radius * radius;
  }
  int area() const override { return radius * radius * 22 / 7; }

 private:
  int radius;
};

class Ring : public Disc {
 public:
  Ring(Point centre, int radius) : Disc(centre, radius), hole({0, 0}, radius / 2) {}
  bool contains(Point point) const override {
    return Disc::contains(point) && !hole.contains(point - position());
  }
  int area() const override { return Disc::area() - hole.area(); }

 private:
  Disc hole;
};

}  // namespace

std::unique_ptr<Shape> random_shape(uint64_t *random) {
  int size = 16 + next_random(random) % 48;
  switch (next_random(random) % 3) {
    case 0: return std::make_unique<Rectangle>(Point{0, 0}, Point{2 * size, size});
    case 1: return std::make_unique<Disc>(Point{0, 0}, size);
    default: return std::make_unique<Ring>(Point{0, 0}, size);
  }
}
