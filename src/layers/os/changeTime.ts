/** What a file's `ctime` proves. Two changes within one tick of the disk's clock get the same. */
import type { Stats } from "node:fs"

type Changed = Pick<Stats, "ctimeMs">

/** Some disks count only whole seconds, or every second one. */
export const isCoarse = ({ ctimeMs }: Changed): boolean => ctimeMs % 1000 === 0

/** Whether a change from now on gets a later time. Ask before reading what is to be kept. */
export const isSettled = (stats: Changed): boolean => Date.now() - stats.ctimeMs > (isCoarse(stats) ? 2100 : 100)

/** Whether it alone may stand for the content. Many coarse disks are remote, with a clock of their own or no real `ctime`. */
export const isReliable = (stats: Changed): boolean => !isCoarse(stats) && isSettled(stats)
