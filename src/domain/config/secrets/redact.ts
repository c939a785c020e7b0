import { isSecretName, tokenShape, urlPassword } from "./classify.js"

export const mask = "[REDACTED]"

/** A short value or a plain word (`1`, `ollama`) turns up in ordinary text, so only its name can give it away. */
export const isDistinctive = (secret: string): boolean => secret.length >= 6 && !/^[a-z]{1,10}$/.test(secret)

export type Redactor = (text: string) => string

const spellingsOf = (secrets: Iterable<string>): Set<string> =>
  new Set([...secrets].filter(isDistinctive).flatMap((each) => [each, JSON.stringify(each).slice(1, -1)]))

/** Where the end of `text` starts that more text could turn into one of these words. With none, that is its length. */
export const unfinishedAt = (text: string, words: Iterable<string>): number => {
  let earliest = text.length
  for (const word of words) {
    let at = Math.max(0, text.length - word.length + 1)
    while (at < earliest && (text[at] !== word[0] || !word.startsWith(text.slice(at)))) at++
    earliest = Math.min(earliest, at)
  }
  return earliest
}

export const unfinishedSecretAt = (text: string, secrets: Iterable<string>): number =>
  unfinishedAt(text, spellingsOf(secrets))

/** Replaces each known secret in a text, also as JSON spells it. Secrets that overlap are hidden as one. */
export const makeRedactor = (secrets: Iterable<string>): Redactor => {
  const known = spellingsOf(secrets)
  return (text) => {
    const spans: Array<readonly [number, number]> = []
    for (const secret of known) {
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1))
        spans.push([at, at + secret.length])
    }
    let result = ""
    let done = 0
    for (const [start, end] of spans.sort((left, right) => left[0] - right[0])) {
      if (start >= done) result += text.slice(done, start) + mask
      done = Math.max(done, end)
    }
    return result + text.slice(done)
  }
}

/** Hides what looks like a secret in a setting's text: a token, a URL's password, or `TOKEN=…`. */
export const redactShapes: Redactor = (text) =>
  text
    .replace(new RegExp(tokenShape, "g"), mask)
    .replace(new RegExp(urlPassword, "g"), mask)
    .replace(/(?<![\w-])(?!--env=|-e=)([\w-]{1,64})=[^\s&]+/g, (pair, name: string) =>
      isSecretName(name) ? `${name}=${mask}` : pair
    )

/** A quoted word on one line, or a bare one. It stops at a substitution, which is code and must stay readable. */
const shellValue: RegExp =
  /(\$?')((?:[^'\n]|'\\'')*)'|(")((?:[^"\\\n`$]|\$(?!\()|\\.)*)"|(\\")([^"\\\n`]*)\\"|(?:[^\s'"`;|&<>()\\]|\\[^\n"])+/y

const restOfQuote: Readonly<Record<string, RegExp>> = { "'": /[^'\n]*/y, '"': /(?:[^"\\\n`$]|\$(?!\()|\\[^\n"])*/y }

type Span = readonly [start: number, end: number]

/** Where the value at `at` is, without its quotes. `openQuote` is the one that it already stands in. */
const valueAt = (text: string, at: number, openQuote: string | undefined): Span => {
  const pattern = restOfQuote[openQuote ?? ""] ?? shellValue
  pattern.lastIndex = at
  const [whole = "", ...groups] = pattern.exec(text) ?? []
  const [quote, inside] = groups.filter((group) => group !== undefined)
  if (quote === undefined || inside === undefined) return [at, at + whole.length]
  // In `grep "TOKEN=" .env && echo "x"` the quote closes a word, and what follows it is no value.
  const closes = /^[\s;|&)]/.test(inside) && /\s/.test(inside)
  return closes ? [at, at] : [at + quote.length, at + quote.length + inside.length]
}

const reference: RegExp = /^(?:\\?\$(?:[A-Za-z_]\w*|\d|\{\w+(?::?[-?])?\})?)*$/

/** Code that fetches a secret, or a path to one. `next` is the character after the value. */
const onlyNamesASecret = (name: string, value: string, next: string): boolean => {
  const [word, own] = [value.toLowerCase().replace(/,$/, ""), name.toLowerCase()]
  return (
    word === own ||
    word.endsWith(`.${own}`) ||
    /^(?:true|false|none|null)$|^(?:~|\.\.?|\$home)\/|^\/[\w/-]*\.[\w./-]+$|^(?:os\.environ|process\.env)\b/.test(
      word
    ) ||
    (next === "(" && /^[\w.]+$/.test(word)) ||
    // A plain `key` is far more often a sort key or a map's.
    (/^-*keys?$/.test(name) && word.length < 16)
  )
}

/**
 * Hides the value after each match of `lead`. Its group `name` must pass `isSecret`, and its group `quote` is one that
 * the value runs to the end of. The search goes on behind each value, which keeps it linear.
 */
const after =
  (lead: RegExp, isSecret: (name: string) => boolean = isSecretName): Redactor =>
  (text) => {
    let result = ""
    let done = 0
    lead.lastIndex = 0
    for (let found = lead.exec(text); found !== null; found = lead.exec(text)) {
      const { name, quote } = found.groups ?? {}
      if (name !== undefined && !isSecret(name)) continue
      const [start, end] = valueAt(text, lead.lastIndex, quote)
      const value = text.slice(start, end)
      lead.lastIndex = end
      if (reference.test(value) || (name !== undefined && onlyNamesASecret(name, value, text.charAt(end)))) continue
      result += text.slice(done, start) + mask
      done = end
    }
    return result + text.slice(done)
  }

/** For short flags, which mean a password only to some programs. */
const inArgumentsOf = (program: RegExp, redact: Redactor): Redactor => {
  const invocation = new RegExp(`\\b(?:${program.source})\\s(?:'[^'\\n]*'|"[^"\\n]*"|\\\\\\n|[^\\n;|&])*`, "g")
  return (text) => text.replace(invocation, redact)
}

const matchesOf = (shape: RegExp): Redactor => {
  const everywhere = new RegExp(shape, `g${shape.flags}`)
  return (text) => text.replace(everywhere, (found) => (reference.test(found) ? found : mask))
}

/** Only what can be a key's body goes, so that two marker lines cannot hide the commands between them. */
const privateKey: RegExp =
  /(-----BEGIN [A-Z ]{0,32}PRIVATE KEY(?: BLOCK)?-----)(?:(?:\s|\\[nr]){0,64}(?:(?:Proc-Type|DEK-Info): [\w,-]+|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]{1,15}(?=(?:\s|\\[nr]){0,64}(?:-----END|=\w{4}\s))))+/g

const takesASecret = (flag: string): boolean =>
  /(?:password|passwd|passphrase|-pass|token|secret|-auth|bearer|(?:api|access|secret|auth)[-_]?key)$/i.test(flag) &&
  !/^--(?:no|ask|with|use|show|skip)-/.test(flag)

const redactTokens: Redactor = matchesOf(tokenShape)

/** Each with a word, in lower case, that all its matches have. V8 compiles a pattern on its first use, which is slow. */
const commandRedactors: ReadonlyArray<readonly [word: string, redact: Redactor]> = [
  ["private key", (text) => text.replace(privateKey, `$1${mask}`)],
  ["", redactTokens],
  ["://", matchesOf(urlPassword)],
  ["bot", matchesOf(/(?<=\bbot)\d{5,12}:[\w-]{8,}/)],
  ["=", after(/(?:(?:-e|--env|--build-arg|export) (?=['"])|(?=['"]--))(?<quote>['"])(?<name>[\w-]{1,64})=/g)],
  ["=", after(/(?<![\w-])(?<name>[\w-]{1,64})=(?!=)/g, (name) => name === "SSHPASS" || isSecretName(name))],
  ["", after(/(?<![\w-])(?<name>[\w-]{1,64})(?:\\?["']: ?|: | = )(?=\\?["'])/g)],
  ["--", after(/(?<![\w-])(?<name>--[\w-]{1,64})(?:[ \t]|\\\n){1,64}(?![-\s])/g, takesASecret)],
  [":", after(/(?:-H|--header)[ =]?(?<quote>['"])(?<name>[\w-]{1,64}): ?(?:(?:bearer|basic|token|bot) )?/gi)],
  [":", after(/\b(?:authorization|x-api-key|x-auth-token|private-token): ?(?:(?:bearer|basic|token|bot) )?(?!\s)/gi)],
  ["bearer ", matchesOf(/(?<=\bbearer )(?=[a-z]{0,32}[\d._-]\w|[a-z]{20})[\w.~+/=-]{8,}/i)],
  [
    "curl",
    inArgumentsOf(
      /curl/,
      after(/\s(?:-[a-zA-Z]{0,8}[uU] ?|--(?:proxy-)?user[ =])(?<quote>['"])?[^\s:'"]{0,256}:(?!\/\/)/g)
    )
  ],
  ["-p", inArgumentsOf(/mysql[a-z]{0,8}|mariadb(?:-[a-z]{1,8})?/, after(/\s(?<quote>['"])?-p/g))],
  ["redis-cli", inArgumentsOf(/redis-cli/, after(/\s-a /g))],
  [" login", inArgumentsOf(/(?:docker|podman) login/, after(/\s-p ?/g))],
  ["sshpass", after(/\bsshpass(?: -v| -P ?\S{1,64}){0,2}[ \t]+-p[ \t]*/g)]
]

/** A much longer word overflows the pattern matcher's stack. No command that may run is cut: this is twice their limit. */
const longestPiece: number = 2 * 1024 * 1024

/**
 * Hides what looks like a secret in shell text. Unlike `redactShapes` it knows quotes, flags and headers, and leaves a
 * value that only refers to a secret. It takes linear time.
 */
export const redactCommand: Redactor = (text) => {
  const middle = text.length >> 1
  if (text.length > longestPiece) return redactCommand(text.slice(0, middle)) + redactCommand(text.slice(middle))
  // Every shape but a token has one of these, and most names and paths have none.
  if (!/[\s=:]/.test(text)) return redactTokens(text)
  const lower = text.toLowerCase()
  return commandRedactors.reduce((rest, [word, redact]) => (lower.includes(word) ? redact(rest) : rest), text)
}
