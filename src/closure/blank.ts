import { PRIVATE_FIELDS } from "../records/classes.ts";
import { ancestry, constructorOf } from "./built-ins.ts";
import { hooks } from "./hooks.ts";

/** Satisfies any list of parameters, with their destructuring, so that no default is evaluated. */
const anything: unknown = new Proxy(
  {},
  { get: (_target, key) => (key === Symbol.iterator ? () => anyArguments.values() : anything) },
);
const anyArguments: unknown[] = Array.from({ length: 16 }, () => anything);

/** Makes instances without running the user's constructors or field initialisers. */
export function blankMaker(prototype: object | null): (base?: object) => object {
  const { chain, builtIn } = ancestry(prototype);
  const withPrivates = chain.filter((link) => Object.hasOwn(link, PRIVATE_FIELDS)).reverse();
  const classes = withPrivates.map((link) => constructorOf(link)!);
  const isPlain = builtIn.name === "Object" || builtIn.name === "EventEmitter";
  const isMadeFromText = builtIn.hasNoFields === true;
  return (base) => {
    let instance: object =
      isPlain || (isMadeFromText && base === undefined)
        ? Object.create(prototype)
        : Object.setPrototypeOf(base ?? builtIn.create([]), prototype);
    for (const owner of classes) instance = addPrivateMembers(owner, instance, prototype);
    return instance;
  };
}

/** Only a class's own constructor can do this. The loader has given it a way to do nothing else. */
function addPrivateMembers(
  owner: NewableFunction,
  instance: object,
  prototype: object | null,
): object {
  const parent: unknown = Object.getPrototypeOf(owner);
  const isDerived = parent !== Function.prototype;
  if (isDerived) {
    Object.setPrototypeOf(owner, function () {
      return instance;
    });
  }
  hooks.blank = true;
  try {
    return Object.setPrototypeOf(Reflect.construct(owner, anyArguments), prototype);
  } finally {
    hooks.blank = false;
    if (isDerived) Object.setPrototypeOf(owner, parent as object);
  }
}
