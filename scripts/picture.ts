/** The guard guide's picture: real commands on a real terminal, drawn as SVG. Only the temp folder's name is replaced. */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"

const commands: ReadonlyArray<string> = [
  `hermes approvals test -- 'grep -rn "rm -rf /" docs'`,
  `hermes approvals test -- 'make && env -S "git push" -f'`,
  "hermes config explain terminal.backend",
  "hermes exec -- 'touch ~/note'"
]

/** What the terminal showed, with its colour codes. `cli` is the built executable. */
export const record = (cli: string): string => {
  // Bubblewrap has a /tmp of its own.
  const base = fs.mkdtempSync("/var/tmp/hermes-picture-")
  try {
    const files = { "home/.hermes/config.yaml": "local", "etc/config.yaml": "bubblewrap" }
    for (const folder of ["home/.hermes", "home/app", "etc", "bin"])
      fs.mkdirSync(`${base}/${folder}`, { recursive: true })
    for (const [path, backend] of Object.entries(files))
      fs.writeFileSync(`${base}/${path}`, `terminal:\n  backend: ${backend}\n`)
    fs.symlinkSync(cli, `${base}/bin/hermes`)
    const env = {
      PATH: `${base}/bin:${process.env.PATH}`,
      HOME: `${base}/home`,
      HERMES_MANAGED_DIR: `${base}/etc`,
      TERM: "xterm"
    }
    const shown = commands.map((command) => {
      const { stdout } = spawnSync("script", ["-qc", command, "/dev/null"], {
        env,
        cwd: `${base}/home/app`,
        encoding: "utf8"
      })
      return `\x1b[36m$\x1b[0m \x1b[1m${command}\x1b[0m\n${stdout.replaceAll("\r", "").trimEnd()}`
    })
    return shown.join("\n\n").replaceAll(`${base}/home`, "/home/me").replaceAll(`${base}/etc`, "/etc/hermes")
  } finally {
    fs.rmSync(base, { recursive: true, force: true })
  }
}

const styles: Readonly<Record<string, string>> = {
  1: 'font-weight="bold" fill="#ffffff"',
  2: 'fill="#8b949e"',
  31: 'fill="#ff7b72"',
  32: 'fill="#7ee787"',
  33: 'fill="#e3b341"',
  36: 'fill="#79c0ff"',
  "4;31": 'fill="#ff7b72" text-decoration="underline"'
}

const drawLine = (line: string): string =>
  line
    .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
    .split("\x1b[")
    .map((part, at) => {
      const [, code = "", text = ""] = at === 0 ? ["", "0", part] : (/^([\d;]*)[mK](.*)/.exec(part) ?? [])
      return styles[code] === undefined ? text : `<tspan ${styles[code]}>${text}</tspan>`
    })
    .join("")

/** A message of ours that is wider than the picture goes on in the next line. */
const wrapped = (line: string): Array<string> =>
  line.startsWith("hermes: ") ? (line.match(/\S.{0,85}(?= |$)/g) ?? []) : [line]

export const draw = (transcript: string): string => {
  const lines = transcript.split("\n").flatMap(wrapped)
  const height = 18 * lines.length + 28
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="${height}" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#c9d1d9">`,
    "<title>hermes in a terminal</title>",
    `<rect width="720" height="${height}" rx="8" fill="#0d1117"/>`,
    ...lines.map((line, at) => `<text x="16" y="${18 * at + 27}" xml:space="preserve">${drawLine(line)}</text>`),
    "</svg>\n"
  ].join("\n")
}
