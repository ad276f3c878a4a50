# label = "quiet failure"
# cause = "dead worker thread"
# why = "The only worker dies on a bad record, and the main thread waits for the queue for ever."
# onset = "Exception in thread"
# command = "python import_orders.py"
cat > import_orders.py << 'EOF'
import queue, threading, time

orders = queue.Queue()

def work():
    while True:
        order = orders.get()
        time.sleep(0.5)
        print(f"imported order {order['id']}, total {order['total']}")
        orders.task_done()

threading.Thread(target=work, daemon=True).start()
for number in range(40):
    orders.put({"id": number} if number == 20 else {"id": number, "total": number * 7})
orders.join()
EOF
