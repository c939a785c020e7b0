/** Draws the screens of a terminal as an SVG that shows one after another. Without animation it shows the last. */

export interface Frame {
  readonly title: string
  /** As `tmux capture-pane -e` prints it. */
  readonly screen: string
  readonly seconds: number
}

const cell = { width: 7.8, height: 17 }
const margin = { left: 16, top: 50, bottom: 4 }

const colours: ReadonlyArray<string> = "#484f58 #ff7b72 #7ee787 #e3b341 #79c0ff #d2a8ff #56d4dd #c9d1d9".split(" ")

const rgb = (parts: ReadonlyArray<number>): string =>
  `#${parts.map((part) => part.toString(16).padStart(2, "0")).join("")}`

const indexed = (index: number): string | undefined => {
  if (index < 16) return colours[index % 8]
  if (index >= 232) return rgb(Array(3).fill(8 + 10 * (index - 232)))
  return rgb([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level))
}

interface Pen {
  colour?: string | undefined
  isBold?: boolean
  isDim?: boolean
}

/** Backgrounds are left out. */
const apply = (pen: Pen, codes: Array<number>): void => {
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    if (code === 38 || code === 48) {
      const colour = codes.shift() === 2 ? rgb(codes.splice(0, 3)) : indexed(codes.shift() ?? 7)
      if (code === 38) pen.colour = colour
    }
    if (code === 0 || code === 22) pen.isBold = pen.isDim = false
    if (code === 0 || code === 39) pen.colour = undefined
    if (code === 1) pen.isBold = true
    if (code === 2) pen.isDim = true
    if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) pen.colour = colours[code % 10]
  }
}

const escaped = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)

/** Common fonts lack these. */
const withUsualGlyphs = (text: string): string => text.replaceAll("⎿", "└").replaceAll("⏵", "▸")

const drawScreen = (screen: string): Array<string> => {
  const pen: Pen = {}
  return screen.split("\n").flatMap((line, row) => {
    let column = 0
    const spans = line.split("\x1b").flatMap((part, at) => {
      const [control = "", codes] = at === 0 ? [] : (/^\[([\d;:]*)m|^\].*|^\\/.exec(part) ?? [])
      if (codes !== undefined) apply(pen, codes.split(";").map(Number))
      const text = part.slice(control.length)
      const x = (margin.left + cell.width * column).toFixed(1)
      column += [...text].length
      const fill = pen.colour ?? (pen.isDim ? "#8b949e" : undefined)
      const style = `${fill ? ` fill="${fill}"` : ""}${pen.isBold ? ' font-weight="bold"' : ""}`
      return text.trim() === "" ? [] : `<tspan x="${x}"${style}>${escaped(text.trimEnd())}</tspan>`
    })
    return spans.length === 0 ? [] : `<text y="${margin.top + cell.height * row}">${spans.join("")}</text>`
  })
}

export const animate = (frames: ReadonlyArray<Frame>, columns: number, rows: number): string => {
  const width = Math.ceil(2 * margin.left + cell.width * columns)
  const height = margin.top + cell.height * rows + margin.bottom
  const secondsBefore = (end: number): number => frames.slice(0, end).reduce((sum, { seconds }) => sum + seconds, 0)
  const total = secondsBefore(frames.length)
  const start = (at: number): string => `${((100 * secondsBefore(at)) / total).toFixed(2)}%`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#c9d1d9" xml:space="preserve">`,
    "<title>hermes run in a terminal</title>",
    "<style>",
    `text { white-space: pre } g { opacity: 0; animation: ${total}s step-end infinite } g:last-of-type { opacity: 1 }`,
    ...frames.map(
      (_, at) =>
        `#f${at} { animation-name: f${at} } @keyframes f${at} { 0% { opacity: 0 } ${start(at)} { opacity: 1 } ${start(at + 1)} { opacity: 0 } }`
    ),
    "@media (prefers-reduced-motion) { g[id] { animation-duration: 0s } }",
    "</style>",
    `<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
    ...frames.flatMap(({ title, screen }, at) => [
      `<g id="f${at}">`,
      `<text x="${width / 2}" y="22" text-anchor="middle" fill="#8b949e">${escaped(title)}</text>`,
      ...drawScreen(withUsualGlyphs(screen)),
      "</g>"
    ]),
    "</svg>\n"
  ].join("\n")
}
