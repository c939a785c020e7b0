/** What `npm run mutate` changes, below `src/domain`, and the tests, below `test`, that must notice. */
export interface Group {
  /** `file`, or `file#name` for one declaration in a file that is about something else. */
  readonly sources: string
  /** A mutant has a guard switched off, so these must start no process, write no file and dial nothing. Quick ones first. */
  readonly tests: string
}

export const groups: Readonly<Record<string, Group>> = {
  merge: {
    sources: `config/resolve config/ConfigLayer config/Managed config/pins config/closedKeys config/backendNames config/spellings config/references config/plugins
      config/dockerFlagLeaves config/secrets/variables config/settings#shorthands config/settings#firstPart
      config/settings#variableOf config/settings#canonicalKey config/settings#owningKey
      config/settings#isWithin`,
    tests:
      "domain/config/layers domain/config/resolve domain/config/closedKeys domain/sandbox/extraArgs laws/2-pins-win"
  },
  decision: {
    sources: `approvals/decide approvals/ApprovalPolicy approvals/allowlist approvals/deny text/glob
      approvals/spellings agent/reviewer policy/standalone approvals/review policy/judge policy/auditEntryOf
      sandbox/docker/isContained files/questions guard/hookVerdicts policy/grants`,
    tests: `domain/text/glob domain/agent/review domain/approvals/subcommands domain/approvals/policy
      domain/approvals/decide domain/policy/judge`
  },
  path: {
    sources: `files/judgePath files/FilePolicy files/protectedPlaces files/mounts host/agentSettingsPlaces text/paths
      sandbox/credentialPaths shell/Protection host/secretFiles
      host/agentFileKind sandbox/docker/DockerSpec#allMounts`,
    tests: "domain/files/judgePath domain/host/secretFiles"
  },
  address: {
    sources: `web/addresses web/judgeUrl web/WebPolicy web/blocklist config/blocklistEntries web/lookAlike web/redirect
      web/withoutSecrets web/proxyFor web/Outbound`,
    tests: "domain/web/judgeUrl"
  },
  authorization: {
    sources: `gateway/authorize gateway/pairing gateway/identity gateway/platformSettings config/platformNames
      gateway/routes gateway/bots gateway/questions gateway/makeRates serve/apiSettings gateway/email/authentication
      gateway/email/address gateway/email/IncomingMail#headersIn gateway/email/IncomingMail#longestAgeMillis
      gateway/email/IncomingMail#single gateway/email/IncomingMail#whyAmbiguous gateway/email/IncomingMail#readMail`,
    tests: `domain/gateway/pairing domain/gateway/questions domain/gateway/emailSender domain/gateway/api
      domain/gateway/authorize domain/gateway/email`
  }
}
