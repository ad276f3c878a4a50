# label = "quiet failure"
# cause = "prompt"
# why = "A new field has no default, and Django asks for one."
# onset = "Select an option"
# command = "python manage.py makemigrations"
django-admin startproject shop .
python manage.py startapp orders
echo 'INSTALLED_APPS += ["orders"]' >> shop/settings.py
printf 'class Order(models.Model):\n    total = models.IntegerField()\n' >> orders/models.py
python manage.py makemigrations
echo '    coupon = models.IntegerField()' >> orders/models.py
