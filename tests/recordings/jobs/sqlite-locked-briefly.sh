# label = "healthy"
# why = "Another writer holds the database for 20 s, and then the retry succeeds."
# command = "bash migrate.sh"
sqlite3 shop.db 'CREATE TABLE orders (id)'
(echo 'BEGIN EXCLUSIVE;'; sleep 20) | sqlite3 shop.db &
sleep 1
echo "until sqlite3 shop.db 'ALTER TABLE orders ADD coupon'; do sleep 3; done; echo migrated" > migrate.sh
