/**
 * Turns an expression over a record's fields into a function that the driver can call with the
 * values of a partition folder. It takes only operators and built-ins that have no effect.
 */
import type { AnyNode, CallExpression, NewExpression } from "acorn";
import { memberName } from "../../closure/analysis/tree.ts";
import { isObject } from "../../closure/analysis/values.ts";
import type { Formula } from "../../io/pushdown.ts";
import { globalAt, isIntact, isPlainInstance } from "../built-ins.ts";
import type { Closure } from "../closure.ts";
import { globalPath, isDate, isLocalTime, type Known } from "./constants.ts";

/** What is known of a node without looking at its parts. */
type Resolve = (node: AnyNode) => Known | { readonly formula: Formula } | undefined;

/** The types only satisfy the compiler: the operands may be anything. */
type Operation = (...operands: number[]) => unknown;

const UNARY = new Map<string, Operation>([
  ["!", (a) => !a],
  ["-", (a) => -a],
  ["+", (a) => +a],
  ["typeof", (a) => typeof a],
]);
const BINARY = new Map<string, Operation>([
  ["===", (a, b) => a === b],
  ["!==", (a, b) => a !== b],
  // eslint-disable-next-line eqeqeq
  ["==", (a, b) => a == b],
  // eslint-disable-next-line eqeqeq
  ["!=", (a, b) => a != b],
  ["<", (a, b) => a < b],
  ["<=", (a, b) => a <= b],
  [">", (a, b) => a > b],
  [">=", (a, b) => a >= b],
  ["+", asText((a, b) => a + b)],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => a / b],
  ["%", (a, b) => a % b],
  // Both sides are evaluated. If one then throws needlessly, the folder is only read in vain.
  ["&&", (a, b) => a && b],
  ["||", (a, b) => a || b],
  ["??", (a, b) => a ?? b],
]);
const FUNCTIONS = /^(Number|String|Boolean|parseInt|parseFloat|Date\.parse|Math\.(floor|abs))$/;
const STRING_METHODS =
  /^(startsWith|endsWith|includes|slice|substring|split|trim|padStart|toLowerCase|toUpperCase)$/;
/** Not those of local time, since an executor may be in another zone. */
const DATE_METHODS = /^(getTime|getUTC\w+|toISOString)$/;

export function fieldFormula(name: string): Formula {
  return { names: [name], mayThrow: false, evaluate: (fields) => fields.get(name) };
}

export class Formulas {
  constructor(
    private readonly closure: Closure,
    private readonly resolve: Resolve,
  ) {}

  of(node: AnyNode): Formula | undefined {
    const known = this.resolve(node);
    if (known !== undefined) return "formula" in known ? known.formula : constant(known.value);
    switch (node.type) {
      case "ChainExpression":
        return this.of(node.expression);
      case "UnaryExpression":
        return this.applied(UNARY.get(node.operator), [node.argument]);
      case "BinaryExpression":
      case "LogicalExpression":
        return this.applied(BINARY.get(node.operator), [node.left, node.right]);
      case "ConditionalExpression":
        return this.applied((a, b, c) => (a ? b : c), [node.test, node.consequent, node.alternate]);
      case "TemplateLiteral": {
        const raw = node.quasis.map(({ value }) => value.cooked!);
        return this.applied(
          asText((...parts) => String.raw({ raw }, ...parts)),
          node.expressions,
        );
      }
      case "MemberExpression": {
        const name = memberName(node);
        if (name === undefined) return undefined;
        const read: Operation = (holder) => (holder as never)[name];
        return this.onValue(read, [node.object], node.optional, !node.optional);
      }
      case "CallExpression":
      case "NewExpression":
        return this.ofCall(node);
      default:
        return undefined;
    }
  }

  private ofCall({
    type,
    callee,
    arguments: args,
  }: CallExpression | NewExpression): Formula | undefined {
    const global = globalPath(this.closure, callee);
    if (type === "NewExpression") {
      const isConversion = global === "Date" && args.length === 1;
      return isConversion
        ? this.applied(
            asTime((time) => new Date(time)),
            args,
          )
        : undefined;
    }
    if (global !== undefined) {
      if (!FUNCTIONS.test(global) || !isIntact(global)) return undefined;
      const known = globalAt(global) as Operation;
      if (global === "Date.parse") return this.applied(asTime(known), args);
      return this.applied(global === "String" ? asText(known) : known, args);
    }
    const method = memberName(callee);
    if (callee.type !== "MemberExpression" || method === undefined) return undefined;
    const lookUp = this.lookUpIn(callee.object, method);
    if (lookUp !== undefined) return this.applied(lookUp, args);
    const owner = STRING_METHODS.test(method) ? "String" : DATE_METHODS.test(method) && "Date";
    if (!owner || !isIntact(`${owner}.prototype.${method}`)) return undefined;
    const call: Operation = (self, ...rest) => Reflect.apply((self as never)[method], self, rest);
    return this.onValue(call, [callee.object, ...args], callee.optional, true);
  }

  /** The `includes` of a constant array, the `has` of a constant Set, or the `test` of a pattern. */
  private lookUpIn(node: AnyNode, method: string): Operation | undefined {
    if (node.type === "Literal" && node.regex) {
      const { pattern, flags } = node.regex;
      const isPlain = ["test", "exec"].every((name) => isIntact(`RegExp.prototype.${name}`));
      if (method !== "test" || !isPlain) return undefined;
      return asText((text) => new RegExp(pattern, flags).test(`${text}`));
    }
    const { value } = (this.resolve(node) ?? {}) as Partial<Known>;
    const type = method === "has" ? Set : method === "includes" ? Array : undefined;
    if (!type || !isPlainInstance(value, type)) return undefined;
    if (!isIntact(`${type.name}.prototype.${method}`) || hasGetter(value as object))
      return undefined;
    const members = new Set(value as Iterable<unknown>);
    return (member, from) =>
      from ? (value as unknown[]).includes(member, from) : members.has(member);
  }

  /** For a member of the first operand. With `?.`, null gives undefined. */
  private onValue(
    operation: Operation,
    nodes: readonly AnyNode[],
    isOptional: boolean,
    mayThrow: boolean,
  ): Formula | undefined {
    const guarded: Operation = (self, ...rest) =>
      isOptional && (self === null || self === undefined) ? undefined : operation(self, ...rest);
    return this.applied(guarded, nodes, mayThrow);
  }

  private applied(
    operation: Operation | undefined,
    nodes: readonly AnyNode[],
    mayThrow = false,
  ): Formula | undefined {
    const operands = operation ? nodes.flatMap((node) => this.of(node) ?? []) : [];
    if (operation === undefined || operands.length < nodes.length) return undefined;
    return {
      names: [...new Set(operands.flatMap(({ names }) => names))],
      mayThrow: mayThrow || operands.some((operand) => operand.mayThrow),
      evaluate: (fields) => operation(...operands.map((it) => it.evaluate(fields) as number)),
    };
  }
}

/** For an operation that would print a Date in local time. */
function asText(operation: Operation): Operation {
  return unlessLocal(operation, (operands) => operands.some((it) => it instanceof Date));
}

function asTime(operation: Operation): Operation {
  return unlessLocal(operation, isLocalTime);
}

/** A formula that throws has its folder read, and the executor decides in its own time zone. */
function unlessLocal(operation: Operation, isLocal: (operands: unknown[]) => boolean): Operation {
  return (...operands) => {
    if (isLocal(operands)) throw new RangeError("The result depends on the time zone.");
    return operation(...operands);
  };
}

/** Converting any other object may run code of the job. */
function constant(value: unknown): Formula | undefined {
  if (typeof value === "symbol" || (isObject(value) && !isDate(value))) return undefined;
  return { names: [], mayThrow: false, evaluate: () => value };
}

function hasGetter(object: object): boolean {
  return Object.values(Object.getOwnPropertyDescriptors(object)).some(({ get }) => get);
}
