# label = "quiet failure"
# cause = "prompt"
# why = "The server wants a login, and git asks for it on the terminal."
# onset = "Username for"
# command = "git clone http://127.0.0.1:9000/team/shop.git"
# terminal = true
start_http_server <<< 'response.writeHead(401, { "WWW-Authenticate": "Basic realm=git" }).end();'
