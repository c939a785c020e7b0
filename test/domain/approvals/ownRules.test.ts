import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import { decide } from "../../../src/domain/approvals/decide.js"
import { nothingTyped, planInput } from "../../../src/domain/approvals/jobInput.js"
import { noApprovals } from "../../../src/domain/policy/judge.js"
import { around, judgeWith } from "../../support/judge.js"
import { resolveFrom, savedAs } from "../../support/resolution.js"

const rule = (more = {}) => ({ id: "a", command: "ship release", verdict: "ask", reason: "Why.", ...more })
const withRules = (...rules) => ({ approvals: { rules } })

const matching = (more, commands) => {
  const judge = judgeWith({ config: withRules(rule(more)), shell: { HOME: "/home/dev" } })
  return commands.filter((command) => judge(command).concerns.some(({ rule }) => rule === "a"))
}

describe("a rule of one's own", () => {
  it.each([
    [
      { command: "npm publish" },
      [
        "npm publish --access public",
        "/usr/bin/NPM pub'lish'",
        "npm --registry https://a.test publish",
        "npm -w a publish",
        "sudo env A=1 bash -c 'ls; npm publish'",
        "verb=publish; npm $verb",
        'npm "$(cat verb)"',
        "ssh host npm publish",
        `python3 -c "import os; os.system('npm publish')"`
      ],
      ["npm view publish", "npm run publish", "echo npm publish", "npm publish --dry-run", "npm publish --help", "npm"]
    ],
    [{ command: "./deploy.sh" }, ["scripts/deploy.sh now", "time ./deploy.sh"], ["cat deploy.sh"]],
    [
      { command: "./deploy.sh prod" },
      ["bash deploy.sh prod", "sh -e ./deploy.sh prod"],
      ["bash deploy.sh test", "bash -n deploy.sh prod"]
    ],
    [
      { command: "python3 manage.py migrate" },
      ["python ./manage.py migrate a", "./manage.py migrate"],
      ["python manage.py test migrate"]
    ],
    [
      { command: "make deploy" },
      ["make build deploy", "make ENV=prod deploy"],
      ["make build", "make TARGET=deploy", "make -n deploy"]
    ],
    [{ command: "npm run ship" }, ["npm run-script ship"], ["npm ship", "npm run test ship"]],
    [{ command: "yarn run ship" }, ["yarn ship", "yarn --cwd a ship"], ["yarn add ship"]],
    [{ command: "pnpm ship" }, ["pnpm run ship"], ["pnpm run test"]],
    [{ command: "cargo publish" }, ["cargo +nightly publish"], ["cargo +nightly test"]],
    [
      { command: "git push", flags: ["-f", "--force", "--tags"] },
      ["git push -uf", "git -C a push origin main --force", "git push --tag"],
      ["git push", "git push --force-with-lease", "git commit -m push -f", "git push -o --force"]
    ],
    [
      { command: "tofu apply", flags: ["--auto-approve"] },
      ["tofu apply -auto-approve"],
      ["tofu apply -auto-approve=false"]
    ],
    [
      { command: "ship", flags: ["--env=prod"] },
      ["ship --env prod", "ship a --env=prod"],
      ["ship --env test", "ship prod"]
    ],
    [{ command: "npm run deploy", flags: ["--prod"] }, ["npm run deploy -- --prod"], ["npm run deploy"]],
    [
      { command: "terraform apply", in: "**/prod/**" },
      [
        "cd prod && terraform apply",
        "cd infra/prod/db; terraform apply",
        "terraform -chdir=prod apply",
        "env -C /srv/prod terraform apply",
        'cd "$(cat where)" && terraform apply'
      ],
      [
        "terraform apply",
        "cd production && terraform apply",
        "cd prod/.. && terraform apply",
        "cd prod; terraform plan"
      ]
    ],
    [{ command: "ship", in: "~/live" }, ["cd ~/live/a; ship"], ["cd /live; ship", "cd ~/a/live; ship"]],
    [{ command: "ship", in: "envs/*/db" }, ["cd a/envs/b/db; ship"], ["cd envs/b/c/db; ship"]]
  ])("%j matches the calls that it names", (more, match, noMatch) => {
    expect(matching(more, [...match, ...noMatch])).toEqual(match)
  })

  it("is a finding under its id, with its reason made printable and its line", () => {
    const config =
      'approvals:\n  rules:\n    - {id: b, command: b, verdict: ask, reason: b}\n    - id: a\n      command: ship\n      verdict: BLOCK\n      reason: "One\\n  line.\\e[2J"\n'
    expect(judgeWith({ config })("ls; ship it")).toMatchObject({
      verdict: "block",
      by: "own_rule",
      open: [{ rule: "a", reason: "One line.\\u001b[2J", start: 4, end: 11, source: { layer: "config", line: 4 } }]
    })
  })

  const lifts = {
    "mode: off": { config: { approvals: { mode: "off" } } },
    YOLO: { yolo: true },
    "an allowlist entry": { config: { command_allowlist: ["ship *", "a", "managed rule a"] } }
  }

  it.each(Object.entries(lifts))(
    "that asks gives way to %s, unless it is the administrator's",
    (_, { config, yolo }) => {
      const own = (verdict) => ({ ...config, approvals: { ...config?.approvals, rules: [rule({ verdict })] } })
      expect(judgeWith({ config: own("ask"), yolo })("ship release").verdict).toBe("allow")
      expect(judgeWith({ config: own("block"), yolo })("ship release").verdict).toBe("block")
      expect(judgeWith({ config: own("ask"), managedConfig: withRules(rule()), yolo })("ship release")).toMatchObject({
        verdict: "ask",
        needsPerson: true,
        open: [{ key: "managed rule a" }]
      })
    }
  )

  it("asks in a container, where built-in rules do not", () => {
    const judge = judgeWith({ config: { terminal: { backend: "docker" }, ...withRules(rule()) } })
    expect(judge("chmod 777 a").by).toBe("container")
    expect(judge("chmod 777 a; ship release")).toMatchObject({ verdict: "ask", open: [{ rule: "a" }] })
  })

  it("shares no approval with another rule of the same id", () => {
    const config = withRules(rule({ id: "permission.world-writable" }))
    const open = (grant) =>
      judgeWith({ config, grants: [grant] })("ship release; chmod 777 a").open.map(({ key }) => key)
    expect(open("permission.world-writable")).toEqual(["profile rule permission.world-writable"])
    expect(open("profile rule permission.world-writable")).toEqual(["world/other-writable permissions"])
  })

  it.each(Object.entries(savedAs))("is read from %s", (_, save) => {
    const config = save("approvals:\n  rules:\n  - id: a\n    command: ship\n    verdict: block\n    reason: Déjà.\n")
    expect(resolveFrom({ config }).settings["approvals.rules"]).toEqual([
      { id: "a", command: "ship", verdict: "block", reason: "Déjà." }
    ])
  })

  it.each([
    [[rule({ verdict: "allow" })], "in rule 'a', verdict must be ask or block"],
    [[rule({ reason: undefined })], "reason is missing"],
    [[rule({ reason: "a".repeat(501) })], "limit of 500 characters"],
    [[rule({ flag: ["-f"] })], "'flag' is not a key here. Did you mean 'flags'?"],
    [[rule({ flags: ["force"] })], "flags must be single flags"],
    [[rule({ command: "git push --force" })], "Move it to `flags`"],
    [[rule({ command: "npm *" })], "use approvals.deny"],
    [[rule({ command: ["a", "b"] })], "command must be text"],
    [[rule({ command: "npm publish, npm unpublish" })], "write two rules"],
    [[rule({ command: "“npm publish”" })], "holds a curly quote"],
    [[rule({ in: "prod\u200b" })], "invisible character"],
    [[rule({ in: "{a,b}" })], "write two rules"],
    [[rule({ id: "a b" })], "in a rule, id must be"],
    [[rule(), rule()], "the id 'a' is also on line 1"],
    [["npm publish"], "must be a list of rules"],
    [rule(), "must be a list of rules"]
  ])("that is written as %j makes the policy unavailable", (rules, message) => {
    for (const file of ["config", "managedConfig"])
      expect(resolveFrom({ [file]: JSON.stringify({ approvals: { rules } }) }).unavailable.message).toContain(message)
  })

  it("may be one of 5,000, and no more", () => {
    const many = Array.from({ length: 5001 }, (_, at) => rule({ id: `r${at}`, command: `ship v${at}` }))
    expect(judgeWith({ config: withRules(...many.slice(1)) })("ship v5000").open).toMatchObject([{ rule: "r5000" }])
    expect(resolveFrom({ config: JSON.stringify(withRules(...many)) }).problems[0]).toContain("limit of 5,000")
  })
})

describe("text for a job", () => {
  const { approvals } = resolveFrom({ config: JSON.stringify(withRules(rule())) })
  const verdicts = (job, ...writes) => {
    let typed = nothingTyped
    return writes.map((data) => {
      const plan = Either.getOrThrow(planInput(job, typed, data, around, approvals.deny))
      typed = plan.typed
      return plan.subject?.weigh(around, (analysis) => decide(analysis, approvals, noApprovals)).verdict
    })
  }

  it("meets one's own rules once, in a shell and in an interpreter", () => {
    expect(verdicts("bash", "cd a; ship release\n", "ls\n")).toEqual(["ask", "allow"])
    expect(verdicts("python3", "print(1)\n", "import os; os.system('ship release')\n")).toEqual([undefined, "ask"])
  })
})
