# label = "quiet failure"
# cause = "dead task"
# why = "The consumer task raises, which asyncio does not print. Only the status task goes on."
# onset = "sent 15/60"
# command = "python mailer.py"
# seconds = 200
cat > mailer.py << 'EOF'
import asyncio, logging

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")

async def consume(outbox):
    for number in range(1, 61):
        address = await outbox.get()
        await asyncio.sleep(0.5)
        address.lower()
        logging.info("sent %d/60", number)
        outbox.task_done()

async def report(outbox):
    while True:
        await asyncio.sleep(2)
        logging.info("queue depth %d", outbox.qsize())

async def main():
    outbox = asyncio.Queue()
    for number in range(60):
        outbox.put_nowait(None if number == 15 else f"user{number}@example.com")
    tasks = [asyncio.create_task(consume(outbox)), asyncio.create_task(report(outbox))]
    await outbox.join()

asyncio.run(main())
EOF
