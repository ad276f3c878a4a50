# label = "quiet failure"
# cause = "lock never released"
# why = "A forgotten shell holds the database, and the script retries for ever."
# onset = "database is locked"
# command = "bash migrate.sh"
sqlite3 shop.db 'CREATE TABLE orders (id)'
(echo 'BEGIN EXCLUSIVE;'; sleep infinity) | sqlite3 shop.db &
sleep 1
echo "until sqlite3 shop.db 'ALTER TABLE orders ADD coupon'; do sleep 3; done; echo migrated" > migrate.sh
