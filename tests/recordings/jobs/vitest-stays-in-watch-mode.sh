# label = "quiet failure"
# cause = "never returns"
# why = "On a terminal, `npm test` passes and then waits for file changes."
# onset = "Waiting for file changes"
# command = "npm test"
# terminal = true
node_project '{"test": "vitest --globals"}'
echo 'test("adds", () => expect(1 + 1).toBe(2));' > cart.test.js
