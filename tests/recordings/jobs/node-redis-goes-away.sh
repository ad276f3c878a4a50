# label = "quiet failure"
# cause = "retry loop"
# why = "Redis shuts down part way, and ioredis reconnects for ever."
# onset = "ECONNREFUSED"
# command = "node warm-cache.js"
# seconds = 100
node_project
start_redis
after 12 redis-cli shutdown nosave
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
