# label = "healthy"
# why = "One request has broken JSON. Express prints the stack, answers 400, and goes on serving."
# command = "npm start"
node_project '{"start": "node server.js"}'
cat > server.js << 'EOF'
const express = require("express");
const app = express().use(express.json());
app.post("/orders", (request, response) => response.json(request.body));
app.listen(3000, "127.0.0.1", () => console.log("listening on 3000"));
EOF
after 20 curl --json '{"id": ' http://127.0.0.1:3000/orders
