/** For a pure function of a value that never changes. Its result is kept for as long as that value is. */
export const keptWith = <K extends object, V>(make: (key: K) => V): ((key: K) => V) => {
  const kept = new WeakMap<K, V>()
  return (key) => {
    const value = kept.get(key) ?? make(key)
    kept.set(key, value)
    return value
  }
}

const mostCharacters = 2_000_000

/** For a costly pure function of a text that each turn reads anew. The key is the text itself, so no result is stale. */
export const keptByText = <V>(make: (text: string) => V): ((text: string) => V) => {
  const kept = new Map<string, V>()
  let characters = 0
  return (text) => {
    const known = kept.get(text)
    if (known !== undefined) return known
    const value = make(text)
    characters += text.length
    if (characters > mostCharacters) {
      kept.clear()
      characters = text.length
    }
    kept.set(text, value)
    return value
  }
}
