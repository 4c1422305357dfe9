"""Ways in which people paste a secret, and ordinary text. All are model-written and made up."""

PASSWORD, WORD = "Tr0ub4dor9x", "donkeybattery"
# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Qx7Lm2" * 6

_WITH_A_PASSWORD = r"""
ldap.Bind("cn=admin,dc=example", "@@")
creds for staging are admin / @@
echo @@ | sudo docker login -u me
cqlsh host -u cassandra -p @@
cypher-shell --username neo4j -p @@
WiFi.begin("home", "@@");
username admin password 0 @@
user bob / pass @@
the sudo password on that box is @@, don't share it
I log in with @@ and get a 401
mysql -u root -p@@ shop
mysqldump -h db -u app -p'@@' shop > dump.sql
curl -u admin:@@ https://example.test/api
curl -sS -X POST --user "admin:@@" https://example.test
wget --http-password=@@ https://example.test
psql --password @@
tool --db-password "@@" --verbose
sshpass -p @@ ssh me@host
redis-cli -h cache -a @@ ping
docker login -u me -p @@ registry.example.test
mongosh -u admin -p @@
sqlcmd -S db -U sa -P @@
ldapsearch -x -D cn=admin -w @@
smbclient //srv/share -U bob%@@
htpasswd -b .htpasswd bob @@
keytool -list -storepass @@
openssl rsa -in a.pem -passin pass:@@
echo @@ | sudo -S apt update
sqlplus scott/@@@orcl
redis://:@@@cache:6379/0
postgres://app:@@@db.example.test/x
mongodb+srv://app:@@@cluster0.example.test/?retryWrites=true
git clone https://bob:@@@git.example.test/a.git
Server=db;Database=shop;User Id=sa;Password=@@;Encrypt=true
Driver={ODBC};Uid=sa;Pwd=@@;
jdbc:mysql://db/shop?user=app&password=@@&ssl=true
host=db user=app password=@@ dbname=shop
machine example.test login bob password @@
db.example.test:5432:shop:app:@@
DB_PASS=@@
export PGPASSWORD='@@'
MYSQL_PWD=@@ mysql shop
$env:DB_PASSWORD = "@@"
password: @@
  - POSTGRES_PASSWORD=@@
password = "@@"
spring.datasource.password=@@
{"user": "bob", "password": "@@"}
"{\"password\": \"@@\"}"
'password' => '@@',
const dbPassword = '@@';
connect(host="db", password="@@")
requests.get(url, auth=("bob", "@@"))
<password>@@</password>
**Password:** `@@`
CREATE USER bob IDENTIFIED BY '@@';
ALTER ROLE app WITH PASSWORD '@@';
requirepass @@
xfreerdp /u:bob /p:@@ /v:host
rabbitmqctl add_user app @@
lftp -u bob,@@ sftp://host
signingConfig { storePassword "@@" }
DriverManager.getConnection(url, "root", "@@");
SET PASSWORD FOR bob = '@@';
ENV ADMIN_PASSWORD @@
login with admin / @@
root:@@@tcp(127.0.0.1:3306)/shop
| password | @@ |
password for root: @@
ConvertTo-SecureString "@@" -AsPlainText -Force
define('DB_PASSWORD', '@@');
<property name="password" value="@@"/>
user: admin pass: @@
my password is @@
The password for the admin is @@.
senha: @@
Passwort: @@
mot de passe : @@
contraseña: @@
пароль: @@
密码是@@，请登录
パスワード：@@
비밀번호: @@
"""
_WITH_A_RANDOM = r"""
https://hooks.example.test/api/webhooks/81234567/@@
twine upload -u __token__ -p @@ dist/*
req.Header.Set("X-Api-Key", "@@")
https://api.telegram.example.test/bot123456789:@@/getMe
gh auth login --with-token <<< @@
echo @@ | gh auth login --with-token
Authorization: Token @@
curl -H 'Authorization: Bearer @@' https://example.test
Authorization: Basic @@
headers = {"Authorization": "Bearer @@"}
X-Api-Key: @@
PRIVATE-TOKEN: @@
Cookie: theme=dark; sessionid=@@
Set-Cookie: sid=@@; HttpOnly
token: @@
{"access_token": "@@"}
https://example.test/hook?token=@@&x=1
https://a.blob.example.test/c?sv=2024&sig=@@
GITHUB_TOKEN="@@"
aws_secret_access_key = @@
client_secret: @@
SECRET_KEY_BASE=@@
AccountName=a;AccountKey=@@==;EndpointSuffix=example.test
//registry.example.test/:_authToken=@@
{"auths": {"r.example.test": {"auth": "@@"}}}
deploy --token @@
git remote add origin https://@@@git.example.test/a.git
vault login @@
my api key is @@
use ghp_@@ for this
sk-ant-api03-@@
https://hooks.slack.com/services/T01/B02/@@
eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.@@
"""
_WITH_A_WORD = """
password: @@
DB_PASSWORD=@@
password = @@
psql --password @@
mysql -uroot -p@@
user: bob, password: @@ and then log in
my password is @@
"""
_OF_SEVERAL_LINES = (
    "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n@@\nAA==\n-----END RSA PRIVATE KEY-----",
    '{"private_key": "-----BEGIN PRIVATE KEY-----\\nAAAA\\n@@\\n-----END PRIVATE KEY-----\\n"}',
    "machine example.test\n  login bob\n  password @@\n",
    "- name: DB_PASSWORD\n  value: @@",
    "curl https://example.test \\\n  -u bob:@@",
)

FORMS = [
    (form.replace("@@", secret, 1), secret)
    for forms, secret in (
        (_WITH_A_PASSWORD.strip().splitlines(), PASSWORD),
        (_WITH_A_RANDOM.strip().splitlines(), RANDOM),
        (_WITH_A_WORD.strip().splitlines(), WORD),
        (_OF_SEVERAL_LINES, RANDOM),
    )
    for form in forms
]
"""Each text, with the secret in it."""

ORDINARY = r"""
docker run -u app -p 127.0.0.1:8080:80/tcp image
I log in with Office365 as Bob1@example.test
The password is checked by Auth0Client
mkdir -p dir/sub
ssh -p22 me@host
docker run -u 1000:1000 -p 8080:80 image
mysql -u root -p shop
mysql -h db -P3306 -u app -p
mysql --version && mkdir -pv out
curl -u "$USER:$TOKEN" https://example.test
docker login --password-stdin
git push -u origin main
Use the --password flag to give one.
usage: tool [--password PASSWORD]
password = getpass()
password = os.environ["DB_PASSWORD"]
password = request.form.get("password")
self.password = password
connect(user=user, password=password)
connect(password=db_password2)
if password == confirmation:
def login(user: str, password: str) -> Token:
password: Optional[str] = None
password: SecretStr
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
password: <your password>
password: ********
password: required
Password: must have twelve characters
{"password": "Password is required"}
<input type="password" name="password">
PASSWORD_MIN_LENGTH=12
password_file: /run/secrets/db
token: str
token = read_token(path2)
token = tokens[i + 1]
token_count = 123456789
max_tokens: 1024
id-token: write
Set API_KEY=$API_KEY first
API_KEY=your-api-key-here
api_key = settings.API_KEY
sorted(rows, key=lambda row: row[1])
key: user-profile-2024
SORT_KEY=name
{"key": "value", "token": "the"}
Authorization: Bearer $TOKEN
Authorization: Bearer <token>
The bearer of this letter is a friend.
Cookie: a small file that a site keeps
postgres://user:${PASSWORD}@db/app
https://example.test:8443/users/@bob
ssh://git@example.test:22/repo.git
PWD=/home/me/project
pass: 120, fail: 3
bypass=enabled2
password: String!
--- PASS: TestLogin2FA (0.00s)
password: minimum 8 characters
The password is SHA-256 hashed
find . -name mysql -print
docker run --name mysql -p3306:3306 mysql
The password is required. See commit 3b19791c5ff62e5a3b19791c5ff62e5a3b19791c.
sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
id: 7b95832c-daf6-4b8e-8315-a5ffedcab140
My password is expired
I forgot my password and the reset link is broken.
The password is case-sensitive, and the token is valid for 3600 seconds.
A senha é obrigatória.
密码是必填项
Try the task-list-of-2026-planning-notes skill
It starts with -----BEGIN PRIVATE KEY----- and ends with a line of the same kind, as a rule.
""".strip().splitlines()
