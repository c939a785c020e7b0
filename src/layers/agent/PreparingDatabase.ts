import sqlite from "node-sqlite3-wasm"
import { attempt } from "../os/attempt.js"

/** Compiles each statement once for as long as it is open, since that takes longer than running one. */
export class PreparingDatabase extends sqlite.Database {
  private readonly statements = new Map<string, sqlite.Statement>()

  override run(sql: string, values?: sqlite.BindValues): sqlite.RunResult {
    return this.using(sql, (statement) => statement.run(values))
  }

  override all(sql: string, values?: sqlite.BindValues): Array<sqlite.QueryResult> {
    return this.using(sql, (statement) => statement.all(values))
  }

  /** A statement that stopped at its first row would stay active, and keep the log from being copied. */
  override get(sql: string, values?: sqlite.BindValues): sqlite.QueryResult | null {
    return this.all(sql, values)[0] ?? null
  }

  override close(): void {
    for (const statement of this.statements.values()) statement.finalize()
    this.statements.clear()
    super.close()
  }

  private using<A>(sql: string, use: (statement: sqlite.Statement) => A): A {
    const statement = this.statements.get(sql) ?? this.prepare(sql)
    this.statements.set(sql, statement)
    try {
      return use(statement)
    } catch (error) {
      // It would report the same failure at its next use, and does so as it ends.
      this.statements.delete(sql)
      attempt(() => statement.finalize())
      throw error
    }
  }
}
