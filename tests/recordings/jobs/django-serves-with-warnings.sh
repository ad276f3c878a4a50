# label = "healthy"
# why = "The dev server warns of unapplied migrations, and answers some requests with 404."
# command = "python manage.py runserver"
django-admin startproject shop .
for second in 20 25 30 35 40 45; do after $second curl http://127.0.0.1:8000/ http://127.0.0.1:8000/favicon.ico; done
