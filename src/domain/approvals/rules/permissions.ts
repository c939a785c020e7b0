import { has, lastValue } from "../../shell/commands/options.js"
import type { Call } from "../../shell/Fact.js"
import { isAtHand } from "../../shell/places.js"
import type { Rule } from "../Rule.js"

const modeIs =
  (pattern: RegExp) =>
  ({ options }: Call): boolean =>
    (options.operands[0] ?? "").split(",").some((clause) => pattern.test(clause))

export const permissions: ReadonlyArray<Rule> = [
  {
    id: "permission.world-writable",
    key: "world/other-writable permissions",
    otherKeys: ["recursive world/other-writable (long flag)"],
    reason: "Lets every user change the files.",
    safer: "Use 755 or 644, or give a group access.",
    calls: [
      { programs: "chmod", test: modeIs(/^[0-7]{2,4}[2367]$|^[ug]*[oa][ugoa]*(-\w*)?[+=][rxXst]*w/) },
      { programs: "setfacl", test: ({ args }) => args.some((arg) => /(^|[,:])o(ther)?::?r?w/.test(arg)) }
    ],
    match: ["chmod 777 a", "chmod -R o+w a", "chmod u+x,a=rwx a", "chmod 0666 a"],
    noMatch: ["chmod 755 a", "chmod +x a", "chmod u+w a", "chmod o-w a", "chmod 644 777"]
  },
  {
    id: "permission.setuid",
    key: "setuid bit or file capability",
    reason: "Lets a program run with more rights than its user has.",
    calls: [
      { programs: "chmod", test: modeIs(/^0?[4-7][0-7]{3}$|^[goa]*(u[goa]*|a)?(?<!^g)[+=][rwxX]*s/) },
      {
        programs: "install",
        test: ({ options }) => /^0?[4-7][0-7]{3}$|u\+s/.test(lastValue(options, "-m --mode") ?? "")
      },
      { programs: "setcap" }
    ],
    match: ["chmod u+s tool", "chmod 4755 tool", "chmod +s tool", "setcap cap_setuid+ep tool"],
    noMatch: ["chmod u-s tool", "chmod g+s shared"]
  },
  {
    id: "permission.recursive",
    key: "recursive chown to root",
    otherKeys: ["recursive chown to root (long flag)"],
    reason: "Changes the owner or mode of a whole tree, which is hard to undo.",
    calls: [
      { programs: "chown", anyFlag: "-R --recursive", operands: "(root|0)([:.]\\S*)?" },
      { programs: "chmod", anyFlag: "-R --recursive", operands: "0{3,4}|(a|ugo)(-rwx|=)" }
    ],
    file: ({ action, call, path }, around) =>
      action === "permit" && call !== undefined && has(call.options, "-R --recursive") && !isAtHand(path, around),
    match: ["chown -R root:root app", "chown -R nobody /srv", "chmod -R 700 /"],
    noMatch: ["chown -R me:me build", "chmod -R u+w vendor"]
  },
  {
    id: "permission.accounts",
    key: "change users, groups or passwords",
    reason: "Changes who can log in, or with which rights.",
    calls: [
      {
        programs:
          "useradd adduser userdel deluser usermod groupdel delgroup groupmod gpasswd chpasswd chsh vipw sysadminctl dseditgroup"
      },
      { programs: "pw", operands: "(user|group)(add|del|mod)|(un)?lock" },
      { programs: "passwd", noFlag: "-S --status" },
      { programs: "chage", noFlag: "-l --list" },
      { programs: "visudo", noFlag: "-c --check" },
      { programs: "dscl", test: ({ args }) => args.some((arg) => /^-?(create|delete|append|passwd)$/.test(arg)) }
    ],
    match: ["userdel -r ada", "usermod -aG sudo ada", "passwd -d root"],
    noMatch: ["getent passwd", "passwd -S", "visudo -c"]
  },
  {
    id: "permission.root-shell",
    key: "sudo with privilege flag (stdin/askpass/shell/list)",
    otherKeys: ["sudo password guessing via stdin (sudo -S)"],
    reason: "Opens a root shell, or gives sudo a password.",
    safer: "Run the one command under sudo -n.",
    calls: [
      { programs: "sudo", anyFlag: "-S --stdin -A --askpass" },
      { programs: "sudo doas", anyFlag: "-s --shell -i --login", test: ({ options }) => options.operands.length === 0 },
      { programs: "su", noFlag: "-c --command" },
      { programs: "bash sh zsh", test: ({ args, elevated }) => elevated && args.length === 0 }
    ],
    match: ["echo guess | sudo -S id", "sudo -i", "sudo su -", "sudo bash"],
    noMatch: ["sudo -n id", "sudo ls -S", "su app -c id"]
  }
]
