PRAGMA page_size = 1024;
PRAGMA auto_vacuum = FULL;
PRAGMA cache_size = 30;
PRAGMA foreign_keys = ON;
CREATE TABLE city(name TEXT PRIMARY KEY COLLATE NOCASE, x REAL, y REAL) WITHOUT ROWID;
CREATE TABLE customer(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, city TEXT REFERENCES city ON UPDATE CASCADE,
    boss INT REFERENCES customer ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED, profile TEXT DEFAULT '{}');
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INT REFERENCES customer ON DELETE CASCADE, day TEXT, amount INT CHECK (amount > 0),
    price REAL, note TEXT, total REAL AS (amount * price) STORED, month TEXT AS (substr(day, 1, 7))) STRICT;
CREATE TABLE tally(name PRIMARY KEY, n DEFAULT 1);
CREATE INDEX sale_customer ON sale(customer, day DESC);
CREATE INDEX sale_large ON sale(total) WHERE amount > 5;
CREATE VIEW spending AS SELECT c.id, c.name, city, sum(total) AS spent FROM customer c LEFT JOIN sale s ON s.customer = c.id GROUP BY c.id;
CREATE TRIGGER counted AFTER INSERT ON sale WHEN new.amount > 1 BEGIN
    INSERT INTO tally(name) VALUES (new.month) ON CONFLICT (name) DO UPDATE SET n = n + excluded.n;
END;
BEGIN;
INSERT INTO city VALUES ('Oslo', 10.7, 59.9), ('Lima', -77, -12), ('Köln', 6.9, 50.9), ('Pune', 73.8, 18.5);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 150)
INSERT INTO customer(name, city, boss, profile)
SELECT printf('%c%x-%03d', char(65 + i % 26), i * 7919, i), CASE i % 5 WHEN 0 THEN 'Oslo' WHEN 1 THEN 'Lima' WHEN 2 THEN 'Köln' END,
    nullif(i / 3, 0), json_object('age', 20 + i % 50, 'tags', json_array('a', i * 0.5, NULL)) FROM n;
INSERT INTO sale(customer, day, amount, price, note)
SELECT value * 31 % 140 + 1, date('2023-01-01', '+' || (value * 17 % 700) || ' days'), value * value % 11 + 1, value % 97 / 4.0,
    iif(value % 7, 'red apples ', 'green pears shipped ') || 'lot' || value % 53 || iif(value % 90, '', ' ' || hex(zeroblob(900)))
FROM generate_series(1, 1200);
COMMIT;
