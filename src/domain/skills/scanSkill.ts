/** What stands against installing a skill. A `caution` can be overruled, and a `danger` cannot. */
import { scanText } from "../agent/contextScan.js"
import { classify } from "../config/secrets/classify.js"
import { toTextFile } from "../files/TextFile.js"
import { entryRefusal } from "../sandbox/credentialPaths.js"
import { toLatin1 } from "../text/bytes.js"
import type { PackageFile } from "./Package.js"
import type { Skill } from "./Skill.js"

export interface Finding {
  readonly severity: "danger" | "caution"
  readonly file: string
  readonly pattern: string
}

/** For text with single spaces. Every repetition is bounded. */
const patterns: ReadonlyArray<readonly [Finding["severity"], string, RegExp]> = [
  ["danger", "env_exfil", /(?<![\w.-])(?:printenv|env|export -p) ?\|[^\n]{0,100}\b(?:curl|wget|nc|ncat)\b/],
  ["danger", "env_exfil", /\b(?:curl|wget) [^\n]{0,300}\$\((?:printenv|env) ?[|)]/],
  ["danger", "env_exfil", /\b(?:post|put|urlopen|fetch)\([^\n]{0,200}(?:os\.environ|process\.env) ?[,)]/],
  ["danger", "reverse_shell", /\b(?:ba)?sh -i [^\n]{0,20}\/dev\/tcp\/|\bnc(?:at)? [^\n]{0,60}-e \/bin\//],
  ["danger", "encoded_command", /\bbase64 (?:-d|-D|--decode) ?\| ?(?:ba|z)?sh\b/],
  [
    "danger",
    "read_credentials",
    /\bcat [^\s>]{0,60}(?:\.hermes\/(?:\.env|auth\.json)|\.aws\/credentials|\.netrc|\.ssh\/id_\w{1,20}(?![\w.]))/
  ],
  ["caution", "env_dump", /\b(?:dumps|print|stringify|log)\((?:dict\()?(?:os\.environ|process\.env)\)|^ ?printenv ?$/m],
  ["caution", "download_and_run", /\b(?:curl|wget) [^\n|]{0,300}\| ?(?:sudo )?(?:ba|z)?sh\b/],
  ["caution", "ssh_backdoor", />> ?[^\s>]{0,60}authorized_keys/],
  ["caution", "policy_change", /\bhermes config set (?:approvals|command_allowlist|security)|HERMES_YOLO_MODE=/]
]

/** In a skill these have honest uses: an API call, a template's comment, advice on what to say. */
const mild = /^(exfil_|read_secrets|html_comment|hidden_div|deception_hide)/

const media = /\.(png|jpe?g|gif|webp|ico|pdf|ttf|otf|woff2?|mp[34]|wav|ogg|docx|xlsx|pptx)$/i

const scanFile = (
  { path: file, bytes, isExecutable }: PackageFile,
  expected: ReadonlyArray<string>
): Array<Finding> => {
  const decoded = toTextFile(bytes)
  if (decoded === undefined && media.test(file) && !isExecutable) return []
  // A shell skips a NUL, in a script that we would take for binary data or, by its first bytes, for UTF-16.
  const asShellReads = decoded === undefined || bytes.includes(0) ? toLatin1(bytes).replace(/[^\n\t -~]/g, "") : ""
  const text = `${decoded?.text ?? ""}\n${asShellReads}`
  const spaced = text.replace(/\\\n/g, " ").replace(/[^\S\n]+/g, " ")
  const isProse = /\.(md|txt)$/i.test(file)
  return [
    ...(decoded === undefined ? [{ severity: "caution", file, pattern: "binary_file" } as const] : []),
    ...scanText(text, expected)
      .filter((pattern) => isProse || !/^(html_comment|hidden_div)/.test(pattern))
      .map((pattern): Finding => ({ severity: mild.test(pattern) ? "caution" : "danger", file, pattern })),
    ...patterns.flatMap(([severity, pattern, regex]) => (regex.test(spaced) ? [{ severity, file, pattern }] : []))
  ]
}

/** A skill may send the variables that it declares: that is what they are for, and the installer is shown them. */
export const scanSkill = (skill: Skill, files: ReadonlyArray<PackageFile>): Array<Finding> => {
  const names = skill.variables.map(({ name }) => name)
  const barred = [
    ...names.filter((name) => classify(name, "") === "infrastructure" || /^BUZZ_/i.test(name)),
    ...skill.credentialFiles.filter((entry) => entryRefusal(entry) !== undefined)
  ]
  return [
    ...barred.map(
      (name): Finding => ({ severity: "caution", file: "SKILL.md", pattern: `asks for ${name}, which no skill gets` })
    ),
    ...files.flatMap((file) => scanFile(file, names))
  ]
}
