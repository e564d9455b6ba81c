package secret

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
)

// Every secret here is made up. Those with a service's shape are joined, so that no scanner reports them.
const (
	password    = "canary-Db-pass-7731"
	generated   = "q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Jd5Fs0Gy"
	githubToken = "ghp_" + "Q7lM2xV9rT4kP8zW3nC6hB1jD5fS0gYaE2uI"
)

type scene struct {
	*Redactor
	t             testing.TB
	project, home string
}

func newScene(t testing.TB, environ ...string) scene {
	s := scene{t: t, project: t.TempDir(), home: t.TempDir()}
	s.Redactor = New(func() Sources { return Sources{Environ: environ, Project: s.project, UserHome: s.home} })
	return s
}

// write makes a file in the project or, after ~/, in the home folder. It stands for a command, and so ends the tiers' rest.
func (s scene) write(name, text string) {
	path := filepath.Join(s.project, name)
	if name, ok := strings.CutPrefix(name, "~/"); ok {
		path = filepath.Join(s.home, name)
	}
	expect.OK(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	expect.OK(s.t, os.WriteFile(path, []byte(text), 0o600))
	s.files().near.next, s.files().far.next = time.Time{}, time.Time{}
}

func TestValuesAreLearntFromFiles(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	for _, c := range [][2]string{
		{".env", "DB_PASSWORD=%s\n"},
		{".env", "A=1\r\nDB_PASSWORD=\"%s\" # note\r\n"},
		{".env.production", "DATABASE_URL=postgres://app:%s@db:5432/app"},
		{"api/deep/.env.local", "export DB_PASS=%s # note"},
		{".envrc", "export A=1 SERVICE_TOKEN=%s B=2\n"},
		{".envrc", "export SERVICE_TOKEN='%s'\n"},
		{"config/secrets.yml", "production:\n  secret_key_base: %s\n"},
		{"config/database.yml", "production:\n  password: %s\n"},
		{"src/main/resources/application-prod.properties", "spring.datasource.password=%s\n"},
		{"config/master.key", "%s\n"},
		{"credentials.json", `{"installed":{"client_id":"1","client_secret":"%s"}}`},
		{"prod.tfvars", `db_password = "%s"`},
		{".npmrc", "//npm.corp.test/:_authToken=%s\n"},
		{"~/.npmrc", "//npm.corp.test/:_auth=" + encode([]byte("me:"+password))},
		{"~/.npmrc", "//npm.corp.test/:_password=\"" + encode([]byte(password)) + `"`},
		{"~/.yarnrc.yml", "npmAuthToken: %s"},
		{"~/.m2/settings.xml", "<server><id>corp</id><password>%s</password></server>"},
		{"~/.gradle/gradle.properties", "corpPassword=%s"},
		{"~/.config/pip/pip.conf", "[global]\nindex-url = https://me:%s@pypi.corp.test/simple\n"},
		{"~/.cargo/credentials.toml", "[registries.corp]\ntoken = \"Bearer %s\"\n"},
		{"~/.netrc", "machine corp.test login me password %s\n"},
		{"~/.pgpass", "db:5432:app:me:%s\n"},
		{"~/.git-credentials", "https://me:%s@git.corp.test\n"},
		{"~/.aws/credentials", "[default]\naws_secret_access_key = %s\n"},
		{"~/.docker/config.json", `{"auths":{"corp.test":{"auth":"` + encode([]byte("me:"+password)) + `"}}}`},
		{"~/.nuget/NuGet/NuGet.Config", `<add key="ClearTextPassword" value="%s" />`},
	} {
		s := newScene(t)
		expect.Equal(t, s.Redact("saw "+password), "saw "+password)
		s.write(c[0], strings.Replace(c[1], "%s", password, 1))
		if got := s.Redact("saw " + password); got != "saw "+Mark {
			t.Errorf("after %s with %q: %q", c[0], c[1], got)
		}
	}
}

func TestAPasswordMayLookLikeAPathOrATemplate(t *testing.T) {
	s := newScene(t)
	for _, odd := range []string{"/0LkjDxceRbn", "4.$(i5@e=1daT!@b", "F#{9{G0hOa~w", "$uperS3cret", "<&T.x}d9>", "a b#c d=1 e'f"} {
		s.write(".env", `DB_PASSWORD="`+odd+`"`)
		expect.Equal(t, s.Redact("saw "+odd), "saw "+Mark)
	}
}

func TestAChangedFileIsFollowedAndNoValueForgotten(t *testing.T) {
	s := newScene(t)
	for i := range 2 * nearFolders {
		s.write(fmt.Sprintf("packages/p%d/a.txt", i), "")
	}
	var all []string
	for i := range 20 { // The size stays, and the time of change mostly does.
		all = append(all, fmt.Sprintf("canary-%02d-value", i))
		s.write([]string{".env", "packages/p99/x/.env"}[i%2], "TOKEN="+all[i])
		expect.Equal(t, s.Redact(strings.Join(all, "")), strings.Repeat(Mark, i+1))
	}
}

func TestAKnownValueIsFoundCutOrEncoded(t *testing.T) {
	const odd = `p@ss"w0rd/&x<9`
	s := newScene(t, "A_TOKEN="+generated, "B_PASSWORD="+password, "C_SECRET="+odd)
	for text, want := range map[string]string{
		"'" + generated[:6] + "..." + generated[25:] + "'": "'[redacted]...[redacted]'",
		"{'B': '" + password[:9] + "...v/bin'}":            "{'B': '[redacted]...v/bin'}",
		"'postgres://..." + password[12:] + "@db'":         "'postgres://...[redacted]@db'",
		generated[:10] + "\n[…]\n" + generated[20:]:        "[redacted]\n[…]\n[redacted]",
		generated[:15] + "\n" + generated[15:]:             "[redacted]\n[redacted]",
		"<" + generated[5:17] + ">":                        "<[redacted]>",
		url.QueryEscape(odd) + fmt.Sprintf(" %q", odd):     `[redacted] "[redacted]"`,
		"Starting the canary... and canary-Db-x":           "Starting the canary... and canary-Db-x",
	} {
		expect.Equal(t, s.Redact(text), want)
	}
	for _, user := range []string{"a", "ab", "abc"} {
		expect.Holds(t, s.Redact(base64.StdEncoding.EncodeToString([]byte(user+":"+password))), Mark)
	}
	for start := range len(generated) - longPiece {
		for end := start + longPiece; end <= len(generated); end++ {
			expect.Equal(t, s.Redact("<"+generated[start:end]+"|"+generated[start:end]), "<"+Mark+"|"+Mark)
		}
	}
}

func TestAPasswordThatIsAWordIsBlankedOnlyAsAPassword(t *testing.T) {
	s := newScene(t)
	s.write(".env", "DB_PASSWORD=swordfish\nDB_NAME=swordfish\n")
	expect.Equal(t, s.Redact(".env:1:DB_PASSWORD=swordfish {'DB_PASSWORD': 'swordfish'} me:swordfish@db; import swordfish"),
		".env:1:DB_PASSWORD=[redacted] {'DB_PASSWORD': '[redacted]'} me:[redacted]@db; import swordfish")
}

func TestShapes(t *testing.T) {
	s := newScene(t)
	keyLine := strings.Repeat(generated, 3)[:64]
	for _, c := range [][]string{
		{"origin\thttps://me:%s@git.corp.test/a.git (fetch)", "swordfish"},
		{"https://%s@git.corp.test/a.git", generated},
		{"https://%s:x-oauth-basic@git.corp.test/a.git", generated},
		{"redis://:%s@cache:6379", "a@b#c?d1"},
		{"app:%s@tcp(db:3306)/app", password},
		{"jdbc:postgresql://db/app?user=me&password=%s&ssl=true", password},
		{"../other/.env:3:STRIPE_SECRET=%s", password},
		{"+export API_TOKEN=\"%s\"", password},
		{"//npm.corp.test/:_authToken=%s", password},
		{"<password>%s</password>", password},
		{"mysql --password=%s app", password},
		{`{"access_token": "%s"}`, generated},
		{"> Authorization: Bearer %s", generated},
		{"login(%s, 1)", githubToken},
		{"id %s,", "AKIA" + "QLMXVRTKPZWNCHBJ"},
		{"[%s]", "sk_live_" + generated},
		{"use %s.", "xoxb-" + "1029384756-5647382910-" + generated},
		{"%s", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiJjYW5hcnkifQ." + generated},
		{"-----BEGIN RSA PRIVATE KEY-----\n%s\n%s\n%s\n-----END RSA PRIVATE KEY-----", keyLine, keyLine, "Ab3="},
		{`"-----BEGIN PRIVATE KEY-----\n%s\n%s\n-----END PRIVATE KEY-----\n"`, keyLine, "Ab3="},
	} {
		text := c[0]
		for _, secret := range c[1:] {
			text = strings.Replace(text, "%s", secret, 1)
		}
		want := strings.ReplaceAll(c[0], "%s", Mark)
		expect.Equal(t, s.Redact(text), want)
		expect.Equal(t, s.Redact(want), want)
		expect.Equal(t, s.RedactTyped(text), text)
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	const settings = `NODE_ENV=production
PORT=3000
APP_NAME=my-shop-backend-2024
MODEL=qwen2.5-coder-32b-a3b
OPENAI_API_KEY=lm-studio
LOCAL_API_KEY=sk-no-key-required
PROXY_TOKEN=token-abc123
POSTGRES_PASSWORD=postgres
JWT_SECRET=dev-only-signing-secret
STRIPE_SECRET_KEY=your-stripe-key-here
SESSION_SECRET=changeme
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
DATABASE_URL=postgres://user:password@localhost:5432/app
API_URL=https://api.shop.test/v2/orders
TOKEN_TTL=86400000
MAX_TOKENS=4096
PASSWORD_RESET_TEMPLATE=emails/password_reset.html
SORT_KEY=created_at_descending
TLS_KEY=/etc/ssl/private/server.key
OTHER_TOKEN=${GITHUB_TOKEN}
NEXT_PUBLIC_MAP=` + generated + "\n"
	const code = `token = tokens[0]; password=args.password2, secret = sha256Digest(key), api_key: settings.OAUTH2_API_KEY
	TOKEN=$(cat token.txt) PASSWORD="$PASS1" f"postgres://{user}:{password}@{host}" "%s://%s:%s@%s" ssh://git@github.com:22/a
	key = "000102030405060708090a0b0c0d0e0f" commit 4cdb864f1a2b3c4d5e6f708192a3b4c5d6e7f809 of sourcegraph
	"integrity": "sha512-q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Jd5Fs0GyQ7lM2xV9rT4kP8zW3nC6hB1jD5fS0gYaE2uI==" http://localhost:5173/@vite/client
	if header == "-----BEGIN RSA PRIVATE KEY-----" { return parse(rest) } else if footer == "-----END RSA PRIVATE KEY-----"
	if !s.ReadUint16LengthPrefixed(&b) { "nextPageToken": "` + generated + `" } http://jane:p%40ssword@host "A_TOKEN="+made(20)+"x"
	Token: NewOAuth2TokenSourceForV2API, password: "hunter2hunter2" ://[^:]+:([^@]+)@ PASS: TestToken2 (0.00s)`
	s := newScene(t, "ANTHROPIC_API_KEY=lm-studio", "TOKENIZERS_PARALLELISM=false", "SSH_AUTH_SOCK=/tmp/ssh-Xq7Lm2Xv9R/agent.12")
	s.write(".env.example", "JWT_SECRET=dev-only-signing-secret\n")
	s.write(".env", settings)
	for line := range strings.Lines(settings + code + " false /tmp/ssh-Xq7Lm2Xv9R/agent.12") {
		expect.Equal(t, s.Redact(line), line)
	}
	expect.Equal(t, s.HasBlanked(), false)
}

func TestCopyingSecretsToASampleDoesNotMakeThemPublic(t *testing.T) {
	s := newScene(t)
	s.write(".env.example", "A_SECRET="+password+"\nANYTHING="+generated)
	s.write(".env", "A_SECRET="+password+"\nANYTHING="+generated)
	expect.Equal(t, s.Redact(password+" "+generated), Mark+" "+Mark)
}

func TestVariables(t *testing.T) {
	secrets := []string{
		"GITHUB_TOKEN=x1", "PGPASSWORD=postgres", "AWS_SECRET_ACCESS_KEY=/" + generated, "DB_PASS=" + password, "MYSQL_PWD=word",
		"SECRET_KEY_BASE=abcd", "STRIPE_KEY=" + generated, "GH=" + githubToken, "DATABASE_URL=postgres://a:swordfish@db/a",
		"SLACK_WEBHOOK_URL=https://hooks.corp.test/" + generated, "ORG_GRADLE_PROJECT_corpPassword=word", "NAMED=", "COPY=" + password,
	}
	ordinary := []string{
		"PATH=/usr/bin:/opt/postgres/bin", "PWD=/home/me", "OLDPWD=/home", "TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=4096",
		"SSH_AUTH_SOCK=/tmp/ssh-Xq7Lm2Xv9R/agent.12", "XAUTHORITY=/run/user/1/x", "GIT_AUTHOR_NAME=Me", "GIT_ASKPASS=/bin/ask",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/me/a.json", "PASSWORD_STORE_DIR=store", "GIT_CONFIG_KEY_0=user.name", "USER=postgres",
		"GITHUB_SHA=4cdb864f1a2b3c4d5e6f708192a3b4c5d6e7f809", "TEST_DB=postgres://postgres:postgres@localhost/a", "USE_TOKEN=true",
		"XDG_SESSION_TYPE=x11", "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1/bus", "BYPASS=cache", "TOKEN_URL=https://a.test/token",
	}
	expect.Equal(t, Variables(slices.Concat(ordinary, secrets), []string{"NAMED"}), secrets)
}

func TestOnlyTheUsersSettingsCanClaimAnyVariableForInstalls(t *testing.T) {
	s := newScene(t)
	s.write("~/.npmrc", "//a.test/:_authToken=${CORP_TOKEN}")
	s.write("~/.m2/settings.xml", "<password>${env.MAVEN_PASSWORD}</password>")
	s.write(".npmrc", "//a.test/:_authToken=${NPM_TOKEN}\nx=${AWS_SECRET_ACCESS_KEY}")
	patterns := ForInstalls(s.project, s.home, func(string) string { return "" })
	for name, want := range map[string]bool{
		"CORP_TOKEN": true, "MAVEN_PASSWORD": true, "NPM_TOKEN": true, "PIP_INDEX_URL": true, "https_proxy": true,
		"AWS_SECRET_ACCESS_KEY": false, "TWINE_PASSWORD": false, "CARGO_REGISTRY_TOKEN": false,
	} {
		if Names(patterns, name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestRestore(t *testing.T) {
	s := newScene(t, "A_TOKEN=canary-one-111", "B_TOKEN=canary-two-222")
	expand := strings.NewReplacer("①", "canary-one-111", "②", "canary-two-222", "■", Mark).Replace
	for _, c := range []struct {
		file, written, want string
		strays              int
	}{
		{"a=①\nb=②\n", "# new\n  b=■\nc=3\na=■\n", "# new\n  b=②\nc=3\na=①\n", 0},
		{"a=①\nb=②\n", "a=■\nrenamed=■\n", "a=①\nrenamed=②\n", 0},
		{"[x]\nk=①\n[y]\nk=②\n", "[y]\nk=■\n[x]\nk=■\n", "[y]\nk=②\n[x]\nk=①\n", 0},
		{"f(①, ②)", "f(■, ■, 3)", "f(①, ②, 3)", 0},
		{"mask=■\na=①\n", "a=■\nmask=■\n", "a=①\nmask=■\n", 0},
		{"a=①\n", "a=■\nb=■\n", "a=①\nb=■\n", 1},
		{"", "a=■", "a=■", 1},
		{"a=①\nb=②\n", "c=■\nd=■\n", "", 0},
		{"[x]\nk=①\n[y]\nk=②\n", "[z]\nk=■\n", "", 0},
	} {
		view := s.View(expand(c.file))
		got, strays, err := view.Restore(0, len(view.Text), expand(c.written))
		if got != expand(c.want) || strays != c.strays || (err != nil) != (c.want == "") {
			t.Errorf("%q written over %q: %q, %d strays, %v", c.written, c.file, got, strays, err)
		}
	}
}

func FuzzAViewCanBeWrittenBack(f *testing.F) {
	f.Add("TOKEN=" + password + "\nhttps://a:" + generated + "@b " + Mark + githubToken)
	f.Add("-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(generated+generated+"\n", 3) + "<password>\\\"a:= ")
	s := newScene(f, "A_TOKEN="+password)
	f.Fuzz(func(t *testing.T, text string) {
		eachSecret(".env", text, func(name, secret string) { new(known).add(name, secret) })
		view := s.View(text)
		expect.Lacks(t, view.Text, password)
		if got, strays, err := view.Restore(0, len(view.Text), view.Text); err == nil && (got != text || strays > 0) {
			t.Errorf("came back as %q", got)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	source, err := os.ReadFile("known.go")
	expect.OK(b, err)
	s := newScene(b, "A_TOKEN="+generated, "B_PASSWORD="+password)
	hashes := strings.Repeat("h1:"+generated[3:]+"x=\n", 1000)
	for name, text := range map[string]string{"line": "ok", "source": string(source), "hashes": hashes} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				s.Redact(text)
			}
		})
	}
}
