/* Fills an in-memory shop database, then joins, groups, sorts, searches and updates it. */
#include "sqlite3.h"
#include "text.h"

static const char schema[] = "CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, region INT);"
                             "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INT, cents INT, note TEXT);"
                             "CREATE INDEX sale_by_customer ON sale(customer, cents);";

static const char queries[] =
    "SELECT region, count(*), sum(cents) FROM sale JOIN customer c ON c.id = customer GROUP BY 1 ORDER BY 1;"
    "SELECT count(*), max(length(note)) FROM sale WHERE note LIKE '%te%a%';"
    "CREATE INDEX sale_by_note ON sale(note COLLATE NOCASE);"
    "SELECT upper(substr(note, 1, 3)) AS start, count(DISTINCT customer) FROM sale GROUP BY 1 ORDER BY 2, 1 LIMIT 20;"
    "UPDATE sale SET cents = cents * 11 / 10, note = replace(note, 'e', 'ee') WHERE id % 5 = 0;"
    "SELECT max(total) FROM (SELECT sum(cents) OVER (PARTITION BY customer ORDER BY id) AS total FROM sale);"
    "DELETE FROM sale WHERE customer IN (SELECT id FROM customer WHERE region < 4);"
    "SELECT name, cents FROM sale JOIN customer c ON c.id = customer ORDER BY cents DESC, sale.id LIMIT 50;";

static int fold_row(void *context, int columns, char **values, char **names) {
  uint64_t *sum = context;
  (void)names;
  for (int i = 0; i < columns; i++)
    *sum = fold_bytes(*sum, values[i], values[i] ? strlen(values[i]) : 0);
  return 0;
}

static void fill(sqlite3 *db, const char *sql, Random *random, size_t rows, size_t keys, size_t words) {
  sqlite3_stmt *insert;
  Text text = empty_text();
  REQUIRE(sqlite3_prepare_v2(db, sql, -1, &insert, NULL) == SQLITE_OK);
  for (size_t row = 0; row < rows; row++) {
    text.size = 0;
    put_words(&text, random, words);
    sqlite3_bind_int(insert, 1, (int)skewed(random, 100000));
    sqlite3_bind_int(insert, 2, 1 + (int)below(random, keys));
    sqlite3_bind_text(insert, 3, text.data, (int)text.size, SQLITE_TRANSIENT);
    REQUIRE(sqlite3_step(insert) == SQLITE_DONE);
    sqlite3_reset(insert);
  }
  sqlite3_finalize(insert);
  free(text.data);
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  size_t customers = work.size / 10 + 1;
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    sqlite3 *db;
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
    REQUIRE(sqlite3_exec(db, schema, NULL, NULL, NULL) == SQLITE_OK);
    fill(db, "INSERT INTO customer(region, name) VALUES (?2, ?3)", &work.random, customers, 20, 2);
    fill(db, "INSERT INTO sale(cents, customer, note) VALUES (?1, ?2, ?3)", &work.random, work.size, customers, 8);
    REQUIRE(sqlite3_exec(db, queries, fold_row, &sum, NULL) == SQLITE_OK);
    sqlite3_close(db);
  }
  report("rows", sum);
  return 0;
}
