/** Follows a listing of the environment, and reports where it would put a secret's value on the screen. */
import { classify } from "../../config/secrets/classify.js"
import type { Texts } from "../../text/marks.js"
import { isExact, marks } from "../../text/marks.js"
import { has, lastValue, valuesOf } from "../commands/options.js"
import type { Call, Span } from "../Fact.js"
import { defaultProtection } from "../Protection.js"
import { keys } from "./Variables.js"
import type { Context } from "./Walk.js"

interface Secret {
  readonly name: string
  readonly value: string
}

/** A short value is a switch, and a path only says where a secret is. */
const isSecret = ({ name, value }: Secret): boolean =>
  !name.startsWith(" ") &&
  (value.length >= 6 || !isExact(value)) &&
  !/^\.{0,2}\//.test(value) &&
  classify(name, value) !== "plain"

/** `isWanted` comes first, since it costs less than telling a secret. */
const secretsOf = ({ shell: { variables }, walk }: Context, isWanted?: (secret: Secret) => boolean): Array<Secret> => {
  const names = new Set(walk.surroundings.variables.keys())
  for (const name of variables.ownNames) names.add(name)
  walk.spend(names.size >> 4)
  const secrets: Array<Secret> = []
  for (const name of names) {
    for (const value of variables.get(name)) {
      const secret = { name, value: value[0] ?? "" }
      if (isWanted?.(secret) !== false && isSecret(secret)) secrets.push(secret)
    }
  }
  return secrets
}

const listsAll = ({ program, args, options }: Call): boolean => {
  switch (program) {
    case "env":
      return (
        options.operands.every((word) => word.includes("=")) &&
        !has(options, "-i -S --ignore-environment --help --version")
      )
    case "printenv":
      return args.every((arg) => /^(-0|--null)$/.test(arg))
    case "set":
      return args.length === 0
    case "export":
    case "declare":
    case "typeset":
      return args.every((arg) => /^-[px]+$/.test(arg))
    default:
      return false
  }
}

/** The variables that it prints by their names, or whose whole values are among its words. */
const printedByName = ({ program, args }: Call, context: Context): Array<Secret> =>
  /^(printenv|declare|typeset)$/.test(program) && (program === "printenv" || args[0] === "-p")
    ? secretsOf(context, ({ name }) => args.includes(name))
    : /^(echo|printf)$/.test(program)
      ? secretsOf(
          context,
          ({ name, value }) =>
            context.walk.surroundings.variables.get(name) === value && args.some((arg) => arg.includes(value))
        )
      : []

const report = (call: Call, { walk }: Context): void => walk.observer.hazard("secret variable shown", call, call)

const noteListing = (context: Context): void => {
  const { listing } = context.walk
  listing.isMade = true
  listing.hasUnknown ||= context.shell.variables.has(keys.sourcedSecrets)
  for (const secret of secretsOf(context)) listing.secrets.set(`${secret.name}=${secret.value}`, secret)
}

/** A plain listing is how a user checks a grant, so a granted secret does not count in it, if a model sees it masked. */
const showsSecrets = ({ walk: { surroundings, listing } }: Context): boolean => {
  const { grantedVariables, masksOutput } = surroundings.protection ?? defaultProtection
  const sparesGrants = masksOutput && !listing.isFiltered
  return (
    listing.hasUnknown ||
    [...listing.secrets.values()].some(({ name }) => !sparesGrants || !grantedVariables.includes(name))
  )
}

const holdsListing = (printed: Texts): boolean => printed.some((text) => text.includes(marks.environment))

/** A listing that `$(…)` takes can be shown from a variable in too many ways to follow, so it counts as shown. */
export const captureEnvironment = (printed: Texts, span: Span, context: Context): void => {
  if (!context.remote && holdsListing(printed) && showsSecrets(context))
    context.walk.observer.hazard("secret variable shown", span)
}

/** What a call prints, if it lists the environment. */
export const listEnvironment = (call: Call, context: Context): Texts | undefined => {
  const { walk, remote, isTaken } = context
  if (remote) return undefined
  if (walk.surroundings.protection?.masksOutput === false && !isTaken && printedByName(call, context).length > 0)
    report(call, context)
  if (!listsAll(call)) return undefined
  noteListing(context)
  if (!isTaken && showsSecrets(context)) report(call, context)
  return [marks.anyText + marks.secret + marks.environment]
}

const keepsOnlyNames = ({ program, args, options }: Call): boolean => {
  const [script = ""] = [...valuesOf(options, "-e"), ...options.operands]
  if (program === "cut") return /^(-d=-f-?1|-f-?1-d=)$/.test(args.join(""))
  if (program === "sed") return /^s(.)=\.\*\$?\1[^&\\]*\1g?$/.test(script) && !has(options, "-n")
  return /awk$/.test(program) && lastValue(options, "-F") === "=" && /^(\/[^/]*\/ ?)?\{ ?print \$1 ?\}$/.test(script)
}

/** Only patterns that mean the same in every dialect, and that cannot be slow. */
const matcherOf = (pattern: string, { program, options }: Call): RegExp | undefined => {
  const isExtended = program !== "grep" || has(options, "-E -P")
  const source = isExtended ? pattern : pattern.replaceAll("\\|", "|")
  const isPlain = /^(\^?[\w=:/ .-]+\$?)(\|\^?[\w=:/ .-]+\$?)*$|^\^?\([\w=|-]+\)[\w=]*$/.test(source)
  return isPlain && (isExtended || !/(?<!\\)[|(]/.test(pattern))
    ? new RegExp(source, has(options, "-i --ignore-case") ? "im" : "m")
    : undefined
}

/** Whether a search of the listing leaves out every one of these. */
const missesAll = (call: Call, secrets: ReadonlyArray<Secret>): boolean => {
  const { options } = call
  const given = valuesOf(options, "-e --regexp")
  const matchers = (given.length > 0 ? given : options.operands.slice(0, 1)).map((each) => matcherOf(each, call))
  const isUnderstood = options.flags.every(([name]) => /^-[iEPevnwxoa]$|^--(ignore-case|regexp|colou?r)$/.test(name))
  if (!isUnderstood || matchers.length === 0 || matchers.includes(undefined)) return false
  const isInverted = has(options, "-v")
  if (isInverted && has(options, "-w -x")) return false
  return secrets.every(({ name, value }) => {
    const isFound = (line: string): boolean => matchers.some((matcher) => matcher?.test(line))
    return isInverted
      ? !value.includes("\n") && isFound(`${name}=${value}`) && isFound(`declare -x ${name}="${value}"`)
      : !isFound(`${name}=${value}\ndeclare -x ${name}="${value}"`)
  })
}

const dropsSecrets = (call: Call, context: Context): boolean => {
  const isSearch = /^(e?grep|rg)$/.test(call.program)
  if (keepsOnlyNames(call) || (isSearch && has(call.options, "-q --quiet -c --count -l"))) return true
  if (context.walk.listing.hasUnknown) return false
  const secrets = [...context.walk.listing.secrets.values()]
  return secrets.length === 0 || (isSearch && missesAll(call, secrets))
}

/** What a program prints, without the listing's mark once no secret is left in it. */
export const followEnvironment = (call: Call, context: Context, printed: Texts): Texts => {
  if (context.remote || !holdsListing(printed)) return printed
  // It may have read its own environment, from /proc.
  noteListing(context)
  if (dropsSecrets(call, context)) return printed.map((text) => text.replaceAll(marks.environment, ""))
  if (!/^(cat|sort|tee|less|more)$/.test(call.program)) context.walk.listing.isFiltered = true
  if (!context.isTaken && showsSecrets(context)) report(call, context)
  return printed
}
