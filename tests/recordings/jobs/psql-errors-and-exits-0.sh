# label = "quiet failure"
# cause = "failure hidden by exit status"
# why = "A typo aborts the transaction, so nothing is migrated. psql still exits with 0."
# onset = "ERROR"
# command = "psql --file migrate.sql"
start_postgres
cat > migrate.sql << 'EOF'
BEGIN;
CREATE TABLE orders (id int);
ALTER TABLE order_items ADD coupon int;
CREATE INDEX ON orders (id);
COMMIT;
EOF
