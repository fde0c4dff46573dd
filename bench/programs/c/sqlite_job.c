// Fills, indexes, queries and changes an in-memory database.
#include <sqlite3.h>
#include <stdio.h>

#include "harness.h"

static const char SCHEMA[] =
    "CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);"
    "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);"
    "CREATE INDEX orders_by_customer ON orders(customer);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)"
    "  INSERT INTO customers SELECT i, 'customer ' || (i * 7919 % 1000), i % 12 FROM n;";

static const char QUERIES[] =
    "CREATE INDEX orders_by_note ON orders(note);"
    "SELECT region, count(*), sum(amount) FROM orders JOIN customers c ON c.id = customer"
    "  GROUP BY region ORDER BY 3 DESC;"
    "SELECT count(*) FROM orders WHERE note LIKE '%12%';"
    "SELECT id, rank() OVER (PARTITION BY customer ORDER BY amount) FROM orders LIMIT 1000;"
    "UPDATE orders SET amount = amount * 2, note = upper(note) WHERE id % 5 = 0;"
    "DELETE FROM orders WHERE customer IN (SELECT id FROM customers WHERE region < 3);"
    "SELECT name, (SELECT max(amount) FROM orders WHERE customer = c.id) FROM customers c"
    "  ORDER BY 2, 1;";

static void *allocate(int size) { return arena_allocate(size); }
static void *resize(void *block, int size) { return arena_resize(block, size); }
static int size_of(void *block) { return (int)arena_size(block); }
static int round_up(int size) { return (size + 7) & ~7; }
static int start(void *unused) { return SQLITE_OK; }

void prepare(const char *argument) {
  sqlite3_mem_methods memory = {allocate, arena_free, resize, size_of, round_up, start};
  if (sqlite3_config(SQLITE_CONFIG_MALLOC, &memory) || sqlite3_initialize())
    fail("cannot start SQLite");
}

static int add_row(void *checksum, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++) *(uint64_t *)checksum += values[i] ? values[i][0] : 1;
  return 0;
}

static void execute(sqlite3 *db, const char *sql, uint64_t *checksum) {
  if (sqlite3_exec(db, sql, add_row, checksum, NULL)) fail(sqlite3_errmsg(db));
}

uint64_t work(void) {
  uint64_t checksum = 0, random = 1;
  char text[128];
  sqlite3 *db;
  sqlite3_stmt *insert;
  if (sqlite3_open(":memory:", &db)) fail("cannot open a database");
  execute(db, SCHEMA, &checksum);

  execute(db, "BEGIN", &checksum);
  if (sqlite3_prepare_v2(db, "INSERT INTO orders VALUES(NULL, ?, ?, ?)", -1, &insert, NULL))
    fail(sqlite3_errmsg(db));
  for (int i = 0; i < 4000; i++) {
    sqlite3_bind_int(insert, 1, 1 + next_random(&random) % 400);
    sqlite3_bind_double(insert, 2, next_random(&random) % 10000 / 4.0);
    snprintf(text, sizeof text, "parcel %u", next_random(&random));
    sqlite3_bind_text(insert, 3, text, -1, SQLITE_TRANSIENT);
    if (sqlite3_step(insert) != SQLITE_DONE) fail(sqlite3_errmsg(db));
    sqlite3_reset(insert);
  }
  sqlite3_finalize(insert);
  execute(db, "COMMIT", &checksum);

  execute(db, QUERIES, &checksum);
  for (int i = 1; i <= 400; i++) {
    snprintf(text, sizeof text, "SELECT count(*), avg(amount) FROM orders WHERE customer = %d", i);
    execute(db, text, &checksum);
  }
  sqlite3_close(db);
  return checksum;
}
