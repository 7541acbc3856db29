/** Finds the expressions that have one value for a whole task, and cannot throw. */
import type { AnyNode } from "acorn";
import { cached, isObject } from "../../closure/analysis/values.ts";
import {
  isReassigned,
  isWritten,
  memberName,
  type Tree,
  variableOf,
} from "../../closure/analysis/tree.ts";
import { areDatesIntact, isIntact, isPlainInstance } from "../built-ins.ts";
import type { Closure, ClosureOf } from "../closure.ts";

export interface Known {
  readonly value: unknown;
}

export const GLOBAL_CONSTANTS = new Map(Object.entries({ undefined, NaN, Infinity }));
const ARITHMETIC = new Map<string, (a: number, b: number) => number>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => a / b],
]);
/** The methods that cannot change their object or hand it on. */
const ABSOLUTE_TIME =
  /^\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?$|:\d[\d.]*(Z|[+-]\d\d:?\d\d)$/;
const READING_METHODS = /^(has|includes|getTime)$/;

export class Constants {
  /** Finding an object's holders takes a pass over all that the task has captured. */
  private readonly isFixed = new Map<object, boolean>();

  constructor(
    private readonly closureOf: ClosureOf,
    /** False in the driver, since the filter may run in another time zone. */
    private readonly knowsLocalTime = true,
  ) {}

  /** `locals` gives the values of the function's own variables, where they are known. */
  of(
    closure: Closure,
    node: AnyNode,
    locals: (identifier: AnyNode) => Known | undefined = () => undefined,
  ): Known | undefined {
    const valuesOf = (nodes: readonly (AnyNode | null)[]): unknown[] | undefined => {
      const found = nodes.map((it) => (it ? this.of(closure, it, locals) : undefined));
      return found.includes(undefined) ? undefined : found.map((it) => it!.value);
    };
    switch (node.type) {
      case "Literal":
        return node.regex ? undefined : { value: node.value };
      case "TemplateLiteral": {
        const parts = valuesOf(node.expressions);
        if (!parts?.every(isTextOrNumber)) return undefined;
        const texts = node.quasis.map(({ value }, index) => `${value.cooked}${parts[index] ?? ""}`);
        return { value: texts.join("") };
      }
      case "Identifier":
        return closure.isFree(node) ? this.variable(closure, node.name) : locals(node);
      case "SequenceExpression":
        return valuesOf(node.expressions)
          ?.map((value) => ({ value }))
          .at(-1);
      case "ArrayExpression":
        return known(valuesOf(node.elements));
      case "MemberExpression":
        return dataProperty(valuesOf([node.object])?.[0], memberName(node));
      case "UnaryExpression": {
        const [value] = valuesOf([node.argument]) ?? [];
        if (!/^[+-]$/.test(node.operator)) return undefined;
        if (typeof value !== "number" && !isDate(value)) return undefined;
        return { value: node.operator === "-" ? -value : +value };
      }
      case "BinaryExpression": {
        const [a, b] = valuesOf([node.left, node.right]) ?? [];
        if (typeof a === "number" && typeof b === "number")
          return known(ARITHMETIC.get(node.operator)?.(a, b));
        const isJoin = node.operator === "+" && isTextOrNumber(a) && isTextOrNumber(b);
        return isJoin ? { value: `${a}${b}` } : undefined;
      }
      case "NewExpression":
      case "CallExpression": {
        const args = valuesOf(node.arguments);
        if (args === undefined || !args.every(isTextOrNumber)) return undefined;
        const { callee } = node;
        const path = globalPath(closure, callee);
        const makesTime = path === "Date" || path === "Date.parse";
        if (makesTime && !this.knowsLocalTime && isLocalTime(args)) return undefined;
        if (node.type === "NewExpression") {
          const isFixedDate = path === "Date" && args.length > 0 && areDatesIntact();
          return isFixedDate ? { value: new Date(...(args as [string])) } : undefined;
        }
        if (path === "Date.parse" && isIntact(path)) return { value: Date.parse(`${args[0]}`) };
        if (path === "Date.UTC" && isIntact(path)) return { value: Date.UTC(...(args as [0])) };
        const [date] = callee.type === "MemberExpression" ? (valuesOf([callee.object]) ?? []) : [];
        return isDate(date) && memberName(callee) === "getTime" ? { value: +date } : undefined;
      }
      default:
        return undefined;
    }
  }

  /** The constant list whose items a variable takes in turn, by `for…of` or as a callback's parameter. */
  listWalkedBy(closure: Closure, node: AnyNode): readonly unknown[] | undefined {
    const { tree } = closure;
    if (node.type !== "Identifier" || closure.isFree(node)) return undefined;
    const variable = variableOf(tree, node)!;
    if (variable.defs.length !== 1) return undefined;
    const name = variable.defs[0].name as AnyNode;
    const owner = tree.parentOf(name);
    const around = owner === closure.root ? owner : tree.parentOf(owner);
    let list: AnyNode | undefined;
    if (owner.type === "VariableDeclarator" && owner.id === name) {
      const loop = tree.parentOf(around);
      const isConstant = around.type === "VariableDeclaration" && around.kind === "const";
      if (isConstant && loop.type === "ForOfStatement" && loop.left === around) list = loop.right;
    } else if (around.type === "CallExpression" && around.callee.type === "MemberExpression") {
      const isItem = itemParameter(around) === name && !isReassigned(variable);
      if (isItem) list = around.callee.object;
    }
    const value = list && this.of(closure, list)?.value;
    return isPlainInstance(value, Array) ? (value as unknown[]) : undefined;
  }

  private variable(closure: Closure, name: string): Known | undefined {
    if (!closure.isCaptured(name))
      return GLOBAL_CONSTANTS.has(name) ? { value: GLOBAL_CONSTANTS.get(name) } : undefined;
    const found = closure.captured(name);
    const value = found?.value;
    if (typeof value !== "object" || value === null) return found;
    return cached(this.isFixed, value, () => this.isNeverChanged(closure, value))
      ? found
      : undefined;
  }

  /** Whether only functions hold a captured object, and none of them can change it or what it holds. */
  private isNeverChanged(closure: Closure, value: object): boolean {
    const holders = closure.revived.holdersOf(value)?.map(this.closureOf) ?? [undefined];
    return holders.every((holder) => {
      if (holder === undefined) return false;
      const { source, variables } = holder.revived;
      return holder.tree.references.every(({ identifier }) => {
        const node = identifier as AnyNode;
        const isUse = variables[source.names.indexOf(identifier.name)] === value;
        return !isUse || !holder.isFree(node) || this.onlyReads(holder, node, value);
      });
    });
  }

  private onlyReads(closure: Closure, node: AnyNode, value: unknown): boolean {
    const { tree } = closure;
    if (isWritten(tree, node)) return false;
    if (!isObject(value)) return true;
    const parent = tree.parentOf(node);
    if (isDate(value) && /^(Binary|Unary)Expression$/.test(parent.type)) return true;
    if (isDate(value) && memberName(parent) === "valueOf") return isCalled(tree, parent);
    const isList = isPlainInstance(value, Array) && !(value as unknown[]).some(isObject);
    if (isList && parent.type === "ForOfStatement" && parent.right === node) return true;
    if (parent.type !== "MemberExpression" || parent.object !== node) return false;
    if (isList && isCalled(tree, parent) && itemParameter(tree.parentOf(parent))) return true;
    const name = memberName(parent);
    if (isCalled(tree, parent) && isCollectionOrDate(value)) return READING_METHODS.test(name!);
    const inner = dataProperty(value, name);
    if (inner === undefined || isWritten(tree, parent)) return false;
    // A method that does not use `this` cannot reach its object.
    if (typeof inner.value === "function")
      return !isCalled(tree, parent) || this.closureOf(inner.value)?.syntax.usesThis === false;
    const isOnlyHere =
      !isObject(inner.value) || closure.revived.holdersOf(inner.value)?.length === 1;
    return isOnlyHere && this.onlyReads(closure, parent, inner.value);
  }
}

/** In a call such as `list.map((item) => …)`, the item. Undefined if the callback can reach the list. */
function itemParameter(call: AnyNode): AnyNode | undefined {
  if (call.type !== "CallExpression") return undefined;
  const [callback] = call.arguments;
  const name = memberName(call.callee) ?? "";
  const isWalk = /^(map|filter|forEach|some|every|find|reduce)$/.test(name);
  if (!isWalk || !isIntact(`Array.prototype.${name}`)) return undefined;
  if (callback?.type !== "ArrowFunctionExpression") return undefined;
  const params = callback.params.slice(name === "reduce" ? 1 : 0);
  const hasRest = callback.params.some(({ type }) => type === "RestElement");
  return params.length > 2 || hasRest ? undefined : params[0];
}

/** The name of a global, or of its member, such as `Date.parse`. */
export function globalPath(closure: Closure, node: AnyNode): string | undefined {
  if (node.type === "MemberExpression") {
    const holder = globalPath(closure, node.object);
    return holder && memberName(node) && `${holder}.${memberName(node)}`;
  }
  const isGlobal =
    node.type === "Identifier" && closure.isFree(node) && !closure.isCaptured(node.name);
  return isGlobal ? node.name : undefined;
}

export function isCalled(tree: Tree, node: AnyNode): boolean {
  const parent = tree.parentOf(node);
  // `(a?.b)()` still passes `a` as `this`.
  if (parent.type === "ChainExpression") return isCalled(tree, parent);
  if (parent.type === "TaggedTemplateExpression") return parent.tag === node;
  return parent.type === "CallExpression" && parent.callee === node;
}

export function isDate(value: unknown): value is Date {
  return isPlainInstance(value, Date) && areDatesIntact();
}

/** Whether `new Date` or `Date.parse` may take these arguments for a time in the local zone. */
export function isLocalTime(args: readonly unknown[]): boolean {
  return args.length > 1 || (typeof args[0] === "string" && !ABSOLUTE_TIME.test(args[0]));
}

function isCollectionOrDate(value: unknown): boolean {
  return isDate(value) || isPlainInstance(value, Set) || isPlainInstance(value, Array);
}

function dataProperty(holder: unknown, name: string | undefined): Known | undefined {
  if (name === undefined) return undefined;
  if (!isPlainInstance(holder, Object) && !isPlainInstance(holder, Array)) return undefined;
  const descriptor = Object.getOwnPropertyDescriptor(holder, name);
  return descriptor && "value" in descriptor ? { value: descriptor.value } : undefined;
}

function isTextOrNumber(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

function known(value: unknown): Known | undefined {
  return value === undefined ? undefined : { value };
}
