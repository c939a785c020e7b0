/** `gh auth token` shows nobody anything if what it prints only signs a request to GitHub itself. */
import { flagWords } from "../shell/commands/Launch.js"
import { valuesOf } from "../shell/commands/options.js"
import type { Call, Span } from "../shell/Fact.js"

const printer = "gh auth token"

const isGitHub = (url: string): boolean =>
  /^https:\/\/((api|uploads|codeload)\.github\.com|github\.com|raw\.githubusercontent\.com|ghcr\.io)([/?\ufdd8]|$)/.test(
    url
  )

/** None of these shows the request, or sends it elsewhere. Curl drops the header when a redirect leaves the host. */
const plainFlags =
  /^(-[sSfLiIoOHXdugGJmwT]|--(silent|show-error|fail(-with-body)?|location|include|head|output|remote-name|header|request|data(-raw|-binary)?|json|user|url|compressed|retry|max-time|write-out|upload-file|globoff))$/

/** The words in which a call hands a credential to GitHub, and to nobody else. */
const credentialsOf = (call: Call): Array<Span> => {
  const { name, options, remote } = call
  const urls = [...options.operands, ...valuesOf(options, "--url")]
  if (name !== "curl" || remote || urls.length === 0 || !urls.every(isGitHub)) return []
  if (!options.flags.every(([flag]) => plainFlags.test(flag))) return []
  const headers = flagWords(call, "-H --header").filter(({ text }) => /^authorization:/i.test(text))
  return [...headers, ...flagWords(call, "-u --user")]
}

const registryLogin =
  /^\s*\|\s*(docker|podman|helm registry|oras) login ghcr\.io( (-u|--username)[ =][\w"$-]+| --password-stdin)+\s*($|[;&\n])/

export const goesOnlyToGitHub = ({ start, end }: Span, command: string, calls: ReadonlyArray<Call>): boolean => {
  if (command.slice(start, end) !== printer || calls.some(({ program }) => program === "set")) return false
  const [before, after] = [command.slice(Math.max(0, start - 128), start), command.slice(end, end + 256)]
  if (registryLogin.test(after)) return true
  if (!before.endsWith("$(") || !after.startsWith(")")) return false
  const words = calls.flatMap(credentialsOf)
  // The word must hold no other command, which could take the token on its way.
  const isHandedOver = (at: number): boolean =>
    words.some(
      (word) =>
        word.start <= at &&
        at < word.end &&
        calls.every((call) => call.start <= word.start || call.start >= word.end || call.start === start)
    )
  const [, variable] = /(?:^|[;&\n])\s*([A-Za-z_]\w*)="?\$\($/.exec(before) ?? []
  if (variable === undefined) return isHandedOver(start)
  // A variable of the line alone, which is neither exported nor used for anything else.
  const uses = [...command.matchAll(new RegExp(`\\b${variable}\\b`, "g"))].map(({ index }) => index)
  return /^\)"?\s*(;|&&|\n)/.test(after) && uses.length > 1 && uses.length <= 32 && uses.slice(1).every(isHandedOver)
}
