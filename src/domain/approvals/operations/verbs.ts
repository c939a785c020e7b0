/** What a word says that a tool will do, however it is joined: `delete-job`, `db:drop`, `vm.destroy`, `doDelete`. */
import { byName } from "../../shell/commands/options.js"

/**
 * `destroy` says so in any program, and `remove` in one that is no development tool. `discard` and `disrupt` say so only
 * in a service's client. After `look`, which also stands for creating, come names and not verbs.
 */
export type Sense = "destroy" | "remove" | "discard" | "disrupt" | "look"

const lists: Readonly<Record<Sense, string>> = {
  destroy: `delete destroy drop purge wipe erase terminate teardown nuke obliterate truncate decommission reset expunge
    deprovision undeploy`,
  remove: "rm del remove deregister unregister revoke unpublish",
  discard: `rb rmr rmm uninstall prune clear clean cleanup flush unset forget expire trim untag undefine empty vacuum evict
    unsubscribe retire format reinit rebuild reimage rekey roll regenerate invalidate void`,
  disrupt: `stop kill halt shutdown poweroff reboot down disable deactivate suspend pause cancel abort detach disassociate
    disconnect unlink unbind archive rollback revert restore failover drain leave seal deallocate ban mute off`,
  look: `help list ls show get describe explain view read cat info status inspect find diff plan preview validate verify
    lint whoami version tail watch head stat lookup docs doc new generate gen g add create make declare init install
    enable start up login pub publish sub subscribe send produce consume put set cp copy upload download pull invoke exec ssh
    comment open clone checkout dump export du tree size lsd lsf lsl lsjson about mount extract trace call request req
    startapp startproject reply bench ping retrieve rerun retry undelete`
}

const listedSense = byName(Object.fromEntries(Object.entries(lists).map(([sense, list]) => [list, sense as Sense])))

const strength: ReadonlyArray<Sense> = ["destroy", "remove", "discard", "disrupt"]

/** As in `deletetable`, `delzone` and `rrpurge`, and not `deleted`, `dropdown` or `delta`. */
const glued: ReadonlyArray<readonly [RegExp, Sense]> = [
  [/^(delete|destroy|purge|erase|wipe)(?!(d|s|r|rs|ed|er|ing|able)$)[a-z]{2,}$/, "remove"],
  [/^(remove|unregister|clear|flush|drop)(?!(d|s|r|ed|es|ing|let|lets|box|down|s?pace)$)[a-z]{3,}$/, "discard"],
  [/^(del|rm)(zone|user|node|key|peer|host|group|vol|snap)\w*$|^[a-z]{2,4}(delete|purge)$/, "discard"]
]

export const partsOf = (word: string): Array<string> =>
  /^[a-z\d]+$/.test(word)
    ? [word]
    : word
        .replace(/([a-z\d])([A-Z])/g, "$1-$2")
        .toLowerCase()
        .replace(/\b(power|shut|tear)[-_](off|down)\b/, "$1$2")
        .split(/[-_]+/)
        .filter((part) => part !== "")

const senseOfPart = (part: string): Sense | undefined =>
  listedSense(part) ?? (part.startsWith("un") ? undefined : glued.find(([form]) => form.test(part))?.[1])

const senseOfName = (name: string): Sense | undefined => {
  const parts = partsOf(name)
  if (parts[0] === "test") return "look"
  const first = senseOfPart(parts[0] ?? "")
  if (first !== undefined || parts.length === 1) return first
  // `batch-delete-image` has its verb second, and `bucket-flush` last.
  const later = [/^(batch|bulk|force|admin|do)$/.test(parts[0] ?? "") ? parts[1] : undefined, parts.at(-1)]
  return strength.find((sense) => later.some((part) => part !== undefined && senseOfPart(part) === sense))
}

/** A path, an address or a file's name is no verb. */
export const senseOf = (word: string): Sense | undefined => {
  if (word.length > 80 || !/^[A-Za-z_][\w:.-]*\w$/.test(word)) return undefined
  for (const name of word.includes(":") ? word.split(":") : [word]) {
    const sense = senseOfName(name.slice(name.lastIndexOf(".") + 1))
    if (sense !== undefined) return sense
  }
  return undefined
}

/** A verb that nobody would name a job or a bucket after, as they would `cleanup` or `archive`. */
export const isPlainVerb = (word: string): boolean =>
  /^(delete|destroy|purge|terminate|rm|del|remove|cancel|stop|clear|disable)$/.test(word)

export const isBareVerb = (word: string): boolean => listedSense(word) !== undefined
