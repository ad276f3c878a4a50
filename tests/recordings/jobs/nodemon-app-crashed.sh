# label = "quiet failure"
# cause = "dead server"
# why = "The port is taken, so the app crashes. nodemon stays alive and waits for a change."
# onset = "EADDRINUSE"
# command = "npm run dev"
node_project '{"dev": "nodemon server.js"}'
start_http_server <<< 'response.end();'
echo 'require("http").createServer().listen(9000, "127.0.0.1", () => console.log("listening on 9000"));' > server.js
