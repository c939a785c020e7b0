/** How servers say that a request does not fit the model's context. They share no code for it. */
const wordings: ReadonlyArray<RegExp> = [
  /context[ _-]?(length|window|size|limit)/i,
  /too (long|large|many tokens)/i,
  /maximum .{0,40}tokens/i,
  /max(imum)?( allowed)? (prompt|input) length/i,
  /(prompt|input).{0,40}exceeds? (the )?(max|limit)/i,
  /range of input length/i,
  /exceeded model token limit|token limit exceeded/i,
  /max_new_tokens. must be/i,
  /reduce the length/i
]

/** A rate limit speaks of tokens too, and waiting mends it. */
const rateLimit = /rate[ _-]?limit|per (minute|day)|throttl/i

export const isOverflow = (refusal: string): boolean =>
  !rateLimit.test(refusal) && wordings.some((wording) => wording.test(refusal))
