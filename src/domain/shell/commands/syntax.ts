/** How each known program reads its arguments. For any other, no flag takes a separate value. */
import { baseName } from "../../text/paths.js"
import type { Syntax } from "./options.js"
import { byName } from "./options.js"

/** A program whose own flags end where the command that it runs begins. */
const launcher = (valued = "", stop = 0): Syntax => ({ valued, stop, abbreviated: true })

const after =
  (verbs: RegExp): NonNullable<Syntax["stop"]> =>
  (operands) =>
    verbs.test(operands.slice(0, 4).join(" "))

const containerFlags = `-H --host --context --config --log-level -l --label -c -e --env --env-file -v --volume --mount -p
  --publish -u --user -w --workdir --name --network --net --entrypoint --platform -m --memory --cpus --gpus --pid --ipc
  --uts --userns --cap-add --cap-drop --device --security-opt --restart --add-host --hostname -h --dns --pull --tmpfs
  --shm-size --ulimit --log-driver --log-opt --volumes-from --link --expose --group-add --runtime --sysctl --filter
  --format --file --project-name --project-directory --profile --index --rmi --signal --detach-keys --connection --url
  --health-cmd --health-interval --memory-swap --pids-limit --stop-timeout --cidfile --cgroupns --ip --network-alias --pod`

const containers: Syntax = { valued: containerFlags, stop: after(/^(container |compose )?(run|exec|create)$/) }

/** `-f` is `--file` before a Compose verb, and `--force` after it. The same goes for `docker compose`. */
const composeSyntax: Syntax = {
  ...containers,
  valued: `${containerFlags} -f`,
  stop: after(/^(compose )?(run|exec)$/)
}

const sshFlags = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"

const table: Readonly<Record<string, Syntax>> = {
  "sudo sudo-rs sudoedit": launcher(
    "-a -C -c -D -g -h -p -R -r -T -t -U -u --chdir --chroot --close-from --command-timeout --group --host --other-user --prompt --role --type --user"
  ),
  doas: launcher("-a -C -u"),
  "pkexec run0": launcher("-u --user -g --group -D --chdir --setenv --unit --nice"),
  "su runuser": { valued: "-c --command --session-command -s --shell -g --group -G -u --user -w", abbreviated: true },
  sg: { valued: "-c" },
  env: launcher("-u --unset -C --chdir -S --split-string -a --argv0 -P"),
  exec: launcher("-a"),
  time: launcher("-f --format -o --output"),
  nice: launcher("-n --adjustment"),
  timeout: launcher("-s --signal -k --kill-after"),
  stdbuf: launcher("-i -o -e --input --output --error"),
  ionice: launcher("-c --class -n --classdata -p --pid -P --pgid -u --uid"),
  chrt: launcher("-T -P -D --sched-runtime --sched-period --sched-deadline"),
  chroot: launcher("--userspec --groups -u -g -G"),
  flock: launcher("-w --timeout --wait -E --conflict-exit-code"),
  watch: launcher("-n --interval -q --equexit"),
  "strace ltrace": launcher("-a -b -e -E -I -o -O -p -P -s -S -u -X --output"),
  unshare: launcher("-R --root -w --wd -S --setuid -G --setgid --propagation"),
  nsenter: launcher("-t --target -S --setuid -G --setgid"),
  setpriv: launcher("--reuid --regid --groups --inh-caps --bounding-set --ambient-caps"),
  "systemd-run": launcher(
    "-u --unit -p --property -E --setenv -M --machine -H --host --uid --gid --slice --description --on-active --on-calendar --working-directory"
  ),
  sshpass: launcher("-p -f -d -P"),
  caffeinate: launcher("-t -w"),
  "xvfb-run": launcher("-s -n -e -f -p --server-args"),
  "proxychains proxychains4 sandbox-exec": launcher("-f -p -n -D"),
  numactl: launcher("-C -N -m -i -p"),
  cpulimit: launcher("-l --limit -p --pid -e"),
  "dotenv env-cmd": launcher("-e -f -v -c"),
  [`command builtin nohup setsid taskset busybox toybox fakeroot firejail torsocks unbuffer chronic rlwrap eatmydata valgrind
  prlimit arch gosu su-exec tini dumb-init cross-env entr noglob nocorrect systemd-inhibit dbus-run-session faketime
  with-contenv s6-setuidgid ifne shx systemd-cat ssh-agent setarch`]: launcher(),
  "npx bunx pnpx uvx": launcher("-p --package -c --call --from --with --python"),
  "npm pnpm yarn bun": {
    valued: "-C --dir --prefix --cwd --filter -F --workspace -c --call --package -e --eval -p --print",
    stop: after(/^(exec|dlx|x|run)$/)
  },
  "uv poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi bundle rbenv pyenv asdf cargo": {
    valued:
      "-n --name -p --prefix --python --with --project --directory --env-file --group --extra --package -C --spec",
    stop: after(/^(run|exec)$/)
  },
  xargs: {
    ...launcher("-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars -R -S"),
    attached: "-e -i -l"
  },
  parallel: {
    valued: "-j --jobs -P -n -N -L -I -a -d -S --sshlogin --colsep --joblog --timeout --halt --delay --results",
    stop: 0
  },
  script: { valued: "-c --command -T -O -I -B -E" },
  "bash sh dash zsh ksh ash mksh rbash csh tcsh": { valued: "-o -O --rcfile --init-file", stop: 0 },
  "fish nu": { valued: "-c --command -C --init-command", stop: 0 },
  "ssh autossh mosh": { valued: sshFlags, stop: 1 },
  "scp sftp": { valued: "-b -c -D -F -i -J -l -o -P -S -X" },
  rsync: {
    valued:
      "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --rsync-path --chmod --chown --link-dest --backup-dir --log-file -T -B -M"
  },
  "docker podman": containers,
  nerdctl: { ...containers, valued: `${containerFlags} -n --namespace --address` },
  "docker-compose podman-compose": composeSyntax,
  "kubectl oc k": {
    valued: `-n --namespace --context --cluster --user --kubeconfig -s --server --token --as --as-group -c --container -f
    --filename -k --kustomize -l --selector -o --output --field-selector --replicas --image --timeout --request-timeout
    --grace-period -p --patch --type --clusterrole --env -v --target`
  },
  "helm helmfile": {
    valued: "-n --namespace --kube-context --kubeconfig -f --values --file --set -e --environment -l --timeout"
  },
  "terraform tofu terragrunt": {
    valued: "-var -var-file -target -out -state -terragrunt-working-dir -working-dir",
    singleDash: true
  },
  aws: {
    valued:
      "--profile --region --endpoint-url --output --query --color --ca-bundle --cli-read-timeout --cli-connect-timeout --exclude --include"
  },
  "gcloud gsutil bq": {
    valued:
      "--project --project_id --account --configuration --zone --region --location --format --filter --command -o -h -u"
  },
  az: { valued: "--name -n --resource-group -g --subscription --query --output -o" },
  "gh glab": {
    valued: "-R --repo -X --method -t --title -b --body -m --message -f -F -H -q --jq --search -S -n --notes"
  },
  git: {
    valued:
      "-C -c --git-dir --work-tree --namespace --config-env -m --message --grep --author --source -o --push-option -e --exclude --exec"
  },
  systemctl: {
    valued:
      "-H --host -M --machine -t --type -p --property -s --signal -n --lines -o --output --state --root --message --when --job-mode"
  },
  "pkill pgrep": { valued: "-u -U -g -G -P -s -t -F --signal --euid --uid --parent --pidfile -d" },
  killall: { valued: "-u --user -s --signal -o -y" },
  "cp mv ln": { valued: "-t --target-directory -S --suffix", abbreviated: true },
  install: { valued: "-t --target-directory -m --mode -o --owner -g --group -S --suffix" },
  "touch mkdir": { valued: "-d -r -t -m --date --reference --mode" },
  truncate: { valued: "-s --size -r --reference", abbreviated: true },
  shred: { valued: "-n --iterations -s --size" },
  "head tail": { valued: "-n -c --lines --bytes" },
  "sort base64": { valued: "-o --output -k -t -w --compress-program", abbreviated: true },
  man: { valued: "-P --pager", attached: "-H", abbreviated: true },
  "grep egrep fgrep zgrep rg ag": {
    valued:
      "-e --regexp -f --file -A -B -C -m -g --glob -t --type --include --exclude --exclude-dir --pre --hostname-bin --pager"
  },
  sed: { valued: "-e --expression -f --file -l", attached: "-i -I" },
  "awk gawk mawk nawk": { valued: "-F -v -f -e -i --file --source", stop: 0 },
  tar: {
    valued:
      "-f --file -C --directory -T -X --exclude -I --use-compress-program --to-command --checkpoint-action --strip-components"
  },
  unzip: { valued: "-d -x -P" },
  zip: { valued: "-x -i -P" },
  curl: {
    valued: `-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string -T --upload-file
    -H --header -o --output --output-dir -X --request -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -w
    --write-out -m --max-time --connect-timeout --retry -x --proxy -K --config -E --cert --key --cacert -D --url --unix-socket`
  },
  wget: {
    valued:
      "-O --output-document -P --directory-prefix -o -a -U -T -t --header --post-data --post-file --body-data --body-file --method"
  },
  "nc ncat netcat": { valued: "-e --exec -c --sh-exec -p -s -w -i -q -x" },
  crontab: { valued: "-u" },
  "python pypy": { valued: "-c -m -W -X", stop: 0 },
  "node nodejs tsx ts-node": { valued: "-e --eval -r --require --import --loader --input-type --env-file", stop: 0 },
  perl: { valued: "-e -E -I", attached: "-i -M -m -F -C -x -d", stop: 0 },
  ruby: { valued: "-e -r -I -C -E", attached: "-i -F -W -x", stop: 0 },
  php: { valued: "-r -d -c -f -S -t", stop: 0 },
  "lua luajit rscript osascript julia": { valued: "-e -l", stop: 0 },
  "redis-cli valkey-cli keydb-cli": { valued: "-h -p -a -n -u -s -r -i --user --pass --pattern --cert --key --cacert" },
  "ansible ansible-playbook": { valued: "-a --args -m --module-name -i --inventory -u -l -e" },
  hermes: { valued: "-p --profile --set --backend --cwd --timeout --apply -q --model", stop: after(/^exec$/) }
}

const syntaxFor = byName(table)

export const syntaxOf = (program: string, args: ReadonlyArray<string>): Syntax | undefined => {
  const syntax = syntaxFor(program)
  return syntax === containers && args.includes("compose") ? composeSyntax : syntax
}

const gnuPrefixed =
  /^g(?=(rm|cp|mv|ln|dd|sed|tar|find|xargs|env|timeout|nice|nohup|stdbuf|chroot|chmod|chown|shred|truncate|tee|cat)$)/

/** The program that a command's name means: no directory, no version, and any case, as on a Mac. */
export const programOf = (name: string): string => {
  if (syntaxFor(name) !== undefined || /^[abcefi-z[][a-z-]*$/.test(name)) return name
  const program = baseName(name)
    .toLowerCase()
    .replace(/\.(exe|cjs)$|(?<=.)@[\w.^~-]*$|(?<=^(python|pypy|pip|perl|ruby|php|lua))[\d.]+$/, "")
  if (gnuPrefixed.test(program)) return program.slice(1)
  return program === "hub" ? "git" : program === "dcfldd" || program === "dc3dd" ? "dd" : program
}
