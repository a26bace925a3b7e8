package redact

import "strings"

// random returns n letters and digits. Keys are put together from parts so that no scanner takes them for real.
func random(n int) string { return strings.Repeat("aB3dE5gH7jK9mN1pQ2sT4vW6yZ8", n/27+1)[:n] }

func hexadecimal(n int) string { return strings.Repeat("0a1b2c3d4e5f6789", n/16+1)[:n] }

const (
	visa       = "4111" + "111111111111"
	longVisa   = "4111" + "111111111111110"
	jwt        = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "zdWIiOiIxIn0.c2lnbmF0dXJl_-x"
	keyBegins  = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyEnds    = "-----END RSA " + "PRIVATE KEY-----"
	awsKey     = "AK" + "IAIOSFODNN7EXAMPLE"
	urlOpening = ":" + "//"
)

// In textCases, «…» marks what must be masked. All else must stay.
var textCases = []string{
	// Names and values.
	`password=«x»`,
	`password: «x»`,
	`login user=bob password=«hunter2» ip=10.0.0.1`,
	`user: bob password: «letmein» role: admin`,
	`user bob with password: «letmein» from 10.0.0.1`,
	`login failed, wrong password: «letmein»`,
	`INFO password: «letmein» accepted`,
	"db:\n  password: «correct horse battery staple»\n  host: db",
	`password = «hunter2»`,
	`password = «letmein»`,
	`password := "«x»"`,
	`password=«123456»`,
	`password=«pässwörd» ok`,
	`password=«p@ss&w0rd,;!x» next`,
	`password=«a(b)c'd» next`,
	`PGPASSWORD=«x» psql`,
	`db.password=«x», db.user=bob`,
	`DB_PASS=«secret» DB_USER=bob`,
	`user=bob pass=«hunter2»`,
	`password2=«x» password_confirmation=«y»`,
	`{"password":"«x y»","user":"bob"}`,
	`{"password": "«a\"b\\»", "user": "bob"}`,
	`{"password":«1234»,"user":"bob"}`,
	`{"password": «1234»}`,
	`{"password":"«cut short»`,
	`{"/db/password":"«x»"}`,
	`body="{\"password\":\"«x \\\" y»\",\"user\":\"bob\"}"`,
	`"{\\\"token\\\":\\\"«x»\\\"}"`,
	`{"msg":"password=«x»","user":"bob"}`,
	`{"msg":"a\npass=«hunter2»\nb"}`,
	`['password' => '«x»', 'user' => 'bob']`,
	`{:password=>"«x»"}`,
	`{'api_key': b'«x»'}`,
	`Config { password: Some("«x»") }`,
	`{User:bob Password:«x» Port:1}`,
	`Login(user=bob, password=«x»)`,
	`{"passwords":["«a1»", "«b2»"],"n":2}`,
	`<password>«x y»</password>`,
	`<input name="a" password="«x»"/>`,
	`mysql --password «x» --host db`,
	`mysql --password=«x» --host db`,
	`run --api-key "«x y»" -token «abc123»`,
	`GET /cb?access_token=«abc.def»&state=1 HTTP/1.1`,
	`GET /a?user[password]=«x»&user%5Bpassword%5D=«y»&a[b]=1`,
	`next=%2Fa%3Ftoken%3D«abc123»%26page%3D2`,
	`"/a?token=«abc»\u0026b=1"`,
	`Server=db;User Id=sa;Password=«x»;Database=app`,
	`Server=db;Password=«x»;User Id=sa`,
	`Server=db;Password=«x»;Connect Timeout=30`,
	`Uid=sa;Pwd=«{a;b=c}»;Port=1`,
	`AccountName=a;AccountKey=«` + random(40) + `==»;EndpointSuffix=core.windows.net`,
	`aws_secret_access_key = «/` + random(39) + `»`,
	`client_secret=«x»&grant_type=password`,
	`X-Api-Key: «abc»`,
	`api key: «abc123»`,
	`token: «abc123»`,
	`token=«abc»`,
	`refreshed token: «a1b2c3» for bob`,
	`auth: password=«x»`,
	`secret: «swordfish»`,
	`cvv=«123»`,
	`token=«1234»`,
	`Connecting with token: «abcdef»`,
	`login failed for password=«hunter2»: bad credentials`,
	`err: password: «hunter2»: invalid`,
	`token=«` + random(500) + `» end`,

	// Headers.
	`Authorization: Bearer «x»`,
	`Authorization: Basic «dXNlcjpwYXNz» status=200`,
	`Authorization: «abc123»`,
	`Authorization: Custom «` + random(24) + `»`,
	`Proxy-Authorization: Digest «username="bob", response="abc"» done`,
	`Authorization: AWS4-HMAC-SHA256 «Credential=a/b, SignedHeaders=host;x-amz-date, Signature=abc»`,
	`curl -H "Authorization: Bearer «abc»" host`,
	`{"authorization":"Bearer «abc»"}`,
	`map[Accept:[*/*] Authorization:[Bearer «abc»] Cookie:[a=«b»; c=«d»] X-Api-Key:[«abc»]]`,
	`{"Authorization":["Basic «abc»"]}`,
	`token=Bearer «abc123»`,
	`sent Bearer «abc123def».`,
	`sent Bearer «my-secret»`,
	`Authorization: Bearer «secret» was rejected`,
	`('Authorization', 'Basic «dXNlcjpwYXNz»')`,
	"Cookie: a=«b»; c=«d»\r\nHost: example.com",
	`Cookie: a="«b c»"; d=«e=»; f=; g=«h» status=200`,
	`Set-Cookie: sid=«abc»; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; HttpOnly`,
	`{"cookie":"a=«b»; c=«d»","n":1}`,
	`cookie=«abc123»`,

	// URLs and SQL.
	`postgres` + urlOpening + `bob:«x»@db:5432/app`,
	`redis` + urlOpening + `:«p@ss»@cache/0 by a@example.com`,
	`amqp` + urlOpening + `bob@corp:«a/b#c»@mq`,
	`https` + urlOpening + `bob:«12345»@example.com/a@b`,
	`"https:\/\/bob:«x»@example.com"`,
	`dsn=bob:«x»@tcp(db:3306)/app,eve:«y»@tcp(db:3307)/app`,
	`/o?X-Amz-Expires=60&X-Amz-Signature=«` + hexadecimal(64) + `»`,
	`/o?sv=2022&sig=«` + random(40) + `%3D»&sp=r`,
	`/o?Expires=1&Signature=«` + random(28) + `»`,
	`"/o?sv=2022\u0026sig=«` + random(40) + `»"`,
	`CREATE USER 'bob'@'%' IDENTIFIED BY '«it''s»';`,
	`alter user bob identified with caching_sha2_password by '«x»'`,
	`CREATE USER bob IDENTIFIED BY «tiger»;`,
	`ALTER ROLE bob WITH ENCRYPTED PASSWORD '«x»' LOGIN`,
	`SET PASSWORD = PASSWORD('«x»')`,
	`UPDATE users SET password = '«x»' WHERE id = 1`,

	// Shapes.
	`got «` + jwt + `».`,
	`got «` + jwt[:30] + `»`,
	`got «eyJ` + random(20) + `..` + random(16) + `.` + random(30) + `.` + random(22) + `» back`,
	keyBegins + "\n«" + random(64) + "\n" + random(20) + "==»\n" + keyEnds + " loaded",
	`{"private_key":"` + keyBegins + `\n«` + random(64) + `»\n` + keyEnds + `\n"}`,
	"private_key: " + keyBegins + "\n«Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n" + random(64) + "»",
	`«plk` + `_` + random(40) + `» and «plt` + `_` + random(40) + `»`,
	`id «` + awsKey + `», then`,
	`line\n«` + awsKey + `»`,
	`?key=«AI` + `za` + random(35) + `»&a=1`,
	`«ya29` + `.` + random(60) + `».`,
	`«abc8` + `Q~` + random(34) + `»`,
	`«` + random(52) + `JQQ` + `J99` + random(26) + `»`,
	`«` + random(76) + `+A` + `St` + random(6) + `==»`,
	`«gh` + `p_` + random(36) + `»`,
	`«github` + `_pat_` + random(22) + `_` + random(59) + `»`,
	`«gl` + `pat-` + random(20) + `»`,
	`«xo` + `xb-1234567890-1234567890-` + random(24) + `»`,
	`https://hooks.slack` + `.com/services/«T00000000/B00000000/` + random(24) + `»`,
	`«sk` + `_live_` + random(24) + `» «rk` + `_test_` + random(24) + `»`,
	`Incorrect API key provided: «sk` + `-proj-` + random(160) + `».`,
	`«sk` + `-ant-api03-` + random(40) + `-` + random(50) + `»`,
	`«sk` + `-` + hexadecimal(32) + `»`,
	`«hf` + `_` + random(34) + `» «gs` + `k_` + random(52) + `»`,

	// Cards.
	`«` + visa + `»`,
	`paid with «` + visa + `».`,
	`«4111 1111` + ` 1111 1111» 12/27 123`,
	`«4111 1111` + ` 1111 1111» «5555 5555` + ` 5555 4444»`,
	`«5555-5555` + `-5555-4444»`,
	`«3782 822463` + ` 10005», «3782` + `82246310005», «3056` + `9309025904»`,
	`«6011` + `111111111117» «3530` + `111333300000» «2223` + `003122003222»`,
	`card «` + longVisa + `»`,
	`order_id=7 card_number=«` + visa + `»`,
	`paid «` + visa + `»`,

	// Names that only resemble those of secrets.
	`input_tokens=12 max_tokens=4096 token_count=3 token_type=Bearer tokenizer=bpe`,
	`next_page_token=abc123 NextToken=abc123 time_to_first_token=0.25 token=12`,
	`password_length=8 secret_name=db api_key_id=k1 password_file=/run/x`,
	`key=user:1 cache_key=abc123 public_key=abc123 bypass=abc123 author=bob99`,
	`signature=foo(int,int) sig=15`,
	`PWD=/home/x OLDPWD=/ pwd=C:\Users`,
	`pass=12 fail=0 auth=ldap auth=oauth2 credentials=include`,
	`secret="kube-system/default-tls" private_key=/etc/ssl/server.key`,
	`RequestHeader(apiKey=FETCH, apiVersion=12)`,
	`arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC123`,
	`pass=0: continue, auth=200ms, token: 1500 tokens used`,
	`Culture=neutral, PublicKeyToken=7cec85d7bea7798e`,
	`--- PASS: TestSHA256 (0.00s)`,
	`dial tcp auth:8080: refused, image auth:v1.2.3`,
	`open /etc/passwd: permission denied`,
	`at token::parse (src/token.rs:12)`,

	// Values that are none.
	`password= user=bob`,
	`password=&user=bob`,
	`password="" token='' secret=null api_key=None password=true`,
	`{"password":"","token":null,"secret":false,"auth":{"user":"bob"},"cookies":[]}`,
	`{"url":"/a?token=","msg":"enter password:","n":1}`,
	`Access denied for user 'bob'@'db' (using password: YES)`,
	`password=*** token=[FILTERED] secret=<redacted> ssl.key.password = [hidden] password=${DB_PASSWORD}`,
	`WHERE password = ? AND token = $1 AND secret = :secret AND api_key = @p1 AND passwd=%s`,
	`    token = get_token(user)`,
	`    password = request.form["password"]`,
	`    if password == other:`,
	`docker login --password-stdin --password --user bob`,

	// Prose.
	`invalid password for user bob`,
	`Failed password for root from 10.0.0.1 port 22 ssh2`,
	`token expired`,
	`failed to refresh token: connection refused`,
	`failed to get token: EOF`,
	`failed to get token: oauth2: cannot fetch token: 401 Unauthorized`,
	`failed to get secret: secrets "db" not found`,
	`failed to reset password: user not found`,
	`failed to reset password: user_id=12`,
	`unexpected token: }`,
	`unexpected token: foo`,
	`failed to get token: unreachable`,
	`Bearer token-based login with basic settings`,
	`Authorization: Bearer token is missing`,
	`password: must be at least 8 characters`,
	`passwd: password updated successfully`,
	`authorization: denied`,
	`auth: user signed in`,
	`the --password flag is required`,
	`secret "db" not found`,
	`missing Bearer token in Authorization header`,
	`WWW-Authenticate: Bearer realm="api", error="invalid_token"`,
	`the row is identified by 'id'`,
	`expected ` + keyBegins + ` at the start`,
	"-----BEGIN CERTIFICATE-----\n" + random(64) + "\n-----END CERTIFICATE-----",

	// Ids and numbers.
	`sk-learn sk-learn-pipeline-2024-release-v2 task-` + random(30),
	`hf_hub_download npm_config_registry ASIAPACIFIC`,
	`eyJ` + random(40),
	`https://example.com:8443/@bob ssh://git@example.com:22/a http://[::1]:80/a@b`,
	`docker://nginx:1.25@sha256:` + hexadecimal(64),
	`41111111-1111-1111-8111-111111111111 00000000-0000-4000-4111-111111111111`,
	`00-` + hexadecimal(32) + `-` + visa + `-01`,
	`1700000000004 1700000000000004 1700000000000000004`,
	`blk_` + visa + ` blk_-` + visa,
	`0.` + visa + ` ` + visa + `.5 a` + visa + ` ` + visa + `f`,
	`order_id=` + visa + ` {"orderId": "` + visa + `"} order.id: ` + visa + ` /orders/` + visa,
	`ids=[` + visa + `, ` + visa + `]`,
	`ids=[12345, ` + visa + `]`,
	`4111111111111112 9111111111111110 411111111111116 ` + longVisa,
	`1000 4111 1111` + ` 1111 1111 2000`,
}

// split returns a case's input and the output it must give.
func split(marked string) (input, want string) {
	for {
		before, rest, found := strings.Cut(marked, "«")
		if !found {
			return input + marked, want + marked
		}
		var hidden string
		hidden, marked, _ = strings.Cut(rest, "»")
		input, want = input+before+hidden, want+before+Mask
	}
}
