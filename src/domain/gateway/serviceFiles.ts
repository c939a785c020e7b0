/**
 * The files with which a supervisor runs a gateway, under Hermes Agent's service names. Each starts it again after a
 * failure, and leaves it down after a stop. systemd and s6 also leave it down when its settings rule it out.
 */
import { defaultProfile } from "../host/Profile.js"
import { quotePosix } from "../text/shellWords.js"
import { misconfigured } from "./GatewayRefused.js"

export const supervisors = ["systemd", "launchd", "s6"] as const

export type Supervisor = (typeof supervisors)[number]

export interface Service {
  readonly profile: string
  /** Node and this `hermes`, by absolute paths. */
  readonly program: ReadonlyArray<string>
  readonly variables: Readonly<Record<string, string>>
  /** For a supervisor that runs as root. Absent means the supervisor's own user. */
  readonly user: string | undefined
  readonly stopSeconds: number
  readonly errorLog: string
}

export interface ServiceFile {
  /** From the supervisor's directory. */
  readonly path: string
  readonly text: string
  readonly mode: number
}

/** It tells our files from Hermes Agent's, and from a person's. */
export const signature = "Written by `hermes gateway`, which may write it again."

const argvOf = ({ program, profile }: Service): Array<string> => [...program, "-p", profile, "gateway", "run"]

const variablesOf = ({ variables }: Service): Array<[string, string]> =>
  Object.entries({ ...variables, HERMES_SUPERVISED_CHILD: "1" })

const suffixOf = (profile: string): string => (profile === defaultProfile ? "" : `-${profile}`)

export const serviceName = (supervisor: Supervisor, profile: string): string =>
  ({
    systemd: `hermes-gateway${suffixOf(profile)}.service`,
    launchd: `ai.hermes.gateway${suffixOf(profile)}`,
    s6: `gateway-${profile}`
  })[supervisor]

const forSystemd = (text: string): string =>
  `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r").replaceAll("%", "%%")}"`

const unit = (service: Service): string => {
  const [program = "", ...rest] = argvOf(service).map(forSystemd)
  return `# ${signature}
[Unit]
Description=hermes gateway (${service.profile})
After=network-online.target
Wants=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=${[program, ...rest.map((word) => word.replaceAll("$", "$$$$"))].join(" ")}
ExecReload=/bin/sh -c 'kill -HUP "$$MAINPID"'
${variablesOf(service)
  .map(([name, value]) => `Environment=${forSystemd(`${name}=${value}`)}`)
  .concat(service.user === undefined ? [] : [`User=${service.user}`])
  .join("\n")}
Restart=on-failure
RestartSec=5
RestartPreventExitStatus=${misconfigured}
KillMode=mixed
TimeoutStopSec=${service.stopSeconds}

[Install]
WantedBy=${service.user === undefined ? "default" : "multi-user"}.target
`
}

const xmlString = (text: string): string =>
  `<string>${text.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`

const plist = (service: Service): string => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${signature} -->
<plist version="1.0">
<dict>
  <key>Label</key>${xmlString(serviceName("launchd", service.profile))}
  <key>ProgramArguments</key><array>${argvOf(service).map(xmlString).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>
${variablesOf(service)
  .map(([name, value]) => `    <key>${name}</key>${xmlString(value)}`)
  .join("\n")}
  </dict>${service.user === undefined ? "" : `\n  <key>UserName</key>${xmlString(service.user)}`}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>${service.stopSeconds}</integer>
  <key>StandardErrorPath</key>${xmlString(service.errorLog)}
</dict>
</plist>
`

const script = (lines: ReadonlyArray<string>): string => ["#!/bin/sh", `# ${signature}`, ...lines, ""].join("\n")

export const filesFor = (supervisor: Supervisor, service: Service): Array<ServiceFile> => {
  const name = serviceName(supervisor, service.profile)
  if (supervisor === "systemd") return [{ path: name, text: unit(service), mode: 0o644 }]
  if (supervisor === "launchd") return [{ path: `${name}.plist`, text: plist(service), mode: 0o644 }]
  const argv = [...(service.user === undefined ? [] : ["s6-setuidgid", service.user]), ...argvOf(service)]
  const exports = variablesOf(service).map(([variable, value]) => `export ${variable}=${quotePosix(value)}`)
  // To s6, a `finish` that ends with 125 means that the service stays down.
  const finish = script([`case $1 in 0 | ${misconfigured}) exit 125 ;; esac`])
  return [
    { path: `${name}/finish`, text: finish, mode: 0o755 },
    { path: `${name}/run`, text: script([...exports, `exec ${argv.map(quotePosix).join(" ")}`]), mode: 0o755 }
  ]
}

/** What a person types next. `hermes` itself never calls a supervisor. */
export const startCommand = (supervisor: Supervisor, { profile, user }: Service, directory: string): string => {
  const name = serviceName(supervisor, profile)
  const systemctl = user === undefined ? "systemctl --user" : "systemctl"
  return {
    systemd: `${systemctl} daemon-reload && ${systemctl} enable --now ${name}`,
    launchd: `launchctl bootstrap ${user === undefined ? "gui/$(id -u)" : "system"} ${quotePosix(`${directory}/${name}.plist`)}`,
    s6: `s6-svscanctl -a ${quotePosix(directory)}`
  }[supervisor]
}
