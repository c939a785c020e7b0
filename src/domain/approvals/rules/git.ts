/** Git's history and the working tree. */
import { branchOrPath } from "../../shell/commands/branchOrPath.js"
import { gitCall } from "../../shell/commands/gitCall.js"
import { has, mayHave } from "../../shell/commands/options.js"
import type { Call } from "../../shell/Fact.js"
import type { Rule } from "../Rule.js"

const refspecs = ({ options }: Call): ReadonlyArray<string> => options.operands.slice(1)

const fileName = /[a-z_)\]]\.[a-z]{1,5}$|(^|\/)(\.\w|(Make|Docker|Gem|Rake|Just|Proc|Vagrant|Jenkins)file$)/i

/** A branch's name has no such shape, so these are paths. */
const namesPaths = (call: Call): boolean => {
  const { operands, paths, flags } = gitCall(call)
  return (
    paths.length > 0 ||
    (!has(flags, "-b -B -t --track --orphan --detach") && (operands.length > 1 || fileName.test(operands[0] ?? ""))) ||
    operands.some((operand) => /^\.\.?(\/|$)|\/$|[*\ufdd7]|^:\//.test(operand))
  )
}

const forces = (call: Call): boolean => mayHave(gitCall(call).flags, "-f --force --discard-changes")

const readsPathsFromFile = (call: Call): boolean => mayHave(gitCall(call).flags, "--pathspec-from-file")

/** It takes one side of a conflict, or asks about each change. */
const isSelective = (call: Call): boolean => has(gitCall(call).flags, "--ours --theirs -p --patch")

const rules: ReadonlyArray<Rule> = [
  {
    id: "git.reset-hard",
    destroys: true,
    key: "git reset --hard (destroys uncommitted changes)",
    reason: "Throws away uncommitted changes.",
    safer: "Run git stash first, or use git reset --keep.",
    calls: [{ programs: "git", operands: "reset", anyFlag: "--hard --merge" }],
    match: ["git reset --hard", "git -C app reset HEAD~2 --har"],
    noMatch: ["git reset --soft HEAD~1", "git commit -m 'reset --hard'", "git reset --hard --help"]
  },
  {
    id: "git.discard",
    destroys: true,
    key: "git checkout/restore (discards uncommitted changes)",
    reason: "Throws away uncommitted changes.",
    safer: "Run git stash first.",
    calls: [
      { programs: "git", operands: "checkout|switch", test: forces },
      {
        programs: "git",
        operands: "checkout",
        test: (call, { present }) =>
          !isSelective(call) &&
          (namesPaths(call) || readsPathsFromFile(call) || present?.includes(branchOrPath(call) ?? "") === true)
      },
      {
        programs: "git",
        operands: "restore",
        test: (call) => {
          const { flags } = gitCall(call)
          const hasPaths = flags.operands.length > 0 || readsPathsFromFile(call)
          return hasPaths && !isSelective(call) && (!has(flags, "-S --staged") || mayHave(flags, "-W --worktree"))
        }
      },
      {
        programs: "git",
        operands: "rm|worktree remove|submodule deinit",
        anyFlag: "-f --force",
        noFlag: "--cached -n"
      },
      { programs: "git", operands: "stash (drop|clear)" },
      { programs: "git", operands: "read-tree", anyFlag: "--reset" },
      { programs: "git", operands: "checkout-index", anyFlag: "-f --force" },
      { programs: "hg svn bzr fossil", operands: "purge|strip|revert|clean" },
      { programs: "hg", operands: "up(date)?|checkout|co", anyFlag: "-C --clean" },
      { programs: "svn", operands: "cleanup", anyFlag: "--remove-unversioned --remove-ignored" },
      { programs: "jj", operands: "abandon|restore" }
    ],
    match: [
      "git checkout -- .",
      "git checkout .",
      "git checkout src/app.ts",
      "git checkout Makefile",
      "git checkout .gitignore",
      "git checkout --pathspec-from-file=list",
      "git restore --pathspec-from-file list",
      "git checkout -fbfix",
      "git restore src",
      "git switch -f main",
      "git stash drop"
    ],
    noMatch: [
      "git checkout main",
      "git checkout v1.2.x",
      "git checkout -b fix/a",
      "git checkout -bfeature",
      "git switch -cfix",
      "git checkout --conflict merge main",
      "git checkout -m main",
      "git restore --staged a",
      "git stash pop"
    ]
  },
  {
    id: "git.clean",
    destroys: true,
    key: "git clean with force (deletes untracked files)",
    reason: "Deletes untracked files, which git cannot bring back.",
    safer: "Run git clean -n first.",
    calls: [{ programs: "git", operands: "clean", noFlag: "-n -i --interactive" }],
    match: ["git clean -fd", "git clean --force -x"],
    noMatch: ["git clean -nd", "git clean -f --dry-run"]
  },
  {
    id: "git.force-push",
    key: "git force push (rewrites remote history)",
    otherKeys: ["git force push short flag (rewrites remote history)"],
    reason: "Overwrites the remote's history.",
    safer: "Use --force-with-lease.",
    calls: [
      {
        programs: "git",
        operands: "push|send-pack",
        noFlag: "-n",
        test: (call) =>
          mayHave(call.options, "-f --force --mirror") || refspecs(call).some((refspec) => refspec.startsWith("+"))
      }
    ],
    match: [
      "git push -f",
      "git push origin main --force",
      "git push origin +main",
      "git push --mirror",
      "git push -uf origin a"
    ],
    noMatch: ["git push --force-with-lease", "echo git push -f", "git push origin feature/force", "git push -fn"]
  },
  {
    id: "git.delete-remote",
    key: "git push that deletes a remote branch or tag",
    reason: "Deletes a branch or a tag on the remote.",
    calls: [
      {
        programs: "git",
        operands: "push",
        noFlag: "-n",
        test: (call) =>
          mayHave(call.options, "-d --delete --prune") || refspecs(call).some((refspec) => /^:./.test(refspec))
      }
    ],
    match: ["git push origin --delete old", "git push origin :old"],
    noMatch: ["git push origin a:b"]
  },
  {
    id: "git.delete-branch",
    key: "git branch force delete",
    otherKeys: ["git branch force delete (long flags)", "git branch force delete (long flags, force-first)"],
    reason: "Deletes a branch that may not be merged.",
    safer: "Use git branch -d, which refuses then.",
    calls: [
      { programs: "git", operands: "branch", anyFlag: "-D" },
      {
        programs: "git",
        operands: "branch",
        anyFlag: "-d --delete",
        test: ({ options }) => mayHave(options, "-f --force")
      },
      { programs: "git", operands: "update-ref", anyFlag: "-d" }
    ],
    match: ["git branch -D a", "git branch --delete --force a"],
    noMatch: ["git branch -d a", "git branch -M main"]
  },
  {
    id: "git.rewrite",
    key: "git history rewrite or purge",
    reason: "Rewrites all history, or drops what would let it be recovered.",
    safer: "Work on a fresh clone.",
    calls: [
      {
        programs: "git",
        operands: "filter-branch|filter-repo|reflog (expire|delete)|prune|lfs migrate import",
        noFlag: "-n --analyze"
      },
      { programs: "git", operands: "gc", test: ({ args }) => args.some((arg) => /^--prune=(now|all)$/.test(arg)) },
      { programs: "git-filter-repo bfg", noFlag: "--analyze" }
    ],
    match: ["git filter-repo --path a --invert-paths", "git reflog expire --expire=now --all", "git gc --prune=now"],
    noMatch: ["git gc", "git reflog", "git remote prune origin"]
  }
]

export const git: ReadonlyArray<Rule> = rules.map((rule) => ({ ...rule, routine: !/rewrite|clean/.test(rule.id) }))
