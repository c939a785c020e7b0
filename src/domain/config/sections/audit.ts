import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const auditSettings = {
  "audit.retention_days": setting(kinds.amount, {
    default: 365,
    help: "How long a rotated audit file is kept. 0 means for ever."
  }),
  "audit.syslog": setting(kinds.syslogAddress, {
    onlyFrom: "managed",
    help: "Send a copy of each audit entry to tcp://HOST:PORT, tls://HOST:PORT or unix:///dev/log. Managed scope only."
  }),
  "audit.otlp": setting(kinds.webAddress, {
    onlyFrom: "managed",
    help: "Send a copy of each audit entry to this OTLP/HTTP collector, as a log record. Managed scope only."
  }),
  "audit.otlp_authorization": setting(kinds.secret, {
    onlyFrom: "managed",
    help: "The `Authorization` header for `audit.otlp`, such as `Bearer TOKEN`. Managed scope only."
  }),
  "audit.ca_file": setting(kinds.name, {
    onlyFrom: "managed",
    help: "Certificates to trust for the audit copy, beside the system's. Managed scope only."
  })
}
