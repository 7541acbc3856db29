/** Executors may start before a job's top level sets variables, as dotenv does. */

export type EnvironmentChanges = Map<string, string | undefined>;

const atStart = { ...process.env };
/** A variable that has been put back must be put back in the executors too. */
const everChanged = new Set<string>();

export function environmentChanges(): EnvironmentChanges {
  const now = { ...process.env };
  for (const name of Object.keys({ ...atStart, ...now })) {
    if (now[name] !== atStart[name]) everChanged.add(name);
  }
  return new Map([...everChanged].map((name) => [name, now[name]]));
}

export function applyEnvironment(changes: EnvironmentChanges): void {
  for (const [name, value] of changes) {
    if (value === undefined) delete process.env[name];
    else if (process.env[name] !== value) process.env[name] = value;
  }
}
