// Parses and prints JSON, and works on the result with the standard containers and algorithms.
// Nearly all of the code that runs is small inline functions from headers.

// A function that libstdc++.so also holds is counted only where it is inlined, which differs between
// variants. So this program instantiates every template itself.
#include <cstddef>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <queue>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness.h"

namespace {

using nlohmann::json;

struct Road {
  int from, to, length;
  std::string name;
};

constexpr int TOWNS = 1500;

std::string document() {
  uint64_t random = 1;
  json roads = json::array();
  for (int i = 0; i < 4 * TOWNS; i++)
    roads.push_back({{"ends", {i % TOWNS, next_random(&random) % TOWNS}},
                     {"length", 1 + next_random(&random) % 90},
                     {"name", "road " + std::to_string(next_random(&random) % 900)}});
  return roads.dump();
}

std::vector<Road> parse(const std::string &text) {
  std::vector<Road> roads;
  for (const json &road : json::parse(text))
    roads.push_back({road["ends"][0], road["ends"][1], road["length"], road["name"]});
  return roads;
}

uint64_t total_distance(const std::vector<std::vector<const Road *>> &leaving, int start) {
  using Stop = std::pair<int, int>;
  std::unordered_map<int, int> distances;
  std::priority_queue<Stop, std::vector<Stop>, std::greater<>> frontier;
  frontier.emplace(0, start);
  while (!frontier.empty()) {
    auto [distance, town] = frontier.top();
    frontier.pop();
    if (!distances.try_emplace(town, distance).second) continue;
    for (const Road *road : leaving[town]) frontier.emplace(distance + road->length, road->to);
  }
  return std::accumulate(distances.begin(), distances.end(), uint64_t{0},
                         [](uint64_t sum, const auto &entry) { return sum + entry.second; });
}

}  // namespace

void prepare(const char *) {}

uint64_t work() {
  std::vector<Road> roads = parse(document());
  std::sort(roads.begin(), roads.end(), [](const Road &a, const Road &b) {
    return std::tie(a.length, a.from, a.to) < std::tie(b.length, b.from, b.to);
  });
  std::map<std::string, int> length_by_name;
  std::vector<std::vector<const Road *>> leaving(TOWNS);
  for (const Road &road : roads) {
    length_by_name[road.name] += road.length;
    leaving[road.from].push_back(&road);
  }
  uint64_t checksum = json(length_by_name).dump().size();
  for (int start = 0; start < 12; start++) checksum += total_distance(leaving, start);
  return checksum;
}
