# label = "healthy"
# why = "Passing tests log the errors that they provoke, and one takes 30 s."
# command = "npm test"
node_project '{"test": "jest --runInBand"}'
cat > api.test.js << 'EOF'
test("reports a refused connection", async () => {
  await fetch("http://127.0.0.1:9000/").catch((error) => console.error(error.cause));
  await new Promise((done) => setTimeout(done, 30000));
}, 60000);
test("reports broken JSON", () => {
  try { JSON.parse("{"); } catch (error) { console.error(error.message); }
});
EOF
