"""How many secrets masking finds in forms that its rules were not tuned on, and what else it takes.

The forms are model-written. Tuning a rule on one spoils the figure: move it to support/pasted.py.
"""

from skillgauge.files.masking import Masker

PASSWORD, RANDOM = "Gr4nite!Owl", "b7Kq2Zr9" * 4

SECRETS = rf"""
mariadb -h 10.1.1.4 -u wiki -p{PASSWORD} wiki < backup.sql
clickhouse-client --user default --password {PASSWORD}
influx -username admin -password '{PASSWORD}'
cqlsh host -u cassandra -p {PASSWORD}
cypher-shell -u neo4j -p {PASSWORD}
twine upload -u __token__ -p {RANDOM} dist/*
curl -k -u 'elastic:{PASSWORD}' https://localhost:9200
export https_proxy=http://bob:{PASSWORD}@proxy.example.test:3128
mssql+pyodbc://sa:{PASSWORD}@db/shop?driver=ODBC
GF_SECURITY_ADMIN_PASSWORD: "{PASSWORD}"
KEYSTORE_PASS={PASSWORD}
bind_dn_password = {PASSWORD}
sasl.jaas.config=PlainLoginModule required username="a" password="{PASSWORD}";
"ConnectionStrings": {{"Main": "Data Source=db;User ID=sa;Password={PASSWORD}"}}
redis.Redis(host="cache", password='{PASSWORD}')
GraphDatabase.driver(uri, auth=("neo4j", "{PASSWORD}"))
WiFi.begin("home", "{PASSWORD}");
const char* password = "{PASSWORD}";
:password "{PASSWORD}"
enable secret {PASSWORD}
username admin password 0 {PASSWORD}
ssh in as ubuntu, password {PASSWORD}
user bob / pass {PASSWORD}
Temporary password: {PASSWORD}
the sudo password on that box is {PASSWORD}, don't share it
I log in with {PASSWORD} and get a 401
minha senha: {PASSWORD}
mon mot de passe est {PASSWORD}
账号 admin 密码 {PASSWORD}
{PASSWORD}
STRIPE_WEBHOOK_SECRET={RANDOM}
apiKey: "{RANDOM}",
api-key: {RANDOM}
req.Header.Set("X-Api-Key", "{RANDOM}")
--header 'Authorization: ApiKey {RANDOM}'
http://localhost:8888/lab?token={RANDOM}
https://api.telegram.example.test/bot123456789:{RANDOM}/getMe
SENTRY_DSN=https://{RANDOM}@o1.ingest.example.test/2
client-key-data: {RANDOM}
gh auth login --with-token <<< {RANDOM}
""".strip().splitlines()

ORDINARY = r"""
tar -xpf backup.tar -C /srv
scp -P 2222 -p a.txt me@host:
pytest -p no:cacheprovider -k password
mysqldump --no-data --databases shop
curl -fsSL https://example.test/install.sh | sh
read -s -p "Password: " PASSWORD
password = input("Password: ")
user.set_password(raw_password)
password: { type: String, required: true },
Password string `json:"password"`
password = models.CharField(max_length=128)
validates :password, length: { minimum: 12 }
password: faker.internet.password()
passwordConfirmation: values.confirm
let token: Option<Token> = None;
next_page_token = page.next_token
Token: IDENTIFIER
secrets: inherit
secretKeyRef:
KEY_VAULT_NAME=kv-prod-01
primary_key=True
git commit -m "Fix password: trim spaces"
Step 3. Password: choose one that you can remember.
If the password is wrong, it returns 401.
Rotate the API key every 90 days.
The passphrase is never stored.
error: password authentication failed for user "app"
Access denied for user 'root'@'localhost' (using password: YES)
Set-Cookie is a response header.
integrity: sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP
""".strip().splitlines()

if __name__ == "__main__":
    mask = Masker({}).history
    missed = [text for text in SECRETS if PASSWORD in mask(text) or RANDOM in mask(text)]
    changed = [text for text in ORDINARY if mask(text) != text]
    print(*missed, *changed, sep="\n")
    print(f"Masked {len(SECRETS) - len(missed)} of {len(SECRETS)} secrets.")
    print(f"Changed {len(changed)} of {len(ORDINARY)} ordinary lines.")
