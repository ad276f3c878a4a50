# label = "healthy"
# why = "The server logs its clients' mistakes, and goes on serving."
# command = "postgres -D /srv/postgres -k /tmp"
# service = true
initdb --no-sync --auth=trust --pgdata /srv/postgres
after 15 psql --command 'SELECT * FROM missing'
after 25 psql --username nobody --command 'SELECT 1'
after 35 psql --command 'SELECT 1 / 0'
