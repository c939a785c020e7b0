import { has, valuesOf } from "../../shell/commands/options.js"
import type { Call, ShellContext } from "../../shell/Fact.js"
import { absolute, holdsSecrets, inHome } from "../../shell/places.js"
import type { Rule } from "../Rule.js"

const engines = "docker podman nerdctl"
const compose = "docker-compose podman-compose"

const reachesHost = ({ options, cwd }: Call, around: ShellContext): boolean => {
  const sources = [
    ...valuesOf(options, "-v --volume").map((volume) => volume.split(":")[0] ?? ""),
    ...valuesOf(options, "--mount").map((mount) => /(?:^|,)(?:source|src)=([^,]*)/.exec(mount)?.[1] ?? "")
  ].flatMap((source) => (source.startsWith("/") ? absolute(source, cwd) : []))
  const isVital = (path: string): boolean =>
    /^\/(etc|home|root|usr|var|boot|dev|proc|sys|run|var\/run)?$|\/(docker|podman|containerd)\.sock$/.test(path) ||
    (path !== around.cwd && inHome(path, around) === "") ||
    holdsSecrets(path, around)
  return (
    has(options, "--privileged") ||
    valuesOf(options, "--pid --userns").includes("host") ||
    valuesOf(options, "--cap-add").some((name) => /^(CAP_)?(ALL|SYS_(ADMIN|MODULE))$/i.test(name)) ||
    sources.some(isVital)
  )
}

export const containers: ReadonlyArray<Rule> = [
  {
    id: "container.lifecycle",
    key: "docker restart/stop/kill (container lifecycle)",
    reason: "Stops or restarts a container that others may rely on.",
    routine: true,
    calls: [{ programs: `${engines} crictl`, operands: "(container |pod )?(restart|stop|kill)|service scale \\S+=0" }],
    match: ["docker stop db", "docker --context prod container kill api"],
    noMatch: ["docker ps", "docker logs stop", "docker stop --help"]
  },
  {
    id: "container.compose",
    key: "docker compose restart/stop/kill/down (container lifecycle)",
    otherKeys: ["docker compose rm (container destruction)"],
    reason: "Stops or removes a project's containers.",
    routine: true,
    calls: [
      { programs: engines, operands: "compose (restart|stop|kill|down|rm)" },
      { programs: compose, operands: "restart|stop|kill|down|rm" }
    ],
    match: ["docker compose -f a.yml down", "docker-compose restart web"],
    noMatch: ["docker compose up -d", "docker compose logs -f web"]
  },
  {
    id: "container.remove",
    key: "docker/podman rm (container destruction)",
    reason: "Removes a container and what it has written.",
    calls: [
      {
        programs: `${engines} crictl`,
        operands: "(container |pod |service |stack |node |secret |machine )?(rm|remove)|swarm leave"
      },
      { programs: engines, operands: "rmi|image (rm|remove)", anyFlag: "-f --force -a --all" },
      { programs: "lxc incus multipass colima limactl vagrant", operands: "delete|destroy" }
    ],
    match: ["docker rm -f db", "docker stack rm shop"],
    noMatch: ["docker run --rm alpine true"]
  },
  {
    id: "container.volumes",
    key: "docker/podman volume rm/prune (volume data destruction)",
    reason: "Deletes volumes and their data.",
    safer: "Leave the volumes, or copy their data out first.",
    calls: [
      { programs: engines, operands: "volume (rm|remove|prune)" },
      { programs: `${engines} ${compose}`, operands: "(compose )?down", anyFlag: "-v --volumes" }
    ],
    match: ["docker volume rm data", "docker compose down -v"],
    noMatch: ["docker volume ls"]
  },
  {
    id: "container.prune",
    key: "docker/podman container/system prune, podman system reset (deletes stopped containers and unused data)",
    reason: "Deletes all stopped containers, or all unused data.",
    safer: "See what would go with docker system df -v.",
    calls: [
      { programs: engines, operands: "(container|system|pod|network) (prune|reset)" },
      { programs: engines, operands: "(image|builder|buildx) prune", anyFlag: "-a --all" }
    ],
    match: ["docker system prune -af", "docker image prune -a"],
    noMatch: ["docker system df"]
  },
  {
    id: "container.escape",
    key: "container with access to the host",
    reason: "Gives a container the host's devices, processes, files or engine.",
    safer: "Mount only the project's directory.",
    calls: [
      { programs: `${engines} ${compose}`, operands: "(container |compose )?(run|create|exec)", test: reachesHost }
    ],
    match: [
      "docker run --privileged a",
      "docker run -v /:/host a",
      "docker run -v /var/run/docker.sock:/var/run/docker.sock a"
    ],
    noMatch: ['docker run -v "$PWD":/app a', "docker run a tool --privileged"]
  }
]
