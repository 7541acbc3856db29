import type { Trail } from "./refusal.ts";

export function checkRecipe(_value: object, _recipe: () => unknown, _trail: Trail): void {}
