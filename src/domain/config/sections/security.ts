import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const securitySettings = {
  "security.website_blocklist.enabled": setting(kinds.flag, {
    default: false,
    help: "Apply the two lists below. An administrator's entries apply unless this is pinned to false."
  }),
  "security.website_blocklist.domains": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    help: "Sites that are never fetched or shown in search results. All layers are combined."
  }),
  "security.website_blocklist.shared_files": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    help: "Files with more such sites, one a line. All layers are combined."
  }),
  "security.protected_instruction_files": setting(kinds.flag, {
    default: true,
    help: "Ask before a write to AGENTS.md, CLAUDE.md or another file that agents load as instructions."
  }),
  "security.protected_instruction_extra_patterns": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    help: "Globs for the names of more such files, as in `*.prompt.md`. All layers are combined."
  }),
  "security.allow_private_urls": setting(kinds.flag, {
    default: false,
    lenient: true,
    help: "Let a model's URLs reach private, loopback and cloud metadata addresses."
  }),
  "security.allow_lazy_installs": setting(kinds.flag, {
    default: true,
    help: "Install a cloud backend's SDK or a chat platform's library when it is first needed."
  }),
  "security.acked_advisories": setting(kinds.textOrTexts, {
    default: [],
    lenient: true,
    help: "The advisories that `hermes doctor --ack` has silenced."
  }),
  "security.fake_ip_ranges": setting(kinds.textOrTexts, {
    default: [],
    lenient: true,
    help: "CIDR blocks that a local fake-IP proxy answers DNS with, such as 198.18.0.0/15."
  })
}
