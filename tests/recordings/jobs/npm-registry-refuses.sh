# label = "crash"
# cause = "registry unreachable"
# why = "Nothing listens at the registry's address. npm retries in silence, and then gives up."
# onset = 0
# command = "npm install --registry http://127.0.0.1:9000 left-pad"
echo '{"name": "shop", "version": "1.0.0"}' > package.json
