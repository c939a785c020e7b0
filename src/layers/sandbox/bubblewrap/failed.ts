import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "bubblewrap", reason })

const aboutNamespaces = /namespace|[ug]id[ _]map|setgroups|RTM_NEW|Operation not permitted/i

/** `said` is what bwrap or the system gave as the cause. */
export const didNotStart = (said: string): BackendFailed => {
  const cause =
    said
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim()
      .slice(0, 400) || "bwrap exited at once"
  const fix = aboutNamespaces.test(said)
    ? "It needs user namespaces: set the sysctl user.max_user_namespaces above 0, and where they exist kernel.unprivileged_userns_clone to 1 and kernel.apparmor_restrict_unprivileged_userns to 0. In a container, allow them or choose another backend."
    : "Correct that and retry, or choose another backend."
  return failed(`the sandbox did not start (${cause}). ${fix}`)
}
