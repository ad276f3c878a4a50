# label = "healthy"
# why = "Redis is away for 10 s. ioredis reconnects, and the work is completed."
# command = "node warm-cache.js"
node_project
start_redis
after 12 redis-cli shutdown nosave
after 22 start_redis
cat > warm-cache.js << 'EOF'
const Redis = require("ioredis");
const redis = new Redis({ host: "127.0.0.1", maxRetriesPerRequest: null });
(async () => {
  for (let page = 1; page <= 100; page++) {
    await redis.set(`page:${page}`, "cached");
    console.log(`cached page ${page}/100`);
    await new Promise((done) => setTimeout(done, 500));
  }
  redis.quit();
})();
EOF
