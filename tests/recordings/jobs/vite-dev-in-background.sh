# label = "healthy"
# why = "A dev server reloads a page, and is then idle for over ten minutes."
# command = "npm run dev"
# seconds = 720
node_project '{"dev": "vite"}'
echo '<h1>Shop</h1>' > index.html
after 20 curl http://localhost:5173/
after 25 sh -c 'echo "<p>Sale</p>" >> index.html'
