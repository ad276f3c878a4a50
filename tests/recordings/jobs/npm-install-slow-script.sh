# label = "healthy"
# why = "npm is silent while a package's install script downloads a file for 80 s."
# command = "npm install --offline --no-audit --no-fund"
start_http_server <<< 'const timer = setInterval(() => response.write(Buffer.alloc(2e4)), 500); setTimeout(() => { clearInterval(timer); response.end(); }, 80000);'
echo '{"name": "shop", "version": "1.0.0", "scripts": {"postinstall": "curl -sS -o browser.zip http://127.0.0.1:9000/"}}' > package.json
