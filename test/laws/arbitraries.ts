/** A tiny vocabulary, so that layers collide. Random text would pass every law without testing it. */
import * as fc from "effect/FastCheck"
import { variableOf } from "../../src/domain/config/settings.js"

export const vocabulary = {
  "terminal.backend": ["local", "docker", "ssh"],
  "terminal.timeout": [11, 22, 33],
  "terminal.cwd": ["/tmp", "/usr", "/"],
  "terminal.docker_image": ["one", "two", "three"],
  "terminal.docker_network": [true, false],
  "terminal.docker_volumes": [[], ["/a:/a"], ["/b:/b:ro"]],
  "terminal.docker_forward_env": [[], ["A"], ["A", "B"]],
  "terminal.docker_env.A": ["a1", "a2"],
  "terminal.docker_env.B": ["b1", "b2"],
  "terminal.ssh_host": ["one.test", "two.test"],
  "terminal.ssh_user": ["one", "two"],
  "approvals.deny": [[], ["x"], ["y", "z"]]
}

export const keys = Object.keys(vocabulary)

/** Some keys with values. `null` is a value that must change nothing. */
export const assignment = fc.record(
  Object.fromEntries(keys.map((key) => [key, fc.constantFrom(...vocabulary[key], null)])),
  { requiredKeys: [] }
)

const given = (values) => Object.entries(values).filter(([, value]) => value !== null)

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value))

export const asYaml = (values) => {
  const root = {}
  for (const [key, value] of Object.entries(values)) {
    const path = key.split(".")
    let branch = root
    for (const name of path.slice(0, -1)) branch = branch[name] ??= {}
    branch[path.at(-1)] = value
  }
  return JSON.stringify(root)
}

/** The part of an assignment that variables can carry. */
export const asVariables = (values) =>
  Object.fromEntries(
    given(values)
      .filter(([key]) => /^terminal\.\w+$/.test(key))
      .map(([key, value]) => [variableOf(key), asText(value)])
  )

export const asDotenv = (variables) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}='${value}'\n`)
    .join("")

export const asOverrides = (values) => Object.fromEntries(given(values).map(([key, value]) => [key, asText(value)]))

/** Everything that a user controls, in the form that `resolveFrom` takes. */
export const userLayers = fc
  .record({
    shell: assignment,
    env: assignment,
    project: assignment,
    overlay: assignment,
    config: assignment,
    flags: assignment
  })
  .map(({ shell, env, project, overlay, config, flags }) => ({
    shell: { ...asVariables(shell), A: "shell", REF: "shell" },
    env: asDotenv({ ...asVariables(env), B: "env", REF: "env" }),
    project: asDotenv(asVariables(project)),
    overlay: asOverrides(overlay),
    config: asYaml(config),
    flags: asOverrides(flags)
  }))
