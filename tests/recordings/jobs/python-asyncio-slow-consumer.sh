# label = "healthy"
# why = "A status task logs every 2 s while the consumer sends one large mail in 20 s."
# command = "python mailer.py"
cat > mailer.py << 'EOF'
import asyncio, logging

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")

async def report(outbox):
    while True:
        await asyncio.sleep(2)
        logging.info("queue depth %d", len(outbox))

async def main():
    outbox = list(range(1, 7))
    reporter = asyncio.create_task(report(outbox))
    while outbox:
        await asyncio.sleep(20)
        logging.info("sent %d/6", outbox.pop(0))
    reporter.cancel()

asyncio.run(main())
EOF
