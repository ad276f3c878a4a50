# label = "quiet failure"
# cause = "deadlock"
# why = "The consumer blocks on a channel that nobody reads. Its stats show no throughput and a growing backlog."
# onset = "throughput 0.0"
# command = "./consumer"
cat > consumer.go << 'EOF'
package main

import (
	"log"
	"sync/atomic"
	"time"
)

func main() {
	inbox, audit := make(chan int, 10000), make(chan int, 150)
	var handled atomic.Int64
	go func() {
		for range time.Tick(130 * time.Millisecond) {
			inbox <- 1
		}
	}()
	go func() {
		for message := range inbox {
			audit <- message
			handled.Add(1)
		}
	}()
	for range time.Tick(3 * time.Second) {
		log.Printf("throughput %.1f msg/s, pending %d", float64(handled.Swap(0))/3, len(inbox))
	}
}
EOF
GOCACHE=/tmp/go CGO_ENABLED=0 go build -trimpath consumer.go
