/** Processes and services. */
import { killTargets } from "../../shell/commands/processes.js"
import type { Call } from "../../shell/Fact.js"
import { marks } from "../../text/marks.js"
import type { Rule } from "../Rule.js"

const ends = ({ args }: Call): boolean => !args.some((arg) => /^-(0|l|(SIG)?(HUP|USR[12]|CONT|WINCH)|-list)$/.test(arg))

export const processes: ReadonlyArray<Rule> = [
  {
    id: "process.kill-by-name",
    key: "force kill processes",
    otherKeys: [
      "force kill processes (killall -KILL)",
      "force kill processes (killall -s KILL)",
      "kill processes by regex (killall -r)"
    ],
    reason: "Ends every process that matches, whoever started it.",
    safer: "Find the id with pgrep -a, and kill that one.",
    calls: [
      {
        programs: "pkill killall",
        test: (call) =>
          call.args.length > 0 && ends(call) && !call.args.some((arg) => /^(-P|-F|--parent|--pidfile)$/.test(arg))
      },
      { programs: "taskkill stop-process", test: ({ args }) => args.some((arg) => /^(\/+(im|fi)|-name)$/i.test(arg)) },
      { programs: "fuser", anyFlag: "-k --kill" },
      { programs: "systemctl", operands: "kill|isolate|rescue|emergency|suspend|hibernate" },
      { programs: "pm2 tmux", operands: "kill(-server)?" },
      { programs: "kill", test: (call) => killTargets(call).includes("1") },
      { programs: "loginctl", operands: "(kill|terminate)-\\w+" }
    ],
    match: ["pkill -9 postgres", "killall nginx", "kill -9 1"],
    noMatch: ["kill 4242", "kill %1", "pkill -0 nginx", "pkill -HUP nginx", "pkill -P $$", "pgrep nginx"]
  },
  {
    id: "process.kill-found",
    key: "kill process via pgrep/pidof expansion (self-termination)",
    otherKeys: ["kill process via backtick pgrep/pidof expansion (self-termination)"],
    reason: "Ends every process that the search finds, whoever started it.",
    safer: "Run the search alone first, and kill by id.",
    calls: [
      {
        programs: "kill",
        test: (call) => ends(call) && killTargets(call).some((target) => target.includes(marks.processes))
      }
    ],
    match: [
      "kill $(pgrep -f worker)",
      "lsof -ti :5432 | xargs kill -9",
      "ps aux | grep worker | awk '{print $2}' | xargs kill -9",
      "for p in $(pidof a); do kill $p; done"
    ],
    noMatch: ["kill $(cat app.pid)", "server & kill $!", "kill -0 $(pgrep a)"]
  },
  {
    id: "process.service",
    key: "stop/restart system service",
    reason: "Stops or restarts a service that others may rely on.",
    safer: "Check its status first, and reload it where that is enough.",
    routine: true,
    calls: [
      {
        programs: "systemctl",
        operands: "stop|(try-|reload-or-|try-reload-or-)?restart|disable|mask|freeze"
      },
      { programs: "service rc-service invoke-rc.d", operands: "\\S+ (stop|restart|force-stop|force-reload)" },
      {
        programs:
          "supervisorctl pm2 sv rcctl dinitctl monit forever initctl runit svcadm s6-rc apachectl apache2ctl rabbitmqctl pg_ctl",
        operands: "(\\S+ )?(stop\\w*|stop_app|restart|shutdown|delete|down|disable|reset|graceful-stop)"
      },
      { programs: "pg_ctlcluster mysqladmin mariadb-admin", operands: ".*(stop|restart|shutdown)" },
      { programs: "brew", operands: "services (stop|restart|kill)" },
      { programs: "snap", operands: "stop|restart|disable" },
      { programs: "launchctl", operands: "stop|unload|bootout|remove|disable|kill|kickstart" },
      { programs: "s6-svc svc", anyFlag: "-d -D -k -r -t" },
      { programs: "nginx", anyFlag: "-s", operands: "stop|quit" },
      { programs: "rc-update update-rc.d chkconfig", operands: "(\\S+ )?(del|remove|disable|off)" },
      { programs: "virsh", operands: "destroy|undefine|shutdown|reboot|reset" },
      { programs: "init telinit", operands: "[1sS]" },
      {
        programs: "*",
        test: ({ name, args }) => (args[0] === "stop" || args[0] === "restart") && /^\/etc\/(init|rc)\.d\//.test(name)
      }
    ],
    match: ["systemctl restart nginx", "service mysql stop", "/etc/init.d/ssh stop", "pm2 delete all", "nginx -s stop"],
    noMatch: ["systemctl status nginx", "systemctl reload nginx", "service mysql status", "pm2 logs"]
  }
]
