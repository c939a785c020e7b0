import type Docker from "dockerode"
import type { DockerSpec } from "../../../domain/sandbox/DockerSpec.js"
import type { Volume } from "../../../domain/sandbox/Volume.js"

export const identityLabel = "hermes.sandbox"

const megabyte: number = 1024 * 1024

/**
 * The container's only job is to stay up. Nothing in it drops privileges, so it never needs SETUID or SETGID, except
 * that apt switches user for downloads unless it is told not to.
 */
const idle: string = [
  `{ [ -d /etc/apt/apt.conf.d ] && echo 'APT::Sandbox::User "root";' >/etc/apt/apt.conf.d/99hermes; } 2>/dev/null`,
  "trap 'exit 0' TERM",
  "while :; do sleep 86400 & wait $!; done"
].join("; ")

/** The host directories behind a persistent workspace, in the original's layout. */
export const storageVolumes = ({ storage, volumes }: DockerSpec): Array<Volume> =>
  storage === undefined
    ? []
    : [
        { source: `${storage}/home`, target: "/root", options: "" },
        { source: `${storage}/workspace`, target: "/workspace", options: "" }
      ].filter(({ target }) => !volumes.some((volume) => volume.target === target))

const memoryMounts = ({ storage, volumes }: DockerSpec): Record<string, string> => {
  const scratch = {
    "/workspace": "rw,exec,size=10g,mode=1777",
    "/home": "rw,exec,size=1g",
    "/root": "rw,exec,size=1g,mode=1777"
  }
  const mounts = {
    "/tmp": "rw,nosuid,size=512m",
    "/var/tmp": "rw,noexec,nosuid,size=256m",
    "/run": "rw,noexec,nosuid,size=64m",
    ...(storage === undefined ? scratch : {})
  }
  return Object.fromEntries(
    Object.entries(mounts).filter(([target]) => !volumes.some((volume) => volume.target === target))
  )
}

/** No variable goes in here: they travel in the channel, so `docker inspect` shows none. */
export const containerOptions = (spec: DockerSpec, name: string, digest: string): Docker.ContainerCreateOptions => ({
  name,
  Image: spec.image,
  Entrypoint: ["/bin/sh", "-c"],
  Cmd: [idle],
  WorkingDir: "/workspace",
  Labels: { [identityLabel]: digest },
  Healthcheck: { Test: ["NONE"] },
  ...(spec.user === undefined ? {} : { User: spec.user }),
  HostConfig: {
    CapDrop: ["ALL"],
    CapAdd: ["DAC_OVERRIDE", "CHOWN", "FOWNER"],
    SecurityOpt: spec.snapCompat ? [] : ["no-new-privileges"],
    Init: !spec.snapCompat,
    PidsLimit: 256,
    Tmpfs: memoryMounts(spec),
    Binds: [...storageVolumes(spec), ...spec.volumes].map(({ source, target, options }) =>
      [source, target, options].filter((part) => part !== "").join(":")
    ),
    NanoCpus: Math.round(spec.cpus * 1e9),
    Memory: Math.round(spec.memoryMb * megabyte),
    ShmSize: spec.shmBytes,
    ...(spec.network ? {} : { NetworkMode: "none" }),
    ...(spec.diskMb === 0 ? {} : { StorageOpt: { size: `${Math.ceil(spec.diskMb)}m` } })
  }
})
