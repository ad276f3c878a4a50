# label = "quiet failure"
# cause = "never returns"
# why = "An agent waits in the foreground for a dev server."
# onset = "ready in"
# command = "npm run dev"
# foreground = true
node_project '{"dev": "vite"}'
echo '<h1>Shop</h1>' > index.html
