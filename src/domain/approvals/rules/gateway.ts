/**
 * The gateway's own life. Under a supervisor, a gateway that stops itself is started again in the middle of the same
 * turn, for ever. So there these rules block.
 */
import { killTargets, picksOwnProcess } from "../../shell/commands/processes.js"
import type { Call, ShellContext } from "../../shell/Fact.js"
import { marks } from "../../text/marks.js"
import type { Rule } from "../Rule.js"

const namesGateway = ({ options, remote }: Call): boolean =>
  !remote && options.operands.some((operand) => /hermes[-_.]?(gateway|[*\ufdd7])|^hermes(\.service)?$/i.test(operand))

const killsOwnId = (call: Call, { own }: ShellContext): boolean =>
  !call.remote &&
  own.pids.length > 0 &&
  (call.program === "kill" ? killTargets(call) : call.args).some(
    (target) =>
      target.includes(marks.ownProcess) || (/^-?\d+$/.test(target) && own.pids.includes(Math.abs(Number(target))))
  )

const safer = "Do it from a shell outside the gateway."

const rules: ReadonlyArray<Rule> = [
  {
    id: "gateway.lifecycle",
    key: "stop/restart hermes gateway (kills running agents)",
    otherKeys: [
      "hermes update (restarts gateway, kills running agents)",
      "stop/restart hermes launchd service (kills running agents)"
    ],
    reason: "Stops or restarts the gateway, and every agent that it runs.",
    safer,
    calls: [
      {
        programs: "hermes hermes_cli.main",
        operands: "gateway (stop|restart|uninstall)|update|uninstall",
        test: ({ remote }) => !remote
      },
      { programs: "hermes hermes_cli.main", operands: "gateway", anyFlag: "--replace", test: ({ remote }) => !remote },
      {
        programs: "systemctl supervisorctl pm2 sv",
        operands: "stop|\\S*restart|kill|disable|mask|down|delete",
        test: namesGateway
      },
      { programs: "service rc-service", operands: "\\S+ (stop|restart)", test: namesGateway },
      { programs: "launchctl", operands: "stop|unload|bootout|remove|disable|kill|kickstart", test: namesGateway },
      { programs: "s6-svc schtasks", test: namesGateway }
    ],
    match: [
      "hermes gateway restart",
      "hermes -p work gateway stop",
      "systemctl --user restart hermes-gateway",
      "launchctl kickstart -k gui/501/ai.hermes.gateway"
    ],
    noMatch: [
      "hermes gateway status",
      "systemctl --user status hermes-gateway",
      "launchctl print gui/501/ai.hermes.gateway"
    ]
  },
  {
    id: "gateway.kill",
    key: "kill hermes/gateway process (self-termination)",
    reason: "Would end hermes itself, which is a node process.",
    safer: "Kill your own process by its id.",
    calls: [
      { programs: "kill taskkill stop-process", test: killsOwnId },
      {
        programs: "pkill killall taskkill stop-process",
        test: (call, around) => !call.args.includes("-0") && picksOwnProcess(call, around)
      }
    ],
    match: [
      "pkill -9 node",
      "killall node",
      "pkill -f 'hermes.*gateway'",
      "pgrep node | xargs kill",
      "ps aux | grep '[n]ode' | awk '{print $2}' | xargs kill",
      "kill -TERM 4100",
      "kill $(cat ~/.hermes/gateway.pid)",
      'taskkill /FI "IMAGENAME eq node.exe"',
      "Stop-Process -Name node"
    ],
    noMatch: [
      "kill 4242",
      "pkill -f 'node server.js'",
      "pkill python3",
      "taskkill /F /IM notepad.exe",
      "docker exec app pkill node"
    ]
  },
  {
    id: "gateway.launchd",
    key: "register a launchd job",
    reason: "Registers a launchd job, which could restart the gateway whatever its label. The job itself is not read.",
    safer,
    calls: [{ programs: "launchctl", operands: "submit|bootstrap", test: ({ remote }) => !remote }],
    match: ["launchctl submit -l neutral -- /bin/helper", "launchctl bootstrap gui/501 job.plist"],
    noMatch: ["launchctl print gui/501", "launchctl list"]
  }
]

export const gateway: ReadonlyArray<Rule> = rules.map((rule) => ({ ...rule, level: "guard" }))
