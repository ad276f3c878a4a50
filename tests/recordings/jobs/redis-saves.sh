# label = "healthy"
# why = "Redis prints its usual warnings, and saves a snapshot every few seconds."
# command = "redis-server --bind 127.0.0.1 --dir /srv/data --save '10 1'"
# service = true
# seconds = 100
after 5 redis-cli -r -1 -i 2 incr visits
