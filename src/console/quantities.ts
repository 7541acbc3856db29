import prettyBytes from "pretty-bytes";
import prettyMilliseconds from "pretty-ms";

// Made on first use, since the first formatter takes 15 ms to load its data.
let whole: Intl.NumberFormat | undefined;
let compact: Intl.NumberFormat | undefined;

/** Such as `1.34 MB`. */
export function bytes(count: number): string {
  return prettyBytes(Math.round(count));
}

/** Such as `340ms`, `3.4s` or `2m 5s`. */
export function duration(milliseconds: number): string {
  const rounded = Math.max(0, Math.round(milliseconds));
  return prettyMilliseconds(rounded, {
    unitCount: 2,
    secondsDecimalDigits: rounded < 60_000 ? 1 : 0,
    keepDecimalsOnWholeSeconds: true,
  });
}

/** Such as `1,234,567`. */
export function exactly(count: number): string {
  return (whole ??= new Intl.NumberFormat("en")).format(count);
}

/** Such as `1.23M`. */
export function roughly(count: number): string {
  compact ??= new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  return compact.format(Math.round(count));
}

/** Such as `340K/s` or, for what is slow, `12/min`. */
export function rate(perSecond: number): string {
  return perSecond > 0 && perSecond < 2
    ? `${roughly(60 * perSecond)}/min`
    : `${roughly(perSecond)}/s`;
}

/** Such as `1m 5s left`. An estimate is given in whole seconds. */
export function timeLeft(milliseconds: number): string {
  return `${prettyMilliseconds(1000 * Math.ceil(milliseconds / 1000), { unitCount: 2 })} left`;
}

/** Such as `1 task` or `1,200 tasks`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${exactly(count)} ${count === 1 ? one : many}`;
}
