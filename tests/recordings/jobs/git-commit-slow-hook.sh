# label = "healthy"
# why = "On a terminal, the commit is silent while its hook waits 70 s for a remote check."
# command = "git commit --all --message 'Add more notes'"
# terminal = true
git_project
start_http_server <<< 'setTimeout(() => response.end(), 70000);'
printf '#!/bin/sh\necho "Checking licences..."\ncurl -fsS http://127.0.0.1:9000/check\n' > .git/hooks/pre-commit
chmod +x .git/hooks/pre-commit
echo more >> notes.txt
