// S3's replies are flat enough to need no XML parser.

const ENTITIES: Readonly<Record<string, string>> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
};

/** The content of each element with this name, as XML. */
export function elements(xml: string, name: string): string[] {
  const found: string[] = [];
  const [opening, closing] = [`<${name}>`, `</${name}>`];
  for (let at = 0; (at = xml.indexOf(opening, at)) >= 0;) {
    const end = xml.indexOf(closing, at);
    if (end < 0) break;
    found.push(xml.slice(at + opening.length, (at = end)));
  }
  return found;
}

/** The text of the first element with this name. */
export function field(xml: string, name: string): string | undefined {
  return elements(xml, name)[0]?.replace(/&(#?\w+);/g, (whole, entity: string) =>
    entity[0] === "#"
      ? String.fromCodePoint(Number(`0${entity.slice(1)}`))
      : (ENTITIES[entity] ?? whole),
  );
}

export function element(name: string, text: string): string {
  return `<${name}>${text.replace(/[&<>\r\n\t]/g, (it) => `&#${it.charCodeAt(0)};`)}</${name}>`;
}
