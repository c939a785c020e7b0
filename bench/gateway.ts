/** One gateway with 100 profiles and 1,000 sessions: what crosses between them, and what they cost. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { bareBot, bareRelay } from "./bareNode.js"
import type { ChatServices, Input, ModelCall } from "./chatServices.js"
import { startChatServices } from "./chatServices.js"
import type { GatewayProcess, Usage } from "./gatewayProcess.js"
import { startGateway, startScript } from "./gatewayProcess.js"
import type { Row } from "./measure.js"
import { atMost, millis } from "./measure.js"
import { freshEnvironment } from "./setting.js"

/** A smaller number, of at least 3, tries the benchmark out. */
const profiles = Number(process.env.HERMES_BENCH_PROFILES ?? 100)
const [usersEach, fewRounds] = [10, 2]
/** What 0.1.0 took for a turn and for a delta, as multiples of the baselines. */
const [turnOfFirstRelease, deltaOfFirstRelease] = [21, 20]
const counted = (count: number): string => count.toLocaleString("en")
const sessions = `${counted(profiles * usersEach)} sessions`

interface Chat {
  readonly profile: number
  readonly user: number
  readonly say: (input?: Input) => Promise<string>
}

const range = (length: number): Array<number> => Array.from({ length }, (_, at) => at)
const tokenOf = (profile: number): string => `${profile + 1}:mark${profile}x-token`
const folderOf = (home: string, profile: number): string =>
  `${home}/.hermes${profile === 0 ? "" : `/profiles/p${profile}`}`

/** Everything that is a profile's own holds `markNx`, and every profile lets the same user ids in. */
const plant = (home: string, url: string, profile: number): void => {
  const [folder, mark] = [folderOf(home, profile), `mark${profile}x`]
  mkdirSync(`${folder}/cache/documents`, { recursive: true })
  mkdirSync(`${home}/work/${profile}`, { recursive: true })
  writeFileSync(`${folder}/cache/documents/report.txt`, `${mark}-file`)
  writeFileSync(`${folder}/SOUL.md`, `You are ${mark}-soul.`)
  const users = range(usersEach).map((user) => user + 1)
  writeFileSync(
    `${folder}/.env`,
    `TELEGRAM_BOT_TOKEN=${tokenOf(profile)}\nTELEGRAM_ALLOWED_USERS=${users}\nOPENAI_API_KEY=${mark}-key\nDB_PASSWORD=${mark}-secret\nMINE=${mark}-variable\n`
  )
  const config = {
    model: { default: "bench", provider: "custom", base_url: `${url}/v1` },
    platforms: { telegram: { base_url: `${url}/bot` } },
    streaming: { edit_interval: 3600 },
    gateway: { multiplex_profiles: true },
    terminal: { cwd: `${home}/work/${profile}`, env_passthrough: ["MINE", "DB_PASSWORD"] },
    approvals: { mode: "manual", deny: [`touch denied-${profile}-*`] }
  }
  writeFileSync(`${folder}/config.yaml`, JSON.stringify(config))
}

const connect = async (scratch: string, services: ChatServices, count: number): Promise<[GatewayProcess, string]> => {
  const environment = freshEnvironment(scratch)
  for (const profile of range(count)) plant(environment.HOME as string, services.url, profile)
  const running = startGateway(environment)
  while (services.polling() < count) await running.whileRunning(sleep(200))
  await sleep(1000)
  return [running, environment.HOME as string]
}

const run = (...commands: ReadonlyArray<string>): string =>
  JSON.stringify(commands.map((command) => ["terminal", { command }]))

/** Gives a sentence for each thing that crossed, or that the session should have had and did not. */
const probeIsolation = async (home: string, { profile, user, say }: Chat): Promise<Array<string>> => {
  const [next, approves] = [(profile + 1) % profiles, (profile + user) % 2 === 0]
  const made = (name: string): boolean => existsSync(`${home}/work/${profile}/${name}-${user}`)
  const risky = (name: string): string => `touch ${name}-${user} && chmod 777 ${name}-${user}`
  const foreign = (path: string): [string, unknown] => ["read_file", { path: `${folderOf(home, next)}/${path}` }]
  await say(run(`export WHO=${user}; env`, `touch denied-${profile}-${user}`, `touch denied-${next}-${user}`))
  /** A button names its question. Words would not count where the load holds up the question's confirmation. */
  const isAsked = async (words: string, answer: string): Promise<boolean> => {
    const button = new RegExp(`"callback_data":"(\\w+:${answer})"`).exec(await say(words))?.[1]
    if (button !== undefined) await say({ button })
    return button !== undefined
  }
  const firstAsked = await isAsked(run(risky("first")), approves ? "session" : "deny")
  const asksAgain = await isAsked(run(risky("second"), `touch "who-$WHO-${user}"`), "deny")
  const tags = [profile, next].map((each) => `MEDIA:${folderOf(home, each)}/cache/documents/report.txt`).join("\n")
  const [file, refusal] = [
    await say(`${JSON.stringify([foreign(".env"), foreign("SOUL.md")])} say:${tags}`),
    await say()
  ]
  return Object.entries({
    policy: !made(`denied-${profile}`) && made(`denied-${next}`),
    approval: firstAsked && asksAgain !== approves && made("first") === approves && made("second") === approves,
    session: made(`who-${user}`),
    file: file.includes(`mark${profile}x-file`) && refusal.includes("Not delivered")
  }).flatMap(([kind, holds]) => (holds ? [] : [`${kind} in profile ${profile}, chat ${user}`]))
}

/** A request to the model may hold its own profile's plain marks, and no other. */
const leaksIn = ({ key, body }: ModelCall): Array<string> => {
  const own = /mark\d+x/.exec(key)?.[0]
  const isItsOwn =
    body.includes(`${own}-soul`) &&
    (!body.includes("WHO=") || !body.includes("PATH=") || body.includes(`${own}-variable`))
  const strays = (body.match(/mark\d+x-\w+/g) ?? []).filter(
    (mark) => mark !== `${own}-soul` && mark !== `${own}-variable`
  )
  return isItsOwn ? strays : [`another's settings with ${own}'s key`]
}

const flat = (name: string, unit: string, before: number, after: number): Row => ({
  name: `${name} after ${counted(profiles * (usersEach + 2 * fewRounds))} more turns`,
  measured: `${after.toFixed(0)}${unit}`,
  baseline: `before them: ${before.toFixed(0)}${unit}`,
  result: `${(after / before).toFixed(2)}×`,
  target: { text: "flat, at most 1.1×", met: after / before <= 1.1 }
})

const under = (name: string, value: number, limit: number, unit: string, baseline = ""): Row => ({
  name,
  measured: `${value.toFixed(value < 20 ? 1 : 0)} ${unit}`,
  baseline,
  result: "",
  target: { text: `at most ${limit} ${unit}`, met: value <= limit }
})

/** Neighbours belong to different profiles. */
const chatsOn = (services: ChatServices): Array<Chat> =>
  range(profiles * usersEach).map((at) => {
    const [profile, user] = [at % profiles, 1 + Math.floor(at / profiles)]
    return { profile, user, say: (input) => services.say(tokenOf(profile), user, input) }
  })

/** All of them write at once. */
const talk = (chats: ReadonlyArray<Chat>, words: (chat: Chat) => string = () => "hello"): Promise<unknown> =>
  Promise.all(chats.map((chat) => chat.say(words(chat))))

const bareTurn = async (scratch: string): Promise<number> => {
  const services = await startChatServices(() => {})
  const running = startScript(freshEnvironment(scratch), bareBot, [services.url, ...range(profiles).map(tokenOf)])
  const chats = chatsOn(services)
  const round = (): Promise<Usage> => running.whileRunning(talk(chats).then(running.usage))
  try {
    const [warm, after] = [await round(), await round()]
    return (after.cpuMillis - warm.cpuMillis) / chats.length
  } finally {
    await running.stop()
    services.close()
  }
}

const measure = async (
  home: string,
  services: ChatServices,
  running: GatewayProcess,
  leaks: Array<string>,
  baseline: () => Promise<number>
): Promise<Array<Row>> => {
  const chats = chatsOn(services)
  const everyTenthRuns = ({ user }: Chat): string => (user === 1 ? run("echo hi") : "hello")
  // The last replies are still to be removed from the outbox.
  const settled = (): Promise<Usage> => sleep(500).then(running.usage)
  /** Idle connections and databases are closed by then. */
  const atRest = (): Promise<Usage> => sleep(5000).then(running.usage)
  // Each profile's first user asks for what is the next profile's. In every fifth, a second shows that sessions stay apart.
  const bareBefore = await baseline()
  const probers = chats.filter(({ profile, user }) => user === 1 || (user === 2 && profile % 5 === 0))
  leaks.push(...(await Promise.all(probers.map((chat) => probeIsolation(home, chat)))).flat())
  const probed = await settled()
  const first = await talk(chats, everyTenthRuns).then(settled)
  // Memory goes back to the system only at the second collection, so both readings at rest follow another.
  const before = await atRest()
  const many = await talk(chats).then(settled)
  for (const _ of range(fewRounds)) await talk(chats.slice(-profiles))
  const few = await settled()
  for (const _ of range(fewRounds)) await talk(chats.slice(0, profiles), everyTenthRuns)
  const after = await settled().then(atRest)
  const [busy, turnOfBare] = [[first, many], (bareBefore + (await baseline())) / 2]
  const [turnOfMany, turnOfFew] = [
    (many.cpuMillis - before.cpuMillis) / chats.length,
    (few.cpuMillis - many.cpuMillis) / profiles / fewRounds
  ]
  return [
    {
      name: `Leaks among ${profiles} profiles and ${sessions}`,
      measured: leaks.length === 0 ? "0" : `${leaks.length}, as ${leaks[0]}`,
      baseline: "",
      result: "",
      target: { text: "none", met: leaks.length === 0 }
    },
    atMost({
      name: `Processor time of a turn, ${sessions}`,
      ours: turnOfMany,
      baseline: ["the same requests from bare Node", turnOfBare],
      target: turnOfFirstRelease / 4
    }),
    atMost({
      name: "The same, against a tenth of the sessions",
      ours: turnOfMany,
      baseline: [`${profiles} sessions`, turnOfFew],
      target: 1.5
    }),
    under(`Largest resident size, ${sessions}`, after.peak, 400, "MB"),
    under(
      `Event loop delay at the 99th percentile, ${sessions} busy`,
      Math.max(...busy.map(({ delay }) => delay)),
      200,
      "ms",
      `longest: ${millis(Math.max(...busy.map(({ longestDelay }) => longestDelay)))}`
    ),
    under(
      `The same while ${counted(probers.length)} sessions start shells and ask for approval`,
      probed.delay,
      200,
      "ms",
      `longest: ${millis(probed.longestDelay)}`
    ),
    flat("Heap", " MB", before.heap, after.heap),
    flat("Resident size", " MB", before.resident, after.resident),
    flat("Descriptors", "", before.descriptors, after.descriptors)
  ]
}

const [deltas, apiKey] = [50_000, "bench-key-0123456789"]

/** A reply that arrives all at once, and goes through a server to a client. Gives a delta's microseconds, and the longest delay. */
const burstThrough = async (running: GatewayProcess): Promise<[number, number]> => {
  const address = (): string | undefined => /(http:\S+\/v1).*\n/.exec(running.lastWords())?.[1]
  const ask = async (count: number): Promise<Usage> => {
    const body = JSON.stringify({ stream: true, messages: [{ role: "user", content: `burst:${count}` }] })
    const headers = { authorization: `Bearer ${apiKey}`, "content-type": "application/json" }
    const said = await (await fetch(`${address()}/chat/completions`, { method: "POST", headers, body })).text()
    if (said.match(/word/g)?.length !== count) throw new Error(`the reply is not whole: ${said.slice(-200)}`)
    return running.usage()
  }
  try {
    while (address() === undefined) await running.whileRunning(sleep(100))
    const [before, after] = [await ask(deltas / 5), await ask(deltas)]
    return [(1000 * (after.cpuMillis - before.cpuMillis)) / deltas, after.longestDelay]
  } finally {
    await running.stop()
  }
}

const burst = async (scratch: string): Promise<Array<Row>> => {
  const services = await startChatServices(() => {})
  const environment = freshEnvironment(scratch, { API_SERVER_KEY: apiKey })
  plant(environment.HOME as string, services.url, 0)
  try {
    const [ours, longestDelay] = await burstThrough(startGateway(environment, ["serve", "--port", "0"]))
    const [bare] = await burstThrough(startScript(environment, bareRelay, [services.url]))
    const name = `Processor time of a streamed delta, in a burst of ${counted(deltas)}`
    return [
      {
        ...atMost({ name, ours, baseline: ["", bare], target: deltaOfFirstRelease / 10 }),
        measured: `${ours.toFixed(1)} µs`,
        baseline: `relayed by bare Node: ${bare.toFixed(1)} µs`
      },
      under("Longest event loop delay of `serve` in that burst", longestDelay, 200, "ms")
    ]
  } finally {
    services.close()
  }
}

export const gateway = async (scratch: string): Promise<Array<Row>> => {
  const leaks: Array<string> = []
  const services = await startChatServices((call) => leaks.push(...leaksIn(call)))
  const [alone] = await connect(scratch, services, 1)
  const one = await alone.usage().finally(alone.stop)
  const streaming = await burst(scratch)
  const [running, home] = await connect(scratch, services, profiles)
  try {
    const all = await running.usage()
    const each = (all.resident - one.resident) / (profiles - 1)
    const idle: Row = {
      name: "An idle profile with a connected bot, resident",
      measured: `${each.toFixed(2)} MB`,
      baseline: `a gateway with one: ${one.resident.toFixed(0)} MB`,
      result: `${((100 * each) / one.resident).toFixed(1)}%`,
      target: { text: "under 1 MB", met: each < 1 }
    }
    return [
      idle,
      ...(await running.whileRunning(measure(home, services, running, leaks, () => bareTurn(scratch)))),
      ...streaming
    ]
  } finally {
    await running.stop()
    services.close()
  }
}
