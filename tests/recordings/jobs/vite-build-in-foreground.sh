# label = "healthy"
# why = "An agent waits for a type check and a build, which end by themselves."
# command = "npm run build"
# foreground = true
node_project '{"build": "tsc --noEmit --types vite/client --skipLibCheck errors.ts && vite build"}'
echo '<script type="module" src="/errors.ts"></script>' > index.html
echo 'document.title = new Error("Payment failed").message;' > errors.ts
