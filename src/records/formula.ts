/** What a spreadsheet would run: it starts with `=`, `+`, `-`, `@`, a tab or a return, and is no number. */
export const FORMULA = /^(?![+-](?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?$)(?:[\t\r]|\s*[=+\-@])/i;
