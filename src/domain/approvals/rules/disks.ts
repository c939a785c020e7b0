import { isDisk, isHarmlessDevice } from "../../shell/places.js"
import type { Rule } from "../Rule.js"

export const disks: ReadonlyArray<Rule> = [
  {
    id: "disk.device",
    judgesReads: true,
    key: "write to block device",
    otherKeys: ["disk copy"],
    reason: "Writes to a device, or copies a whole disk.",
    file: ({ action, path, call }) =>
      action === "write"
        ? path.startsWith("/dev/") && !isDisk(path) && !isHarmlessDevice(path)
        : action === "read" && isDisk(path) && call?.program === "dd",
    calls: [{ programs: "dd", test: ({ args }) => args.some((arg) => /^of=[\ufffe\uffff]+$/.test(arg)) }],
    match: ["dd if=a.img of=/dev/loop0", "dd if=/dev/sda of=disk.img", 'dd if=a.iso of="$(pick-disk)"'],
    noMatch: ["dd if=/dev/zero of=blank.img bs=1M count=1", "echo a > /dev/stderr"]
  },
  {
    id: "disk.layout",
    key: "change partitions, volumes or mounts",
    reason: "Changes partitions, volumes or mounts, which can lose data.",
    calls: [
      { programs: "fdisk sfdisk gdisk cfdisk", noFlag: "-l --list -d --dump -J", test: ({ args }) => args.length > 0 },
      { programs: "sgdisk", anyFlag: "-d -n -t -Z -z -o -G --delete --new" },
      { programs: "parted", test: ({ args }) => args.some((arg) => /^(mk\w+|rm|resize\w*|set)\b/.test(arg)) },
      { programs: "wipefs", anyFlag: "-a --all -o --offset", noFlag: "-n --no-act" },
      { programs: "lvremove vgremove pvremove lvreduce pvcreate blkdiscard swapoff umount mkswap" },
      { programs: "mount", test: ({ args }) => args.some((arg) => arg.includes("remount")) },
      { programs: "zfs zpool", operands: "destroy|rollback|labelclear|create \\S+ .*\\/dev\\/.*", noFlag: "-n" },
      { programs: "btrfs", operands: "(sub\\w*|dev\\w*) (del\\w*|remove)" },
      { programs: "mdadm", anyFlag: "--zero-superblock --stop -S --create -C --fail --remove --grow -G" },
      { programs: "cryptsetup", operands: "luks(Format|Erase|KillSlot|RemoveKey)|erase|reencrypt" },
      { programs: "vgreduce pvmove lvconvert" },
      { programs: "lvresize", test: ({ args }) => args.some((arg) => /^(-[lL]|--size=|--extents=)?-\d/.test(arg)) },
      {
        programs: "btrfs",
        operands: "check|rescue",
        test: ({ args }) => /rescue|--repair|--init-/.test(args.join(" "))
      },
      {
        programs: "hdparm",
        test: ({ args }) => args.some((arg) => /^--(security-erase|trim-sector|write-sector)/.test(arg))
      },
      { programs: "dmsetup", operands: "(re)?load" },
      { programs: "nvme", operands: "sanitize|write\\S*" },
      { programs: "losetup nbd-client", anyFlag: "-d -D --detach --detach-all" },
      { programs: "diskutil", operands: "apfs delete\\w+|unmountDisk" }
    ],
    match: ["fdisk /dev/sdb", "lvremove -f vg/data", "zfs destroy -r tank/db", "umount /data"],
    noMatch: ["fdisk -l", "parted /dev/sda print", "zfs list", "mount"]
  }
]
