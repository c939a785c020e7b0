/** A promise that is resolved from outside. */
export interface Latch<A> {
  readonly promise: Promise<A>
  readonly open: (value: A) => void
}

export const latch = <A>(): Latch<A> => {
  let open: (value: A) => void = () => {}
  const promise = new Promise<A>((resolve) => {
    open = resolve
  })
  return { promise, open }
}
