# label = "quiet failure"
# cause = "never returns"
# why = "An agent waits in the foreground for a script that serves."
# onset = "Running on"
# command = "python app.py"
# foreground = true
printf 'from flask import Flask\n\nFlask(__name__).run()\n' > app.py
