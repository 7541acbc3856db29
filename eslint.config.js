import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** What each folder of src/ may import, besides `records` and `events`. See docs/architecture.md. */
const layers = {
  cli: ["api", "console", "backend", "closure"],
  api: ["plan", "backend", "closure", "io", "task", "operators", "console", "resume", "optimizer"],
  console: [],
  plan: ["closure", "io", "operators", "task"],
  backend: [
    "storage",
    "scheduler",
    "plan",
    "executor",
    "io",
    "closure",
    "shuffle",
    "task",
    "optimizer",
    "resume",
  ],
  scheduler: ["plan", "storage"],
  executor: [
    "storage",
    "plan",
    "shuffle",
    "io",
    "closure",
    "task",
    "operators",
    "optimizer",
    "resume",
  ],
  optimizer: ["plan", "closure", "io", "shuffle", "task", "operators"],
  operators: ["resume", "task"],
  resume: ["executor", "scheduler", "storage", "plan", "io", "closure", "task"],
  shuffle: ["storage"],
  io: [],
  closure: [],
  task: ["closure"],
  records: [],
  common: [],
  storage: ["plan"],
  events: [],
};

const importDirections = Object.entries(layers).map(([folder, allowed]) => {
  const open = [folder, ...allowed, "common", "records", "events"];
  const closed = Object.keys(layers).filter((other) => !open.includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${closed.join("|")})/`,
      message: `src/${folder} may import only from: ${[...new Set(open)].join(", ")}.`,
    },
  ];
  return {
    files: [`src/${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
});

/** Only create.ts may import a backend's folder from outside it. */
const separateBackends = {
  files: ["src/backend/**"],
  ignores: ["src/backend/create.ts"],
  rules: {
    "@typescript-eslint/no-restricted-imports": [
      "error",
      {
        patterns: [{ regex: "^[./]+(local|spark|explain)/", message: "Share it in src/backend/." }],
      },
    ],
  },
};

export default defineConfig(
  globalIgnores(["dist", "bench/.work"]),
  js.configs.recommended,
  tseslint.configs.recommended,
  separateBackends,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ["error", "smart"],
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["src/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "Identifier[name=/^(rmSync|cpSync)$/]",
          message: "It is broken in some versions of Node. Use src/io/file-tree.ts.",
        },
      ],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    files: ["test/**", "test-*/**"],
    languageOptions: { globals: globals.mocha },
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
  // These jobs are written as a user would write them.
  {
    files: ["bench/workloads/everyday.ts"],
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  importDirections,
);
