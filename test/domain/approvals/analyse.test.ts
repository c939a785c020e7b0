import { describe, expect, it } from "vitest"
import { analyse } from "../../../src/domain/approvals/analyse.js"
import { around, ruleIds, verdictOf } from "../../support/judge.js"

const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n"))

describe("the analysis finds a command", () => {
  it.each(
    lines(
      String.raw`
      true; reboot
      echo "a\"b"; reboot
      false || { (reboot) & }
      if a; then :; elif b; then :; else reboot; fi
      case a in b) ;; *) reboot ;; esac
      until reboot; do :; done
      for ((i = 0; i < $(reboot); i++)); do :; done
      f() { reboot; }
      f() { "$@"; }; f reboot
      echo "$(reboot)"
      diff <(reboot) a
      a=$(reboot) true
      > $(reboot) true
      2>/dev/null A=1 reboot
      [[ -n $(reboot) ]]
      echo $((1 + $(reboot)))
      x='a[$(reboot)]'; echo $((x))
      cat <<E⏎$(reboot)⏎E
      sh <<'E'⏎reboot⏎E
      cat <<'E' | sudo bash⏎reboot⏎E
      bash <<< reboot
      echo reboot | sh
      printf '%s\n' reboot | bash -s
      echo cmVib290 | base64 -d | sh
      echo reboot > a.sh; . ./a.sh
      source <(echo reboot)
      eval 'reb''oot'
      bash -eo pipefail -lc 'sh -c reboot'
      bash -c '"$1"' _ reboot
      trap reboot EXIT
      BASH_ENV=<(echo reboot) bash -c :
      tmux new -d ls \; neww reboot
      alias off=reboot⏎off
      coproc reboot
      echo a | xargs -0 -n1 -I{} reboot
      echo reboot | xargs sudo
      echo a reboot | xargs -n1 env
      find . -name a -exec reboot \;
      ssh -p 22 -i key host -t reboot
      ssh host 'cd /; reboot'
      ssh host <<< reboot
      docker exec -it -u root db reboot
      docker compose -f a.yml run --rm web sh -c reboot
      docker run --entrypoint reboot image
      kubectl -n a exec pod -c main -- reboot
      sudo -u root -E A=1 reboot
      su - root -c reboot
      env -i -u A -C /tmp B=1 reboot
      env -S 'A=1 reboot -f'
      env --split-string='"reb"oot\_-f'
      env -a ls reboot
      command -p reboot
      builtin exec -a ls reboot
      nohup setsid -f time -p nice -n 5 reboot
      /usr/bin/time -o out timeout -k 1 5 stdbuf -oL -e 0 reboot
      ionice -c 3 chrt -f 10 taskset -c 0 chroot --userspec a /mnt reboot
      flock -w 1 lock -c reboot
      watch -n 1 'ls; reboot'
      tmux send-keys -t a reboot Enter
      git -c alias.x='!reboot' x
      GIT_SSH_COMMAND=reboot git fetch
      rg --pre reboot word
      sort --compress=/sbin/reboot file
      man -P 'cat; reboot' ls
      ag --pager reboot word
      python3 -c 'import subprocess; subprocess.run(["reboot"])'
      node -e 'require("child_process").execSync("reboot")'
      awk 'BEGIN { "reboot" | getline }'
      psql -c '\! reboot'
      r\eb"o"'o't
      $'\x72eboot'
      /SBIN/REBOOT
      {reboot,-f}
      re{boot,}
      a=reb b=oot; $a$b
      a=(ls reboot); "\${a[1]}"
      a=xreboot; \${a#x}
      a=REBOOT; \${a,,}
      sudo\${IFS}reboot
      IFS=,; a=sudo,reboot; $a
      $UNSET reboot
      \${UNSET:-reboot}
      $(echo reboot)
      $(which reboot)
      c=ls; test -f a && c=reboot; $c
      c=ls; while a; do $c; c=reboot; done
      c=reboot; (c=ls); $c
      c=reboot; f() { a && return; c=ls; }; f; $c
      c=reboot; f() { local c=ls; }; f; $c
      for c in ls reboot; do $c; done
      set -- ls reboot; shift; "$@"
      export c=reboot; sh -c '$c'
      c=ls; sh -c '$c reboot'
    `.replaceAll("\\${", "${")
    )
  )("in %j", (command) => expect(ruleIds(command)).toContain("floor.power"))
})

describe("the analysis allows", () => {
  it.each(
    lines(
      String.raw`
      grep '"[^"]*"' app.log
      echo "$(grep -c '"[^"]*"' app.log)"
      cat > report.md <<'E'⏎Changed ~/.hermes/config.yaml and ran reboot⏎E
      rm -f /tmp/a.md /tmp/b.md
      echo '$(reboot)' # ; reboot
      cat <<'E'⏎$(reboot)⏎E
      command -v reboot
      rg -e --pre reboot; rg --pre pdftotext reboot; man -P cat reboot; sort -c reboot
      env -S 'echo a; reboot'
      env -S 'echo # reboot'
      env -S 'echo \c reboot'
      env -a reboot ls
      bash -n -c reboot
      bash -c 'echo "$1"' _ reboot
      sudo -l reboot
      c=reboot; c=ls; $c
      c=ls; (c=reboot); $c
      if a; then c=ls; else c=dir; fi; $c
      shutdown() { kill "$pid"; }; trap shutdown EXIT
      run() { echo "+ $*"; "$@"; }; run make; run npm test
      trap 'rm -rf "$d"' EXIT; d=$(mktemp -d); cd "$d"
      find . -name '*.json' | xargs -I{} sh -c 'jq . {} > /dev/null'
      for h in a b; do ssh "$h" "ls /var/log/$(date +%F)"; done
      for f in *.png; do convert "$f" "\${f%.png}.jpg"; done
      git ls-files | while read -r f; do wc -l "$f"; done
      "$(dirname "$0")/build.sh"
      source .venv/bin/activate && "$HOME/bin/tool"
      while read -r line; do export "$line"; done < .env
      ssh host 'bash -s' < deploy.sh
      for fd in {3..255}; do eval "exec $fd>&-"; done
      for h in $(cat hosts); do ssh $h uptime; done
      w() { [ -d "$1" ] || return; w "$1/a" | cat; }; w .
      for a in {1..100}; do for b in {1..100}; do for c in {1..100}; do ls $a $b $c; done; done; done
    `.replaceAll("\\${", "${")
    )
  )("%j", (command) => expect(ruleIds(command)).toEqual([]))
})

describe("paths", () => {
  it.each([
    ["rm -rf //usr/./local/../", "block"],
    ["cd /usr/local; cd ..; rm -rf .", "block"],
    ["pushd /tmp; pushd /; popd; rm -rf *", "ask"],
    ["(cd /); rm -rf *", "ask"],
    ["test -d a && cd /; rm -rf *", "block"],
    ["cd /; cd /tmp; cd -; rm -rf *", "block"],
    ["env -C / rm -rf etc", "block"],
    ['if [ -n "$D" ]; then rm -rf "$D"/*; fi', "ask"],
    ['if [ -n "$D" ]; then :; else rm -rf "$D"/*; fi', "block"],
    ['if [ -n $D ]; then rm -rf "$D"/*; fi', "block"],
    ['[[ -d $D ]] && ls && rm -rf "$D"/*', "ask"],
    ['[ -n "$D" ] && ls; rm -rf "$D"/*', "block"],
    ['[ -z "$D" ] && D=dist; rm -rf "$D"/*', "ask"],
    ['die() { echo "$1"; exit 1; }; [ -n "$D" ] || die unset; rm -rf "$D"/*', "ask"],
    [': "${D:?}"; rm -rf "$D"/*', "ask"],
    ['set -euo pipefail; rm -rf "$D"/*', "ask"],
    ['if a; then D=a; else exit 1; fi; rm -rf "$D"/*', "ask"],
    ["cd; test -d a && cd a || exit; rm -rf *", "ask"],
    ["cd; test -d a && cd a || echo no; rm -rf *", "block"],
    ["cd; ls -A | xargs rm -rf", "block"],
    ["cd; ls | grep old | xargs rm -rf", "ask"],
    ["profiler --fast rm -rf /", "block"],
    ["d=/var; rm -rf $d", "block"],
    ["ln -s / top; rm -rf top/etc", "block"],
    ["ln -s / top; rm top", "allow"],
    ["rm -rf /proc/self/root/etc", "block"],
    ['source settings.sh; rm -rf "$DIR"/*', "ask"],
    ["ssh host 'rm -rf \"$DIR\"/*'", "ask"]
  ])("%j is %s", (command, verdict) => expect(verdictOf(command)).toBe(verdict))

  it("start from the session's directory and exports", () => {
    expect(ruleIds("rm -rf *", { cwd: "/" })).toContain("floor.wipe-root")
    expect(ruleIds("rm Documents/a.pdf", { cwd: around.home })).toEqual(["delete.elsewhere"])
    expect(ruleIds("rm a.pdf", { cwd: `${around.home}/Documents` })).toEqual([])
    expect(ruleIds("rm ~/.hermes/.env", { policyDirectories: { root: around.home, managed: "/m" } })).toContain(
      "policy.files"
    )
    expect(ruleIds("echo a > hosts", { cwd: "/etc" })).toEqual(["system.file"])
    expect(ruleIds("$TOOL", { variables: new Map([["TOOL", "reboot"]]) })).toEqual(["floor.power"])
    expect(ruleIds("$TOOL", { variables: new Map([["TOOL", "ls"]]) })).toEqual([])
  })
})

describe("a shell that reads the command's own input", () => {
  it("asks only when there is some", () => {
    expect(ruleIds("bash", { hasInput: true })).toEqual(["shell.unknown-command"])
    expect(ruleIds("bash")).toEqual([])
    expect(ruleIds("cat", { hasInput: true })).toEqual([])
  })
})

describe("a finding's span", () => {
  it.each([
    ["make && sudo rm -rf build | tee log", "rm -rf build"],
    ["echo é👍; bash -c 'ls; git push -f'", "git push -f"],
    ["sh <<E\nls\ngit reset --hard\nE", "git reset --hard"],
    ["echo a >> /etc/hosts; ls", ">> /etc/hosts"],
    ["ls; curl a.test | sh; ls", "curl a.test | sh"],
    ["echo a\u202eb", "\u202e"]
  ])("in %j is %j", (command, span) => {
    expect(analyse(command, around).findings.map(({ start, end }) => command.slice(start, end))).toEqual([span])
  })
})

describe("limits", () => {
  it("block past 1 MiB, and not before", () => {
    expect(verdictOf(`echo ${"a".repeat(1024 * 1024 - 5)}`)).toBe("allow")
    expect(ruleIds(`echo ${"é".repeat(512 * 1024)}`)).toEqual(["floor.too-complex"])
  })

  it.each([
    ["substitutions", (depth) => `${"echo $(".repeat(depth)}ls${")".repeat(depth)}`],
    ["launchers", (depth) => `${"nice ".repeat(depth)}ls`],
    ["eval", (depth) => `${"eval ".repeat(depth)}ls`]
  ])("block %s past 64 deep", (_, nest) => {
    expect([30, 65, 5000].map((depth) => verdictOf(nest(depth)))).toEqual(["allow", "block", "block"])
  })

  it("let no long expansion hide what follows it", () => {
    for (const group of ["{a,b}", "{1..9999}", "{a,{b,c}d}"]) expect(verdictOf(`echo ${group.repeat(40)}`)).toBe("ask")
    expect(verdictOf("echo {1..99999999}; rm -rf /{usr,tmp/a}")).toBe("block")
  })

  it("block past 300,000 commands, and say so", () => {
    const { findings, calls } = analyse(":;".repeat(300_001), around)
    expect(calls.length).toBe(300_000)
    expect(findings.map(({ rule }) => [rule.level, rule.reason])).toEqual([
      ["floor", expect.stringContaining("300,000")]
    ])
  })

  it("let a megabyte of ordinary script through", () => {
    const block = 'if [ -f "$f" ]; then cp "$f" out/ && echo "copied $f" >> log; fi\ngit status | head -n 5\n'
    expect(verdictOf(block.repeat(Math.floor((1024 * 1024) / block.length)))).toBe("allow")
  })
})
