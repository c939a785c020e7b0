/** Bytes for a size in Docker's spelling (`64m`, `1g`, `1.5GiB`), or `undefined` when it is not one. */
export const parseSize = (text: string): number | undefined => {
  const match = /^(\d+(?:\.\d+)?) ?([kmgt]?)i?b?$/i.exec(text.trim())
  if (match === null) return undefined
  const unit = (match[2] ?? "").toLowerCase()
  return Math.round(Number(match[1]) * 1024 ** (unit === "" ? 0 : "kmgt".indexOf(unit) + 1))
}
