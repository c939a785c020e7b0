const longest = 8000

/** The head and tail of a very long text, around a mark. Redact first: a secret that is cut in two is not recognised. */
export const shorten = (text: string): string => {
  if (text.length <= longest) return text
  const head = text.slice(0, longest / 2).replace(/[\ud800-\udbff]$/, "")
  const tail = text.slice(-longest / 2).replace(/^[\udc00-\udfff]/, "")
  return `${head}[... ${text.length - head.length - tail.length} characters omitted ...]${tail}`
}

export const isShortened = (text: string): boolean => /\[\.\.\. \d+ characters omitted \.\.\.\]/.test(text)
