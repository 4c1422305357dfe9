"""How many secrets masking finds in forms that its rules were not tuned on, and what else it takes.

The forms are model-written. Tuning a rule on one spoils the figure: move it to support/pasted.py.
"""

from skillgauge.files.masking import Masker

PASSWORD, RANDOM = "Gr4nite!Owl", "b7Kq2Zr9" * 4

SECRETS = rf"""
PGPASSWORD='{PASSWORD}' pg_dump -h db -U app shop
etcdctl --user root:{PASSWORD} get /config
nmcli dev wifi connect Office password {PASSWORD}
helm install db bitnami/mysql --set auth.rootPassword={PASSWORD}
kubectl create secret generic db --from-literal=password={PASSWORD}
openssl pkcs12 -export -in a.crt -passout pass:{PASSWORD}
net user backup {PASSWORD} /add
mount -t cifs //nas/media /mnt -o username=tv,password={PASSWORD}
mc alias set local http://localhost:9000 minio {PASSWORD}
aws configure set aws_secret_access_key {RANDOM}
ngrok config add-authtoken {RANDOM}
rediss://default:{PASSWORD}@cache.example.test:6380/0
Server=db;Uid=report;Pwd={PASSWORD};
MAIL_PASSWORD="{PASSWORD}"
master_password = "{PASSWORD}"
<password>{PASSWORD}</password>
storePassword '{PASSWORD}'
rootpw {PASSWORD}
ALTER USER app WITH ENCRYPTED PASSWORD '{PASSWORD}';
CREATE USER 'wiki'@'%' IDENTIFIED BY '{PASSWORD}';
smtp.PlainAuth("", "me@example.test", "{PASSWORD}", host)
props.put("mail.password", "{PASSWORD}");
cy.get('[name=password]').type('{PASSWORD}')
pika.PlainCredentials('guest2', '{PASSWORD}')
bcrypt.hashSync("{PASSWORD}", 10)
the test account is qa@example.test, pw {PASSWORD}
they reset it, so the new one is {PASSWORD}
use {PASSWORD} to unlock the vault
wifi password at the office: {PASSWORD}
La password è {PASSWORD}
мой пароль от базы {PASSWORD}
비밀번호는 {PASSWORD} 입니다
the key they sent me is {RANDOM}
X-Auth-Token: {RANDOM}
DD_APP_KEY={RANDOM}
openai.api_key = "{RANDOM}"
stripe = Stripe("{RANDOM}")
"refresh_token": "{RANDOM}",
https://files.example.test/a.zip?sv=2024&sig={RANDOM}
rtmp://live.example.test/app/{RANDOM}
""".strip().splitlines()

ORDINARY = r"""
docker run -u 1000 -p 8080:80 nginx:1.27
rsync -u -p src/ host:dst/
journalctl -u nginx -p err
ps -u www-data -p 4312
useradd -u 1001 -m deploy
git diff -u -p HEAD~1 src/app2.py
client.login(username, password)
db.connect("localhost", "shop_2024")
log.info("login", "user=%s")
auth=(user, token)
I log in with Google and get a 401
Sign in with OAuth2 or SAML2.0
the password on that page is hidden, so click the eye
The password for each user is hashed with bcrypt.
We changed the password policy to 12 characters.
Das Passwort ist zu kurz.
Le mot de passe est incorrect.
la contraseña es obligatoria
密码 不能为空
the tests pass 100% of the time
second pass x86_64 only
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
https://example.test/org/repo/commit/9fceb02d0ae598e95dc970b74767f19372d61af8
ssh://git@example.test/org/repo.git
sort key: created_at
cache-key: v2-linux-node20
the secret is to keep functions small
cat <<< "$TOKEN" | wc -c
enable secret scanning in the settings
password 8 characters or more
""".strip().splitlines()

if __name__ == "__main__":
    mask = Masker({}).history
    missed = [text for text in SECRETS if PASSWORD in mask(text) or RANDOM in mask(text)]
    changed = [text for text in ORDINARY if mask(text) != text]
    print(*missed, *changed, sep="\n")
    print(f"Masked {len(SECRETS) - len(missed)} of {len(SECRETS)} secrets.")
    print(f"Changed {len(changed)} of {len(ORDINARY)} ordinary lines.")
