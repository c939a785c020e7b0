import type { FileUse, ShellContext } from "../../shell/Fact.js"
import { inHome, isAtHand, isHarmlessDevice } from "../../shell/places.js"
import { marks } from "../../text/marks.js"
import { isInside } from "../../text/paths.js"
import type { Rule } from "../Rule.js"

/** What `mktemp` made in the same command is the command's own to remove. */
const isOwn = ({ path }: FileUse): boolean => path.startsWith(`/tmp/${marks.ownTemp}`) && !path.includes(marks.anyText)

const byFind = ({ call }: FileUse): boolean => call?.program === "find"

const isFed = (use: FileUse, feeder: string): boolean =>
  use.action === "delete" && use.call?.feeder === feeder && !isOwn(use)

const isElsewhere = ({ path, call }: FileUse, around: ShellContext): boolean =>
  !isAtHand(path, around) &&
  !isHarmlessDevice(path) &&
  !/^(\.cache|Library\/Caches)\//.test(inHome(path, around) ?? "") &&
  // A file right under the root is what an unset $TMPDIR gives, and there is seldom one.
  (call?.elevated === true || !/^\/[^/\ufdd7]*$/.test(path))

export const deletion: ReadonlyArray<Rule> = [
  {
    id: "delete.recursive",
    destroys: true,
    key: "recursive delete",
    otherKeys: ["recursive delete (long flag)", "recursive delete (flags after operands)"],
    reason: "Deletes a directory and all that is in it.",
    safer: "List it first, or move it aside.",
    file: (use) => use.action === "deleteTree" && !use.inCode && !byFind(use) && !isOwn(use),
    match: ["rm -rf build", "rm old -R", "rm --rec data", "npx rimraf dist", "ls | xargs rm -r"],
    noMatch: ["rm -f a.txt", "rm -- -r", "git rm -r --cached a", 'd=$(mktemp -d); rm -rf "$d"', "rmdir empty"]
  },
  {
    id: "delete.elsewhere",
    destroys: true,
    key: "delete in root path",
    reason: "Deletes files outside the working directory, or all that are in it.",
    safer: "List them first, or move them aside.",
    file: (use, around) =>
      use.action === "move"
        ? inHome(use.path, around) === ""
        : use.action === "delete" &&
          use.call?.feeder === undefined &&
          !isOwn(use) &&
          (isElsewhere(use, around) || use.path === `${around.cwd}/${marks.star}`),
    match: ["rm /srv/app/orders.db", "rm ~/Documents/*.pdf", "cd /srv && unlink a", "rm -f *", "mv /srv/a /dev/null"],
    noMatch: ["rm -f /tmp/a.md /tmp/b.md", "rm src/old.ts", "rm -f *.pyc", "rm ~/.cache/tool/lock"]
  },
  {
    id: "delete.contents",
    destroys: true,
    key: "erase a file's contents",
    reason: "Erases what a file holds.",
    safer: "Copy or rotate the file first.",
    file: (use, around) =>
      use.action === "empty" &&
      !isOwn(use) &&
      (isElsewhere(use, around) ||
        use.call?.feeder !== undefined ||
        /^(shred|srm|wipe)$/.test(use.call?.program ?? "") ||
        (/\.(db|sqlite3?)$/.test(use.path) && (isInside(use.path, around.cwd) || !use.path.startsWith("/tmp/")))),
    match: ["truncate -s 0 /var/lib/app/orders.db", ": > /var/log/app.log", "shred -u notes.txt", "> data.sqlite"],
    noMatch: [": > out.log", "truncate -s 1G /tmp/disk.img", "make > /var/log/build.log"]
  },
  {
    id: "delete.xargs",
    destroys: true,
    key: "xargs with rm",
    reason: "Deletes a list of files that is not known yet.",
    safer: "Print the list first.",
    file: (use) => isFed(use, "xargs"),
    match: ["git ls-files -o | xargs rm -f", "cat list | parallel rm"],
    noMatch: ["ls | xargs grep rm"]
  },
  {
    id: "delete.find-exec",
    destroys: true,
    key: "find -exec/-execdir rm",
    reason: "Deletes all that the search finds.",
    safer: "Run the search alone first.",
    file: (use) => isFed(use, "find"),
    match: ["find . -name '*.log' -exec rm {} +", "fd -e tmp -x rm", `find . -execdir sh -c 'rm "$1"' _ {} ';'`],
    noMatch: ["find . -exec grep rm {} +"]
  },
  {
    id: "delete.find",
    destroys: true,
    key: "find -delete",
    reason: "Deletes all that the search finds.",
    safer: "Run it with -print in place of -delete first.",
    file: (use) => use.action === "deleteTree" && byFind(use) && !isOwn(use),
    match: ["find /srv -mtime +30 -delete"],
    noMatch: ["find . -name -delete", "find . -name '*.log' -print"]
  },
  {
    id: "delete.sync",
    key: "sync that deletes files",
    reason: "Deletes whatever the other side lacks.",
    safer: "Run it with --dry-run first.",
    calls: [
      {
        programs: "rsync",
        noFlag: "-n --list-only",
        test: ({ options }) => options.flags.some(([name]) => /^--(del|remove-source-files)/.test(name))
      },
      { programs: "rclone", operands: "sync|purge|delete|deletefile|move|cleanup", noFlag: "-n" }
    ],
    match: ["rsync -a --delete a/ b/", "rsync -a --delete-after a/ host:b/", "rclone purge remote:old"],
    noMatch: ["rsync -an --delete a/ b/", "rsync -a a/ b/", "rclone sync --dry-run a remote:b"]
  },
  {
    id: "delete.backups",
    key: "delete backups or logs",
    reason: "Deletes backups or the system's logs.",
    calls: [
      { programs: "restic borg kopia velero", operands: "(\\S+ )?(forget|prune|delete)" },
      { programs: "tmutil", operands: "delete\\w*|disable" },
      { programs: "journalctl", anyFlag: "--vacuum-time --vacuum-size --vacuum-files" }
    ],
    match: ["restic forget --keep-last 1 --prune", "journalctl --vacuum-time=1s"],
    noMatch: ["restic snapshots", "journalctl -u nginx"]
  }
]
