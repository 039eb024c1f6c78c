// Fills a shop's database in memory, then queries and changes it.
#include "sqlite3.h"
#include "workload.h"

static sqlite3 *database;
static uint32_t sum;

static sqlite3_stmt *prepare(const char *text) {
  sqlite3_stmt *statement;
  if (sqlite3_prepare_v2(database, text, -1, &statement, 0)) fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  REQUIRE(statement);
  return statement;
}

static void drain(sqlite3_stmt *statement) {
  while (sqlite3_step(statement) == SQLITE_ROW)
    for (int column = sqlite3_column_count(statement); column--;) {
      const void *text = sqlite3_column_text(statement, column);
      sum = checksum(sum + 1, text, sqlite3_column_bytes(statement, column));
    }
  REQUIRE(sqlite3_reset(statement) == SQLITE_OK);
}

static void execute(const char *text) {
  sqlite3_stmt *statement = prepare(text);
  drain(statement);
  sqlite3_finalize(statement);
}

static void bind_words(sqlite3_stmt *statement, int place, int words) {
  char text[128], *end = text;
  while (words--) end = spell(end, skewed_below(5000)), *end++ = ' ';
  sqlite3_bind_text(statement, place, text, end - text - 1, SQLITE_TRANSIENT);
}

static void finish(const char *phase) { printf("%s: %08x\n", phase, sum += sqlite3_total_changes(database)); }

int main(int count, char **arguments) {
  int customers = atoi(arguments[1]) * 400, orders = customers * 10;
  REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
  execute("CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, city TEXT, profile TEXT, visits INT DEFAULT 0)");
  execute("CREATE TABLE purchase(id INTEGER PRIMARY KEY, customer INT, day INT, price REAL, note TEXT)");
  execute("CREATE INDEX by_customer ON purchase(customer, day)");
  execute("CREATE TABLE log(purchase INT, change REAL)");
  execute("CREATE TRIGGER audit AFTER UPDATE ON purchase BEGIN INSERT INTO log VALUES(old.id, new.price - old.price); END");

  execute("BEGIN");
  sqlite3_stmt *insert = prepare("INSERT INTO customer VALUES(?1, ?2, ?3, json_object('age', ?1 * 7 % 80, "
                                 "'tags', json_array(?3, ?1 % 9)), 0)");
  for (int id = 0; id < customers; id++)
    sqlite3_bind_int(insert, 1, id), bind_words(insert, 2, 2), bind_words(insert, 3, 1), drain(insert);
  insert = prepare("INSERT INTO purchase VALUES(NULL, ?, ?, ?, ?)");
  for (int id = 0; id < orders; id++) {
    sqlite3_bind_int(insert, 1, random_below(customers)), sqlite3_bind_int(insert, 2, random_below(1000));
    sqlite3_bind_double(insert, 3, skewed_below(40000) / 4.0), bind_words(insert, 4, 5), drain(insert);
  }
  execute("COMMIT");
  execute("CREATE INDEX by_note ON purchase(note COLLATE NOCASE)");
  finish("insert");

  sqlite3_stmt *select = prepare("SELECT name, count(*), max(price) FROM customer c JOIN purchase p "
                                 "ON p.customer = c.id WHERE c.id = ? AND day > 300");
  for (int round = 0; round < customers * 3; round++) sqlite3_bind_int(select, 1, random_below(customers)), drain(select);
  finish("look up");

  for (int round = 0; round < customers / 2; round++) {
    char *text = sqlite3_mprintf("SELECT upper(c.name), (SELECT count(*) FROM purchase WHERE customer = c.id AND day "
                                 "IN (1, 2, %d)) FROM customer c WHERE id BETWEEN %d AND %d ORDER BY city LIMIT 2",
                                 round % 1000, round, round + 2);
    execute(text), sqlite3_free(text);
  }
  finish("parse and plan");

  execute("SELECT city, count(*), sum(price), avg(day) FROM purchase p JOIN customer c ON c.id = p.customer "
          "GROUP BY city ORDER BY 3 DESC, 1");
  execute("SELECT count(*), sum(length(replace(note, 'a', 'xy'))) FROM purchase WHERE note LIKE '%ta%' OR note GLOB '*[km]o *'");
  execute("SELECT count(DISTINCT substr(note, 1, 5)), min(date('2020-01-01', day || ' days')) FROM purchase");
  execute("SELECT sum(rank * running) FROM (SELECT rank() OVER w AS rank, sum(price) OVER w AS running FROM purchase "
          "WHERE day < 400 WINDOW w AS (PARTITION BY day ORDER BY price, id))");
  execute("SELECT profile ->> 'age', count(*), max(value) FROM customer, json_each(profile, '$.tags') GROUP BY 1");
  execute("WITH RECURSIVE walk(n, x) AS (SELECT 0, 1 UNION ALL SELECT n + 1, (x * 48271 + n) % 2147483647 FROM walk "
          "WHERE n < (SELECT count(*) FROM purchase)) SELECT sum(x), max(printf('%x %.2f', x, x / 7.0)) FROM walk");
  finish("analyse");

  execute("UPDATE purchase SET price = price * 1.25, note = note || '!' WHERE day % 4 = 0");
  execute("INSERT INTO customer(id) SELECT customer FROM purchase WHERE day < 500 ON CONFLICT DO UPDATE SET visits = visits + 1");
  execute("DELETE FROM purchase WHERE customer IN (SELECT id FROM customer WHERE visits < 4)");
  execute("SELECT count(*), sum(change) FROM log");
  execute("PRAGMA integrity_check");
  finish("change");
}
