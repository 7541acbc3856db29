import { expect } from "chai";
import { readRange } from "../../../src/io/bytes/bytes.ts";
import { stagedName } from "../../../src/io/commit/commit-protocol.ts";
import type { FileSystems } from "../../../src/io/fs/file-systems.ts";
import { withFingerprints } from "../../../src/io/fs/listed-source.ts";
import { listFiles } from "../../../src/io/fs/listing.ts";
import { inside, parentOf } from "../../../src/io/fs/paths.ts";

/** What every store must do. `open` gives the file systems, and a folder of the store to work in. */
export function describeFileSystem(title: string, open: () => [FileSystems, string]) {
  describe(title, () => {
    let systems: FileSystems;
    let root: string;
    beforeEach(() => {
      const [opened, folder] = open();
      systems = opened;
      root = inside(systems.qualify(folder), crypto.randomUUID());
      systems.of(root).makeTemporaryFolder(root);
    });

    const at = (name: string) => inside(root, name);
    const stat = (name: string) => systems.of(root).stat(at(name));
    const namesIn = (folder: string) =>
      systems
        .of(root)
        .list(folder)
        // An object store puts the id of the save into a part's name.
        .map(({ name }) => name.replace(/(?<=^part-\d{5})-[\da-f-]{36}/, ""))
        .sort();
    const write = (path: string, content: string | Buffer) => {
      const sink = systems.openSink(path, `write ${path}`);
      sink.write(Buffer.from(content));
      sink.close();
      return path;
    };
    /** Each file holds its own name. */
    const make = (...names: string[]) => {
      for (const name of names) {
        systems.of(root).makeTemporaryFolder(parentOf(at(name)));
        write(at(name), name);
      }
    };
    const contentOf = (file) => {
      const source = systems.openSource(file);
      try {
        return readRange(source, 0, source.size).toString();
      } finally {
        source.close();
      }
    };
    const read = (path: string, options?) => listFiles(systems, path, options).map(contentOf);

    it("describes, lists and removes files and folders", () => {
      make("a b+%20é", "sub/c", "_hidden");
      expect(stat("sub/c")).to.include({ kind: "file", size: 5 });
      expect(stat("sub").kind).to.equal("folder");
      expect(stat("none")).to.equal(undefined);
      expect(namesIn(root)).to.eql(["_hidden", "a b+%20é", "sub"]);
      expect(systems.qualify(root)).to.equal(root);
      for (const name of ["sub", "_hidden", "none"]) systems.of(root).remove(at(name));
      expect(namesIn(root)).to.eql(["a b+%20é"]);
    });

    it("reads at any position, and falls short only at the end", () => {
      const bytes = Buffer.alloc(2_500_000, "0123456");
      const file = systems.of(root).open(write(at("large"), bytes), "large");
      try {
        const target = Buffer.alloc(1_500_000);
        for (const position of [2_499_990, 3, 2_500_000]) {
          const read = target.subarray(0, file.read(target, position));
          expect(read.equals(bytes.subarray(position, position + target.length))).to.equal(true);
        }
        expect(file.stat().size).to.equal(bytes.length);
      } finally {
        file.close();
      }
    });

    it("refuses a file that was replaced after the listing", () => {
      const [file] = withFingerprints(listFiles(systems, write(at("log"), "old")), (path) =>
        systems.of(path),
      );
      write(at("log"), "new");
      expect(() => contentOf(file)).to.throw("after the input was listed");
    });

    it("lists folders by name, without hidden files, and subfolders only on request", () => {
      make("b", "a", "_SUCCESS", ".x", "c._COPYING_", "_day=1/d", "_temporary/e");
      expect(() => read(root)).to.throw("{ recursive: true }");
      expect(read(root, { recursive: true })).to.eql(["_day=1/d", "a", "b"]);
    });

    it("expands globs", () => {
      make("a.log", "b.log", "c.txt", "x/d.log", "x/y/e.log", "_tmp/f.log", ".git/g.log");
      expect(read(at("*.log"))).to.eql(["a.log", "b.log"]);
      expect(read(at("[!a].{log,txt}"))).to.eql(["b.log", "c.txt"]);
      expect(read(at("*/?.log"))).to.eql(["x/d.log"]);
      expect(read(at("{x/y,none}/*"))).to.eql(["x/y/e.log"]);
      expect(read(at("**/*.log"))).to.eql(["a.log", "b.log", "x/d.log", "x/y/e.log"]);
      expect(read(at("x/**"))).to.eql(["x/d.log", "x/y/e.log"]);
      expect(read(at("_t*/*"))).to.eql(["_tmp/f.log"]);
    });

    it("prefers a name that exists to list and glob syntax", () => {
      make("a", "b,c", "[1]", "1", "[d],e/f");
      expect(read(`${at("b,c")}, ${at("a")},${at("[1]")}`)).to.eql(["b,c", "a", "[1]"]);
      expect(read(at("[d],e/*"))).to.eql(["[d],e/f"]);
    });

    it("refuses input that is missing", () => {
      expect(() => read(at("none"))).to.throw(`Input path does not exist: ${at("none")}`);
      for (const glob of ["*", "none/*"]) expect(() => read(at(glob))).to.throw("matches 0 files");
    });

    it("refuses the data files of a table", () => {
      make("t/_delta_log/00000000000000000000.json", "t/day=1/a.parquet");
      for (const path of ["t", "t/day=1", "t/*/*.parquet"]) {
        expect(() => read(at(path)), path).to.throw("is a Delta table");
      }
    });

    describe("its commit protocol", () => {
      /** Stages a part and a losing attempt. `commit` publishes the part, in a folder by default. */
      const stage = (content: string, overwrite = false, singleFile = false) => {
        const protocol = systems.commitProtocol(at("out"), {
          mode: overwrite ? "overwrite" : "new",
          singleFile,
        });
        const staging = protocol.setupJob();
        const [part] = [content, "loser"].map((it) => write(inside(staging, stagedName("a")), it));
        const commit = () => {
          try {
            const settle = () => ({ summary: "", replaced: [] });
            protocol.commitJob(
              singleFile ? part : { files: new Map([["part-00000", part]]), settle },
            );
          } finally {
            protocol.cleanupJob();
          }
        };
        return { commit, abort: () => protocol.cleanupJob() };
      };

      it("shows nothing before the commit, and then only the winners", () => {
        const job = stage("new");
        expect(read(root, { recursive: true })).to.eql([]);
        job.commit();
        expect(namesIn(root)).to.eql(["out"]);
        expect(namesIn(at("out"))).to.eql(["_SUCCESS", "part-00000"]);
        expect(read(at("out"))).to.eql(["new"]);
      });

      it("keeps old output until the commit, and through an abort", () => {
        stage("old").commit();
        stage("aborted", true).abort();
        // An object store refuses to replace a folder by a file.
        const asFile = !systems.of(root).isRemote;
        const job = stage("new", true, asFile);
        expect(read(at("out"))).to.eql(["old"]);
        job.commit();
        expect(stat("out").kind).to.equal(asFile ? "file" : "folder");
        expect(read(at("out"))).to.eql(["new"]);
        expect(namesIn(root)).to.eql(["out"]);
      });

      it("refuses a target that exists, also one that appears during the job", () => {
        const job = stage("new");
        make("out/thesis.txt");
        expect(() => job.commit()).to.throw("already exists");
        expect(() => stage("new")).to.throw("already exists");
        expect(() => stage("new", true)).to.throw("it holds thesis.txt");
        expect(read(root, { recursive: true })).to.eql(["out/thesis.txt"]);
      });
    });
  });
}
