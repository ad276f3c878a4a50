# label = "healthy"
# why = "The traffic stops, so its stats show no throughput and no backlog."
# command = "./consumer"
cat > consumer.go << 'EOF'
package main

import (
	"log"
	"sync/atomic"
	"time"
)

func main() {
	inbox := make(chan int, 10000)
	var handled atomic.Int64
	go func() {
		for range 150 {
			inbox <- 1
			time.Sleep(130 * time.Millisecond)
		}
	}()
	go func() {
		for range inbox {
			handled.Add(1)
		}
	}()
	for range time.Tick(3 * time.Second) {
		log.Printf("throughput %.1f msg/s, pending %d", float64(handled.Swap(0))/3, len(inbox))
	}
}
EOF
GOCACHE=/tmp/go CGO_ENABLED=0 go build -trimpath consumer.go
