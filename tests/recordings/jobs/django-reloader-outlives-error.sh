# label = "quiet failure"
# cause = "dead server"
# why = "An import fails in the server's thread. The reloader stays alive, and nothing is served."
# onset = "Exception in thread"
# command = "python manage.py runserver"
django-admin startproject shop .
echo 'from shop import views' >> shop/urls.py
