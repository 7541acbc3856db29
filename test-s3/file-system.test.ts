import { describeFileSystem } from "../test/io/fs/suite.ts";
import { FileSystems } from "../src/io/fs/file-systems.ts";

describeFileSystem("S3 as a file system", () => [new FileSystems(), "s3://lake/suite"]);
