/** The seccomp filter of a bubblewrap sandbox, as classic BPF. It refuses what reaches past namespaces or into the kernel. */

const abis = { x64: 0xc000003e, ia32: 0x40000003, arm64: 0xc00000b7 } as const

type Abi = keyof typeof abis

/** A call's number in each ABI, where it has one. */
type Call = Readonly<Partial<Record<Abi, number>>>

const call = (x64: number, ia32: number = x64, arm64: number = x64): Call => ({ x64, ia32, arm64 })

const refused: Readonly<Record<string, Call>> = {
  add_key: call(248, 286, 217),
  request_key: call(249, 287, 218),
  keyctl: call(250, 288, 219),
  bpf: call(321, 357, 280),
  perf_event_open: call(298, 336, 241),
  userfaultfd: call(323, 374, 282),
  syslog: call(103, 103, 116),
  open_by_handle_at: call(304, 342, 265),
  init_module: call(175, 128, 105),
  finit_module: call(313, 350, 273),
  delete_module: call(176, 129, 106),
  kexec_load: call(246, 283, 104),
  kexec_file_load: { x64: 320, arm64: 294 },
  mount: call(165, 21, 40),
  umount: { ia32: 22 },
  umount2: call(166, 52, 39),
  pivot_root: call(155, 217, 41),
  open_tree: call(428),
  move_mount: call(429),
  fsopen: call(430),
  fsconfig: call(431),
  fsmount: call(432),
  fspick: call(433),
  mount_setattr: call(442)
}

/** Programs do without these when told that the kernel has none. A filter cannot read the flags of `clone3`. */
const absent: Readonly<Record<string, Call>> = {
  io_uring_setup: call(425),
  io_uring_enter: call(426),
  io_uring_register: call(427),
  clone3: call(435)
}

const [load, equals, atLeast, hasBit, answer] = [0x20, 0x15, 0x35, 0x45, 0x06] as const
const offsets = { number: 0, abi: 4, firstArgument: 16 } as const
const [allow, notPermitted, notImplemented] = [0x7fff0000, 0x00050001, 0x00050026] as const
const [CLONE_NEWUSER, TIOCSTI, TIOCLINUX, AF_VSOCK, x32Bit] = [0x10000000, 0x5412, 0x541c, 40, 0x40000000] as const

/** Refused when the low half of an argument passes the test for one of the values. */
const refusedWith: ReadonlyArray<readonly [Call, argument: number, test: number, values: ReadonlyArray<number>]> = [
  [call(272, 310, 97), 0, hasBit, [CLONE_NEWUSER]], // unshare
  [call(56, 120, 220), 0, hasBit, [CLONE_NEWUSER]], // clone
  [call(16, 54, 29), 1, equals, [TIOCSTI, TIOCLINUX]], // ioctl, to type into a terminal
  [call(41, 359, 198), 0, equals, [AF_VSOCK]] // socket, to a virtual machine's host
]

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, value: number]

const step = (code: number, value: number): Instruction => [code, 0, 0, value]

const when = (test: number, value: number | undefined, body: ReadonlyArray<Instruction>): Array<Instruction> =>
  value === undefined ? [] : [[test, 0, body.length, value], ...body]

const rulesFor = (abi: Abi): Array<Instruction> => [
  step(load, offsets.number),
  ...when(atLeast, x32Bit, [step(answer, notImplemented)]),
  ...Object.values(refused).flatMap((each) => when(equals, each[abi], [step(answer, notPermitted)])),
  ...Object.values(absent).flatMap((each) => when(equals, each[abi], [step(answer, notImplemented)])),
  ...refusedWith.flatMap(([each, argument, test, values]) =>
    when(equals, each[abi], [
      step(load, offsets.firstArgument + 8 * argument),
      ...values.flatMap((value) => when(test, value, [step(answer, notPermitted)])),
      step(answer, allow)
    ])
  ),
  step(answer, allow)
]

export interface SystemCallFilter {
  readonly program: Uint8Array
  /** The number of the call that loads it. */
  readonly prctl: number
}

/** `architecture` is Node's name for it. There is no filter for another than x64 and arm64. */
export const systemCallFilter = (architecture: string): SystemCallFilter | undefined => {
  if (architecture !== "x64" && architecture !== "arm64") return undefined
  const known: ReadonlyArray<Abi> = architecture === "x64" ? ["x64", "ia32"] : ["arm64"]
  const instructions = [
    step(load, offsets.abi),
    ...known.flatMap((abi) => when(equals, abis[abi], rulesFor(abi))),
    step(answer, notImplemented)
  ]
  const view = new DataView(new ArrayBuffer(8 * instructions.length))
  for (const [index, [code, ifTrue, ifFalse, value]] of instructions.entries()) {
    view.setUint16(8 * index, code, true)
    view.setUint8(8 * index + 2, ifTrue)
    view.setUint8(8 * index + 3, ifFalse)
    view.setUint32(8 * index + 4, value, true)
  }
  return { program: new Uint8Array(view.buffer), prctl: architecture === "x64" ? 157 : 167 }
}
