import type { Call } from "../shell/Fact.js"

/** A flag that follows one that we do not know could be that one's value. */
const standsAlone = ({ args }: Call, at: number): boolean =>
  !/^-[^=]*$/.test(args[at - 1] ?? "") || at === args.length - 1

/** Where `-n` is short for `--dry-run`. Elsewhere it is a name, a number or a namespace. */
const hasShortDryRun = /^(restic|borg|borgmatic|rclone|s3cmd|gsutil|cargo)$/

/** These take it in a cluster too, as in `-nv`. */
const clustersDryRun = /^(zfs|zpool|g?make)$/

const dryRun = /^--?(dry[-_]?run|simulate|what-?if|no-?op|pretend|validate-only|generate-cli-skeleton)$/i

/** Whether it only explains itself, or only shows what it would do. */
export const onlyExplains = (call: Call): boolean => {
  const { args, options, program } = call
  if (program === "aws" && args.at(-1) === "help") return true
  if (program === "az" && /^deployment \w+ (what-if|validate)$/.test(args.slice(0, 3).join(" "))) return true
  if (args.at(-1) === "-h" && !args.includes("--") && options.flags.at(-1)?.[2] === args.length - 1) return true
  if (args.some((arg) => /^--no-dry-?run$|^--dry-run=(none|false)$/.test(arg))) return false
  return options.flags.some(
    ([name, value, at]) =>
      (dryRun.test(name) && !/^(false|no|0)$/i.test(value ?? "")) ||
      (name === "-n" && args[at] === name && value === undefined && hasShortDryRun.test(program)) ||
      (name === "-n" && clustersDryRun.test(program) && /^-[nvprRdfsk]+$/.test(args[at] ?? "")) ||
      (/^--?help$/.test(name) && standsAlone(call, at)) ||
      (/^(--version|-V)$/.test(name) && args.length === 1)
  )
}
