/** Separates a program's code from its strings and comments, so that a mention is not taken for a call. */
import { marks } from "../../../text/marks.js"
import type { CodeLanguage } from "./languages.js"

export interface Skeleton {
  /** Each string is `§index§`, and each command in backquotes is `system(§index§)`. */
  readonly code: string
  /** What is interpolated is a mark, or `home`. */
  readonly strings: ReadonlyArray<string>
}

/** Stands for the home directory in a string. */
export const home = "\ufddf"

const quoted = (quote: string, lines = ""): string => `${quote}(?:[^${quote}\\\\${lines}]|\\\\[^])*(?:${quote}|$)`

const regexLiteral = String.raw`(?<=(?:^|[(,=~!{;&|:?\n]|\b(?:if|unless|and|or|split|return))[ \t]{0,8})\/(?![*/])(?:[^/\\\n]|\\.){1,256}\/`
const hashComment = String.raw`(?<![$\w])#(?!\{)[^\n]*`
const slashComment = String.raw`\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)`
const bracketed = String.raw`(?:\b(?:q[qxw]?)|%[qQxw])(?:\{[^}]*\}?|\([^)]*\)?|\[[^\]]*\]?)`
const substitution = String.raw`(?<![$@%\w])(?:s|tr|y)(?<d>[/|#!,])(?:(?!\k<d>)[^\\]|\\.){0,512}\k<d>(?:(?!\k<d>)[^\\]|\\.){0,512}\k<d>(?![a-z]*e)`
const plain = [quoted('"'), quoted("'")]

const tokens: Readonly<Record<CodeLanguage, ReadonlyArray<string>>> = {
  python: [hashComment, String.raw`(?:\b[rRbBfFuU]{1,2})?(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${plain.join("|")})`],
  javascript: [slashComment, regexLiteral, ...plain, quoted("`")],
  perl: [substitution, hashComment, regexLiteral, bracketed, ...plain, quoted("`")],
  ruby: [hashComment, regexLiteral, bracketed, ...plain, quoted("`")],
  php: [slashComment, hashComment, ...plain, quoted("`")],
  awk: [hashComment, regexLiteral, quoted('"')],
  other: plain
}

const patterns = new Map<CodeLanguage, RegExp>()

const interpolations: Readonly<Partial<Record<CodeLanguage, RegExp>>> = {
  python: /\{[^{}]{0,256}\}/g,
  javascript: /\$\{[^{}]{0,256}\}/g,
  ruby: /#\{[^{}]{0,256}\}/g,
  perl: /\$\w+(\{[^{}]{0,256}\})?/g,
  php: /\{?\$\w+\}?/g
}

const contentOf = (token: string, language: CodeLanguage): string => {
  const [, prefix = "", opening = ""] = /^([\w%]*)("""|'''|.)/s.exec(token) ?? []
  const body = token.slice(prefix.length + opening.length, -opening.length)
  const fills =
    language === "python" ? /f/i.test(prefix) : language === "javascript" ? opening === "`" : opening !== "'"
  const pattern = fills ? interpolations[language] : undefined
  const filled = pattern ? body.replace(pattern, (part) => (/home/i.test(part) ? home : marks.plainText)) : body
  return filled.replace(/\\(.)/gs, (whole, next: string) => (next === "n" ? "\n" : /['"\\`]/.test(next) ? next : whole))
}

export const skeletonOf = (text: string, language: CodeLanguage): Skeleton => {
  const pattern = patterns.get(language) ?? new RegExp(tokens[language].join("|"), "g")
  patterns.set(language, pattern)
  const strings: Array<string> = []
  const code = text.replaceAll("§", "_").replace(pattern, (token: string, ...rest: Array<unknown>) => {
    if (/^(#|\/|(s|tr|y)[/|#!,])/.test(token)) return " "
    const place = `§${strings.push(contentOf(token, language)) - 1}§`
    // In JavaScript, a template is a command when it is tagged `$`.
    const before = text[Number(rest.find((each) => typeof each === "number")) - 1]
    return /^(`|qx|%x)/.test(token) && (language !== "javascript" || before === "$") ? ` system(${place})` : place
  })
  return { code, strings }
}
