# label = "quiet failure"
# cause = "never returns"
# why = "The tests pass, but one leaves a server open, so Jest never exits."
# onset = "did not exit"
# command = "npm test"
node_project '{"test": "jest"}'
echo 'test("listens", (done) => { require("http").createServer().listen(0, "127.0.0.1", done); });' > api.test.js
