"""Forms in which secrets get into output. The values are made up, and put together here so that no scanner sees one."""

import base64
import hashlib
import string
from dataclasses import dataclass

WORD = "Zq7FAKEw9Xk2"
LONG = "Jv5Qp8FAKERm3Yt6Lc1Nb4Hd7Gs0Wf2Kx9Tz5Vg8"
HEX = hashlib.sha256(b"made up").hexdigest()
BASE64 = base64.b64encode(b"made:up, all of it").decode()
LETTERS = "xyzzyplugh"
SIGNS = "Tr0Fq&u8Bzx;d0rKw,Wm3Pj"
SPACES = "Vq3Lx8 qwfpgj Zx9Kb2"
TELLING = 6  # Fewer characters of a secret that is still being written may show.


@dataclass(frozen=True)
class Form:
    name: str
    template: str  # With `§` for the secret.
    secret: str = WORD
    kept: str = ""  # What comes after the secret, and must still be there.

    @property
    def text(self):
        return self.template.replace("§", self.secret)

    def leaks(self, sent):
        """Return the pieces of the secret that are in what was sent."""
        size = TELLING
        if set(self.secret) <= set(string.hexdigits):
            size = 10  # Six hexadecimal digits turn up by chance among a monitor's times and ids.
        pieces = [self.secret[start : start + size] for start in range(len(self.secret) - size + 1)]
        return [piece for piece in pieces if piece in sent]


def prefixed(name, prefix, secret=LONG):
    return Form(name, f"the call with {prefix}§ was refused", secret, "was refused")


FILES = [
    Form("env file with separators", "DB_PASSWORD=§", SIGNS),
    Form("env file with spaces", "DB_PASSWORD=§", SPACES),
    Form("env file with a comment", "export SMTP_PASS=§ # for staging", SPACES, "# for staging"),
    Form("env file under grep", "config/.env.local:12:JWT_SECRET=§", SPACES),
    Form("env file in a diff", "+REDIS_PASSWORD=§", SPACES),
    Form("env file in a service's log", "api-1  | DB_PASSWORD=§", SPACES),
    Form("env file with a semicolon and a space", "DB_PASSWORD=§", "Tr0Fq; u8Bzx7d0rKw"),
    Form("env file with a bracket", "DB_PASSWORD=§", "Trq(Fw8[Bz)x"),
    Form("env file with a quote", "DB_PASSWORD=§", "Tr0Fq\"u8Bzx'd0rKw"),
    Form("env file with what looks like a field", "DB_PASSWORD=§", "Tr0Fq&rest=Wm3PjK;more=u8Bzx"),
    Form("env file that starts like a placeholder", "DB_PASSWORD=no §", SPACES),
    Form("YAML that looks like a call", "password: §", "Trqzk(Fw8Bz)x1"),
    Form("digits", "export DEPLOY_TOKEN=§", "8675309142"),
    Form("letters", "POSTGRES_PASSWORD=§", LETTERS),
    Form("single quotes", "MY_SECRET='§' ./run", SPACES, "./run"),
    Form("double quotes", 'MY_SECRET="§" ./run', SIGNS, "./run"),
    Form("quoted by shlex", "MY_SECRET='a'\"'\"'§' ./run", WORD, "./run"),
    Form("before a command", "PGPASSWORD=§ psql -h db", SIGNS, "psql -h db"),
    Form("within a line", "starting with DB_PASSWORD=§ on port 80", SIGNS, "on port 80"),
    Form("secret word first", "SECRET_KEY_BASE=§", HEX),
    Form("secret word in the middle", "DB_PASSWORD_REPLICA=§", LETTERS),
    Form("a name that could be a verdict", "DB_TEST_PASS=§"),
    Form("a name that could be a lookup's key", "HASH_KEY=§"),
    Form("a name that says whose it is", "API_KEY_SERVICE=§"),
    Form("a name with no underscore", "REDISPASS=§"),
    Form("Erlang's cookie", "RABBITMQ_ERLANG_COOKIE=§"),
    Form("numbered", "API_KEY_2=§", LETTERS),
    Form("MYSQL_PWD", "MYSQL_PWD=§"),
    Form("salt", "NONCE_SALT=§", SIGNS),
    Form("a provider's key", "MAILJET_KEY=§", LETTERS),
    Form("YAML", "  password: §", SPACES),
    Form("YAML with separators", "  db_pass: §", SIGNS),
    Form("YAML with a doubled quote", "  secret: 'it''s §'"),
    Form("YAML block", "  password: |\n    §\n  user: app", SPACES, "user: app"),
    Form("Compose list", "      - MYSQL_ROOT_PASSWORD=§", SPACES),
    Form("INI", "aws_secret_access_key = §", LONG),
    Form("INI with spaces", "password = §", SPACES),
    Form("Java properties", "spring.datasource.password=§", SIGNS),
    Form("TOML", 'client_secret = "§"', SPACES),
    Form("Dockerfile", "ENV API_TOKEN §", LETTERS),
    Form("Makefile", "DB_PASSWORD ?= §", LETTERS),
    Form("PowerShell", '$env:DB_PASSWORD = "§"', SPACES),
    Form("secure string", 'ConvertTo-SecureString "§" -AsPlainText', SPACES, "-AsPlainText"),
    Form(".netrc", "machine example.com login ada password §", LETTERS),
    Form(".netrc on several lines", "machine example.com\n  login ada\n  password §", LETTERS),
    Form(".npmrc token", "//registry.example.com/:_authToken=§"),
    Form(".npmrc login", "_auth=§", BASE64),
    Form(".pgpass", "db.example.com:5432:shop:app:§", SIGNS),
    Form(".pgpass with stars", "*:*:*:postgres:§", LETTERS),
    Form("Docker's config", '{"auths": {"example.com": {"auth": "§"}}}', BASE64),
    Form("redis.conf", "requirepass §", LETTERS),
    Form("kubeconfig key", "    client-key-data: §", BASE64 * 4),
    Form("kubeconfig token", "    token: §", "k3x9qw.7hf2m8zp4v6b1n5c"),
    Form("Kubernetes env", "- name: DB_PASSWORD\n  value: §\n- name: PORT", SPACES, "name: PORT"),
    Form("Kubernetes Secret", "data:\n  database-url: §\nkind: Secret", BASE64, "kind: Secret"),
    Form("Kubernetes Secret in plain text", "stringData:\n  login: §\ntype: Opaque", LETTERS, "type: Opaque"),
    Form("kubectl describe", "      DB_PASSWORD:     §", SPACES),
    Form("WireGuard", "PrivateKey = §=", LONG),
    Form("cookie jar", "example.com\tFALSE\t/\tTRUE\t0\tlogin\t§"),
    Form("XML element", "<server><password>§</password></server>", SPACES, "</password>"),
    Form("XML with a namespace", '<wsse:Password Type="PasswordText">§</wsse:Password>', SIGNS),
    Form("XML attribute", '<user name="ada" password="§" roles="admin"/>', SPACES, 'roles="admin"'),
    Form("XML setting", '<add key="ClearTextPassword" value="§" />', LETTERS),
    Form("Hadoop's XML", "<name>fs.s3a.secret.key</name>\n<value>§</value>", LETTERS),
    Form("PostgreSQL role", "ALTER ROLE app WITH LOGIN PASSWORD '§';", SPACES),
    Form("PostgreSQL role in lower case", "create user app with password '§';", LETTERS),
    Form("MySQL user", "CREATE USER 'app'@'%' IDENTIFIED BY '§';", SIGNS),
    Form("MySQL user with a plugin", "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';", LETTERS),
    Form("SQL Server login", "CREATE LOGIN app WITH PASSWORD = N'§';", SPACES),
    Form("password hash", "(1,'ada','$2b$" + "12$§')", LONG),
    Form("private key", "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n§\n-----END OPENSSH PRIVATE" + " KEY-----", LETTERS),
    Form("private key in JSON", '{"pem": "-----BEGIN PRIVATE' + ' KEY-----\\n§\\n-----END PRIVATE KEY-----"}'),
]

PRINTED = [
    Form("Python dict", "{'DB_PASS': '§', 'DB_PORT': 5432}", SIGNS, "'DB_PORT': 5432"),
    Form("JSON in camel case", '{"clientSecret":"§","scope":"read"}', SPACES, '"scope":"read"'),
    Form("JSON within JSON", '{"body": "{\\"password\\": \\"§\\", \\"id\\": 1}"}', SPACES, "id"),
    Form("JSON list", '{"api_keys": ["first", "§"]}'),
    Form("name and value", '{"name": "DB_PASSWORD", "value": "§"}', SPACES),
    Form("name and value on two lines", '  "name": "DB_PASSWORD",\n  "value": "§"', SPACES),
    Form("docker inspect", '"Env": ["DB_PASSWORD=§", "PORT=80"]', SPACES, "PORT=80"),
    Form("name and value with a type between", '"Name": "/db/password",\n"Type": "SecureString",\n"Value": "§",'),
    Form("string on the next line", "  password:\n    '§',\n  port: 80", SPACES, "port: 80"),
    Form("list on the next lines", '"api_keys": [\n  "first",\n  "§"\n]', LETTERS),
    Form("colour within JSON", '{"log": "\\u001b[36mpassword\\u001b[0m=§ status=401"}', WORD, "status=401"),
    Form("HTML's quotes", "{&#x27;PASSWORD&#x27;: &#x27;§&#x27;}"),
    Form("Rust's Debug", 'Config { password: Some("§"), port: 80 }', SPACES, "port: 80"),
    Form("PHP's var_dump", '["password"]=> string(20) "§"', SPACES),
    Form("a default in source", "const secret = process.env.JWT_SECRET || '§';", LETTERS),
    Form("a first start's password", "A temporary password is generated for root@localhost: §"),
    Form("Node object", "{ user: 'ada', pass: '§' }", LETTERS),
    Form("Ruby hash", '{:api_key=>"§", :retries=>3}', WORD, ":retries=>3"),
    Form("PHP array", "    [password] => §", SPACES),
    Form("PHP constant", "define('DB_PASSWORD', '§');", SPACES),
    Form("Go struct", "{Host:db Password:§ Port:5432}", LETTERS, "Port:5432"),
    Form("Java object", "Config(user=ada, password=§, port=80)", WORD, "port=80"),
    Form("Django's form data", "<QueryDict: {'password1': ['§']}>", SPACES),
    Form("keyword argument", "connect(host='db', passwd=b'§')", SPACES),
    Form("typed field", '    secret_key: str = "§"', LETTERS),
    Form("os.environ", 'os.environ["API_TOKEN"] = "§"', LETTERS),
    Form("setter", 'source.setPassword("§");', LETTERS),
    Form("login pair", "requests.get(url, auth=('ada', '§'))", LETTERS),
    Form("logfmt", "level=info password=§ status=401", SIGNS, "status=401"),
    Form("name of two words", "API key: §"),
    Form("sentence", "the admin password is §"),
    Form("sentence with a colon", "Using generated security password: §", LETTERS),
    Form("sentence that goes on", "Connecting with password: § to db", LETTERS, "to db"),
    Form("table", "| api_key | § |"),
    Form("Chinese", "数据库密码：§"),
    Form("CI mask", "::add-mask::§", LETTERS),
]

COMMANDS = [
    Form("long flag", "deploy --api-key § --fast", LETTERS, "--fast"),
    Form("long flag with =", "deploy --db-password=§ --fast", SIGNS, "--fast"),
    Form("long flag with quotes", 'deploy --password "§" --fast', SPACES, "--fast"),
    Form("flag on a continued line", "deploy --password \\\n  § --fast", LETTERS, "--fast"),
    Form("CalledProcessError", "Command '['x', '--password', '§']' returned 1", SPACES, "returned 1"),
    Form("JSON arguments", '{"args":["--token","§","--fast"]}', LETTERS, "--fast"),
    Form("arguments on their own lines", '  "--password",\n  "§",\n  "--fast"', SPACES, "--fast"),
    Form("arguments in YAML", "command:\n  - redis-server\n  - --requirepass\n  - §\nimage: redis", LETTERS, "image"),
    Form("mysql's arguments in YAML", "  - mysqladmin\n  - ping\n  - -p§\ninterval: 5s", LETTERS, "interval"),
    Form("mysql's arguments on their own lines", "  'mysql',\n  '-uroot',\n  '-p§',\n  'shop'", LETTERS, "shop"),
    Form("mysql in this folder", "./mysql -p§ shop", LETTERS, "shop"),
    Form("Java property", "java -Ddb.password=§ -jar app.jar", WORD, "-jar app.jar"),
    Form("keytool", "keytool -list -storepass § -v", LETTERS, "-v"),
    Form("docker -e", "docker run -e 'DB_PASSWORD=§' app", SPACES, "app"),
    Form("mysql", "mysql -u root -p§ shop", LETTERS, "shop"),
    Form("mysql with quotes", "/usr/bin/mysqldump -uroot -p'§' shop", SPACES, "shop"),
    Form("mysql in a list", "['mysql', '-u', 'root', '-p§', 'shop']", SPACES, "shop"),
    Form("mysql on a continued line", "mysql -h db \\\n  -u root \\\n  -p§ shop", LETTERS, "shop"),
    Form("mysql in a shell's string", 'sh -c "mysql -p§ shop"', LETTERS, "shop"),
    Form("sshpass", "sshpass -p § ssh -p 2222 host", LETTERS, "-p 2222"),
    Form("redis-cli", "redis-cli -h cache -a § ping", SIGNS, "ping"),
    Form("redis-cli in a list", '["redis-cli", "-a", "§", "ping"]', SPACES, "ping"),
    Form("docker login", "docker login -u ada -p § example.com", LETTERS, "example.com"),
    Form("docker login from a pipe", "echo '§' | docker login --password-stdin", WORD, "docker login"),
    Form("mongosh", "mongosh -u ada -p § shop", LETTERS, "shop"),
    Form("sqlcmd", "sqlcmd -S db -U sa -P '§' -Q go", SIGNS, "-Q go"),
    Form("sqlplus", "sqlplus app/§@orcl", LETTERS, "@orcl"),
    Form("ldapsearch", "ldapsearch -D cn=admin -w § -b dc=x", LETTERS, "-b dc=x"),
    Form("curl login", "curl -su ada:§ localhost", LETTERS, "localhost"),
    Form("curl login with quotes", "curl --user 'ada:§' localhost", SPACES, "localhost"),
    Form("curl cookie", "curl -b 'login=§' localhost", LETTERS, "localhost"),
    Form("curl form", "curl -d 'client_secret=§&grant_type=code' localhost", WORD, "grant_type=code"),
    Form("openssl", "openssl pkcs12 -passin pass:§ -in a.p12", LETTERS, "-in a.p12"),
    Form("htpasswd", "htpasswd -bc users ada §", LETTERS),
    Form("smbclient", "smbclient //files/a -U ada%§", LETTERS),
    Form("unzip", "unzip -P § a.zip", LETTERS, "a.zip"),
    Form("rabbitmqctl", "rabbitmqctl add_user ada §", LETTERS),
    Form("aws configure", "aws configure set aws_secret_access_key §", LETTERS),
    Form("gh secret", "gh secret set DEPLOY --body §", LETTERS),
    Form("kubectl secret", "kubectl create secret generic db --from-literal=login=§"),
]

ADDRESSES = [
    Form("URL", "postgres://app:§@db/main", "Hq2@Tz8Kw5", "@db/main"),
    Form("address with no scheme", "DATABASE_URL=app:§@db:5432/shop", WORD, "@db:5432/shop"),
    Form("URL with no user", "redis://:§@cache:6379", LETTERS, "@cache:6379"),
    Form("URL with a slash in it", "amqp://app:§@queue", "Hq2Wx/Tz8Kw5", "@queue"),
    Form("URL with only a token", "https://§@example.com/a.git", HEX[:40], "@example.com/a.git"),
    Form("URL with a token as user", "https://§:x-oauth-basic@example.com/a.git", HEX[:40], "@example.com"),
    Form("Sentry DSN", "https://§@o1.ingest.sentry.io/42", HEX[:32], "sentry.io/42"),
    Form("Go MySQL DSN", "dial app:§@tcp(db:3306)/shop", SIGNS, "@tcp(db:3306)/shop"),
    Form("Go MySQL DSN with no host", 'sql.Open("mysql", "app:§@/shop")', LETTERS, "@/shop"),
    Form("libpq", "host=db user=app password=§ dbname=shop", SIGNS, "dbname=shop"),
    Form("ODBC", "Driver={SQL Server};Server=db;Uid=sa;Pwd=§;Encrypt=yes", SPACES, ";Encrypt=yes"),
    Form("ODBC with braces", "Server=db;PWD={§};Encrypt=yes", SIGNS, ";Encrypt=yes"),
    Form("ADO", '"Data Source=db; User Id=sa; Password=§; Timeout=30"', "Tr0Fq&u8 Bzx,d0rKw", "; Timeout=30"),
    Form("JDBC", "jdbc:postgresql://db/shop?user=app&password=§&ssl=true", WORD, "&ssl=true"),
    Form("JDBC for SQL Server", "jdbc:sqlserver://db:1433;password=§;encrypt=true", WORD, ";encrypt=true"),
    Form("JDBC for Oracle", "jdbc:oracle:thin:app/§@db:1521:orcl", LETTERS, "@db:1521"),
    Form("Azure storage", "AccountName=a;Account" + "Key=§==;EndpointSuffix=b", LONG, ";EndpointSuffix=b"),
    Form("query", "GET /a?access_token=§&b=1", LETTERS, "&b=1"),
    Form("form body", "user%5Bpassword%5D=§&commit=Login", LETTERS, "&commit=Login"),
    Form("key in a query", "GET /maps?key=§&zoom=3", WORD, "&zoom=3"),
    Form("OAuth code", "GET /callback?code=§&state=1", WORD, "&state=1"),
    Form("Azure signed URL", "https://example.com/a?sv=2024&sig=§%3D&se=2030", WORD, "&se=2030"),
    Form("S3 signed URL", "https://example.com/a?X-Amz-Expires=60&X-Amz-Signature=§", HEX),
    Form("Slack webhook", "https://hooks.slack" + ".com/services/T0/B0/§"),
    Form("Discord webhook", "https://discord" + ".com/api/webhooks/1/§"),
    Form("Teams webhook", "https://a.webhook.office" + ".com/webhookb2/1@2/IncomingWebhook/§/3"),
    Form("Feishu webhook", "https://open.feishu.cn/open-apis/bot/v2/hook/§"),
    Form("DingTalk webhook", "https://oapi.dingtalk.com/robot/send?access_token=§", HEX),
    Form("WeCom webhook", "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=§", LETTERS),
    Form("Telegram webhook", "https://api.telegram.org/bot1:§/sendMessage"),
    Form("Google Chat webhook", "https://chat.googleapis.com/v1/spaces/A/messages?key=a&token=§"),
    Form("Mattermost webhook", "https://chat.example.com/hooks/§", HEX[:26]),
]

HEADERS = [
    Form("bearer", "> Authorization: Bearer §", LETTERS),
    Form("basic", "> authorization: Basic §", BASE64),
    Form("another scheme", "Authorization: Acme §"),
    Form("no scheme", "{'Authorization': '§', 'Accept': '*/*'}", WORD, "Accept"),
    Form("proxy", "Proxy-Authorization: Basic §", BASE64),
    Form("digest", 'Authorization: Digest username="ada", response="§"', HEX[:32]),
    Form("Go's headers", "map[Authorization:[Token §] Accept:[*/*]]", LETTERS, "Accept"),
    Form("API key", "curl -H 'X-Api-Key: §' localhost", LETTERS, "localhost"),
    Form("subscription key", "Ocp-Apim-Subscription-Key: §", HEX[:32]),
    Form("cookies", "Cookie: theme=dark; login=§", LETTERS),
    Form("cookies in JSON", '{"cookie": "theme=dark; login=§", "host": "a"}', LETTERS, '"host": "a"'),
    Form("cookies after one with quotes", 'Cookie: g_state={"i_l":0}; login=§', LETTERS),
    Form("the same in JSON", '{"cookie": "g={\\"i\\":0}; login=§", "host": "a"}', LETTERS, '"host": "a"'),
    Form("the same for curl", """curl -H 'Cookie: cart[0]=""; login=§' localhost""", LETTERS, "localhost"),
    Form("cookies in a table", "HTTP_COOKIE\t'a=b; login=§'", LETTERS),
    Form("a cookie that curl keeps", '* Added cookie login="§" for domain localhost', LETTERS, "for domain"),
    Form("Set-Cookie on the next line", "'set-cookie': [\n  'a=b; Path=/',\n  'login=§; Path=/'\n]", LETTERS),
    Form("Node's raw headers", "rawHeaders: [\n  'X-Api-Key',\n  '§',\n  'Host'", WORD, "Host"),
    Form("Set-Cookie", "< Set-Cookie: login=§; Path=/; HttpOnly", LETTERS, "; Path=/; HttpOnly"),
    Form("second Set-Cookie in a list", "'set-cookie': [ 'a=b; Path=/', 'login=§; Path=/' ]", LETTERS),
    Form("cookies as a dictionary", "get(url, cookies={'login': '§'})", LETTERS),
    Form("session cookie", "JSESSIONID=§", HEX[:32]),
]

TOKENS = [
    prefixed("Anthropic", "sk-" + "ant-api03-"),
    prefixed("xAI", "xai" + "-", HEX),
    prefixed("GitHub", "ghp" + "_"),
    prefixed("GitLab", "glpat" + "-", LONG[:20]),
    prefixed("Hugging Face", "hf" + "_"),
    prefixed("Stripe", "sk" + "_live_", LONG[:24]),
    prefixed("Stripe's webhook secret", "whsec" + "_"),
    prefixed("Slack", "xoxb" + "-1-"),
    prefixed("AWS", "AK" + "IA", "FAKE7Q2ZX4W6J3V5"),
    prefixed("Google", "AI" + "za"),
    prefixed("Google's OAuth", "ya29" + "."),
    prefixed("SendGrid", "SG" + "."),
    prefixed("Twilio", "S" + "K", HEX[:32]),
    prefixed("Shopify", "shpat" + "_", HEX[:32]),
    prefixed("Vault", "hvs" + "."),
    prefixed("Telegram", "123456789" + ":A"),
    prefixed("JSON Web Token", "ey" + "J", f"{LONG}.{LONG}.{WORD}"),
    prefixed("an unlisted provider", "acme_"),
    prefixed("an unlisted provider's hexadecimal", "acme_", HEX[:40]),
    prefixed("an unlisted provider's short token", "acme_pat_", LONG[:18]),
    prefixed("no prefix at all", ""),
]

FORMS = [*FILES, *PRINTED, *COMMANDS, *ADDRESSES, *HEADERS, *TOKENS]
