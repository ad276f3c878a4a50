# label = "healthy"
# why = "The migration prints notices, waits 90 s for another transaction, and completes."
# command = "psql --file migrate.sql"
start_postgres
psql --command 'CREATE TABLE orders (id int)'
psql --command 'BEGIN; SELECT * FROM orders; SELECT pg_sleep(90); COMMIT' &
sleep 2
echo 'DROP TABLE IF EXISTS coupons; CREATE TABLE coupons (id int); ALTER TABLE orders ADD coupon int;' > migrate.sql
