# label = "quiet failure"
# cause = "prompt"
# why = "With no --yes, pip asks before it removes a package."
# onset = "Proceed"
# command = ".venv/bin/python -m pip uninstall shop"
mkdir -p lib/shop-1.0.dist-info
printf 'Metadata-Version: 2.1\nName: shop\nVersion: 1.0\n' > lib/shop-1.0.dist-info/METADATA
echo 'shop.py,,' > lib/shop-1.0.dist-info/RECORD
touch lib/shop.py
/usr/bin/python3 -m venv --without-pip .venv
cp -r lib/* /opt/tools/python/lib/python3.11/site-packages/pip .venv/lib/python3.11/site-packages/
