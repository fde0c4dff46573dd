// Runs a Lua script of calls, tables, strings, sorting and coroutines. No table in it has an object
// for a key, because Lua hashes those by address.
#include <lauxlib.h>
#include <lualib.h>

#include "harness.h"

static const char SCRIPT[] =
    "local seed = 1\n"
    "local function random(n) seed = seed * 6364136223846793005 + 1; return (seed >> 33) % n end\n"
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "local function tree(d) return d == 0 and {} or {tree(d - 1), tree(d - 1)} end\n"
    "local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end\n"
    "local sum = fib(23) + size(tree(13))\n"
    "local composite = {}\n"
    "for i = 2, 40000 do composite[i] = false end\n"
    "for i = 2, 200 do for j = i * i, 40000, i do composite[j] = true end end\n"
    "for i = 2, 40000 do if not composite[i] then sum = sum + 1 end end\n"
    "local words, seen = {}, {}\n"
    "for i = 1, 5000 do words[i] = string.format('w%x', random(3000)) end\n"
    "local text = table.concat(words, ' '):gsub('a+', string.upper)\n"
    "for word in text:gmatch('%w+') do seen[word] = (seen[word] or 0) + 1 end\n"
    "for word, n in pairs(seen) do sum = sum + #word * n end\n"
    "table.sort(words, function(a, b) return a > b end)\n"
    "local Point = {}; Point.__index = Point\n"
    "local function point(x, y) return setmetatable({x = x, y = y}, Point) end\n"
    "function Point.__add(a, b) return point(a.x + b.x, a.y + b.y) end\n"
    "function Point:length() return math.sqrt(self.x * self.x + self.y * self.y) end\n"
    "local at = point(0, 0)\n"
    "for i = 1, 8000 do at = at + point(0.5, random(3)); sum = sum + at:length() // 100 end\n"
    "for i in coroutine.wrap(function() for i = 1, 5000 do coroutine.yield(i) end end) do\n"
    "  sum = sum + i\n"
    "end\n"
    "return math.tointeger(sum)\n";

static void *allocate(void *unused, void *block, size_t old_size, size_t size) {
  if (size) return arena_resize(block, size);
  arena_free(block);
  return NULL;
}

void prepare(const char *argument) {}

uint64_t work(void) {
  lua_State *lua = lua_newstate(allocate, NULL);
  luaL_openlibs(lua);
  if (luaL_dostring(lua, SCRIPT)) fail(lua_tostring(lua, -1));
  uint64_t checksum = lua_tointeger(lua, -1);
  lua_close(lua);
  return checksum;
}
