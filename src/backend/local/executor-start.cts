/**
 * Loads a local executor. Node's own modules come precompiled, but V8 refuses that code while any
 * flag is off its default. The heap and the stack have their sizes by now and keep them, so the flags
 * can go back. This is CommonJS, so that the loader of ES modules gains too.
 */
process.getBuiltinModule("node:v8").setFlagsFromString("--max-old-space-size=0 --stack-size=984");

const program: string = "./executor.js";
void import(program);
