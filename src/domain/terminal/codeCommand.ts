/** `execute_code`: a program in another language, as a command of the session. */
import { bundleVariables, extraVariables } from "../host/trustVariables.js"
import { quote, quotePosix } from "../text/shellWords.js"

export type CodeLanguage = "python" | "javascript"

const interpreters: Readonly<Record<CodeLanguage, { readonly inline: string; readonly programs: string }>> = {
  python: { inline: "python3 -c", programs: "python3 python" },
  javascript: { inline: "node -e", programs: "node nodejs" }
}

/** What is judged, shown and recorded. */
export const asInlineCode = (code: string, language: CodeLanguage): string =>
  `${interpreters[language].inline} ${quotePosix(code)}`

const safeNames =
  "PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_*|TERM|TZ|TMPDIR|XDG_*|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX|NODE_PATH"

/** Without them, code would distrust the proxy at a host that has a credential. */
const trustNames: string = [...bundleVariables, ...extraVariables].join("|")

const secretNames = "*KEY*|*TOKEN*|*SECRET*|*PASSWORD*|*PASSWD*|*CREDENTIAL*|*AUTH*"

/** A small bash has no `compgen` to list them. */
const everyName = Array.from(
  "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz",
  (letter) => `\${!${letter}*}`
).join(" ")

/**
 * What runs. The code comes on the interpreter's input, which has no limit of length and shows in no process list. It
 * keeps only the safe names, the `granted` ones, and the tags by which its processes are ended.
 */
export const codeCommand = (code: string, language: CodeLanguage, granted: ReadonlyArray<string>): string => {
  const { programs } = interpreters[language]
  return `(for __hermes_name in ${everyName}; do case $__hermes_name in
${["HERMES_SESSION_TAG", "HERMES_COMMAND_TAG", ...granted.map(quote)].join("|")}) ;;
${secretNames}) export -n $__hermes_name ;;
${safeNames}|${trustNames}) ;;
*) export -n $__hermes_name ;;
esac; done
for __hermes_name in ${programs}; do command -v $__hermes_name >/dev/null && break; __hermes_name=; done
[[ -n $__hermes_name ]] || { echo "The sandbox has no ${programs.split(" ")[0]}. Install it, or use the terminal tool."; exit 127; }
printf %s ${quote(code)} | ${language === "python" ? "PYTHONUNBUFFERED=1 PYTHONUTF8=1 " : ""}$__hermes_name -)`
}
