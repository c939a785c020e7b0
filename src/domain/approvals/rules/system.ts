/** System files and settings. */
import type { Call, FileUse, ShellContext } from "../../shell/Fact.js"
import { absolute, among, inHome } from "../../shell/places.js"
import { marks } from "../../text/marks.js"
import { isInside } from "../../text/paths.js"
import type { Rule } from "../Rule.js"

const isSystem = among(
  `/etc /boot /bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/etc
  /sys /proc/sys /var/spool /var/lib /System /Library`,
  "is",
  "inside"
)

const isSystemChange = (use: FileUse, around: ShellContext): boolean => {
  const { path, action, call } = use
  if (action === "empty" || !path.startsWith("/")) return false
  if (path === `/${marks.plainText}`) return call?.program === "tar" && around.cwd !== "/"
  if (!isSystem(path)) return action === "move" && /^\/(usr|var|home|opt|srv|Users)$/.test(path)
  // Services and build agents have their homes and workspaces in /var/lib.
  const isOwn = inHome(path, around) !== undefined || (around.cwd.startsWith("/var/lib/") && isInside(path, around.cwd))
  const isData = path.startsWith("/var/lib/") && action.startsWith("delete")
  return !isOwn && !isData
}

const writers = /^(tee|cp|mv|install|ln|sed|perl|ruby)$/

const by =
  (programs: RegExp) =>
  (use: FileUse, around: ShellContext): boolean =>
    programs.test(use.call?.program ?? "") && isSystemChange(use, around)

const writesRemoteSystem = ({ options }: Call): boolean => {
  const [, given] =
    /^(?:scp:\/\/[^/]+|(?:[^/:@]+@)?(?:\[[^\]]+\]|[^/:]+):)(\/.*)$/s.exec(options.operands.at(-1) ?? "") ?? []
  const path = given === undefined || options.operands.length < 2 ? "" : absolute(given, "/")
  return isSystem(path) || /^\/(var|usr(\/.*)?)?$/.test(path)
}

const reason = "Changes a system file."
const safer = "Write the new version beside your work, and show the difference first."

export const system: ReadonlyArray<Rule> = [
  {
    id: "system.file",
    key: "overwrite system config",
    otherKeys: ["overwrite system file via redirection"],
    reason,
    safer,
    file: (use, around) => !writers.test(use.call?.program ?? "") && isSystemChange(use, around),
    match: [
      "echo a >> /etc/hosts",
      "cd /etc && echo a > motd",
      "rm /etc/ssl/a.pem",
      "chmod 600 /etc/fstab",
      "tar xf a.tar -C /"
    ],
    noMatch: ["cat /etc/hosts > hosts", "echo a > etc/hosts", "grep a < /etc/hosts"]
  },
  {
    id: "system.tee",
    key: "overwrite system file via tee",
    reason,
    safer,
    file: by(/^tee$/),
    match: ["echo a | sudo tee -a /etc/hosts"],
    noMatch: ["cat /etc/hosts | tee hosts"]
  },
  {
    id: "system.copy",
    key: "copy/move file into system config path",
    reason,
    safer,
    file: by(/^(cp|mv|install|ln)$/),
    match: ["cp a.conf /etc/nginx/", "install -t /etc/cron.d job", "mv /etc/hosts hosts", "ln -sf a /usr/bin/python"],
    noMatch: ["cp /etc/hosts .", "ln -s /etc/hosts hosts", "install tool /usr/local/bin"]
  },
  {
    id: "system.edit",
    key: "in-place edit of system config",
    otherKeys: ["in-place edit of system config (long flag)"],
    reason,
    safer,
    file: by(/^(sed|perl|ruby)$/),
    match: ["sed -i s/a/b/ /etc/hosts", "perl -pi -e s/a/b/ /etc/hosts"],
    noMatch: ["sed s/a/b/ /etc/hosts", "sed -i s/etc/a/ notes"]
  },
  {
    id: "system.remote-copy",
    key: "copy into another machine's system folder",
    reason: "Overwrites system files on another machine.",
    safer: "Copy it to a home or to /tmp there, and show the difference first.",
    calls: [
      { programs: "scp pscp", test: writesRemoteSystem },
      { programs: "rsync", noFlag: "-n --list-only", test: writesRemoteSystem }
    ],
    match: ["scp a.conf web:/etc/", "rsync -a bin/ root@web:/usr/bin", "scp -r a web:/tmp/../boot"],
    noMatch: ["scp web:/etc/hosts .", "scp a web:/tmp/", "rsync -a dist/ web:/var/www/a", "rsync -an a web:/etc/"]
  },
  {
    id: "system.schedule",
    key: "replace or remove scheduled jobs",
    reason: "Replaces or removes the user's whole table of scheduled jobs.",
    safer: "Save crontab -l first.",
    calls: [{ programs: "crontab", noFlag: "-l -T -V" }],
    match: ["crontab -r", "echo '* * * * * job' | crontab -"],
    noMatch: ["crontab -l", "crontab -u app -l"]
  },
  {
    id: "system.network",
    key: "change the firewall or the network",
    reason: "Changes the firewall or the network, which can expose the machine or cut it off.",
    calls: [
      { programs: "ufw", operands: "disable|reset|enable|default|allow|deny|delete" },
      {
        programs: "iptables ip6tables iptables-nft iptables-legacy",
        anyFlag: "-F -X -P -A -I -D -R --flush --policy --append --insert --delete"
      },
      { programs: "iptables-restore" },
      {
        programs: "nft",
        test: ({ options }) => /^(flush|delete|destroy|add|insert)\b/.test(options.operands[0] ?? "")
      },
      { programs: "firewall-cmd", test: ({ args }) => args.some((arg) => /^--(panic-on|add-|remove-|set-)/.test(arg)) },
      { programs: "pfctl", anyFlag: "-d -F" },
      { programs: "ip", operands: "l\\w* set .*down|(l|r|a)\\w* (del\\w*|flush)" },
      { programs: "ifconfig nmcli", operands: ".*(down|off|delete)" },
      { programs: "ifdown" }
    ],
    match: ["ufw disable", "iptables -F", "nft flush ruleset", "ip link set eth0 down"],
    noMatch: ["ufw status", "iptables -L -n", "ip addr show"]
  },
  {
    id: "system.kernel",
    key: "change kernel or security settings",
    reason: "Changes the kernel's settings, or turns a protection off.",
    calls: [
      { programs: "sysctl", test: ({ options }) => options.operands.some((operand) => operand.includes("=")) },
      { programs: "setenforce insmod rmmod aa-disable aa-teardown grub-install" },
      { programs: "modprobe", anyFlag: "-r --remove" },
      { programs: "auditctl", anyFlag: "-D -e" },
      { programs: "csrutil fdesetup", operands: "disable" },
      { programs: "spctl", anyFlag: "--master-disable --global-disable" }
    ],
    match: ["sysctl -w net.ipv4.ip_forward=1", "setenforce 0"],
    noMatch: ["sysctl -n hw.ncpu", "getenforce"]
  },
  {
    id: "system.uninstall",
    key: "package manager uninstall",
    reason: "Removes system packages, and perhaps those that depend on them.",
    safer: "Simulate it first, as with apt-get -s.",
    routine: true,
    calls: [
      {
        programs: "apt apt-get aptitude",
        operands: "remove|purge|autoremove|autopurge",
        noFlag: "-s --just-print --no-act"
      },
      {
        programs: "dnf yum zypper apk snap flatpak brew port pkg",
        operands: "remove|rm|erase|del|delete|uninstall|autoremove",
        noFlag: "-s --assumeno"
      },
      { programs: "dpkg", anyFlag: "-r -P --remove --purge", noFlag: "--no-act" },
      { programs: "rpm", anyFlag: "-e --erase", noFlag: "--test" },
      { programs: "pacman", anyFlag: "-R --remove", noFlag: "-p --print" }
    ],
    match: ["apt-get purge -y nginx", "pacman -Rns a", "brew uninstall jq"],
    noMatch: ["apt-get --simulate purge nginx", "apt-get -s remove a", "npm rm left-pad", "dpkg -S /bin/ls"]
  }
]
