import { expect } from "chai";
import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { PAGES, proseOf } from "./pages.ts";

function linksOf(page: string) {
  const text = proseOf(page).replace(/`[^`\n]*`/g, "code");
  return [...text.matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    file: path === "" ? page : posix.join(posix.dirname(page), path),
    anchor,
  }));
}

/** As GitHub makes them from the headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

describe("the manual", () => {
  it("has no link to a file or a heading that is not there", () => {
    const broken = PAGES.flatMap((page) =>
      linksOf(page)
        .filter(
          ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
        )
        .map(({ file, anchor }) => `${page} links to ${file}#${anchor ?? ""}`),
    );
    expect(broken).to.deep.equal([]);
  });

  it("has every page in the README", () => {
    expect(linksOf("README.md").map(({ file }) => file)).to.include.members(PAGES.slice(1));
  });

  it("names only npm scripts that exist", () => {
    const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));
    const named = PAGES.flatMap((page) => [
      ...readFileSync(page, "utf8").matchAll(/npm run (\w[\w:]*)/g),
    ]);
    expect(scripts).to.include.all.keys([...new Set(named.map(([, name]) => name))]);
  });
});
