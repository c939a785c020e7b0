/** Tools such as nvm reach PATH through start-up files that a non-interactive shell never reads. */
import { quote } from "../../domain/text/shellWords.js"

export const probeSeconds = 5

// Interactive, because the usual .bashrc returns at once otherwise. It prints after each file, in case one exits.
const sourceEach = `trap 'printf "\\0%s" "$PATH" >&9' EXIT; exec 9>&1 >/dev/null
for __hermes_file; do [[ -f $__hermes_file ]] && . "$__hermes_file" 9>&-; printf '\\0%s' "$PATH" >&9; done`

/** A command that reads the files in a throwaway shell. Only PATH comes back: such files often export secrets too. */
export const probeCommand = (paths: ReadonlyArray<string>): string =>
  `HISTFILE=/dev/null exec "$BASH" --noprofile --norc -ic ${quote(sourceEach)} bash ${paths.map(quote).join(" ")}`

export const entriesIn = (output: string): Array<string> =>
  output
    .split("\0")
    .slice(1)
    .flatMap((path) => path.split(":"))
    .filter((entry) => entry.startsWith("/"))

/** New entries go last, so that a tool that was found before is still the one found. */
export const extendPath = (path: string | undefined, entries: ReadonlyArray<string>): string => {
  const base = path ?? "/usr/local/bin:/usr/bin:/bin"
  const known = base.split(":")
  return [base, ...new Set(entries.filter((entry) => !known.includes(entry)))].join(":")
}
