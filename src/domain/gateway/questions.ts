/** An approval as a chat shows it, and the words and buttons that answer it. */
import type { Answer, ApprovalRequest } from "../approvals/Approval.js"
import { visible } from "../text/visible.js"

export type Choice = Answer | "preview"

/** The one that refuses stays last. */
export const choicesOf = ({ choices, offersPreview }: ApprovalRequest): ReadonlyArray<Choice> =>
  offersPreview ? [...choices.slice(0, -1), "preview", ...choices.slice(-1)] : choices

const answers: ReadonlyArray<readonly [RegExp, Choice]> = [
  [/^(yes|y|approve|ok|go|[/!]approve( once)?)$/, "once"],
  [/^([/!]?approve )?session$/, "session"],
  [/^([/!]?approve )?always$/, "always"],
  [/^[/!]?preview$/, "preview"],
  [/^(no|n|[/!]?deny|cancel)$/, "deny"]
]

/** The whole message must be the word: "yes, but not that folder" answers nothing. */
export const answerIn = (text: string): Choice | undefined => {
  const words = text.length > 100 ? "" : text.trim().toLowerCase().replace(/\s+/g, " ").replace(/[.!]$/, "")
  return answers.find(([pattern]) => pattern.test(words))?.[1]
}

export const notAnAnswer = "That does not answer the question that is open. Read it, then reply."

const labels: Readonly<Record<Choice, string>> = {
  once: "Allow once",
  session: "This session",
  always: "Always",
  preview: "Preview",
  deny: "Deny"
}

export const buttonsFor = (
  id: string,
  choices: ReadonlyArray<Choice>
): Array<{ readonly label: string; readonly value: string }> =>
  choices.map((choice) => ({ label: labels[choice], value: `${id}:${choice}` }))

/** Longer than this, a command comes as a file, so that nobody approves what scrolled away. */
export const longestShown = 3000

/** Its lines stay lines, and no character in them can hide or reorder another. */
export const shownCommand = (command: string): string => command.split("\n").map(visible).join("\n")

export const questionText = (
  { concerns, choices, backend, cwd, timeoutSeconds, offersPreview, preview, isConnection }: ApprovalRequest,
  shown: string
): string => {
  const reasons = [...new Set(concerns.map(({ key, reason }) => `• ${visible(key)}: ${reason}`))].slice(0, 10)
  const [once, kept] = isConnection
    ? ["allow it for this command", "go on allowing it"]
    : ["run it once", "allow its kind"]
  const wider = choices.filter((choice) => choice === "session" || choice === "always").join(" or ")
  return [
    isConnection
      ? `⚠ A command on the ${backend} backend is waiting to connect to a new host.`
      : `⚠ This command needs approval. It would run on the ${backend} backend, in ${visible(cwd)}.`,
    shown.length > longestShown ? `It has ${shown.length} characters: read it in command.txt.` : shown,
    reasons.join("\n"),
    ...(preview === undefined ? [] : [preview]),
    ...(offersPreview ? ["Reply preview to see which files it would change, without changing them."] : []),
    `Reply yes to ${once}, ${wider} to ${kept}, or no. It is refused in ${timeoutSeconds} s.`
  ].join("\n\n")
}
