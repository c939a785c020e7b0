/** Runs the chart's container under bubblewrap, with the files and variables that a kubelet would give it. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { text } from "node:stream/consumers"
import { inject, onTestFinished } from "vitest"
import { freePort } from "../servers.js"
import { releaseNamespace } from "./cluster.js"

/** In the kubelet's layout: each name is a link through `..data` into a dated folder. */
const project = (folder, files) => {
  const dated = "..2026_01_01_00_00_00.1"
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(`${folder}/${dated}`, { recursive: true })
  fs.symlinkSync(dated, `${folder}/..data`)
  for (const [path, content] of files) {
    fs.mkdirSync(dirname(`${folder}/${dated}/${path}`), { recursive: true })
    fs.writeFileSync(`${folder}/${dated}/${path}`, content, { mode: 0o440 })
  }
  for (const name of new Set(files.map(([path]) => path.split("/")[0])))
    fs.symlinkSync(`..data/${name}`, `${folder}/${name}`)
}

export const gatewayPod = async ({ api, token, certificate, port }, world, name) => {
  const read = (kind, named) => api("GET", `/api/v1/namespaces/${releaseNamespace}/${kind}/${named}`)
  const filesOf = async ({ configMap, secret }) => {
    const { data = {} } = await read(secret ? "secrets" : "configmaps", (secret ?? configMap).name)
    const items = (secret ?? configMap).items ?? Object.keys(data).map((key) => ({ key, path: key }))
    return items.map(({ key, path }) => [path, Buffer.from(data[key], secret ? "base64" : "utf8")])
  }
  const { spec } = (await api("GET", `/apis/apps/v1/namespaces/${releaseNamespace}/statefulsets/hermes`)).spec.template
  const [container] = spec.containers
  for (const { name: volume, configMap, projected } of spec.volumes.filter(({ emptyDir }) => !emptyDir))
    project(world.path(volume), (await Promise.all((projected?.sources ?? [{ configMap }]).map(filesOf))).flat())
  const account = { token, namespace: releaseNamespace, "ca.crt": fs.readFileSync(certificate) }
  project(world.path("account"), Object.entries(account))

  const healthPort = await freePort()
  const fields = { "metadata.name": name, "status.podIP": "127.0.0.1" }
  const env = {
    ...{ PATH: `/opt/bin:${dirname(process.execPath)}:/usr/bin`, HOME: "/data" },
    ...{ KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: port },
    ...Object.fromEntries(
      container.env.map((each) => [each.name, each.value ?? fields[each.valueFrom.fieldRef.fieldPath]])
    ),
    HEALTH_PORT: healthPort
  }
  const cli = dirname(inject("cli"))
  const programs = ["/usr", "/bin", "/lib", "/lib64", dirname(process.execPath), cli, fs.realpathSync("node_modules")]
  const mounts = container.volumeMounts.flatMap(({ name: volume, mountPath, readOnly }) => {
    fs.mkdirSync(world.path(volume), { recursive: true })
    return [readOnly ? "--ro-bind" : "--bind", world.path(volume), mountPath]
  })
  const flags = [
    ...`--unshare-user --uid 1000 --gid 1000 --unshare-uts --hostname ${name} --die-with-parent`.split(" "),
    ...["--ro-bind", "/proc", "/proc", "--dev", "/dev", "--chdir", "/data", "--symlink", "/run", "/var/run", ...mounts],
    ...programs.flatMap((path) => ["--ro-bind-try", path, path]),
    ...(fs.lstatSync("node_modules").isSymbolicLink()
      ? ["--symlink", programs.at(-1), `${process.cwd()}/node_modules`]
      : []),
    ...["--ro-bind", world.path("account"), "/run/secrets/kubernetes.io/serviceaccount"],
    ...["--symlink", inject("cli"), "/opt/bin/hermes", "--remount-ro", "/"]
  ]
  const run = async (...argv) => {
    const child = spawn("/usr/bin/bwrap", [...flags, ...argv], { env, stdio: ["ignore", "pipe", "pipe"] })
    onTestFinished(() => void child.kill("SIGKILL"))
    const [[status], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)])
    return { status, stdout, stderr }
  }
  const probe = (kind) =>
    fetch(`http://127.0.0.1:${healthPort}${container[kind].httpGet.path}`).then(
      ({ status }) => status,
      () => undefined
    )
  return { spec, run, probe, start: () => run(...container.args) }
}
