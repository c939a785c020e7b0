/** SQL, and the same harm in other stores. */

import { skeletonOf } from "../../shell/commands/code/skeleton.js"
import type { Call } from "../../shell/Fact.js"
import { kindOf } from "../operations/programs.js"
import type { Rule } from "../Rule.js"

const hasNoCondition = (statement: string): boolean =>
  !/\b(WHERE|LIMIT)\b/.test(statement.replace(/\([^()]*\)/g, "")) || /\bWHERE \(?(1 ?= ?1|TRUE|1)\)?$/.test(statement)

const mongoCalls =
  (pattern: RegExp) =>
  ({ args, stdin }: Call): boolean =>
    [stdin, ...args].some((text) => pattern.test(skeletonOf(text, "javascript").code))

const redisCommand =
  (pattern: RegExp) =>
  ({ options, stdin, feeder }: Call): boolean =>
    [options.operands.join(" "), ...(options.operands.length === 0 ? stdin.split("\n") : [])].some((line) =>
      pattern.test(line.trim())
    ) ||
    (feeder !== undefined && /^(del|unlink)$/i.test(options.operands[0] ?? ""))

const undoesEveryMigration = ({ args }: Call): boolean =>
  /(^| )(down-to 0|(down|migrate:rollback) (.* )?--?all)( |$)/.test(args.slice(0, 32).join(" "))

const packageRunners = new Set(["npm", "pnpm", "yarn", "bun"])

const forcesSchema = (call: Call): boolean =>
  call.args.some((arg) => arg[1] === "-" && /^--(force(-reset)?|accept-data-loss|auto-approve)(=true)?$/.test(arg)) &&
  (kindOf(call) !== "none" || packageRunners.has(call.program)) &&
  /(^|[ :])(db|database|schema|drizzle(-kit)?|prisma)[ :-](push|sync|apply|update)\b/.test(
    [call.program, ...call.options.operands.slice(0, 4)].join(" ")
  )

const safer = "Take a dump first, or try it in a transaction that you roll back."

export const sql: ReadonlyArray<Rule> = [
  {
    id: "sql.drop",
    key: "SQL DROP",
    reason: "Drops a database, a table or a part of one.",
    safer,
    statement: (text) => /^DROP \w+ \S|^ALTER TABLE .{1,512} DROP (?!DEFAULT|NOT NULL)/.test(text),
    calls: [
      { programs: "dropdb dropuser pg_dropcluster" },
      { programs: "pg_restore", anyFlag: "-c --clean", noFlag: "-f -l" },
      { programs: "mongorestore", anyFlag: "--drop" },
      { programs: "mysqladmin mariadb-admin", operands: "(.* )?drop" },
      { programs: "mongosh mongo", test: mongoCalls(/\.drop(Database|User|AllUsers|Role|AllRoles|Indexes)?\s{0,8}\(/) }
    ],
    match: [
      "psql -c 'DROP TABLE a'",
      "echo 'drop database a;' | mysql",
      "sqlite3 a.db 'alter table a drop column b'",
      "dropdb a",
      "gcloud spanner databases ddl update a --ddl='DROP TABLE b'",
      "mongosh --eval 'db.a.drop()'"
    ],
    noMatch: [`psql -c "SELECT 'drop table a'"`, "psql -c 'SELECT 1 -- drop table a'", "echo 'DROP TABLE a' > down.sql"]
  },
  {
    id: "sql.truncate",
    key: "SQL TRUNCATE",
    reason: "Empties a table or a whole store.",
    safer,
    statement: (text) =>
      /^TRUNCATE \S|^RESET (MASTER|BINARY LOGS|(SLAVE|REPLICA) ALL)|^PURGE (BINARY|MASTER) LOGS/.test(text),
    calls: [
      {
        programs: "redis-cli valkey-cli keydb-cli",
        test: redisCommand(
          /^(flush(all|db)|shutdown|config (set|rewrite)|replicaof|slaveof|swapdb|debug (segfault|crash\S*|sleep|reload)|cluster (reset|forget|failover|flushslots)|(script|function) flush|acl deluser)\b/i
        )
      },
      { programs: "mongosh mongo", test: mongoCalls(/\.shutdownServer\s{0,8}\(/) },
      { programs: "etcdctl consul", operands: "del|kv delete", anyFlag: "--prefix --from-key -r" },
      { programs: "kafka-topics kafka-topics.sh", anyFlag: "--delete" },
      { programs: "rabbitmqctl", operands: "(purge|delete)_\\w+" }
    ],
    match: ["mysql -e 'TRUNCATE TABLE a'", "redis-cli -n 2 flushdb"],
    noMatch: ["mysql -e 'SELECT TRUNCATE(1.5, 0)'", "redis-cli get flushall"]
  },
  {
    id: "sql.delete",
    key: "SQL DELETE without WHERE",
    reason: "Deletes or overwrites every row.",
    safer: "Add a WHERE clause, and try it as a SELECT first.",
    statement: (text) =>
      (/^(WITH .{0,2048})?(EXPLAIN ANALYZE )?(DELETE( \S+){0,2} FROM|ALTER TABLE \S+ DELETE|UPDATE \S+( \S+){0,2} SET) /.test(
        text
      ) ||
        /\bDETACH DELETE\b/.test(text)) &&
      hasNoCondition(text),
    calls: [
      {
        programs: "mongosh mongo",
        test: mongoCalls(/\.(deleteMany|remove|updateMany)\s{0,8}\(\s{0,8}(\{\s{0,8}\}|\))/)
      }
    ],
    match: [
      "psql -c 'DELETE FROM a'",
      "psql -c 'update a set b = 1'",
      "mysql -e 'delete from a where 1=1'",
      "mongosh --eval 'db.a.deleteMany({})'"
    ],
    noMatch: [
      "psql -c 'DELETE FROM a WHERE id = 1'",
      "psql -c 'EXPLAIN DELETE FROM a'",
      "bq query --dry_run 'DELETE FROM a'"
    ]
  },
  {
    id: "sql.privileges",
    key: "SQL grant of all privileges",
    reason: "Gives an account every right in the database.",
    statement: (text) => /^GRANT ALL\b.* ON \*\.\*|^(ALTER|CREATE) (ROLE|USER) .{0,512}\bSUPERUSER\b/.test(text),
    match: ["psql -c 'ALTER USER a WITH SUPERUSER'"],
    noMatch: ["psql -c 'GRANT SELECT ON a TO b'"]
  },
  {
    id: "sql.reset",
    key: "reset a database through its framework",
    reason: "Drops or empties the application's database.",
    safer: "Check which database the environment points at.",
    calls: [
      {
        programs: "rails rake",
        operands: "(.* )?db:(drop|reset|purge|schema:load|migrate:reset|truncate_all|seed:replant)(:\\w+)?"
      },
      { programs: "prisma supabase", operands: "(migrate|db) reset" },
      { programs: "prisma", anyFlag: "--force-reset --accept-data-loss" },
      { programs: "php artisan sail", operands: "(.* )?(migrate:(fresh|reset|refresh)|db:wipe|doctrine:\\w+:drop)" },
      { programs: "python django-admin manage.py", operands: "(\\S*manage\\.py )?(flush|reset_db|migrate \\w+ zero)" },
      { programs: "alembic", operands: "downgrade base" },
      { programs: "goose migrate knex", test: undoesEveryMigration },
      {
        programs: "mix sequelize sequelize-cli typeorm knex",
        operands: "ecto\\.(drop|reset)|db:drop|schema:drop|db:migrate:undo:all"
      },
      { programs: "flyway liquibase dbmate", operands: "clean|drop(-all|All)?" },
      { programs: "dotnet diesel sqlx wp", operands: "(ef )?(database|db) (drop|reset)" }
    ],
    match: [
      "bin/rails db:drop",
      "npx prisma migrate reset --force",
      "php artisan migrate:fresh",
      "python manage.py flush"
    ],
    noMatch: ["bin/rails db:migrate", "npx prisma migrate dev"]
  },
  {
    id: "sql.schema-push",
    key: "push a schema with no review",
    reason: "Makes the database fit a schema with nobody reading the changes, which can drop tables and columns.",
    safer: "Generate a migration, and read it first.",
    lastResort: true,
    calls: [
      { programs: "*", test: forcesSchema },
      { programs: "supabase", operands: "db push|migration repair", noFlag: "--local" }
    ],
    match: [
      "npx drizzle-kit push --force",
      "npm run drizzle-kit -- push --force",
      "npm run db:push -- --force",
      "atlas schema apply --auto-approve",
      "supabase db push"
    ],
    noMatch: ["drizzle-kit push", "drizzle-kit generate", "npm run db:push", "supabase db push --dry-run"]
  }
]
