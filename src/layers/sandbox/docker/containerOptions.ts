import type Docker from "dockerode"
import type { Gpus } from "../../../domain/config/dockerFlags.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import { mountsAt, storageVolumes } from "../../../domain/sandbox/docker/DockerSpec.js"
import { keepAlive } from "../keepAlive.js"

const megabyte: number = 1024 * 1024

const memoryMounts = (spec: DockerSpec): Record<string, string> => {
  const scratch = {
    "/workspace": "rw,exec,size=10g,mode=1777",
    "/home": "rw,exec,size=1g",
    "/root": "rw,exec,size=1g,mode=1777"
  }
  const mounts = {
    // The engine adds `noexec` unless told otherwise, and compilers run what they build here.
    "/tmp": "rw,exec,nosuid,size=512m,mode=1777",
    "/var/tmp": "rw,noexec,nosuid,size=256m,mode=1777",
    "/run": "rw,noexec,nosuid,size=64m",
    ...(spec.storage === undefined ? scratch : {})
  }
  return { ...Object.fromEntries(Object.entries(mounts).filter(([target]) => !mountsAt(spec, target))), ...spec.tmpfs }
}

/** Our own mounts in memory that every user may write to. */
export const sharedMemoryMounts = (spec: DockerSpec): Array<string> =>
  Object.entries(memoryMounts(spec))
    .filter(([target, options]) => !mountsAt(spec, target) && options.endsWith("mode=1777"))
    .map(([target]) => target)

export const keptCapabilities = ({ tuning: { droppedCapabilities: dropped } }: DockerSpec): Array<string> =>
  dropped.includes("ALL") ? [] : ["DAC_OVERRIDE", "CHOWN", "FOWNER"].filter((name) => !dropped.includes(name))

const deviceRequest = (gpus: Gpus): Docker.DeviceRequest => ({
  Capabilities: [["gpu"]],
  ...("count" in gpus ? { Count: gpus.count } : { DeviceIDs: [...gpus.devices] })
})

/** The relay answers names on port 53, and takes connections on ports such as 443, as whatever user it runs. */
const namesFromRelay: Docker.HostConfig = {
  Dns: ["127.0.0.1"],
  DnsSearch: ["."],
  Sysctls: { "net.ipv4.ip_unprivileged_port_start": "0" }
}

/** No variable goes in here: they travel in the channel, so `docker inspect` shows none. */
export const containerOptions = (
  spec: DockerSpec,
  name: string,
  labels: Readonly<Record<string, string>>,
  mounts: ReadonlyArray<Docker.MountSettings> = []
): Docker.ContainerCreateOptions => {
  const { tuning } = spec
  const network = spec.network ? tuning.networkName : "none"
  return {
    name,
    Image: spec.image,
    Entrypoint: ["/bin/sh", "-c"],
    Cmd: keepAlive(spec.idleSeconds),
    WorkingDir: "/workspace",
    Labels: { ...tuning.labels, ...labels },
    Healthcheck: { Test: ["NONE"] },
    ...(spec.user === undefined ? {} : { User: spec.user }),
    ...(tuning.hostname === undefined ? {} : { Hostname: tuning.hostname }),
    ...(tuning.platform === undefined ? {} : { platform: tuning.platform }),
    HostConfig: {
      CapDrop: ["ALL"],
      CapAdd: keptCapabilities(spec),
      SecurityOpt: spec.snapCompat ? [] : ["no-new-privileges"],
      Init: !spec.snapCompat,
      PidsLimit: tuning.pids ?? 256,
      ReadonlyRootfs: tuning.readOnly,
      Tmpfs: memoryMounts(spec),
      Binds: [...storageVolumes(spec), ...spec.volumes].map(({ source, target, options }) =>
        [source, target, options].filter((part) => part !== "").join(":")
      ),
      ...(mounts.length === 0 ? {} : { Mounts: [...mounts] }),
      NanoCpus: Math.round(spec.cpus * 1e9),
      Memory: Math.round(spec.memoryMb * megabyte),
      ShmSize: spec.shmBytes,
      ...(spec.proxied ? namesFromRelay : { ExtraHosts: [...tuning.hosts], Dns: [...tuning.dns] }),
      Ulimits: tuning.ulimits.map(({ name: Name, soft: Soft, hard: Hard }) => ({ Name, Soft, Hard })),
      DeviceRequests: tuning.gpus.map(deviceRequest),
      ...(network === undefined ? {} : { NetworkMode: network }),
      ...(spec.diskMb === 0 ? {} : { StorageOpt: { size: `${Math.ceil(spec.diskMb)}m` } })
    }
  }
}
