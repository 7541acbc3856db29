import { expect } from "chai";
import { fileURLToPath } from "node:url";
import ts from "typescript";

describe("the types", () => {
  it("flow with no annotation, refuse misuse, and fit every example job", () => {
    const path = fileURLToPath(new URL("./tsconfig.json", import.meta.url));
    const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => expect.fail(path) };
    const { fileNames, options } = ts.getParsedCommandLineOfConfigFile(path, {}, host);
    const program = ts.createProgram(fileNames, options);
    const problems = fileNames.flatMap((name) =>
      program.getSemanticDiagnostics(program.getSourceFile(name)),
    );
    expect(fileNames.join()).to.include("inference.ts").and.include("wordcount.ts");
    expect(ts.formatDiagnostics(problems, ts.createCompilerHost(options))).to.equal("");
  });
});
