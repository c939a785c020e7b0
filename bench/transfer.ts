/** 50 MB each way, in a session that is open and as a cold `hermes cp`, and a folder of small files. */
import { randomBytes } from "node:crypto"
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import type { DockerAddress, SshAddress } from "../test/support/servers.js"
import { dockerVariables, sshVariables } from "../test/support/servers.js"
import type { Row } from "./measure.js"
import { atMost, median, race } from "./measure.js"
import { peakOf } from "./memory.js"
import type { Copy } from "./session.js"
import { inSession } from "./session.js"
import type { Environment } from "./setting.js"
import { binDirectory, freshEnvironment, runProgram } from "./setting.js"

const megabyte: number = 1024 * 1024

const runsWithoutTarget = 3

interface Contest {
  readonly backend: string
  readonly environment: Environment
  /** A path in the sandbox. */
  readonly remote: string
  readonly peer: string
  /** The peer's command, and its way to name a path in the sandbox. */
  readonly argv: ReadonlyArray<string>
  readonly prefix: string
  readonly target: number
  /** How often each figure with a target is measured. */
  readonly runs: number
  /** The peer for a folder, and its shell text to copy one to a new path. */
  readonly folders: { readonly peer: string } & Readonly<Record<"in" | "out", (from: string, to: string) => string>>
  /** A command that only streams the bytes into place, with no check. It shows what the transport allows. */
  readonly bare?: Readonly<Record<"in" | "out", string>>
}

/** Each run makes a new folder. */
const smallFiles = async (
  { backend, environment, remote, folders, runs }: Contest,
  copy: Copy
): Promise<Array<Row>> => {
  const [data, back] = [`${environment.HOME}/small`, `${environment.HOME}/small-back`]
  mkdirSync(data)
  for (let at = 0; at < 500; at++) writeFileSync(`${data}/${at}`, randomBytes(2000))
  const rows: Array<Row> = []
  for (const [direction, source, stem] of [
    ["in", data, `${remote}-small`],
    ["out", `${remote}-small-ours0`, back]
  ] as const) {
    const made = { ours: 0, theirs: 0 }
    const { ours, theirs } = await race(runs, {
      ours: () => copy({ direction, source, destination: `${stem}-ours${made.ours++}` }),
      theirs: () => runProgram(["sh", "-c", folders[direction](source, `${stem}-theirs${made.theirs++}`)], environment)
    })
    const name = `500 files of 2 kB ${direction === "in" ? "to" : "from"} ${backend}, in a session`
    rows.push(atMost({ name, ours, baseline: [folders.peer, theirs], target: 2 }))
  }
  if (!readdirSync(data).every((name) => readFileSync(`${data}/${name}`).equals(readFileSync(`${back}-ours0/${name}`))))
    throw new Error(`a small file came back changed from ${backend}`)
  return rows
}

const compare = async (contest: Contest, copy: Copy): Promise<Array<Row>> => {
  const { backend, environment, remote, peer, argv, prefix, target, runs, bare } = contest
  const [data, back] = [`${environment.HOME}/data`, `${environment.HOME}/back`]
  const cp = [`${binDirectory}/hermes.cjs`, "cp"]
  const rows: Array<Row> = []
  const content = randomBytes(50 * megabyte)
  for (const [suffix, length] of [
    ["", content.length],
    [".10", 10 * megabyte],
    [".small", 100_000]
  ] as const)
    writeFileSync(data + suffix, content.subarray(0, length))
  for (const [direction, source, destination] of [
    ["in", data, remote],
    ["out", remote, back]
  ] as const) {
    const ends = (mark: string, suffix = ""): Array<string> =>
      direction === "in"
        ? [source + suffix, mark + destination + suffix]
        : [mark + source + suffix, destination + suffix]
    const { warm, theirs } = await race(runs, {
      theirs: () => runProgram([...argv, ...ends(prefix)], environment),
      warm: () => copy({ direction, source, destination })
    })
    const peaks: Array<number> = []
    const { cold, stream, fixed } = await race(runsWithoutTarget, {
      stream: async () => bare && runProgram(["sh", "-c", bare[direction]], environment),
      fixed: async () => bare && copy({ direction, source: `${source}.small`, destination: `${destination}.small` }),
      cold: async () => peaks.push((await peakOf([...cp, ...ends("sandbox:")], environment)).megabytes)
    })
    const small = (await peakOf([...cp, ...ends("sandbox:", ".10")], environment)).megabytes
    const name = `50 MB ${direction === "in" ? "to" : "from"} ${backend}`
    const large = median(peaks)
    rows.push(
      atMost({ name: `${name}, in a session`, ours: warm, baseline: [peer, theirs], target }),
      atMost({ name: `${name}, cold \`hermes cp\``, ours: cold, baseline: [peer, theirs] }),
      ...(bare === undefined
        ? []
        : [
            atMost({ name: `${name}, a bare stream in its place`, ours: stream, baseline: [peer, theirs] }),
            atMost({ name: `${name}, our cost for just 100 kB`, ours: fixed, baseline: [peer, theirs] })
          ]),
      {
        name: `${name}, memory`,
        measured: `${large.toFixed(0)} MB`,
        baseline: `10 MB: ${small.toFixed(0)} MB`,
        result: `${(large / small).toFixed(2)}×`
      }
    )
  }
  if (!readFileSync(back).equals(readFileSync(data))) throw new Error(`the file came back changed from ${backend}`)
  return [...rows, ...(await smallFiles(contest, copy))]
}

export const transferDocker = (scratch: string, docker: DockerAddress): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch, dockerVariables(docker))
  return inSession(environment, async (run, copy) => {
    const container = (await run("hostname")).trim()
    const bare = {
      in: `docker exec -i ${container} sh -c 'cat >/bare.tmp && mv /bare.tmp /bare' <data`,
      out: `docker exec ${container} cat /data >bare.tmp && mv bare.tmp bare`
    }
    // Outside every mount, where the bytes must really travel.
    return compare(
      {
        backend: "Docker",
        environment,
        remote: "/data",
        peer: "`docker cp`",
        argv: ["docker", "cp"],
        prefix: `${container}:`,
        bare,
        target: 1.3,
        runs: 7,
        folders: {
          peer: "`docker cp`",
          in: (from, to) => `exec docker cp ${from} ${container}:${to}`,
          out: (from, to) => `exec docker cp ${container}:${from} ${to}`
        }
      },
      copy
    )
  })
}

export const transferSsh = (scratch: string, sshd: SshAddress): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch, sshVariables(sshd))
  const options =
    `-F /dev/null -i ${sshd.key} -o Port=${sshd.port} -o UserKnownHostsFile=${environment.HOME}/known_hosts
    -o StrictHostKeyChecking=accept-new -o BatchMode=yes`.split(/\s+/)
  const argv = ["scp", "-q", ...options]
  const ssh = `ssh ${options.join(" ")} ${sshd.user}@127.0.0.1`
  const contest: Contest = {
    backend: "SSH",
    environment,
    remote: `${environment.HOME}/remote`,
    peer: "`scp`",
    argv,
    prefix: `${sshd.user}@127.0.0.1:`,
    target: 2,
    runs: 5,
    folders: {
      peer: "`tar` over `ssh`",
      in: (from, to) => `tar -C ${from} -cf - . | ${ssh} 'mkdir ${to} && tar -C ${to} -xf -'`,
      out: (from, to) => `mkdir ${to} && ${ssh} tar -C ${from} -cf - . | tar -C ${to} -xf -`
    }
  }
  return inSession(environment, (_, copy) => compare(contest, copy))
}
