/** Reads a filter's function as comparisons of fields with constants, as far as it is nothing else. */
import type { AnyNode } from "acorn";
import type { Variable } from "eslint-scope";
import { isReassigned, memberName, variableOf } from "../../closure/analysis/tree.ts";
import { cached, isObject } from "../../closure/analysis/values.ts";
import type { Comparison, Conjuncts, Constant, Formula, Predicate } from "../../io/pushdown.ts";
import { areDatesIntact, isIntact, isPlainInstance } from "../built-ins.ts";
import type { Closure, ClosureOf } from "../closure.ts";
import { isPlainData } from "../plain-data.ts";
import type { SafetyNet } from "../safety-net.ts";
import { Constants, isDate, type Known } from "./constants.ts";
import { fieldFormula, Formulas } from "./formulas.ts";
import { hasPlainParameters } from "./used-fields.ts";

type Field = Pick<Comparison, "path" | "callsGetTime">;
type Operand = Field | Known | { readonly formula: Formula };

interface Scope {
  readonly closure: Closure;
  readonly operands: Map<Variable | undefined, Operand>;
  readonly depth: number;
}

const MAX_CALL_DEPTH = 8;
const MAX_CALLS = 400;
const MAX_LISTED_VALUES = 256;
export const OPAQUE: Conjuncts = { predicates: [], isComplete: false };
const MIRRORED: Readonly<Record<string, Comparison["operator"]>> = {
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
  "===": "===",
  "==": "==",
};

export class PredicateAnalysis {
  private readonly constants: Constants;
  private calls = 0;

  constructor(
    private readonly closureOf: ClosureOf,
    private readonly safely: SafetyNet,
    /** Statistics can answer only comparisons. A folder's values can answer any formula. */
    private readonly purpose: "statistics" | "folders" = "statistics",
  ) {
    this.constants = new Constants(closureOf, purpose === "statistics");
  }

  ofFilter(f: unknown): Conjuncts {
    this.calls = 0;
    return (areDatesIntact() && this.safely(() => this.ofCall(f, [{ path: [] }], 0))) || OPAQUE;
  }

  private ofCall(f: unknown, args: readonly Operand[], depth: number): Conjuncts {
    const closure = this.closureOf(f);
    if (closure === undefined || depth > MAX_CALL_DEPTH || ++this.calls > MAX_CALLS) return OPAQUE;
    const { root } = closure;
    if (root.async || root.generator || !hasPlainParameters(closure, root)) return OPAQUE;
    const scope: Scope = { closure, operands: new Map(), depth };
    if (!root.params.every((param, index) => this.bind(scope, param, args[index]))) return OPAQUE;
    const { body } = root;
    if (body.type !== "BlockStatement") return this.ofTest(scope, body);
    const predicates: Predicate[] = [];
    for (const statement of body.body) {
      const found = this.ofStatement(scope, statement);
      predicates.push(...found.predicates);
      if (!found.isComplete || statement.type === "ReturnStatement")
        return { predicates, isComplete: found.isComplete };
    }
    return { predicates, isComplete: false };
  }

  private ofStatement(scope: Scope, statement: AnyNode): Conjuncts {
    if (statement.type === "ReturnStatement" && statement.argument)
      return this.ofTest(scope, statement.argument);
    if (statement.type === "IfStatement" && !statement.alternate && rejects(statement.consequent))
      return one(negated(this.predicateOf(scope, statement.test)));
    if (statement.type !== "VariableDeclaration") return OPAQUE;
    const predicates: Predicate[] = [];
    const isComplete = statement.declarations.every(
      ({ id, init }) => init && this.bind(scope, id, this.valueOf(scope, init, predicates)),
    );
    return { predicates, isComplete };
  }

  /** For a variable or an argument. Computing it may throw, so that is added to `predicates`. */
  private valueOf(scope: Scope, node: AnyNode, predicates: Predicate[]): Operand | undefined {
    const operand = this.operandOf(scope, node);
    const formula = operand && isSafe(operand) ? undefined : this.formulaOf(scope, node);
    if (formula === undefined) return operand;
    // Each use must see the same object.
    const values = new Map<object, unknown>();
    const evaluate: Formula["evaluate"] = (fields) =>
      cached(values, fields, () => formula.evaluate(fields));
    const isComputed: Formula["evaluate"] = (fields) => (evaluate(fields), true);
    predicates.push({ kind: "formula", formula: { ...formula, evaluate: isComputed } });
    return { formula: { ...formula, evaluate } };
  }

  private formulaOf(scope: Scope, root: AnyNode): Formula | undefined {
    if (this.purpose !== "folders") return undefined;
    const formulas = new Formulas(scope.closure, (node) => {
      const operand = this.operandOf(scope, node);
      if (operand === undefined || !("path" in operand)) return operand;
      const isField = operand.path.length === 1 && isSafe(operand);
      return isField ? { formula: fieldFormula(operand.path[0]) } : undefined;
    });
    return formulas.of(root);
  }

  /** It refuses a nested field, since reading that may throw whether or not it is compared. */
  private bind(scope: Scope, pattern: AnyNode, operand: Operand | undefined): boolean {
    if (operand === undefined || !isSafe(operand)) return false;
    if (pattern.type === "Identifier") {
      const variable = variableOf(scope.closure.tree, pattern)!;
      scope.operands.set(variable, operand);
      // A function that is declared under the same name replaces the value before the body starts.
      return variable.defs.length === 1 && !isReassigned(variable);
    }
    if (pattern.type !== "ObjectPattern" || !("path" in operand) || operand.path.length > 0)
      return false;
    return pattern.properties.every((property) => {
      if (property.type !== "Property") return false;
      const name = this.nameOf(scope, property.key, property.computed);
      return name !== undefined && this.bind(scope, property.value, { path: [name] });
    });
  }

  private ofTest(scope: Scope, node: AnyNode): Conjuncts {
    if (node.type === "LogicalExpression" && node.operator === "&&") {
      const left = this.ofTest(scope, node.left);
      if (!left.isComplete) return left;
      const { predicates, isComplete } = this.ofTest(scope, node.right);
      return { predicates: [...left.predicates, ...predicates], isComplete };
    }
    if (node.type === "LogicalExpression" && node.operator === "||")
      return one(anyOf([node.left, node.right].map((it) => this.predicateOf(scope, it))));
    if (node.type === "UnaryExpression" && node.operator === "!")
      return one(negated(this.predicateOf(scope, node.argument)));
    const formula = this.formulaOf(scope, node);
    if (formula !== undefined) return one({ kind: "formula", formula });
    if (node.type === "BinaryExpression") {
      const operator = node.operator.replace("!", "=");
      const [left, right] = [node.left, node.right].map((it) => this.operandOf(scope, it));
      if (!Object.hasOwn(MIRRORED, operator)) return OPAQUE;
      const found =
        comparison(left, operator as Comparison["operator"], right) ??
        comparison(right, MIRRORED[operator], left);
      return one(operator === node.operator ? found : negated(found));
    }
    if (node.type === "CallExpression") return this.ofCallIn(scope, node.callee, node.arguments);
    // The truth of a field says nothing that statistics could answer, but it cannot throw.
    const operand = this.operandOf(scope, node);
    return operand && "path" in operand && isSafe(operand) ? one({ kind: "unknown" }) : OPAQUE;
  }

  private ofCallIn(scope: Scope, callee: AnyNode, nodes: readonly AnyNode[]): Conjuncts {
    const first: Predicate[] = [];
    const args = nodes.map((it) => this.valueOf(scope, it, first));
    if (args.includes(undefined)) return OPAQUE;
    const helper = this.constant(scope, callee)?.value;
    if (typeof helper === "function") {
      if (!args.every((it) => isSafe(it!))) return OPAQUE;
      const { predicates, isComplete } = this.ofCall(helper, args as Operand[], scope.depth + 1);
      return { predicates: [...first, ...predicates], isComplete };
    }
    if (callee.type !== "MemberExpression" || args.length !== 1) return OPAQUE;
    const receiver = this.operandOf(scope, callee.object);
    const method = memberName(callee);
    if (method === "startsWith" && isIntact("String.prototype.startsWith")) {
      const isText = "value" in args[0]! && typeof args[0].value === "string";
      return isText ? one(comparison(receiver, method, args[0])) : OPAQUE;
    }
    const values = receiver && "value" in receiver ? listed(receiver.value, method) : undefined;
    return one(values && anyOf(values.map((value) => comparison(args[0], "===", { value }))));
  }

  private predicateOf(scope: Scope, node: AnyNode): Predicate | undefined {
    const { predicates, isComplete } = this.ofTest(scope, node);
    return isComplete ? allOf(predicates) : undefined;
  }

  private operandOf(scope: Scope, node: AnyNode): Operand | undefined {
    const constant = this.constant(scope, node);
    if (constant !== undefined) return constant;
    if (node.type === "Identifier") return scope.operands.get(variableOf(scope.closure.tree, node));
    if (node.type === "ChainExpression") return this.operandOf(scope, node.expression);
    const member = node.type === "CallExpression" ? node.callee : node;
    if (member.type !== "MemberExpression") return undefined;
    const holder = this.operandOf(scope, member.object);
    const name = this.nameOf(scope, member.property, member.computed);
    if (!holder || !("path" in holder) || holder.callsGetTime || name === undefined)
      return undefined;
    if (node.type !== "CallExpression") return { path: [...holder.path, name] };
    const isGetTime = name === "getTime" && node.arguments.length === 0;
    return isGetTime ? { path: holder.path, callsGetTime: true } : undefined;
  }

  private nameOf(scope: Scope, key: AnyNode, isComputed: boolean): string | undefined {
    const isName = !isComputed && key.type === "Identifier";
    const name = isName ? key.name : this.constant(scope, key)?.value;
    return typeof name === "string" && !(name in Object.prototype) ? name : undefined;
  }

  private constant({ closure, operands }: Scope, node: AnyNode): Known | undefined {
    return this.constants.of(closure, node, (identifier) => {
      const operand = operands.get(variableOf(closure.tree, identifier));
      return operand && "value" in operand ? operand : undefined;
    });
  }
}

/** Whether reading it cannot throw. */
function isSafe(operand: Operand): boolean {
  return !("path" in operand) || (operand.path.length < 2 && !operand.callsGetTime);
}

export function allOf(operands: readonly Predicate[]): Predicate {
  return operands.length === 1 ? operands[0] : { kind: "and", operands };
}

function anyOf(found: readonly (Predicate | undefined)[]): Predicate | undefined {
  if (found.length === 0 || found.includes(undefined)) return undefined;
  const operands = (found as Predicate[]).flatMap((it) => (it.kind === "or" ? it.operands : it));
  return operands.length === 1 ? operands[0] : { kind: "or", operands };
}

function negated(operand: Predicate | undefined): Predicate | undefined {
  return operand && (operand.kind === "not" ? operand.operand : { kind: "not", operand });
}

function one(predicate: Predicate | undefined): Conjuncts {
  return predicate ? { predicates: [predicate], isComplete: true } : OPAQUE;
}

function comparison(
  field: Operand | undefined,
  operator: Comparison["operator"],
  constant: Operand | undefined,
): Predicate | undefined {
  if (!field || !("path" in field) || field.path.length === 0) return undefined;
  if (!constant || !("value" in constant)) return undefined;
  const { value } = constant;
  if (typeof value === "symbol" || (isObject(value) && !isDate(value))) return undefined;
  return { kind: "comparison", ...field, operator, value: value as Constant };
}

/** The members of a small set or array, if asking it for a value is the same as `===` with each. */
function listed(collection: unknown, method: string | undefined): unknown[] | undefined {
  const type = method === "has" ? Set : method === "includes" ? Array : undefined;
  if (!type || !isPlainInstance(collection, type)) return undefined;
  const { size, length = size } = collection as { size: number; length?: number };
  if (length > MAX_LISTED_VALUES || !isIntact(`${type.name}.prototype.${method}`)) return undefined;
  if (!isPlainData(collection as object)) return undefined;
  const values = [...(collection as Iterable<unknown>)];
  return values.some((value) => isObject(value) || Number.isNaN(value)) ? undefined : values;
}

/** Whether it is `return false`, perhaps in braces. */
function rejects(statement: AnyNode): boolean {
  if (statement.type === "BlockStatement")
    return statement.body.length === 1 && rejects(statement.body[0]);
  if (statement.type !== "ReturnStatement") return false;
  return statement.argument?.type === "Literal" && statement.argument.value === false;
}
