/** All are read as bash. `other shell` asks where that fails, and `keystrokes` need not be a command at all. */
export type ShellLanguage = "shell" | "posix shell" | "other shell" | "keystrokes"

export type CodeLanguage = "python" | "javascript" | "perl" | "ruby" | "php" | "awk" | "other"

export type Language = ShellLanguage | CodeLanguage

export const isShell = (language: Language): language is ShellLanguage =>
  language.endsWith("shell") || language === "keystrokes"

/** The language of a file that is run by its own name. */
export const languageOf = (content: string): Language => {
  const [, name] = /^#!\s*\S*\/(?:env\s+(?:-\S+\s+)*)?([a-z]+)/.exec(content.slice(0, 256)) ?? []
  if (name === undefined || name === "bash") return "shell"
  if (/^(da|a)?sh$/.test(name)) return "posix shell"
  if (name === "python" || name === "perl" || name === "ruby" || name === "php" || name === "awk") return name
  return /^(node|bun|deno|tsx)$/.test(name) ? "javascript" : name.endsWith("sh") ? "other shell" : "other"
}
