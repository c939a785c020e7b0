const escapeUnits = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)

/**
 * Escapes each character that could make a text look like another: controls, invisible ones, odd spaces, and those that
 * reorder it. The escapes are JSON's, so a line of JSON keeps its meaning.
 */
export const visible = (text: string): string =>
  /^[ -~]*$/.test(text)
    ? text
    : text.replace(/(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu, (character) =>
        character === "\n" ? "\\n" : character === "\t" ? "\\t" : escapeUnits(character)
      )
