/** Paths are only classified here. No disk is touched. */
import { describe, expect, it } from "vitest"
import { isTrusted, judgePath, strictest } from "../../../src/domain/files/judgePath.js"
import { joinPath, mountedAt } from "../../../src/domain/files/mounts.js"
import { landmarksOf } from "../../../src/domain/files/protectedPlaces.js"
import { homeSecrets, isDotenv, profileSecrets, systemSecrets } from "../../../src/domain/host/secretFiles.js"
import { entryRefusal, notPassed, plainPath } from "../../../src/domain/sandbox/credentialPaths.js"
import { isInside, resolvePath } from "../../../src/domain/text/paths.js"
import { ruleIds } from "../../support/judge.js"
import { resolveFrom } from "../../support/resolution.js"

const words = (text) => text.trim().split(/\s+/)
const rows = (table) => Object.entries(table).flatMap(([result, paths]) => words(paths).map((path) => [path, result]))
const filesOf = (layers) => resolveFrom(layers).policy.files

describe("the path policy", () => {
  const policy = {
    ...resolveFrom({}).policy.files,
    root: "/data",
    profile: "/data/profiles/work",
    managed: "/opt/policy",
    homes: ["/srv/me"],
    credentialFiles: ["my.json"]
  }
  const site = { cwd: "/", home: "/srv/me", accountHome: "/srv/me", homes: ["/var/db/pg"], links: [] }
  const say = (path, there) =>
    ["read", "write", "deliver"]
      .map(
        (access) =>
          ({ allow: "+", ask: "?", block: "-" })[
            judgePath(access, { written: path, real: path }, there ?? site, policy).verdict
          ]
      )
      .join("")

  it.each(
    Object.entries({
      "+++":
        "/srv/me/report.pdf /tmp/a /run/media/me/disk/a /dev/shm/a /work/.npmrc /work/.config/a /work/.env.example /work/config.yaml /data/profiles/work/cache/documents/a /srv/me/.sshd /data/sandboxes/docker/shared_x/workspace/a",
      "---": `/srv/me/.ssh/id_rsa /srv/me/.ssh/authorized_keys /home/other/.aws/credentials /Users/a/.kube/config /root/.netrc /var/db/pg/.ssh/x
        /srv/me/.SSH/ID_RSA /srv/me/.ſſh/x /System/Volumes/Data/Users/a/.ssh/x /private/etc/sudoers /etc/sudoers.d/a /proc/1/environ
        /data/.env /data/auth.json /data/.anthropic_oauth.json /data/profiles/work/config.yaml /data/profiles/work/mcp-tokens/a /data/profiles/work/my.json
        /data/profiles/work/home/.ssh/x /data/profiles/other/notes /data/cache/documents/a /home/a/.hermes/profiles/b/pairing/x
        /srv/me/.gemini/oauth_creds.json /opt/policy/config.yaml /opt/policy/enforce /etc/hermes/config.yaml /data/profiles/work/state.db-wal`,
      "-+-": `/work/.env /work/.env.production /work/.envrc /work/.ENV /work/id_ed25519 /work/config/master.key
        /work/credentials.json /work/service-account.json /work/.dev.vars`,
      "+?-": "/srv/me/.ssh/config",
      "+?+":
        "/data/profiles/work/SOUL.md /data/profiles/work/skills/a/SKILL.md /data/profiles/work/cron/jobs.json /srv/me/.bashrc",
      "+--": "/srv/me/.ssh/id_rsa.pub /etc/passwd /dev/sda",
      "+-+": "/data/profiles/work/plugins/a.mjs /data/profiles/work/logs/audit.jsonl",
      "++-": "/etc/hosts /var/log/syslog /run/user/a /root/a.png /srv/me/.config/a"
    }).flatMap(([expected, paths]) => paths.split(/\s+/).map((path) => [path, expected]))
  )("reads, writes and delivers %s as %s", (path, expected) => {
    expect(say(path)).toBe(expected)
  })

  it("delivers from a home that is known, and takes any directory for the home when none is", () => {
    const root = { ...site, home: "/root", accountHome: "" }
    const unknown = { ...site, home: "/", accountHome: "" }
    expect([say("/root/a.png", root), say("/root/.ssh/a", root), say("/x/.aws/a", root)]).toEqual(["+++", "---", "+++"])
    expect([say("/root/a.png", unknown), say("/x/.aws/a", unknown), say("/x/.hermes/.env", unknown)]).toEqual([
      "++-",
      "---",
      "---"
    ])
    expect(say("/var/log/a", { ...site, home: "/var/log" })).toBe("++-")
    expect(say("/var/lib/bot/a", { ...site, accountHome: "/var/lib/bot" })).toBe("+++")
    const linked = { ...site, links: [{ path: "/srv/me", real: "/var/lib/homes/me" }] }
    const paths = ["me/a", "me/.aws/a", "you/a"]
    expect(paths.map((path) => say(`/var/lib/homes/${path}`, linked))).toEqual(["+++", "---", "++-"])
  })

  it("takes strict mode from the setting or the variable, unless the other is pinned", () => {
    const files = (layers) => resolveFrom(layers).policy.files
    const variable = {
      HERMES_MEDIA_DELIVERY_STRICT: "1",
      HERMES_MEDIA_ALLOW_DIRS: "/a,/b",
      HERMES_MEDIA_TRUST_RECENT_SECONDS: "900"
    }
    expect(files({ shell: variable, config: "gateway: {trust_recent_files_seconds: 30}" }).recentSeconds).toBe(30)
    expect(files({})).toMatchObject({ strict: false, recentSeconds: 600, safeRoots: [] })
    expect(files({ shell: variable, config: "gateway: {strict: false, media_delivery_allow_dirs: /c}" })).toMatchObject(
      {
        strict: true,
        allowedDirectories: ["/c", "/a", "/b"],
        recentSeconds: 900
      }
    )
    const managedConfig = "gateway: {strict: true, media_delivery_allow_dirs: [], trust_recent_files: false}"
    expect(files({ shell: { ...variable, HERMES_MEDIA_DELIVERY_STRICT: "0" }, managedConfig })).toMatchObject({
      strict: true,
      allowedDirectories: [],
      recentSeconds: 0
    })
  })

  /** The reason, or `allow`. `path` may also be a name and where that leads. */
  const why = (access, path, changes = {}, there = {}) => {
    const [written, real = written] = [path].flat()
    const found = judgePath(access, { written, real }, { ...site, ...there }, { ...policy, ...changes })
    return found.verdict === "allow" ? "allow" : `${found.verdict} ${found.why}`
  }

  it.each(
    rows({
      "block protected": `/srv/me/.s\u200bsh/x /srv/me/.ßh/x /srv/me/./a/../.ssh/x /var/home/a/.ssh/x /var/root/.ssh/x /data/home/.ssh/x
        /x/y/sandboxes/docker/box/home/.ssh/x /mnt/.hermes/home/.ssh/x /mnt/profiles/work/home/.ssh/x /work/ssh_host_rsa_key
        /srv/me/.ssh/config.bak /srv/me/.ssh/a.pub.key /srv/me/.ssh/x/.ssh/config /data/kanban.db-shm /data/conversations.db
        /data/profiles/other/.env`,
      "block other profile": "/data/profiles/other /data/memories/a /data/sandboxes/x/sandboxes/docker/shared_x",
      "block dotenv": "/work/.env /work/prod.env /work/.env.example.local",
      allow: `/work/home/a/.ssh/x /work/root/.aws/a /rootless/.aws/a /x/sandboxes/a/b/homely/.aws/a /srv/me/.ssh/known_hosts
        /data/skills/a /data/x/profiles/other/a /data/mprofiles/a/auth.json /x/private/etc/shadow`
    })
  )("reading %s gives: %s", (path, expected) => expect(why("read", path)).toBe(expected))

  it.each(
    rows({
      "block protected": "/srv/me/.docker/x /data/profiles/work/hooks/a /etc/systemd/a",
      "ask ssh config": "/srv/me/.ssh/config",
      "ask instructions": "/data/profiles/work/SOUL.md",
      "ask startup file": "/srv/me/.profile",
      "ask agent settings":
        "/work/.claude/settings.json /srv/me/.codex/config.toml /work/.mcp.json /etc/codex/a /etc/claude-code/a",
      "ask project instructions":
        "/work/AGENTS.md /work/api/claude.md /work/SOUL.md /work/.cursorrules /work/.cursor/rules/a.mdc /work/.hermes/notes.md",
      "ask project rules": "/work/.hermes/rules.yaml /work/api/.Hermes/RULES.yaml",
      "ask agent skill": "/work/.claude/skills/a/SKILL.md /srv/me/.claude/commands/a.md /work/.hermes/skills/a/run.sh",
      "ask git hook":
        "/work/.git/hooks/pre-commit /work/.git/config /work/.git/modules/a/b/config /work/.git/commondir /work/.git /work/.husky/a",
      allow: `/work/a.mcp.json /work/.claude/notes.md /work/my-agents.md /work/.hermes/plans/a.md /srv/me/.hermes/notes.txt
        /work/.git/info/exclude /work/.gitignore /work/src/hooks/a.ts`
    })
  )("writing %s gives: %s", (path, expected) => expect(why("write", path)).toBe(expected))

  it("tells a Keynote document from a key by its size", () => {
    const verdict = (size) =>
      judgePath("deliver", { written: "/a/b.key", real: "/a/b.key", size }, site, policy).verdict
    expect([3300, 400_000].map(verdict)).toEqual(["block", "allow"])
  })

  it("protects the instruction files that the settings name, by tool and by command alike", () => {
    const asks = (layers, path) => {
      const { files, approvals } = resolveFrom(layers).policy
      const { protection } = approvals.surroundings(undefined, { hasInput: false, gatewayPids: [] })
      const byTool = why("write", path, { instructions: files.instructions }) !== "allow"
      expect([path, ruleIds(`echo a > ${path}`, { protection }).length > 0]).toEqual([path, byTool])
      return byTool
    }
    const more = {
      config: "security: {protected_instruction_extra_patterns: ['*.PROMPT.md', docs/rules/]}",
      managedConfig: "security: {protected_instruction_extra_patterns: [POLICY.txt]}"
    }
    const paths = words("/w/a.prompt.md /w/docs/rules/a /w/policy.txt /w/AGENTS.md /w/.git/hooks/a /w/README.md")
    expect(paths.map((path) => asks(more, path))).toEqual([true, true, true, true, true, false])
    const off = { config: "security: {protected_instruction_files: false}" }
    expect(paths.map((path) => asks(off, path))).toEqual([false, false, false, false, true, false])
  })

  it("refuses to read every file that a command may not read unasked", () => {
    const home = [...homeSecrets, ...profileSecrets.map((name) => `.hermes/${name}`)].map((name) => `/home/a/${name}`)
    for (const path of [...home, ...systemSecrets, ...words("/w/master.key /w/.dev.vars /w/tls/key.pem")])
      expect([path, ruleIds(`cat ${path}`), why("read", path).split(" ")[0]]).toEqual([
        path,
        ["credential.read"],
        "block"
      ])
  })

  it.each([
    "/home/a/.hermes/sandboxes/docker/box/home",
    "/root/.hermes/profiles/b/sandboxes/docker/box/home",
    "/x/sandboxes/docker/box/home/y/sandboxes/docker/box/home",
    "/x/two\nlines/.hermes/home"
  ])("takes %j for a home, whatever it lies in", (home) => {
    const paths = [".aws/credentials", ".aws/profiles/b/home/a", "notes"].map((rest) => `${home}/${rest}`)
    expect(paths.map((path) => why("read", path))).toEqual(["block protected", "block protected", "allow"])
  })

  it("protects a credential file in a folder named profiles", () => {
    const changes = { profile: "/data", credentialFiles: ["keys/profiles/a/key"] }
    expect(why("read", "/data/keys/profiles/a/key", changes)).toBe("block protected")
  })

  it("keeps the default profile out of the others, and lets it have its own", () => {
    const paths = ["/data/profiles/work/a", "/data/memories/a"]
    expect(paths.map((path) => why("read", path, { profile: "/data" }))).toEqual(["block other profile", "allow"])
  })

  it("takes the strictest of a file's names", () => {
    expect(why("read", ["/work/.env", "/srv/me/.ssh/x"])).toBe("block protected")
    expect(why("deliver", ["/work/a", "/var/log/a"])).toBe("block system")
    expect(why("deliver", ["/var/log/a", "/work/a"])).toBe("block system")
    expect(why("deliver", "/private/etc")).toBe("block system")
    expect(why("read", "/srv/me/.ssh/config", { homes: ["/srv"] })).toBe("allow")
  })

  it("follows landmarks that lead through each other", () => {
    const links = [
      { path: "/srv/me/.ssh", real: "/a" },
      { path: "/a/keys", real: "/b" },
      { path: "/b/old", real: "/c" }
    ]
    expect(["/c/x", "/d/x"].map((path) => why("read", path, {}, { links }))).toEqual(["block protected", "allow"])
    expect(why("read", "/shadow", {}, { links: [{ path: "/etc", real: "/" }] })).toBe("block protected")
  })

  it("takes no odd value for a home", () => {
    expect(why("read", "/.aws/a", {}, { homes: ["/", ""] })).toBe("allow")
    expect(why("read", "/.aws/a", {}, { home: "", accountHome: "" })).toBe("block protected")
    expect(why("deliver", "/var/log/x/a", {}, { home: "/var/log/x" })).toBe("block system")
    expect(why("deliver", "/var/log/a", {}, { accountHome: "/var/log" })).toBe("block system")
    expect(why("deliver", "/var/lib/x/a", {}, { links: [{ path: "/w", real: "/var/lib/x" }] })).toBe("block system")
  })

  it("confines writes, and only writes, to where the safe roots really are", () => {
    const links = [{ path: "/linked", real: "/real" }]
    const write = (path) => why("write", path, { safeRoots: ["/work", "/linked"] }, { links })
    expect(["/work/a", "/real/a", ["/elsewhere/a", "/work/a"]].map(write)).toEqual(Array(3).fill("allow"))
    expect(["/work2/a", "/WORK/a", ["/work/a", "/elsewhere/a"], "/srv/me/.bashrc"].map(write)).toEqual(
      Array(4).fill("block safe root")
    )
    expect(why("read", "/elsewhere/a", { safeRoots: ["/work"] })).toBe("allow")
  })

  it("trusts the caches and the allowed directories, but delivers no secret from them", () => {
    const allowed = { allowedDirectories: ["/var/lib/app"] }
    const paths = ["/data/profiles/work/cache/images/a", "/var/lib/app/a", "/data/profiles/work/cache/a", "/var/lib/b"]
    expect(paths.map((path) => isTrusted(path, site, { ...policy, ...allowed }))).toEqual([true, true, false, false])
    expect(words("a .env id_rsa").map((name) => why("deliver", `/var/lib/app/${name}`, allowed))).toEqual([
      "allow",
      "block dotenv",
      "block protected"
    ])
  })

  it.each([
    ["allow", "ask", "host"],
    ["ask", "allow", "inside"],
    ["ask", "ask", "inside"],
    ["ask", "protected", "host"],
    ["allow", "protected", "host"],
    ["protected", "ask", "inside"],
    ["allow", "safe root", "inside"],
    ["safe root", "allow", "host"]
  ])("of %s inside a container and %s on the host, takes the %s verdict", (inside, host, winner) => {
    const verdict = (word) => (["allow", "ask"].includes(word) ? { verdict: word } : { verdict: "block", why: word })
    const verdicts = { inside: verdict(inside), host: verdict(host) }
    expect(strictest(verdicts.inside, verdicts.host)).toBe(verdicts[winner])
  })

  it("asks a disk where each place that it knows by name really is", () => {
    const more = { safeRoots: ["/safe"], allowedDirectories: ["/allowed"], credentialFiles: ["keys/my.json"] }
    expect(landmarksOf({ ...policy, ...more })).toEqual({
      absolute: expect.arrayContaining(
        words(`/etc/shadow /opt/policy /opt/policy/config.yaml /opt/policy/.env /etc/codex /safe /allowed
          /data/profiles/work /data/profiles/work/cache/images`)
      ),
      homes: ["/srv/me"],
      inHomes: expect.arrayContaining(words(".ssh .ssh/* .aws/* .kube/* .bashrc .cargo .cargo/credentials")),
      root: "/data",
      inProfiles: expect.arrayContaining(words(".env hooks SOUL.md mcp-tokens/* keys keys/my.json"))
    })
  })
})

describe("a profile's file policy", () => {
  const [strict, dirs] = ["HERMES_MEDIA_DELIVERY_STRICT", "HERMES_MEDIA_ALLOW_DIRS"]
  const [trust, seconds] = ["HERMES_MEDIA_TRUST_RECENT_FILES", "HERMES_MEDIA_TRUST_RECENT_SECONDS"]
  const moved = { HOME: "/moved" }

  it.each([
    ...["0", " 0 ", "off", ""].map((text) => [{ shell: { [strict]: text } }, { strict: false }]),
    ...["1", "yes", "maybe"].map((text) => [{ shell: { [strict]: text } }, { strict: true }]),
    [{ config: "gateway: {strict: true}", env: `${strict}=0` }, { strict: true }],
    [{ config: "gateway: {strict: true}", managedEnv: `${strict}=0` }, { strict: false }],
    [{ managedConfig: "gateway: {strict: true}", managedEnv: `${strict}=0` }, { strict: true }],
    [{ managedConfig: "gateway: {strict: false}", managedEnv: `${strict}=1` }, { strict: true }],
    [{ managedConfig: "gateway: {strict: false}", env: `${strict}=1` }, { strict: false }],
    ...["1", "true"].map((text) => [{ env: `${trust}=${text}` }, { recentSeconds: 600 }]),
    ...["0", "false", "maybe"].map((text) => [{ env: `${trust}=${text}` }, { recentSeconds: 0 }]),
    [{ env: `${seconds}=` }, { recentSeconds: 600 }],
    [{ env: `${seconds}=soon` }, { recentSeconds: 0 }],
    [{ env: `${seconds}=900`, config: "gateway: {trust_recent_files_seconds: 60}" }, { recentSeconds: 60 }],
    [{ managedEnv: `${seconds}=900`, config: "gateway: {trust_recent_files_seconds: 60}" }, { recentSeconds: 900 }],
    [{ shell: moved, env: `${dirs}=/a, ~/b:c/d,,..` }, { allowedDirectories: ["/a", "/moved/b"] }],
    [
      { shell: moved, managedEnv: `${dirs}=~/b`, config: "gateway: {media_delivery_allow_dirs: /c}" },
      { allowedDirectories: ["/home/u/b"] }
    ],
    [
      { shell: moved, managedConfig: "gateway: {media_delivery_allow_dirs: ~/b}" },
      { allowedDirectories: ["/home/u/b"] }
    ],
    [{ shell: moved, env: "HERMES_WRITE_SAFE_ROOT=/a: ~/b::c" }, { safeRoots: ["/a", "/moved/b", "/project/c"] }],
    [{ shell: moved, managedEnv: "HERMES_WRITE_SAFE_ROOT=~/b:c" }, { safeRoots: ["/home/u/b", "/managed/c"] }],
    [{ shell: moved }, { homes: ["/moved", "/home/u", "/profile/home"] }],
    [{ shell: { HOME: "moved" } }, { homes: ["/home/u", "/profile/home"] }],
    [{ config: "terminal: {credential_files: [./a//b.json, ~/c]}" }, { credentialFiles: ["a/b.json", "c"] }]
  ])("under %j has %j", (layers, expected) => expect(filesOf(layers)).toMatchObject(expected))

  it.each([
    ["CLAUDE_CONFIG_DIR=/a/b//", ["/a/b/settings.json", "/a/b/.claude.json"]],
    ["CODEX_HOME=/a", ["/a/hooks.json", "/a/config.toml"]],
    ["GEMINI_CLI_SYSTEM_SETTINGS_PATH=/a.json", ["/a.json"]],
    ["CODEX_HOME=relative", []]
  ])("follows an agent's settings that %s moves", (env, moved) => {
    const usual = filesOf({}).agentSettings
    expect(usual.filter((path) => !path.startsWith("/"))).toEqual([])
    expect(filesOf({ env }).agentSettings).toEqual([...usual, ...moved])
  })
})

describe("a sandbox's path on the host", () => {
  const docker = {
    backend: "docker",
    client: {},
    storage: "/store",
    tmpfs: { "/workspace/scratch": "" },
    volumes: [
      { source: "/host/all", target: "/" },
      { source: "/host/deep/", target: "/workspace/a/../deep" },
      { source: "named", target: "/data" }
    ]
  }

  it.each([
    ["/workspace/a", { source: "/store/workspace", hostPath: "/store/workspace/a", isWorkspace: true }],
    ["/workspace/deep/a/b", { target: "/workspace/deep", hostPath: "/host/deep/a/b", isWorkspace: false }],
    ["/workspace/deeper", { hostPath: "/store/workspace/deeper" }],
    ["/workspace", { hostPath: "/store/workspace" }],
    ["/srv/a", { hostPath: "/host/all/srv/a" }]
  ])("of %s is %j", (path, expected) => expect(mountedAt(docker, path)).toMatchObject(expected))

  it.each(words("/data/a /workspace/scratch/a /tmp/a /var/tmp/a /run/a /dev/a /proc/a"))("of %s is none", (path) => {
    expect(mountedAt(docker, path)).toBeUndefined()
  })

  it.each([
    [{ ...docker, client: { address: "unix:///d.sock" } }, { hostPath: "/host/all/srv/a" }],
    [{ ...docker, client: { address: "ssh://far" } }, undefined],
    [{ ...docker, backend: "ssh" }, undefined],
    [
      { backend: "bubblewrap", project: { directory: "/srv" }, hidden: [] },
      { hostPath: "/srv/a", isWorkspace: false }
    ],
    [{ backend: "bubblewrap", project: { directory: "/srv" }, hidden: ["private"] }, undefined],
    [{ backend: "bubblewrap", project: { directory: "/work" }, hidden: [] }, undefined]
  ])("exists only where the sandbox is on this machine (%#)", (spec, expected) => {
    expect(mountedAt(spec, "/srv/a")).toEqual(expected && expect.objectContaining(expected))
  })

  it("is joined with one slash", () => {
    expect([joinPath("/a/", "/b/c"), joinPath("/a", "b/c")]).toEqual(["/a/b/c", "/a/b/c"])
  })
})

describe("a credential file", () => {
  it.each(
    rows({
      "own stores": ".env .ENV.bak auth.json ./config.yaml config.yaml~ state.db-wal sessions/a runtime .synced",
      "another profile": "profiles/a/key.json Profiles//a/key.json",
      "must be relative": "/etc/key ~/key ../key a/../../key",
      "names no file": ". ./ a\u0000b"
    })
  )("%j stays home: %s", (entry, reason) => expect(entryRefusal(entry)).toContain(reason))

  it.each(words("key.json a/.env.json a/~/b ~key a..b authority sessions.json .envoy"))("%j may go", (entry) => {
    expect(entryRefusal(entry)).toBeUndefined()
  })

  it("is read without its padding, and named in a refusal", () => {
    expect(plainPath(" ./a//b/ ")).toBe("a/b")
    expect(entryRefusal(" /etc/key")).toContain("must be relative")
    expect(notPassed("a\n", "why")).toMatch(/"a\\n" is not passed.*why/)
  })
})

it.each(
  Object.entries({
    "~": "/home",
    "~/a": "/home/a",
    "~a": "/cwd/~a",
    "a/~": "/cwd/a/~",
    "./a/../b": "/cwd/b",
    "/../a": "/a"
  })
)("the path %s is %s", (path, full) => expect(resolvePath(path, { cwd: "/cwd", home: "/home" })).toBe(full))

it.each(words(".claude .codex .gemini .cursor"))("to move %s away changes an agent's settings", (name) => {
  expect(ruleIds(`mv ${name} old`)).toContain("policy.agent-hooks")
})

it("everything is inside the root, and nothing inside a name that only starts alike", () => {
  expect([isInside("/a", "/"), isInside("/ab", "/a")]).toEqual([true, false])
})

it.each(rows({ true: ".env .env.local .envrc a.env", false: ".envoy a.env.txt test.env default.env .env.sample" }))(
  "that %s holds variables is %s",
  (name, expected) => expect(String(isDotenv(name))).toBe(expected)
)
