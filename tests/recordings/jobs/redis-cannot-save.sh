# label = "quiet failure"
# cause = "disk full"
# why = "The disk is full, so each snapshot fails and Redis refuses writes. It stays alive."
# onset = "No space left"
# command = "redis-server --bind 127.0.0.1 --dir /srv/data --save '5 1'"
# service = true
# seconds = 100
after 15 sh -c 'cat /dev/zero > /srv/data/upload.bin; redis-cli set order 1'
