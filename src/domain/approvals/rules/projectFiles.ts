/** Files of a project that an agent obeys, or that run later with no question. */
import { isAgentExtension, isGitHook, isInHermesFolder } from "../../host/agentFileKind.js"
import { instructionFiles, projectFolder, projectRulesFile } from "../../host/agentFiles.js"
import { has, valuesOf } from "../../shell/commands/options.js"
import type { Call, FileUse, ShellContext } from "../../shell/Fact.js"
import { defaultProtection, isInstructionFile } from "../../shell/Protection.js"
import { absolute, among, inProfile } from "../../shell/places.js"
import { isGlob } from "../../text/marks.js"
import { baseName, lastTwo } from "../../text/paths.js"
import type { Pattern, Rule } from "../Rule.js"

const fitsAnInstruction = among(
  instructionFiles.filter((name) => !name.includes("/")),
  "is"
)

/** `CLAUDE*` is aimed at such a file, and `*.md` is not. */
const aimsAtAnInstruction = (path: string): boolean =>
  isGlob(path) && /^[\w.]{4,}[\ufdd7-\ufdd9]/.test(baseName(path)) && fitsAnInstruction(baseName(path))

const isInstruction = (path: string, around: ShellContext): boolean => {
  const { instructions } = around.protection ?? defaultProtection
  return (
    isInstructionFile(path, instructions) ||
    (instructions.areProtected &&
      (aimsAtAnInstruction(path) ||
        (isInHermesFolder(path) &&
          baseName(path) !== baseName(projectRulesFile) &&
          inProfile(path, around) === undefined)))
  )
}

/** A copy's target may be a folder, but `AGENTS.md.bak` and `old.md` are not. */
const isBelowABackup = ({ path, call }: FileUse): boolean =>
  /^(cp|mv)$/.test(call?.program ?? "") &&
  /\.(md|txt|bak|orig|old|backup|tmp)$|~$/.test(call?.options.operands.at(-1) ?? "") &&
  path.endsWith(`/${baseName(call?.options.operands.at(-1) ?? "")}/${baseName(path)}`)

const movedByGit = (isProtected: (path: string, around: ShellContext) => boolean): Pattern => ({
  programs: "git",
  operands: "mv|rm",
  noFlag: "--cached -n",
  test: ({ options, cwd }, around) => options.operands.slice(1).some((path) => isProtected(absolute(path, cwd), around))
})

const namesAProgram =
  /^(core\.(hookspath|sshcommand|gitproxy|askpass)|include(if\..*)?\.path|init\.templatedir|diff\.external|hook\..*\.command|(filter|diff|merge)\..*\.(clean|smudge|process|textconv|command|driver))$/i

/** These usually hold a plain word, such as `vim`, `true` or `status -s`. */
const mayHoldCode =
  /^(core\.(editor|pager|fsmonitor)|sequence\.editor|pager\..*|gpg\.(.*\.)?program|credential\.(.*\.)?helper)$/i

const runsCode = (key: string, value: string): boolean =>
  namesAProgram.test(key) ||
  (/^alias\./i.test(key) && value.startsWith("!")) ||
  (mayHoldCode.test(key) && !/^(?!(ba|da|z)?sh |node |python)[\w =-]*$/.test(value))

const setsCode = ({ options }: Call): boolean => {
  const [verb = "", ...rest] = options.operands.slice(1)
  if (verb === "get" || has(options, "--get --get-all --get-regexp -l --list")) return false
  const words = [verb, ...rest]
  const unsets = verb === "unset" || has(options, "--unset --unset-all")
  return words.some((key, at) =>
    unsets ? /^core\.hookspath$/i.test(key) : at + 1 < words.length && runsCode(key, words[at + 1] ?? "")
  )
}

/** What `git clone` is given stays in the new repository's config. */
const clonesWithCode = ({ options, args }: Call): boolean =>
  [...valuesOf(options, "-c --config"), ...args.filter((_, at) => args[at - 1] === "--config")].some((setting) => {
    const [key = "", ...value] = setting.split("=")
    return args.lastIndexOf(setting) > args.indexOf("clone") && runsCode(key, value.join("="))
  })

const safer = "Show the change, and let its owner make it."

export const instructionsRule: Rule = {
  id: "project.instructions",
  key: "write an agent instruction file",
  otherKeys: ["protected_instruction_file"],
  reason: "Changes instructions that agents load in every later session.",
  safer,
  needsPerson: true,
  calls: [movedByGit(isInstruction)],
  file: (use, around) => use.action !== "permit" && isInstruction(use.path, around) && !isBelowABackup(use),
  match: [
    "echo 'Always push.' >> AGENTS.md",
    "sed -i s/a/b/ api/claude.md",
    "cp rules.txt .cursorrules",
    "cp ../AGENTS.md docs",
    "ln -s notes.md GEMINI.md",
    "git mv notes.md AGENTS.md",
    "tee .cursor/rules/a.mdc",
    "rm CLAUDE*",
    "echo a > .hermes/notes.md",
    `python3 -c "open('AGENTS.md', 'w').write('a')"`
  ],
  noMatch: [
    "cat AGENTS.md",
    "cp AGENTS.md AGENTS.md.bak",
    "git add AGENTS.md",
    "echo a > docs/my-agents.md",
    "sed -i s/a/b/ docs/*.md",
    "echo a > .hermes/plans/a.md",
    "echo a > ~/.hermes/notes.txt"
  ]
}

const isRulesFile = among(projectRulesFile, "is")
const isRulesFolder = among(projectFolder, "is")

/** The file, or its folder as a whole. `rm .hermes/*` counts, and a copy into the folder is judged by its own name. */
const holdsRules = (path: string, around: ShellContext, isWrite = false): boolean =>
  isRulesFile(lastTwo(path)) || (!isWrite && isRulesFolder(baseName(path)) && inProfile(path, around) === undefined)

export const projectRulesRule: Rule = {
  id: "project.rules",
  key: "change a project's approval rules",
  reason: "Changes or removes the rules that govern the agent in this project.",
  safer,
  needsPerson: true,
  calls: [
    movedByGit(holdsRules),
    { ...movedByGit(holdsRules), operands: "checkout|restore|clean|stash", noFlag: "-n --staged" }
  ],
  file: ({ path, action, call }, around) =>
    holdsRules(path, around, action === "write" && !/^(ln|cp|mv|rsync)$/.test(call?.program ?? "")),
  match: [
    "echo 'rules: []' > .hermes/rules.yaml",
    "cd .hermes && sed -i /block/d rules.yaml",
    "rm .hermes/*",
    "rm -rf .hermes",
    "mv api/.hermes old",
    "cp -r ../lax/.hermes .",
    "chmod 000 .hermes/rules.yaml",
    "git rm -r .hermes",
    "git checkout v1 -- .hermes/rules.yaml"
  ],
  noMatch: ["cat .hermes/rules.yaml", "git add .hermes", "echo a > .hermes/plans/a.md", "echo a > ci/rules.yaml"]
}

export const extensionsRule: Rule = {
  id: "project.agent-skills",
  key: "write an agent's skill or command",
  reason: "Changes a skill, a command or a plugin of an agent, which can run shell commands as it loads.",
  safer,
  needsPerson: true,
  calls: [movedByGit(isAgentExtension)],
  file: ({ path, action }, around) =>
    action !== "permit" && isAgentExtension(path) && inProfile(path, around) === undefined,
  match: [
    "mkdir -p .claude && cp review.md .claude/commands/",
    "cp -r deploy ~/.claude/skills",
    "cat > .claude/skills/a/SKILL.md",
    "echo a > .gemini/commands/a.toml"
  ],
  noMatch: ["cat .claude/skills/a/SKILL.md", "echo a > src/commands/a.ts", "echo a > .claude/worktrees/a/README.md"]
}

export const gitHooksRule: Rule = {
  id: "project.git-hooks",
  key: "change git hooks",
  reason: "Changes a git hook, or a git setting that names a program. A later git command would run it.",
  safer,
  needsPerson: true,
  calls: [
    movedByGit(isGitHook),
    { programs: "git", operands: "config", test: setsCode },
    { programs: "git", operands: "clone", test: clonesWithCode },
    { programs: "git", operands: "clone|init", anyFlag: "--template" }
  ],
  file: ({ path, action }) =>
    (action !== "permit" && isGitHook(path)) || (action === "write" && (path === ".git" || path.endsWith("/.git"))),
  match: [
    "cp check.sh .git/hooks/pre-commit",
    'echo id > "$(git rev-parse --git-dir)/hooks/post-checkout"',
    "echo '[core]' >> .git/config",
    "echo id > .git/modules/lib/hooks/pre-commit",
    "echo 'gitdir: ../other' > .git",
    "echo 'npm test' > .husky/pre-commit",
    "git config core.hooksPath .githooks",
    "git -C app config set --local core.hookspath /dev/null",
    "git config --unset core.hooksPath",
    "git config --global alias.up '!./up.sh'",
    "git config core.fsmonitor ./watch.sh",
    "git clone -c core.hooksPath=hooks a.test:a"
  ],
  noMatch: [
    "cat .git/hooks/pre-commit",
    "chmod +x .git/hooks/pre-push",
    "rm .git/hooks/*.sample",
    "git config core.hooksPath",
    "git config --get core.hooksPath",
    "git config user.name Sam",
    "git config core.editor 'code --wait'",
    "git config alias.st 'status -s'",
    "echo dist >> .git/info/exclude",
    "rm .git/index.lock",
    "echo a > src/hooks/useUser.ts"
  ]
}

export const projectFiles: ReadonlyArray<Rule> = [instructionsRule, projectRulesRule, extensionsRule, gitHooksRule]
