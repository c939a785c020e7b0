/** A function's body is walked at each call, with that call's arguments. */
import type { Function as FunctionNode } from "unbash"
import type { Texts } from "../../text/marks.js"
import { anyOf, blur, marks, nothing } from "../../text/marks.js"
import type { Word } from "../Fact.js"
import { functionsNamed } from "./lookup.js"
import type { Values } from "./Variables.js"
import { anything, keys, scalar, union } from "./Variables.js"
import type { Context, Definition, Frame } from "./Walk.js"
import { amend, apart, deeper, oneOf } from "./Walk.js"

export const define = (node: FunctionNode, context: Context): Texts => {
  const { definitions } = context.walk
  const serial = definitions.serials.get(node) ?? definitions.all.push({ node, context, called: false }) - 1
  definitions.serials.set(node, serial)
  context.shell.variables.set(keys.function(node.name.value), scalar(String(serial)))
  return nothing
}

const enter = (definition: Definition, parameters: Texts, context: Context): Texts => {
  const { shell, walk } = context
  const { variables, jumped } = shell
  const point = variables.now
  const hidden = new Map<string, Values>().set(keys.parameters, variables.get(keys.parameters))
  const frame: Frame = { definition, caller: context.frame, context, point, hidden, forks: 0, mayHaveLeft: false }
  definition.called = true
  shell.jumped = false
  variables.set(keys.parameters, [parameters])
  const inner = deeper(context)
  inner.frame = frame
  inner.source = definition.context.source
  inner.wrapper = undefined
  inner.stage = undefined
  const printed = walk.node(definition.node.body, inner)
  const mayHaveLeft = shell.jumped as boolean
  if (mayHaveLeft) variables.mayStopSince(point)
  for (const [name, values] of hidden) variables.set(name, values)
  shell.jumped = jumped
  return mayHaveLeft && printed !== nothing ? anyOf([...printed, blur(printed)]) : printed
}

const framesOf = (definition: Definition, { frame }: Context): Array<Frame> => {
  const frames: Array<Frame> = []
  for (let each = frame; each !== undefined; each = each.caller) if (each.definition === definition) frames.push(each)
  return frames
}

const call = (definition: Definition, parameters: Texts, context: Context): Texts => {
  const [running, outer] = framesOf(definition, context)
  if (running === undefined) return enter(definition, parameters, context)
  if (context.forks > running.context.forks && outer === undefined) {
    // One that starts itself anew without a condition never stops. With one, it takes two processes to multiply.
    const isInLoop = /\bwhile (:|true)|\buntil false/.test(
      definition.context.source.text.slice(definition.node.pos, definition.node.end)
    )
    const isCertain = context.conditions === running.context.conditions && !running.mayHaveLeft
    if (isCertain || ((++running.forks > 1 || isInLoop) && parameters.length === 0 && !running.mayHaveLeft))
      context.walk.observer.hazard("fork bomb", definition.context.source.locate(definition.node))
  }
  if (outer !== undefined) return [marks.anyText]
  // One more walk stands for all deeper ones, with everything unknown that the first has changed.
  const { variables } = context.shell
  if (running.context.shell === context.shell) {
    for (const name of variables.namesSince(running.point)) variables.set(name, union(variables.get(name), anything))
  }
  return [blur(enter(definition, parameters.length === 0 ? [] : [...parameters, blur(parameters)], context))]
}

/** Runs the name as a function, where it may be one, and as a program, where it may be none. */
export const callFunction = (words: ReadonlyArray<Word>, context: Context, asProgram: () => Texts): Texts => {
  const { shell, walk } = context
  const serials = functionsNamed(words[0]?.text ?? "", context)
  if (serials === undefined) return asProgram()
  const parameters = words.slice(1).map(({ text }) => text)
  return anyOf(
    oneOf(context, shell.lostTrack ? union(serials, [[]]) : serials, ([serial]) => {
      const definition = walk.definitions.all[Number(serial)]
      return definition === undefined ? asProgram() : call(definition, parameters, context)
    })
  )
}

/** A function that no call was seen for may still be called, by a hook or a script on disk. */
export const walkUncalled = (definitions: ReadonlyArray<Definition>): void => {
  for (const definition of definitions) {
    const { context, called } = definition
    if (called) continue
    context.shell.complete = false
    apart(context, () => {
      define(definition.node, context)
      return enter(definition, [marks.anyText], amend(context, { frame: undefined }))
    })
  }
}
