/** A call as a person might write it in a pattern. */

import { names } from "../shell/commands/options.js"
import type { Call } from "../shell/Fact.js"
import { asTyped } from "../text/marks.js"
import { baseName, isInside } from "../text/paths.js"
import { quotePosix } from "../text/shellWords.js"
import type { Analysis } from "./analyse.js"

const isBare = (word: string): boolean => /^\S+$/.test(word)

/** The arguments as they would be, and with the home directory in its two short forms. */
const argumentLists = ({ args }: Call, { home }: Analysis): Array<Array<string>> => {
  const words = args.map(asTyped)
  const short = home !== "/" && words.some((word) => isInside(word, home)) ? ["~", "$HOME"] : []
  return [
    words,
    ...short.map((name) => words.map((word) => (isInside(word, home) ? name + word.slice(home.length) : word)))
  ]
}

/** Those in which no argument can pass for two. */
export const exactSpellings = (call: Call, analysis: Analysis): Array<string> =>
  argumentLists(call, analysis).flatMap((words) =>
    (words.every(isBare) ? [quotePosix] : [quotePosix, (word: string) => word.replace(/\s/g, "\\$&")]).map((quote) =>
      [asTyped(call.name), ...words.map((word) => (isBare(word) ? word : quote(word)))].join(" ")
    )
  )

const withSubcommands = `git gh glab docker podman nerdctl docker-compose podman-compose kubectl oc helm helmfile terraform tofu
  terragrunt aws gcloud gsutil bq az npm pnpm yarn bun cargo uv poetry systemctl hermes`

/** `git push origin` for `git -C app push origin`: the program's own flags do not change what it is told to do. */
const fromSubcommand = (call: Call, analysis: Analysis): Array<Array<string>> => {
  const [first = 0] = call.options.places
  return first > 0 && names(withSubcommands).includes(call.program)
    ? argumentLists(call, analysis).map((words) => words.slice(first))
    : []
}

/** With its path or only its name, with either quotes or none, expanded or as it was written. */
export const allSpellings = (call: Call, analysis: Analysis): Array<string> => {
  const own = call.words.filter(({ start }, at) => start !== call.start && start !== call.words[at - 1]?.start)
  const written = own.map(({ start, end }) => analysis.command.slice(start, end))
  const tails = [
    written,
    written.map((word) => word.replace(/["']/g, "")),
    ...[...argumentLists(call, analysis), ...fromSubcommand(call, analysis)].flatMap((words) => [
      words,
      ...(words.every(isBare)
        ? []
        : [quotePosix, (word: string) => `"${word}"`].map((quote) =>
            words.map((word) => (isBare(word) ? word : quote(word)))
          ))
    ])
  ]
  // Words that came from one string have no text of their own.
  const usable = own.length === 0 && call.words.length > 0 ? tails.slice(2) : tails
  const heads = [...new Set([call.name, baseName(call.name)])].map(asTyped)
  return [...new Set(usable.map((tail) => tail.join(" ")))].flatMap((tail) =>
    heads.map((head) => (tail === "" ? head : `${head} ${tail}`))
  )
}
