CREATE TABLE orders (id INT PRIMARY KEY, customer INT, amount DECIMAL(9, 2), note VARCHAR);
INSERT INTO orders SELECT x, MOD(x * 7919, 5000), MOD(x * 31, 9973) / 10.0, 'note ' || MOD(x, 977) FROM SYSTEM_RANGE(1, ROWS);
CREATE INDEX ON orders (customer);
SELECT a.note, SUM(b.amount) FROM orders a JOIN orders b ON a.customer = b.customer GROUP BY a.note ORDER BY 2 DESC, 1 LIMIT 20;
UPDATE orders SET amount = amount + 1 WHERE MOD(id, 3) = 0;
SELECT COUNT(DISTINCT amount) FROM orders;
