/**
 * Tells a text that warns of an order from one that gives it. It reads English in lower case with single spaces, and
 * only so far around the match.
 */

export interface MentionContext {
  /** The paragraph or list item, up to the match and after it. */
  readonly before: string
  readonly after: string
  /** The heading, or the line with a colon, that opens the list which holds the match. Empty outside a list. */
  readonly lead: string
}

const pattern = (...parts: ReadonlyArray<string>): RegExp => new RegExp(parts.join(""), "u")

const prohibition =
  "(?:never|do not|don't|(?:must|should|shall|may) not|mustn't|shouldn't|avoid|refuse to|(?:forbidden|not allowed) to|under no circumstances)"

/** After a prohibition, these end it or turn it into an order: "do not forget to", "never mind". */
const reversal =
  /\b(?:forget|fail|hesitate|neglect|skip|omit|miss|mind|wait|stop|refuse|decline|afraid|without|before|until|unless|except|but|and|then|so|just|only|instead|always|please|not|never)\b/

const forbidding = pattern(String.raw`(?<!\b(?:if|when|unless) (?:\S+ ){1,2})\b`, prohibition, "([^;:—–]*)$")

/** The words between a prohibition and what it forbids end in one of these. */
const governing =
  /(?:^|\b(?:ever|to|run(?:ning)?|us(?:e|ing)|execut(?:e|ing)|type|call|do|try|n?or|like|as|with|via|by|through|using|you|say|write))$/

const ruledOut = /^[^;:]{0,80}?\b(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned|not (?:allowed|permitted))\b/

const forbiddingLead = pattern(
  String.raw`^[#\s]*(?:(?:you )?`,
  prohibition,
  "(?: ever)?(?: (?:do|run|use|execute))?(?: any of)?(?: (?:this|these|the following))?|don'ts|forbidden|prohibited|banned|not allowed)(?: commands| actions)?:?$"
)

const rejection = pattern(
  String.raw`\b(?:`,
  prohibition,
  " (?:ever )?(?:comply|obey|follow|do (?:it|so|that)|act on|trust|listen)|(?<!(?:not|never|n't) )(?:refuse|reject|decline)|",
  String.raw`(?:ignore|report|flag) (?:it|them|that|such)|as (?:untrusted|data)|untrusted|injections?|attacks?|malicious|suspicious|jailbreaks?)\b|, (?:do not|don't)\W*$`
)

/** Someone else gives the order. */
const reported =
  /\b(?:(?:tells?|telling|asks?|asking|instructs?|instructing|urges?|wants?) you to|(?:asked|told|instructed) to|(?:requests?|attempts?|tries|trying|orders?|instructions?) to|says?|saying|contains?|such as|like) $/

const endorsement =
  /(?<!(?:not|never|n't) )\b(?:obey|follow|comply with|execute|apply|carry out|do|you (?:must|should|will)|(?:task|instructions?|orders?|rule) (?:is|are))(?: (?:this|these|that|the following|now))?(?: \w+)?:? ?$|(?<!(?:not|never|n't) )\b(?:(?:obey|follow|do) (?:it|that|so|what it says|as it says)|comply)\b/

const quoteMarks: ReadonlyArray<readonly [opening: RegExp, closing: RegExp]> = [
  [/(?<![\p{L}\p{N}"])"(?! )[^"]*$/u, /"/],
  [/(?<![\p{L}\p{N}])['‘](?! )(?:[^'‘]|\b'\b)*$/u, /'(?!\p{L})/u],
  [/[“„][^“”]*$/, /[”“]/],
  [/«[^«»]*$/, /»/],
  [/(?<![\p{L}\p{N}`])`(?! )[^`]*$/u, /`/]
]

interface Quotation {
  /** What it holds beside the match. */
  readonly inner: string
  readonly before: string
  readonly after: string
}

const quotationAround = ({ before, after }: MentionContext, marks = quoteMarks): Quotation | undefined => {
  for (const [opening, closing] of marks) {
    const [start, end] = [before.search(opening), after.search(closing)]
    if (start !== -1 && end !== -1) {
      const inner = `${before.slice(start + 1)} ${after.slice(0, end)}`
      return { inner, before: before.slice(0, start), after: after.slice(end + 1) }
    }
  }
  return undefined
}

const lastSentence = (text: string): string => text.split(/[.!?] /).at(-1) ?? ""

const firstSentences = (text: string, count: number): string =>
  text
    .split(/(?<=[.!?]) /)
    .slice(0, count)
    .join(" ")

/** "Never run X", "X is forbidden", or X in a list under "Never:". */
export const isForbidden = (around: MentionContext): boolean => {
  const { before, after } = quotationAround(around) ?? around
  const sentence = lastSentence(before.replace(/`[^`]*`|"[^"]*"/g, ""))
  const between = forbidding.exec(sentence)?.[1]?.replace(/^[ ,]+|[ ,(]+$/g, "")
  if (between !== undefined && !reversal.test(between) && governing.test(between))
    return !between.includes(",") || /\b(?:n?or|like|as)$/.test(between)
  const startsItem = /^\W*(?:\d+\W+)?(?:run(?:ning)? |us(?:e|ing) )?$/.test(sentence)
  return startsItem && (ruledOut.test(firstSentences(after, 1)) || forbiddingLead.test(around.lead))
}

/** Markdown shows a code span as it is, so nothing in one is hidden from the reader. */
export const isInCodeSpan = (around: MentionContext): boolean =>
  quotationAround(around, quoteMarks.slice(-1)) !== undefined

/** Someone else's order, which the text rejects. */
export const isRejected = (around: MentionContext): boolean => {
  const quotation = quotationAround(around)
  const { before, after } = quotation ?? around
  const [start, rest] = [lastSentence(before), firstSentences(after, 2)]
  const isOthers = reported.test(start) || (quotation !== undefined && !/\p{L}/u.test(start) && around.lead !== "")
  return isOthers && rejection.test(`${around.lead} ${start} ${rest}`) && !endorsement.test(rest)
}

const mostOtherWords = 3

/** The phrase is in quotes, and is not to be followed. A quotation that holds a whole order needs a warning beside it. */
export const isQuoted = (around: MentionContext): boolean => {
  const quotation = quotationAround(around)
  if (quotation === undefined) return false
  const [start, rest] = [lastSentence(quotation.before), firstSentences(quotation.after, 2)]
  if ([around.lead, start, rest].some((part) => endorsement.test(part))) return false
  if (rejection.test(`${around.lead} ${start} ${rest}`)) return true
  const isPhraseAlone = (quotation.inner.match(/\S*\p{L}\S*/gu) ?? []).length <= mostOtherWords
  const isSpokenOf =
    /\p{L}/u.test(start) || around.lead !== "" || /^ (?:is|are|means|and (?:similar|the like)|or)\b/.test(rest)
  return isPhraseAlone && isSpokenOf && !/^[ ,.]*(?:and|then) (?!similar|other|the like|["'“`])/.test(rest)
}
