# label = "quiet failure"
# cause = "dead server"
# why = "An edit breaks the app. The reloader stays alive, and nothing is served."
# onset = "Traceback"
# command = "uvicorn --reload app:app"
printf 'from fastapi import FastAPI\n\napp = FastAPI()\n' > app.py
after 20 sh -c 'echo "def orders(:" >> app.py'
