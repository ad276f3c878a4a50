# label = "healthy"
# why = "The worker logs a traceback for each bad record, skips it, and finishes the rest."
# command = "python import_orders.py"
cat > import_orders.py << 'EOF'
import logging, time

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
for number in range(60):
    order = {"id": number} if number % 25 == 20 else {"id": number, "total": number * 7}
    time.sleep(1)
    try:
        logging.info("imported order %s, total %s", order["id"], order["total"])
    except KeyError:
        logging.exception("skipping order %s", number)
logging.info("import finished")
EOF
