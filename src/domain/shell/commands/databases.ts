/** What database clients are asked to do. */

import { asTyped } from "../../text/marks.js"
import type { Call } from "../Fact.js"
import type { LauncherContext } from "./Launch.js"
import { isOneOf } from "./options.js"

const clients = `psql pgcli mysql mariadb mycli mysqlsh sqlite sqlite3 litecli duckdb sqlcmd sqlplus sql usql isql cqlsh
  clickhouse clickhouse-client cockroach snowsql snow bq trino presto beeline hive spark-sql influx cypher-shell turso
  wrangler dolt sqlite-utils`

const isClient = isOneOf(clients)

const mayBeClient = isOneOf("heroku rails prisma supabase aws gcloud")

export const isDatabaseClient = ({ program, args }: Call): boolean =>
  isClient(program) ||
  (mayBeClient(program) &&
    args.some((arg) => /^(pg:psql|db|dbconsole|rds-data|redshift-data|athena|execute-statement|spanner)$/.test(arg)))

/** Every text that the client may take for SQL. A name that is none matches no rule. */
export const queriesOf = ({ args, stdin }: Call, { read }: LauncherContext): Array<string> => [
  stdin,
  ...args.map((arg) => {
    const text = arg.replace(/^--[\w-]+=|^-[a-zA-Z](?=\w+\s)/, "")
    return /^\S+\.c?[sq]ql$/i.test(text) ? read(text) : text
  })
]

/** Commands that the client hands to a shell. */
export const escapesIn = (query: string): Array<string> =>
  Array.from(query.matchAll(/^[ \t]{0,64}(?:\\!|\.shell |\.system |system )(.*)$/gm), ([, code = ""]) => code)

const notCode = /'(?:[^']|'')*(?:'|$)|"[^"]*(?:"|$)|`[^`]*(?:`|$)|--[^\n]*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g

/** The statements, in upper case, with each string and quoted name as `?`. */
export const statementsOf = (query: string): Array<string> =>
  asTyped(query)
    .replace(notCode, (token) => (/^(--|\/\*)/.test(token) ? " " : "?"))
    .toUpperCase()
    .split(
      /;|^[ \t]{0,64}(?:GO|[\\.]\w.*)$|\$\w{0,64}\$|\/\*!\d*|\b(?:BEGIN|LOOP)\b|\bTHEN\b(?=\s{1,64}(?:DROP|TRUNCATE|DELETE FROM))/m
    )
    .map((statement) => statement.replace(/\s+/g, " ").trim())
    .filter((statement) => statement.includes(" "))
