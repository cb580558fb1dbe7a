CREATE INDEX customer_name ON customer(lower(name), city);
SELECT * FROM spending WHERE city = 'Oslo' AND spent > (SELECT avg(spent) FROM spending) ORDER BY spent DESC NULLS LAST LIMIT 5 OFFSET 1;
ANALYZE;
SELECT month, count(DISTINCT customer), min(price), total(total) FILTER (WHERE amount > 3), group_concat(id, ';' ORDER BY price) FROM sale GROUP BY 1 HAVING count(*) > 9;
SELECT c.name, t.name FROM customer c FULL JOIN city t ON t.name = c.city WHERE c.id IS NULL OR c.id < 9;
SELECT DISTINCT a.city, b.city FROM customer a JOIN customer b ON a.boss = b.id JOIN sale s ON s.customer = b.id WHERE s.day BETWEEN '2023-03' AND '2023-06' ORDER BY 1, 2;
SELECT count(*) FROM sale a JOIN sale b USING (price) NATURAL LEFT JOIN tally WHERE a.id < 200;
SELECT id FROM sale WHERE customer IN (3, 5, 8) OR id = 77 OR total > 200 AND amount > 5;
SELECT name FROM customer c WHERE NOT EXISTS (SELECT 1 FROM sale WHERE customer = c.id) AND id NOT IN (SELECT boss FROM customer WHERE boss NOTNULL);
SELECT id FROM sale WHERE (customer, day) > (138, '2024') AND (customer, amount) IN (SELECT id, boss % 9 FROM customer);
SELECT name FROM customer WHERE name GLOB 'B[0-9]*' OR lower(name) = 'x' UNION SELECT name FROM city WHERE name LIKE 'o_l%' EXCEPT SELECT 'Lima' ORDER BY 1;
SELECT customer FROM sale INTERSECT SELECT boss FROM customer;
SELECT * FROM (SELECT id, name FROM customer UNION ALL SELECT id, note FROM sale) WHERE id = 12;
SELECT max(day), (SELECT count(*) FROM sale), (SELECT min(id) FROM sale) FROM sale WHERE customer = 7;
WITH RECURSIVE chain(id, depth) AS (VALUES (1, 0) UNION SELECT c.id, depth + 1 FROM customer c, chain WHERE boss = chain.id ORDER BY 2 DESC),
    deep AS MATERIALIZED (SELECT * FROM chain WHERE depth > 2) SELECT count(*) FROM deep a, deep b WHERE a.id = b.id + 1;
SELECT rank() OVER w, dense_rank() OVER w, ntile(4) OVER w, lag(price, 2, 0) OVER w, cume_dist() OVER w, first_value(id) OVER w,
    sum(total) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING), avg(price) OVER (ORDER BY price RANGE 3 PRECEDING),
    max(amount) OVER (w GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES)
FROM sale WHERE id < 200 WINDOW w AS (PARTITION BY amount ORDER BY day);
SELECT upper(name), trim(name, 'A1'), replace(name, '-', '--'), instr(name, '0'), length(name), unicode(city), quote(city), typeof(boss), concat_ws('/', id, city),
    coalesce(boss, -1), CAST(name AS NUMERIC), CAST(id AS BLOB), round(id / 7.0, 2), abs(id - 50) << 2 | 1, pow(id, 0.3), ln(id), ceil(id / 3.0),
    format('%,d %10.3e %-8s %q %g', id * 9999, id, city, name, id / 9.0) FROM customer;
SELECT strftime('%j %W %s %H:%M:%f', day, 'start of month', '+1 year', 'weekday 3'), julianday(day), datetime(id * 99999, 'unixepoch'), timediff(day, '2020-02-29 10:00+01:00') FROM sale LIMIT 60;
SELECT profile ->> 'age', profile -> '$.tags[#-2]', json_set(profile, '$.vip', json('true')), json_remove(jsonb(profile), '$.tags[0]'),
    json_patch(profile, '{"age":null,"a":{"b":"\u00e9\n"}}'), json_valid(name), json_type(profile, '$.tags') FROM customer LIMIT 40;
SELECT json_group_object(fullkey, atom), json_pretty(json_group_array(type)) FROM customer, json_tree(profile) WHERE customer.id < 6;
.mode box
SELECT * FROM spending LIMIT 9;
EXPLAIN QUERY PLAN SELECT * FROM spending JOIN sale USING (id) WHERE day > '2024' ORDER BY name;
