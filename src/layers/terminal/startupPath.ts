/** Tools such as nvm reach PATH through start-up files that a non-interactive shell never reads. */
import { resolvePath } from "../../domain/sandbox/paths.js"
import { quote } from "../../domain/terminal/shellWords.js"

export const probeSeconds = 5

// Interactive, because the usual .bashrc returns at once otherwise. It prints after each file, in case one exits.
const sourceEach = `trap 'printf "\\0%s" "$PATH" >&9' EXIT; exec 9>&1 >/dev/null
for __hermes_file; do . "$__hermes_file" 9>&-; printf '\\0%s' "$PATH" >&9; done`

/** A command that reads the files in a throwaway shell. Only PATH comes back: such files often export secrets too. */
export const probeCommand = (files: ReadonlyArray<string>, home: string): string => {
  const paths = files.map((file) => quote(resolvePath(file, { cwd: home, home })))
  return `set --; for file in ${paths.join(" ")}; do [[ -f $file ]] && set -- "$@" "$file"; done
[[ $# == 0 ]] || HISTFILE=/dev/null "$BASH" --noprofile --norc -ic ${quote(sourceEach)} bash "$@"`
}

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
