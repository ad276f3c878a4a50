# label = "healthy"
# why = "The main thread is silent in join() while a worker waits out a rate limit of 100 s."
# command = "python reconcile.py"
cat > reconcile.py << 'EOF'
import threading, time

def transfer():
    time.sleep(100)
    print("transfer booked")

print("reconciling accounts")
thread = threading.Thread(target=transfer)
thread.start()
thread.join()
EOF
