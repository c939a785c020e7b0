/** The flags of `docker run` that `terminal.docker_extra_args` may hold, and how each is read. */
import * as Either from "effect/Either"
import { parseSize } from "../text/size.js"
import { parseVolume } from "./Volume.js"

interface Declaration<A> {
  readonly aliases?: ReadonlyArray<string>
  /** Completes "takes …". */
  readonly takes: string
  /** A switch needs no value. */
  readonly isSwitch?: boolean
  /** `undefined` means that the text is not valid. */
  readonly read: (text: string) => A | undefined
}

export interface Ulimit {
  readonly name: string
  readonly soft: number
  readonly hard: number
}

/** A count of -1 means all. */
export type Gpus = { readonly count: number } | { readonly devices: ReadonlyArray<string> }

const matching =
  (shape: RegExp) =>
  (text: string): string | undefined =>
    shape.test(text) ? text : undefined

const numeric =
  (shape: RegExp) =>
  (text: string): number | undefined =>
    shape.test(text) ? Number(text) : undefined

const pair =
  (shape: RegExp) =>
  (text: string): { readonly name: string; readonly value: string | undefined } | undefined => {
    const [, name, value] = shape.exec(text) ?? []
    return name === undefined ? undefined : { name, value }
  }

const readUlimit = (text: string): Ulimit | undefined => {
  const [, name, soft, hard = soft] = /^([a-z]+)=(-1|\d{1,15})(?::(-1|\d{1,15}))?$/.exec(text) ?? []
  return name === undefined ? undefined : { name, soft: Number(soft), hard: Number(hard) }
}

/** Docker reads this value as CSV, so people put a list of devices in double quotes. */
const readGpus = (text: string): Gpus | undefined => {
  const [, count, devices] = /^"?(?:(?:count=)?(all|\d{1,4})|device=([\w:-]+(?:,[\w:-]+)*))"?$/.exec(text) ?? []
  if (devices !== undefined) return { devices: devices.split(",") }
  return count === undefined ? undefined : { count: count === "all" ? -1 : Number(count) }
}

const declarations = {
  "--add-host": {
    takes: "name:address",
    read: (text) =>
      matching(/^[\w.-]+[:=](host-gateway|\[?[\da-f.:]+\]?)$/i)(text)
        ?.replace("=", ":")
        .replace(/[[\]]/g, "")
  },
  "--cap-drop": {
    takes: "a capability, such as CHOWN",
    read: (text) => matching(/^[A-Z_]+$/)(text.toUpperCase().replace(/^CAP_/, ""))
  },
  "--cpus": { takes: "a number, such as 1.5", read: numeric(/^(\d{1,6}(\.\d*)?|\.\d+)$/) },
  "--dns": { takes: "an IP address", read: matching(/^(\d+(\.\d+){3}|[\da-f]*:[\da-f.:]+)$/i) },
  "--env": { aliases: ["-e"], takes: "NAME=value or NAME", read: pair(/^([A-Za-z_]\w*)(?:=(.*))?$/s) },
  "--gpus": { takes: "all, a count, or device=0,1", read: readGpus },
  "--hostname": { aliases: ["-h"], takes: "a host name", read: matching(/^\w[\w.-]*$/) },
  "--label": {
    aliases: ["-l"],
    takes: "name=value, with a name that does not start with hermes",
    read: pair(/^(?!hermes)([^=\s]+)(?:=(.*))?$/s)
  },
  "--memory": { aliases: ["-m"], takes: "a size such as 512m or 1g", read: parseSize },
  "--network": { aliases: ["--net"], takes: "none, bridge, host or a network's name", read: matching(/^\w[\w.-]*$/) },
  "--pids-limit": { takes: "a whole number", read: numeric(/^(-1|\d{1,9})$/) },
  "--platform": { takes: "a platform such as linux/amd64", read: matching(/^\w+(\/[\w.-]+){0,2}$/) },
  "--read-only": {
    isSwitch: true,
    takes: "no value, true or false",
    read: (text) => (/^(true|false)$/.test(text) ? text === "true" : undefined)
  },
  "--shm-size": {
    takes: "a size such as 512m or 1g",
    read: (text) => (parseSize(text) === undefined ? undefined : text)
  },
  "--tmpfs": { takes: "/path or /path:options", read: pair(/^(\/[^:]*)(?::(.*))?$/) },
  "--ulimit": { takes: "name=soft or name=soft:hard", read: readUlimit },
  "--user": { aliases: ["-u"], takes: "user or user:group", read: matching(/^\w[\w.-]*(:\w[\w.-]*)?$/) },
  "--volume": { aliases: ["-v"], takes: "host:container[:options]", read: parseVolume }
} satisfies Record<string, Declaration<unknown>>

export type DockerFlagName = keyof typeof declarations

type ValueOf<Name extends DockerFlagName> = NonNullable<ReturnType<(typeof declarations)[Name]["read"]>>

/** One flag, by its long name. */
export type DockerFlag = {
  [Name in DockerFlagName]: { readonly name: Name; readonly value: ValueOf<Name> }
}[DockerFlagName]

const dockerFlagNames = Object.keys(declarations) as ReadonlyArray<DockerFlagName>

const declarationOf = (name: DockerFlagName): Declaration<unknown> => declarations[name]

/** `--flag`, `--flag=value`, `--flag value` in one item, or `-fvalue`. */
const flagShape: RegExp = /^\s*(?:(--[\w-]+)(?:(?:=|\s+)(.*))?|(-[A-Za-z])(?:(?:=|\s*)(.+))?)$/s

/** The flags in order, or what is wrong with them. That never quotes a value, which may be a secret. */
export const parseDockerFlags = (items: ReadonlyArray<string>): Either.Either<Array<DockerFlag>, string> => {
  const flags: Array<DockerFlag> = []
  for (let index = 0; index < items.length; index++) {
    const [, long, afterLong, short, afterShort] = flagShape.exec(items[index] ?? "") ?? []
    const written = long ?? short
    if (written === undefined) return Either.left(`item ${index + 1} is not a flag or a flag's value. Remove it.`)
    const name = dockerFlagNames.find((each) => each === written || declarationOf(each).aliases?.includes(written))
    if (name === undefined)
      return Either.left(`${written} is not supported. Remove it. These are: ${dockerFlagNames.join(", ")}.`)
    const { isSwitch, read, takes } = declarationOf(name)
    const text = afterLong ?? afterShort ?? (isSwitch === true ? "true" : items[++index])
    const value = text === undefined ? undefined : read(text)
    if (value === undefined) return Either.left(`${written} takes ${takes}. Correct it.`)
    flags.push({ name, value } as DockerFlag)
  }
  return Either.right(flags)
}

export const valuesOf = <Name extends DockerFlagName>(
  flags: ReadonlyArray<DockerFlag>,
  name: Name
): Array<ValueOf<Name>> => flags.filter((flag) => flag.name === name).map(({ value }) => value as ValueOf<Name>)
