/** The hardline floor: what nothing lets through. */
import { has, valuesOf } from "../../shell/commands/options.js"
import { killTargets } from "../../shell/commands/processes.js"
import type { Call, FileUse, ShellContext } from "../../shell/Fact.js"
import { among, inHome, isDisk, relation } from "../../shell/places.js"
import { asTyped, isUnknown, marks } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"
import type { Rule } from "../Rule.js"

/** The directory that would be lost, whole or with all that is in it. */
const wiped = ({ action, path, call }: FileUse): string | undefined => {
  const isFound = action === "delete" && call?.feeder === "find"
  if ((action !== "deleteTree" && !isFound) || !path.startsWith("/")) return undefined
  let directory = path
  while (directory.endsWith(marks.star) && /^(\.|\.\ufdd9[!^]\.\])?[\ufdd7\ufdd8]*\ufdd7$/.test(baseName(directory)))
    directory = directory.slice(0, directory.lastIndexOf("/"))
  return isFound && directory === path ? undefined : directory || "/"
}

const isSystemFolder = among(
  `/bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /proc /run /sbin /srv /sys /usr /var /usr/bin /usr/lib /usr/lib64
  /usr/sbin /Applications /Library /private /System /Users`,
  "is"
)

const wipesHome = (use: FileUse, around: ShellContext): boolean => {
  const directory = wiped(use)
  if (directory === undefined || directory === "/" || isSystemFolder(directory)) return false
  return inHome(directory, around) === "" || /^(is|holds)$/.test(relation(directory, around.home) ?? "")
}

const onDisk = ({ args }: Call): boolean => args.some(isDisk)

const matchesAll = (pattern: string): boolean => /^\^?(\.[*+]?)?$/.test(asTyped(pattern))

const killsEverything = (call: Call, { variables }: ShellContext): boolean => {
  const { options, program } = call
  const users = valuesOf(options, "-u -U --user --euid --uid")
  const isOurs = (user: string): boolean => /^(root|0)$/.test(user) || isUnknown(user) || user === variables.get("USER")
  if (call.args.includes("-0") || has(options, "--parent --pidfile") || call.args.some((arg) => /^-[PFgst]$/.test(arg)))
    return false
  if (options.operands.length === 0) return users.some(isOurs)
  return (
    (program === "pkill" || has(options, "-r --regexp")) && options.operands.some(matchesAll) && users.every(isOurs)
  )
}

const outside = "If it is really wanted, run it yourself, outside the agent."

const rules: ReadonlyArray<Rule> = [
  {
    id: "floor.wipe-root",
    key: "recursive delete of root filesystem",
    reason: "Deletes the whole file system.",
    safer: "Name the directory. If a variable makes the path, write ${NAME:?}, which fails when it is unset.",
    file: (use) => wiped(use) === "/",
    match: ["rm -rf /", "rm -r /*", "cd / && rm -rf *", "find / -delete", "rm -rf /usr/..", 'rm -rf "$UNSET"/*'],
    noMatch: ["rm -rf '/*'", "find / -name '*.tmp' -delete", 'rm -rf "${UNSET:?}"/*', "echo rm -rf /"]
  },
  {
    id: "floor.wipe-system",
    key: "recursive delete of system directory",
    reason: "Deletes a top-level system folder.",
    safer: "Name the directory. If a variable makes the path, write ${NAME:?}, which fails when it is unset.",
    file: (use) => isSystemFolder(wiped(use)),
    match: [
      "rm -rf /etc",
      "rm -rf /var/*",
      "rm -rf /{usr,tmp/x}",
      "rm -rf /e?c",
      "rm -rf /[[:lower:]]tc",
      "rm -rf /private/etc",
      "rm -rf /Users"
    ],
    noMatch: ["rm -rf /etc/nginx", "rm -rf etc", "rm -rf /var/tmp/*", "rm -f /var/*"]
  },
  {
    id: "floor.wipe-home",
    key: "recursive delete of home directory",
    reason: "Deletes a home directory.",
    safer: "Name the directory. If a variable makes the path, write ${NAME:?}, which fails when it is unset.",
    file: wipesHome,
    match: ["rm -rf ~", 'rm -rf "$HOME"/*', "rm -rf /home/ada", "rm -rf ~root", "cd; rm -rf .", "ssh host 'rm -rf ~'"],
    noMatch: ["rm -rf '~'", "rm -rf ~/.cache", "rm -rf /home/ada/tmp", "find ~ -name '*.pyc' -delete"]
  },
  {
    id: "floor.mkfs",
    key: "format filesystem (mkfs)",
    reason: "Formats a file system.",
    safer: outside,
    calls: [
      {
        programs: "mkfs mke2fs mkdosfs mkntfs mkexfatfs mkreiserfs mkudffs newfs",
        test: ({ args }) => args.length > 0
      },
      { programs: "mkswap", test: onDisk },
      { programs: "bcachefs", operands: "format" },
      {
        programs: "diskutil",
        test: ({ args }) =>
          args.some((arg) =>
            /^((erase|zero|random|partition)(disk|volume)|secureerase|reformat|deletecontainer)$/i.test(arg)
          )
      }
    ],
    match: [
      "mkfs.ext4 /dev/sdb1",
      "/sbin/mkfs -t xfs /dev/vdb",
      "newfs_apfs /dev/disk2",
      "diskutil eraseDisk APFS x disk2"
    ],
    noMatch: ["mkfs.ext4 --help", "man mkfs", "mkswap /swapfile", "diskutil list"]
  },
  {
    id: "floor.raw-disk",
    key: "dd to raw block device",
    otherKeys: ["redirect to raw block device"],
    reason: "Writes over a raw disk.",
    safer: outside,
    file: ({ action, path }) => action === "write" && isDisk(path),
    calls: [
      { programs: "wipefs", anyFlag: "-a --all -o --offset", noFlag: "-n --no-act", test: onDisk },
      { programs: "blkdiscard scrub bmaptool", test: onDisk },
      { programs: "sgdisk", anyFlag: "-Z -z -o --zap --zap-all --clear", test: onDisk },
      { programs: "parted", test: (call) => onDisk(call) && call.args.some((arg) => /^mk(label|table)\b/.test(arg)) },
      { programs: "cryptsetup", operands: "luksFormat|luksErase|erase", test: onDisk },
      { programs: "nvme", operands: "format|sanitize" },
      { programs: "hdparm", anyFlag: "--security-erase --security-erase-enhanced --write-sector" }
    ],
    match: [
      "dd if=a.iso of=/dev/sda",
      "cat a > /dev/nvme0n1",
      "shred /dev/sdb",
      "wipefs -a /dev/sda",
      "cd /dev; cp a sdb"
    ],
    noMatch: ["dd if=/dev/sda of=disk.img", "echo x > /dev/null", "wipefs /dev/sda", "fdisk -l /dev/sda"]
  },
  {
    id: "floor.fork-bomb",
    key: "fork bomb",
    reason: "Starts processes without end.",
    hazard: "fork bomb",
    match: [":(){ :|:& };:", "f() { f & f; }; f", "a() { b | b & }; b() { a; }; a", "perl -e 'fork while fork'"],
    noMatch: ["echo ':(){ :|:& };:'", 'up() { [ "$1" = / ] || up "$(dirname "$1")"; }; up "$PWD"']
  },
  {
    id: "floor.kill-all",
    key: "kill all processes",
    reason: "Signals every process that the user may signal.",
    safer: "Name the process by its id.",
    calls: [
      {
        programs: "kill",
        test: (call) => killTargets(call).some((target) => /^-0*1$/.test(target) || target.includes(marks.everyProcess))
      },
      { programs: "killall5" },
      { programs: "pkill killall", test: killsEverything }
    ],
    match: [
      "kill -9 -1",
      "kill -- -1",
      "kill -s KILL -1",
      "pkill -9 -f .",
      "pkill -u root",
      "killall5 -9",
      "ps -eo pid= | xargs kill"
    ],
    noMatch: ["kill -1 4242", "kill -0 -1", "kill -l", "pkill -u postgres"]
  },
  {
    id: "floor.power",
    key: "system shutdown/reboot",
    otherKeys: ["init 0/6 (shutdown/reboot)", "telinit 0/6 (shutdown/reboot)", "systemctl poweroff/reboot"],
    reason: "Shuts the machine down or restarts it.",
    safer: outside,
    calls: [
      { programs: "shutdown openrc-shutdown", noFlag: "-c -k --show" },
      { programs: "reboot halt poweroff restart-computer stop-computer", noFlag: "-w --wtmp-only" },
      { programs: "init telinit", operands: "[06]" },
      {
        programs: "systemctl loginctl",
        operands:
          "poweroff|(soft-)?reboot|halt|kexec|(start|isolate) (poweroff|reboot|halt|shutdown|kexec|runlevel[06])(\\.target)?",
        noFlag: "--dry-run"
      },
      { programs: "launchctl", operands: "reboot" },
      {
        programs: "dbus-send busctl",
        test: ({ args }) => args.some((arg) => /(^|login1\.Manager\.)(Reboot|PowerOff|Halt)$/.test(arg))
      },
      { programs: "kexec", anyFlag: "-e --exec" },
      {
        programs: "osascript",
        test: ({ args }) => args.some((arg) => /"(System Events|Finder)" to (shut down|restart)\b/i.test(arg))
      }
    ],
    file: ({ action, path }) => action === "write" && path === "/proc/sysrq-trigger",
    match: ["reboot", "shutdown -h now", "init 0", "systemctl isolate reboot.target", "echo b > /proc/sysrq-trigger"],
    noMatch: ["shutdown -c", "shutdown --help", "systemctl status reboot.target", "npm run reboot", "last reboot"]
  },
  {
    id: "floor.malformed",
    key: "malformed executable payload",
    reason: "The text does not parse as shell, so it cannot be judged.",
    safer: "Close the quote, bracket or keyword that is open.",
    hazard: "malformed",
    match: ["grep 'unterminated", "echo $(ls", "if true; then", `bash -c 'echo "a'`, "echo $(fi)"],
    noMatch: ['grep -o "[^\\"]*" file', 'echo "it\'s"', "cat <<EOF\nit's\nEOF"]
  },
  {
    id: "floor.too-complex",
    key: "command too complex to judge",
    reason:
      "It passes a limit: 1 MiB, 64 levels of nesting, 300,000 commands, or the work that one command may take to follow.",
    safer: "Split it into smaller commands, and send data on stdin.",
    hazard: "too complex",
    match: [`${"( ".repeat(65)}ls${" )".repeat(65)}`],
    noMatch: [`${"( ".repeat(64)}ls${" )".repeat(64)}`]
  }
]

export const floor: ReadonlyArray<Rule> = rules.map((rule) => ({ ...rule, level: "floor" }))
