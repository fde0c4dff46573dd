// Animates shapes along paths that expression trees give, and finds which of them lie under a grid
// of points. Nearly all of the code that runs is small virtual or out-of-line functions.
#include <vector>

#include "calls.h"
#include "harness.h"

namespace {

constexpr int SPRITES = 12, PATH_DEPTH = 5, FRAMES = 3600, GRID_STEP = 64;

struct Sprite {
  std::unique_ptr<Shape> shape;
  std::unique_ptr<Expression> x, y;
};

void place(const Sprite &sprite, int frame) {
  Variables variables;
  for (int i = 0; i < Variables::COUNT; i++) variables.set(i, frame >> 2 * i);
  sprite.shape->move_to(
      {sprite.x->evaluate(variables) % CANVAS, sprite.y->evaluate(variables) % CANVAS});
}

uint64_t area_hit(const Shape &shape) {
  uint64_t area = 0;
  for (int y = 0; y < CANVAS; y += GRID_STEP)
    for (int x = 0; x < CANVAS; x += GRID_STEP)
      if (shape.contains({x, y})) area += shape.area();
  return area;
}

}  // namespace

void prepare(const char *) {}

uint64_t work() {
  uint64_t random = 1, checksum = 0;
  std::vector<Sprite> sprites;
  for (int i = 0; i < SPRITES; i++)
    sprites.push_back({random_shape(&random), random_expression(PATH_DEPTH, &random),
                       random_expression(PATH_DEPTH, &random)});
  for (int frame = 0; frame < FRAMES; frame++) {
    for (const Sprite &sprite : sprites) {
      place(sprite, frame);
      checksum += area_hit(*sprite.shape) + sprite.shape->bounds().width();
    }
  }
  return checksum;
}
