import { builtInBackends } from "../backendNames.js"
import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

const homeModes = kinds.withAliases(kinds.choice("auto", "real", "profile"), {
  ...Object.fromEntries(["isolated", "profile_home", "profile-home"].map((word) => [word, "profile"] as const)),
  ...Object.fromEntries(["host", "user", "real_home", "real-home"].map((word) => [word, "real"] as const))
})

export const terminalSettings = {
  "terminal.backend": setting(kinds.openChoice(builtInBackends, "a plugin's backend"), {
    default: "local",
    variable: "TERMINAL_ENV",
    formerly: "terminal.env_type",
    help: "Where commands run."
  }),
  "terminal.cwd": setting(kinds.name, {
    default: ".",
    placeholders: [".", "auto", "cwd"],
    help: "The directory a session starts in. `.`, `auto` and `cwd` mean the backend's own choice."
  }),
  "terminal.timeout": setting(kinds.seconds, { default: 180, help: "Seconds a command may run." }),
  "terminal.daemon_term_grace_seconds": setting(kinds.amount, {
    default: 2,
    help: "Seconds between SIGTERM and SIGKILL when processes are ended."
  }),
  "terminal.env_passthrough": setting(kinds.variableNames, {
    default: [],
    help: "Variables of the profile that commands may see, on every backend."
  }),
  "terminal.auto_source_bashrc": setting(kinds.flag, {
    default: true,
    help: "Add to PATH what the sandbox user's shell start-up files put there."
  }),
  "terminal.shell_init_files": setting(kinds.texts, {
    default: [],
    help: "Start-up files to take PATH entries from, in place of the usual ones."
  }),
  "terminal.temp_dir": setting(kinds.text, { help: "TMPDIR for commands on the local backend." }),
  "terminal.home_mode": setting(homeModes, {
    default: "auto",
    help: "HOME on the local backend: your own, or the profile's `home/`. `auto` takes that only inside a container."
  }),
  "terminal.sandbox_dir": setting(kinds.text, {
    help: "Where persistent workspaces live. Unset means the profile's `sandboxes/` folder."
  }),
  "terminal.lifetime_seconds": setting(kinds.amount, {
    default: 300,
    help: "Seconds that a container or a cloud sandbox may go unused before it stops. 0 means for ever."
  }),
  "terminal.persistent_shell": setting(kinds.flag, {
    default: true,
    inert: true,
    help: "Keep one shell per session. The shell is always kept."
  }),
  "terminal.degraded_mode": setting(kinds.choice("warn", "fail"), {
    default: "warn",
    inert: true,
    help: "How a backend that is down is reported. It is always a typed error."
  }),
  "terminal.credential_files": setting(kinds.texts, {
    default: [],
    help: "Files of the profile that the sandbox gets, read-only, in its ~/.hermes."
  }),
  "terminal.project_secret_files": setting(kinds.texts, {
    default: [],
    help: "Untracked secret files of the project that a sandbox may see, as names or globs, such as `.env.test`."
  }),

  "terminal.bubblewrap_network": setting(kinds.flag, {
    default: true,
    help: "False means no network on the `bubblewrap` backend."
  }),
  "terminal.bubblewrap_writable_paths": setting(kinds.texts, {
    default: [],
    help: "Paths outside the project that commands may change on the `bubblewrap` backend."
  }),
  "terminal.bubblewrap_hidden_paths": setting(kinds.texts, {
    default: [],
    grows: true,
    help: "More paths that appear empty on the `bubblewrap` backend. The entries of all layers apply."
  }),
  "terminal.bubblewrap_pids_limit": setting(kinds.limit, {
    default: 4096,
    help: "Processes and threads that a `bubblewrap` sandbox may have at once. 0 means no limit."
  }),

  "terminal.container_cpu": setting(kinds.amount, { default: 1, help: "CPU cores of a container. 0 means no limit." }),
  "terminal.container_memory": setting(kinds.amount, {
    default: 5120,
    help: "Memory of a container, in MB. 0 means no limit."
  }),
  "terminal.container_disk": setting(kinds.amount, {
    default: 51200,
    help: "Disk of a container, in MB, where the storage driver has quotas. 0 means no limit."
  }),
  "terminal.container_persistent": setting(kinds.flag, {
    default: true,
    help: "Keep /workspace and /root on the host. Otherwise each session gets a throwaway container."
  }),

  "terminal.docker_image": setting(kinds.name, {
    default: "nousresearch/hermes-sandbox:desktop",
    help: "The container image. It needs bash."
  }),
  "terminal.docker_env": setting(kinds.variables, {
    default: {},
    help: "Variables with fixed values for commands in the container."
  }),
  "terminal.docker_forward_env": setting(kinds.variableNames, {
    default: [],
    help: "Variables of the profile that commands in the container may see."
  }),
  "terminal.docker_volumes": setting(kinds.volumes, { default: [], help: "Mounts, as `host:container[:options]`." }),
  "terminal.docker_mount_cwd_to_workspace": setting(kinds.flag, {
    default: false,
    help: "Mount the host's working directory at /workspace."
  }),
  "terminal.docker_network": setting(kinds.flag, { default: true, help: "False means no network." }),
  "terminal.docker_extra_args": setting(kinds.texts, {
    default: [],
    help: "Flags of `docker run`, from the set that docs/backends/docker.md lists. Any other refuses execution."
  }),
  "terminal.docker_shm_size": setting(kinds.size, {
    default: "1g",
    help: "Size of /dev/shm. Empty or 0 means Docker's default."
  }),
  "terminal.docker_run_as_host_user": setting(kinds.flag, {
    default: false,
    help: "Run as your own user and group ids."
  }),
  "terminal.docker_snap_compat": setting(kinds.flag, {
    default: false,
    help: "Leave out the init process and `no-new-privileges`, which snap-packaged Docker rejects."
  }),
  "terminal.docker_persist_across_processes": setting(kinds.flag, {
    default: true,
    help: "Keep the container for the next `hermes` process."
  }),
  "terminal.docker_shared_container_key": setting(kinds.text, {
    help: "Profiles with the same key and the same container settings share one container."
  }),
  "terminal.docker_orphan_reaper": setting(kinds.flag, {
    default: true,
    help: "Remove the containers that no process can use again, whenever one is opened."
  }),

  "terminal.ssh_host": setting(kinds.name, { help: "The SSH server's name or address, or an alias in ~/.ssh/config." }),
  "terminal.ssh_user": setting(kinds.name, {
    help: "The user to log in as. Unset means the one in ~/.ssh/config, then your own name."
  }),
  "terminal.ssh_port": setting(kinds.port, {
    help: "The SSH server's port. Unset means the one in ~/.ssh/config, then 22."
  }),
  "terminal.ssh_key": setting(kinds.text, {
    help: "A private key file. Unset means those in ~/.ssh/config, or else the agent and the usual files in ~/.ssh."
  }),

  "terminal.kubernetes_image": setting(kinds.name, {
    default: "nousresearch/hermes-sandbox:desktop",
    help: "The image of the `kubernetes` backend. It needs bash, and runs as `kubernetes_user`."
  }),
  "terminal.kubernetes_kubeconfig": setting(kinds.name, {
    help: "A kubeconfig file. Unset means `KUBECONFIG`, then ~/.kube/config, then this pod's service account."
  }),
  "terminal.kubernetes_context": setting(kinds.name, {
    help: "The kubeconfig's context. Unset means the current one."
  }),
  "terminal.kubernetes_namespace": setting(kinds.name, {
    help: "The namespace of the pods. Unset means the context's, then `default`."
  }),
  "terminal.kubernetes_user": setting(kinds.between(1, 2 ** 31 - 1), {
    default: 1000,
    help: "The user and group id that a pod runs as."
  }),
  "terminal.kubernetes_runtime_class": setting(kinds.name, {
    help: "The pods' `runtimeClassName`, as for gVisor or Kata. Unset means the node's usual runtime."
  }),
  "terminal.kubernetes_request_share": setting(kinds.between(0, 1), {
    default: 0.1,
    help: "The share of its CPU and memory limits that a pod requests. 1 reserves all."
  }),
  "terminal.kubernetes_storage_class": setting(kinds.name, {
    help: "The storage class of a new volume claim. Unset means the cluster's default."
  }),
  "terminal.kubernetes_volume_size": setting(kinds.size, { default: "10g", help: "The size of a new volume claim." }),
  "terminal.kubernetes_start_timeout": setting(kinds.seconds, {
    default: 300,
    help: "Seconds that a command waits for its pod to start."
  }),

  "terminal.modal_image": setting(kinds.name, {
    default: "nousresearch/hermes-sandbox:desktop",
    help: "The image of the `modal` backend. It needs bash."
  }),
  "terminal.modal_mode": setting(kinds.choice("auto", "direct", "managed"), {
    default: "auto",
    lenient: true,
    help: "`auto` and `direct` use your own Modal token. `managed`, through Nous Research's gateway, is refused."
  }),
  "terminal.singularity_image": setting(kinds.name, {
    default: "docker://nousresearch/hermes-sandbox:desktop",
    help: "The image of the `singularity` backend: a registry address, a SIF file or a sandbox directory. It needs bash."
  }),
  "terminal.singularity_network": setting(kinds.flag, {
    default: true,
    help: "False means no network on the `singularity` backend."
  }),
  "terminal.daytona_image": setting(kinds.name, {
    default: "nousresearch/hermes-sandbox:desktop",
    help: "The image of the `daytona` backend."
  }),
  "terminal.vercel_runtime": setting(kinds.name, {
    help: "A legacy runtime, such as node24, in place of `vercel_image`."
  }),
  "terminal.vercel_image": setting(kinds.name, {
    default: "vercel/sandbox/universal:latest",
    help: "The image of the `vercel_sandbox` backend."
  })
}
