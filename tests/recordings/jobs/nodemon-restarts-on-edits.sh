# label = "healthy"
# why = "Each of six edits restarts the server."
# command = "npm run dev"
node_project '{"dev": "nodemon server.js"}'
echo 'require("http").createServer().listen(9000, "127.0.0.1", () => console.log("listening on 9000"));' > server.js
for second in 15 25 35 45 55 65; do after $second sh -c 'echo "// edited" >> server.js'; done
