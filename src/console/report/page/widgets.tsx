import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Totals } from "../../../events/totals.ts";
import { bytes, counted, exactly, roughly } from "../../quantities.ts";

export function Badge({ kind, text = kind }: { kind: string; text?: string }): JSX.Element {
  return <span class={`badge ${kind}`}>{text}</span>;
}

interface PanelProps {
  readonly id: "job" | "stage";
  readonly label: string;
  readonly name: string;
  readonly badge: ComponentChildren;
  readonly children: ComponentChildren;
}

/** The card of a job or a stage, which a link can scroll to by its id. */
export function Panel({ id, label, name, badge, children }: PanelProps): JSX.Element {
  return (
    <section class="card" id={id} tabindex={-1}>
      <div class="title">
        <h2>
          {label} <span>{name}</span>
        </h2>
        {badge}
      </div>
      {children}
    </section>
  );
}

export type Figure = readonly [label: string, value: ComponentChildren, remark: string];

export function Size({ of }: { of: number }): JSX.Element {
  return <span title={counted(of, "byte")}>{bytes(of)}</span>;
}

/** An amount of data in bytes or, for a source with no bytes such as a range, in records. */
export function amount(label: string, size: number, records: number): Figure {
  const value = size === 0 && records > 0 ? roughly(records) : <Size of={size} />;
  return [label, value, counted(records, "record")];
}

/** What the calls of `mapAsync` came to, if it counted any. */
export function callFigures(totals: Totals): (Figure | false)[] {
  const { calls, retriedCalls, failedRecords, reusedResults } = totals;
  return [
    calls > 0 && ["Calls", exactly(calls), counted(retriedCalls, "retry", "retries")],
    failedRecords > 0 && ["Failed records", exactly(failedRecords), "in mapAsync"],
    reusedResults > 0 && ["Reused results", exactly(reusedResults), "with no call"],
  ];
}

export function Figures({ items }: { items: readonly (Figure | false)[] }): JSX.Element {
  const tile = ([label, value, remark]: Figure): JSX.Element => (
    <div key={label}>
      <dt>{label}</dt>
      <dd>
        {value}
        <small>{remark}</small>
      </dd>
    </div>
  );
  return <dl class="figures">{items.map((item) => item && tile(item))}</dl>;
}

/** How Spark begins the error of a job, before what its task threw. */
export const ABORT = /^(Job aborted due to stage failure: .*?Lost task .*?\(TID \d+\) \(.*?\)): /;

export function ErrorBox({ text }: { text: string }): JSX.Element {
  const [start = "", abort] = ABORT.exec(text) ?? [];
  return (
    <pre class="error" tabindex={0} role="group" aria-label="Error">
      {text.slice(start.length)}
      {abort && <span class="muted">{`\n${abort}`}</span>}
    </pre>
  );
}

export interface Column<Row> {
  readonly title: string;
  cell(row: Row): ComponentChildren;
  /** Makes it a column of figures, by which the table can be sorted. */
  readonly value?: (row: Row) => number;
}

export function numberColumn<Row>(
  title: string,
  value: (row: Row) => number,
  format = exactly,
): Column<Row> {
  return { title, value, cell: (row) => format(value(row)) };
}

interface TableProps<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly columns: readonly (Column<Row> | false)[];
  /** Tells a row from the others, so that it keeps its elements when an update moves it. */
  keyOf(row: Row): string | number;
  readonly pageSize: number;
  /** The title of the column by which the table is first sorted, in descending order. */
  readonly sortedBy?: string;
}

/** A table that shows one page at a time, so that it costs the same for any number of rows. */
export function Table<Row>(props: TableProps<Row>): JSX.Element {
  const { label, rows, keyOf, pageSize } = props;
  const columns = props.columns.filter((column) => column !== false);
  const [order, setOrder] = useState({ title: props.sortedBy, sign: -1 });
  const [wantedPage, setPage] = useState(0);
  const sorted = useMemo(() => {
    const value = columns.find(({ title }) => title === order.title)?.value;
    return value ? rows.toSorted((a, b) => order.sign * (value(a) - value(b))) : rows;
  }, [rows, order]);
  const lastPage = Math.max(0, Math.ceil(rows.length / pageSize) - 1);
  const page = Math.min(wantedPage, lastPage);
  const start = page * pageSize;
  const shown = sorted.slice(start, start + pageSize);

  const header = ({ title, value }: Column<Row>): JSX.Element => {
    const isSorted = title === order.title;
    const sort = (): void => {
      setOrder({ title, sign: isSorted ? -order.sign : -1 });
      setPage(0);
    };
    const direction = !isSorted ? undefined : order.sign > 0 ? "ascending" : "descending";
    return (
      <th key={title} scope="col" class={value && "number"} aria-sort={direction}>
        {value ? <button onClick={sort}>{title}</button> : title}
      </th>
    );
  };
  // Not `disabled`, which would take the keyboard's focus away.
  const turner = (text: string, to: number): JSX.Element => (
    <button aria-disabled={to === page} onClick={() => setPage(to)}>
      {text}
    </button>
  );
  return (
    <div role="group" aria-label={label}>
      <div class="scroller">
        <table>
          <thead>
            <tr>{columns.map(header)}</tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr key={keyOf(row)}>
                {columns.map(({ title, value, cell }) => (
                  <td key={title} class={value && "number"}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lastPage > 0 && (
        <div class="pager">
          <span>{`${exactly(start + 1)}–${exactly(start + shown.length)} of ${exactly(rows.length)}`}</span>
          {turner("Previous", Math.max(0, page - 1))}
          {turner("Next", Math.min(lastPage, page + 1))}
        </div>
      )}
    </div>
  );
}

/** The element's width, which is 0 until it is on the page. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    observer.observe(element.current!);
    measure();
    return () => observer.disconnect();
  }, []);
  return width;
}

/** Where an arrow, page, Home or End key leads from `index` in a list; undefined for other keys. */
export function stepByKey(event: KeyboardEvent, index: number, count: number): number | undefined {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const page = Math.max(1, Math.round(count / 10));
  const steps: Record<string, number | undefined> = {
    ArrowRight: 1,
    ArrowDown: 1,
    ArrowLeft: -1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: Infinity,
    Home: -Infinity,
  };
  const step = steps[event.key];
  if (step === undefined) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, index + step));
}

/** Scrolls a box to show something inside it, and leaves the page where it is. */
export function revealWithin(box: Element, item: Element): void {
  const [outer, inner] = [box.getBoundingClientRect(), item.getBoundingClientRect()];
  if (inner.left < outer.left || inner.right > outer.right) {
    box.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
  }
}
