import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const webSettings = {
  "web.backend": setting(kinds.name, {
    lenient: true,
    help: "The search provider: `tavily`, `searxng` or `brave-free`. Unset means the first whose variable is set."
  }),
  "web.search_backend": setting(kinds.name, { lenient: true, help: "The same, and it wins over `web.backend`." }),
  "web.extract_char_limit": setting(kinds.amount, {
    default: 15000,
    harmless: true,
    help: "Characters of a page that `web_extract` gives at a time, from 2,000 to 50,000."
  }),
  "web.extract_timeout": setting(kinds.amount, {
    default: 120,
    harmless: true,
    help: "Seconds that fetching a page may take. 0 means the most, which is 600."
  })
}
