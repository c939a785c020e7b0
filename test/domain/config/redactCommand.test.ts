import { expect, it } from "vitest"
import { mask, redactCommand } from "../../../src/domain/config/secrets/redact.js"

const body = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ"
const pem = (inside) => `-----BEGIN RSA PRIVATE KEY-----${inside}-----END RSA PRIVATE KEY-----`

// What must go stands between « and ».
it.each([
  "API_KEY=«abc123» ./run",
  "KEY=«abc» ./run",
  "export DB_PASSWORD='«two words»' && make",
  'PGPASSWORD="«a \\" b»" psql',
  "TOKEN='«it'\\''s»' x",
  "TOKEN=$'«a b»' x",
  "PASSWORD='«&abc»' x",
  "SSHPASS=«abc» sshpass -e ssh -p 22 host",
  'ssh host "TOKEN=\\"«a b»\\" run"',
  "TOKEN=«abc»;touch x",
  'bash -c "TOKEN=«abc» touch x"',
  "docker run -e 'DB_PASSWORD=«two words»' image",
  'TOKEN="$(PASSWORD=«abc» login)"',
  'curl "https://h/?access_token=«abc»&page=2" && echo "x"',
  'curl -H "Authorization: Bearer «abc.def»" h',
  "curl -H 'authorization: basic «dTpw»' h",
  "curl --header 'X-Api-Key: «abc»' h",
  "curl -H 'Cookie: «a=1; b=2»' h",
  "http h Authorization:«abc»",
  "echo Bearer «eyJhbGciOi.eyJzdWIi.c2ln»",
  `curl -d '{"user": "ada", "password": "«a b»"}' h`,
  "curl https://api.telegram.org/bot«123456789:AAF-abcdefghijklmnopqrstuvwxyz012345»/getMe",
  "git clone https://ada:«abc»@host/repo",
  `echo «ghp_${"a1".repeat(18)}»`,
  "tool --password «abc» --verbose",
  "tool --password  '«a b»'",
  "tool --token=«abc» file",
  "tool '--token=«a b»' file",
  "tool --client-secret \\\n  «abc»",
  "mysql -u root -p«abc» db",
  "mysqldump -p'«a;b»' db | ssh -p22 host",
  "curl -u ada:«abc» h",
  "curl -sSu 'ada:«a b»' h",
  "curl h \\\n --user=ada:«abc»",
  "sshpass -p «abc» ssh -p 22 host",
  "sshpass -p'«a b»' ssh host",
  "redis-cli -a «abc» ping",
  "docker login -u ada -p «abc»",
  `echo '${pem(`«\n${body}\n${body}\nQQ==»\n`)}' > key`,
  `printf '${pem(`«\\nProc-Type: 4,ENCRYPTED\\n\\n${body}»\\n`)}'`,
  `echo '-----BEGIN PRIVATE KEY-----«\n${body}»'; touch x`
])("hides the secret in %j", (marked) => {
  const hidden = marked.replace(/«[^»]*»/g, mask)
  expect(redactCommand(marked.replace(/[«»]/g, ""))).toBe(hidden)
  expect(redactCommand(hidden)).toBe(hidden)
})

it.each([
  "Client(api_key=api_key, token=self.token, password=None)",
  'f(api_key=os.environ["K"], token=read_token())',
  "AUTH_LOG=/var/log/auth.log",
  "TOKEN=$TOKEN A_KEY=${A_KEY} B_KEY=\"$B\" C_KEY= D_KEY='' run",
  'TOKEN=$(cat file) SECRET="$(touch x)" PASSWORD=`touch y`',
  "SSH_KEY=~/.ssh/id GOOGLE_APPLICATION_CREDENTIALS=/etc/app.json USE_AUTH=true",
  'grep "TOKEN=" .env && echo "done"',
  "sort --key=2 file; run max_tokens=100 key=value",
  "docker login --password-stdin host",
  "psql --no-password db; tool --token --verbose; tool --token-file path",
  "mysql -p db; mkdir -pv dir; ssh -p2222 host",
  "docker run -u 1000:1000 image",
  'curl -u "ada:$PASS" -H "Authorization: Bearer $TOKEN" -H "Accept: text/html" h',
  "psql postgres://ada:${PASS}@host/db",
  "git commit -m 'Use bearer authentication. Fix the token: it expired'",
  `# ${pem("\ntouch x\n# ")}`
])("leaves %j as it is", (text) => {
  expect(redactCommand(text)).toBe(text)
})

// A search that is quadratic in any of these would not end.
it.each([
  "a",
  " ",
  "TOKEN=",
  "TOKEN=$",
  'TOKEN="',
  'TOKEN=\\"',
  "TOKEN='\\'",
  "--token ",
  "-H 'a: ",
  "mysql -p",
  "curl ",
  "curl -u '",
  "://a:",
  "bearer ",
  "1",
  "sk-",
  "-----BEGIN PRIVATE KEY-----"
])("gets through 1 MiB of %j, to the secret behind it", (unit) => {
  for (const start of ["", 'curl TOKEN="', "TOKEN=/", "-----BEGIN PRIVATE KEY-----"]) {
    const text = `${start}${unit.repeat(2 ** 20 / unit.length)}\n;\nPASSWORD=abc`
    expect(redactCommand(text).endsWith(`\nPASSWORD=${mask}`)).toBe(true)
  }
})

it("a text far over the limit for a command is still redacted at both ends", () => {
  const redacted = redactCommand(`TOKEN=abc curl ${"a".repeat(12 * 2 ** 20)} TOKEN=abc`)
  expect(redacted.slice(0, 17) + redacted.slice(-16)).toBe(`TOKEN=${mask} TOKEN=${mask}`)
})
