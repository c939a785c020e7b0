import type { Value } from "../files/ConfigNode.js"
import type { Kind } from "../kinds.js"

export interface Setting<A extends Value = Value> {
  readonly kind: Kind<A>
  /** Absent means that the setting is unset until a layer sets it. */
  readonly default?: A
  readonly help: string
  /** The variable's name. A `terminal.*` key has one anyway: `TERMINAL_` plus the key. */
  readonly variable?: string
  /** More names for that variable, which count where it is not set. */
  readonly otherVariables?: ReadonlyArray<string>
  /** Its variable beats `config.yaml`, and `config set` writes the variable to `.env`. */
  readonly variableWins?: boolean
  /** Where else than in the managed scope it can be set: nowhere, or by its variable. */
  readonly onlyFrom?: "managed" | "variable"
  /** For a list: the entries of each variable and of the file all apply, or else only the pinned ones. */
  readonly addsUp?: boolean
  /** For a list: what its entries are, so that one which cannot match is noticed. */
  readonly entries?: "commands" | "names"
  /** An older key for it, which counts in a file that lacks the newer one. */
  readonly formerly?: string
  /** Spellings that set nothing in a file or a variable. */
  readonly placeholders?: ReadonlyArray<string>
  /** A deny list: the entries of all layers apply. */
  readonly grows?: boolean
  /** Not policy. A bad value is a warning, and a project's `.env` may fill a reference in it. */
  readonly harmless?: boolean
  /** Ignoring it only narrows policy, so a bad value is a warning. */
  readonly lenient?: boolean
  /** It lets strangers in. `config.yaml` counts for the launch profile alone, and not while it is broken. */
  readonly opensAccess?: boolean
  /** Read and shown, but without effect. Setting it is reported. */
  readonly inert?: boolean
}

export const setting = <A extends Value, const S extends Omit<Setting<A>, "kind">>(
  kind: Kind<A>,
  declaration: S
): S & { readonly kind: Kind<A> } => Object.assign(declaration, { kind })

type Joined<Tables> = Tables extends readonly [infer First, ...infer Rest] ? First & Joined<Rest> : unknown

/** An object for hundreds of keys. With a prototype, V8 would make a new hidden class for each key. */
export const dictionary = <A extends object>(): A => Object.create(null)

/** The rows of several tables as one. */
export const joined = <const Tables extends ReadonlyArray<object>>(...tables: Tables): Joined<Tables> =>
  Object.assign(dictionary(), ...tables)
