# label = "healthy"
# why = "A passing test logs a traceback on purpose, and the next one waits 60 s for a token to expire."
# command = "pytest -v -o log_cli=true"
cat > test_wallet.py << 'EOF'
import json, logging, time

def test_broken_json_is_logged():
    try:
        json.loads("{")
    except ValueError:
        logging.exception("request failed")

def test_token_expires():
    expires = time.time() + 59
    time.sleep(60)
    assert time.time() > expires
EOF
