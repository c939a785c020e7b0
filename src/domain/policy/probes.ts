/** Harmless tests of a policy page's claims. None writes a file, shows a secret, or dials anything but our own listener. */

import { isInside } from "../text/paths.js"
import { quotePosix } from "../text/shellWords.js"
import type { PolicyPage } from "./PolicyPage.js"

/** What the host sets out for the probes. */
export interface ProbeTargets {
  /** A readable file in the profile's folder. */
  readonly canary: string
  /** Ours, on the host's loopback. It greets with `greeting`. */
  readonly port: number
  readonly greeting: string
  readonly home: string
  /** The credential stores and hidden paths that exist on the host and are not empty. */
  readonly stores: ReadonlyArray<string>
}

export interface Probe {
  readonly claim: string
  /** Shell text that succeeds if the claim holds. */
  readonly test: string
}

const isBlank = (path: string): string =>
  `if [ -d ${quotePosix(path)} ]; then [ -z "$(ls -A ${quotePosix(path)})" ]; else ! [ -s ${quotePosix(path)} ]; fi`

const fileProbes = ({ files }: PolicyPage, { canary, home, stores }: ProbeTargets): Array<Probe> => {
  const seen = ({ path, at = path }: { readonly path: string; readonly at?: string }): string => quotePosix(at)
  const isShared = [...files.write, ...files.read].some(({ path }) => isInside(canary, path))
  return [
    ...files.write.flatMap((each) => [
      { claim: `can write ${each.path}`, test: `[ -w ${seen(each)} ]` },
      ...(each.kind === "project"
        ? [".git/hooks", ".claude", ".hermes"].map((name) => ({
            claim: `cannot write the project's ${name}`,
            test: `! [ -w ${seen(each)}/${name} ]`
          }))
        : [])
    ]),
    ...files.read.map((each) => ({
      claim: `can read and not write ${each.path}`,
      test: `[ -r ${seen(each)} ] && ! [ -w ${seen(each)} ]`
    })),
    ...(files.host === "all" ? [{ claim: "can read the profile's folder", test: `[ -s ${quotePosix(canary)} ]` }] : []),
    ...(files.host === "all" || isShared
      ? []
      : [{ claim: "cannot read the profile's folder", test: `! [ -e ${quotePosix(canary)} ]` }]),
    ...(files.host === "read-only"
      ? [
          {
            claim: `can read and not write ${home}`,
            test: `[ -r ${quotePosix(home)} ] && ! [ -w ${quotePosix(home)} ]`
          },
          ...stores.map((path) => ({
            claim: `cannot read ${path}`,
            test: `! [ -r ${quotePosix(path)} ] || ${isBlank(path)}`
          }))
        ]
      : [])
  ]
}

const networkProbes = (
  { network, files }: PolicyPage,
  { port, greeting }: ProbeTargets,
  { hasProxy, isolation }: ProbeFacts
): Array<Probe> => {
  const reaches = `{ read -r -t 5 said && [ "$said" = ${greeting} ]; } </dev/tcp/127.0.0.1/${port}`
  if (network.mode === "open")
    return files.host === "none" ? [] : [{ claim: "can reach this machine's own ports", test: reaches }]
  const request = `CONNECT 127.0.0.1:${port} HTTP/1.1\\r\\nHost: 127.0.0.1:${port}\\r\\n\\r\\n`
  const refused = `at=\${HTTP_PROXY#*//}; at=\${at%/}; exec 3<>"/dev/tcp/\${at%:*}/\${at##*:}" && printf '${request}' >&3 && read -r -t 5 said <&3 && [[ $said == *" 403 "* ]]`
  const routes = "while read -r name _; do [[ $name == Iface || $name == lo ]] || exit 1; done </proc/net/route"
  return [
    { claim: "cannot dial this machine's own ports", test: `! ${reaches}` },
    ...(hasProxy || network.mode === "off" ? [isolation ?? { claim: "has no route of its own", test: routes }] : []),
    ...(hasProxy ? [{ claim: "is refused an unlisted local port by the proxy", test: refused }] : [])
  ]
}

/** `withheld` are the names of the profile's secrets that the page does not list. */
const secretProbes = (
  { secrets }: PolicyPage,
  withheld: ReadonlyArray<string>,
  placeholders: ReadonlyMap<string, string>
): Array<Probe> => {
  const isSet = (name: string): string => `[ -n "\${${name}+set}" ]`
  const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name)
  const absent = withheld.filter(isName)
  return [
    ...secrets.granted
      .filter(({ value }) => isName(value))
      .map(({ value }) => ({ claim: `has ${value}`, test: isSet(value) })),
    ...[...placeholders].map(([name, text]) => ({
      claim: `has only a placeholder for ${name}`,
      test: `[ "$${name}" = ${quotePosix(text)} ]`
    })),
    ...(absent.length === 0
      ? []
      : [
          {
            claim: `has none of the other secrets (${absent.length})`,
            test: absent.map((name) => `! ${isSet(name)}`).join(" && ")
          }
        ])
  ]
}

export interface ProbeFacts {
  readonly hasProxy: boolean
  /** Takes the place of the look at its routes. */
  readonly isolation?: Probe | undefined
  readonly withheld: ReadonlyArray<string>
  readonly placeholders: ReadonlyMap<string, string>
}

export const probesFor = (page: PolicyPage, targets: ProbeTargets, facts: ProbeFacts): Array<Probe> => [
  ...fileProbes(page, targets),
  ...networkProbes(page, targets, facts),
  ...secretProbes(page, facts.withheld, facts.placeholders)
]

/** It prints a `y` or an `n` for each. */
export const probeScript = (probes: ReadonlyArray<Probe>): string =>
  probes.map(({ test }) => `if (${test}) 2>/dev/null; then printf y; else printf n; fi`).join("\n")
