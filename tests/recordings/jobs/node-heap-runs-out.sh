# label = "crash"
# cause = "out of memory"
# why = "Every page is kept in memory, until the heap is full."
# onset = "Last few GCs"
# command = "node --max-old-space-size=64 render.js"
cat > render.js << 'EOF'
const pages = [];
setInterval(() => {
  pages.push(Array.from({ length: 40000 }, (_, id) => ({ id })));
  console.log(`rendered page ${pages.length}`);
}, 300);
EOF
