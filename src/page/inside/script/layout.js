// The shape of a page's text: headings, lists, tables and kept line ends.

import { attribute, plain, squeeze } from './dom.js';
import { isActionable, wordsOf } from './pieces.js';

/** A longer row lays out a page, and is no row of data. */
const MAX_ROW_CHARS = 1500;
const MAX_SPAN = 50;

export class Layout {
  /**
   * The number of the next item in each open list, if it is numbered.
   * @type {(number | undefined)[]}
   */
  lists = [];
  /**
   * For each column of the current table, how many more rows a cell from above takes.
   * @type {number[]}
   */
  rowSpans = [];
  column = 0;

  /** @param {import('./pieces.js').Pieces} out */
  constructor(out) {
    this.out = out;
  }

  /**
   * @type {(place: import('./look.js').Place, display: string, content: () => void) => void}
   */
  structure({ element, tag, stated }, display, content) {
    const { out } = this;
    if (out.inRow) return content();
    if (stated === 'heading' || /^h[1-6]$/.test(tag)) {
      const level = Math.trunc(Number(attribute(element, 'aria-level') ?? tag[1])) || 2;
      return this.prefixed({ heading: Math.min(Math.max(level, 1), 6) }, content);
    }
    if (tag === 'ul' || tag === 'ol' || stated === 'list') {
      this.lists.push(element instanceof HTMLOListElement && !element.reversed ? element.start : undefined);
      content();
      this.lists.pop();
    } else if ((tag === 'li' || stated === 'listitem') && !display.startsWith('inline')) {
      const depth = Math.max(this.lists.length - 1, 0);
      const next = this.lists[depth];
      const number = next !== undefined && element instanceof HTMLLIElement ? element.value || next : next;
      if (number !== undefined) this.lists[depth] = number + 1;
      this.prefixed({ item: { depth, number } }, content);
    } else if ((display === 'table-row' || stated === 'row') && isDataRow(element)) {
      const start = out.mark();
      out.inRow = true;
      this.column = 0;
      content();
      out.inRow = false;
      this.rowSpans = this.rowSpans.map((rows) => rows - 1);
      this.dropIfEmpty(start);
    } else {
      if (tag === 'table') this.rowSpans = [];
      content();
    }
  }

  /**
   * Parts a box from what is beside it.
   * @param {string} display
   */
  edge(display) {
    if (display.startsWith('inline')) this.out.write(' ');
    else this.out.endLine();
  }

  /** @type {(prefix: import('./pieces.js').Piece, content: () => void) => void} */
  prefixed(prefix, content) {
    const start = this.out.mark();
    this.out.add(prefix);
    content();
    this.dropIfEmpty(start);
  }

  /** @param {number} start */
  dropIfEmpty(start) {
    const { list } = this.out;
    for (let index = this.out.mark() - 1; index >= start; index--) {
      const some = list.slice(index, index + 1);
      if (some.some(isActionable) || wordsOf(some)) return;
    }
    list.length = start;
  }

  /**
   * Spanned places become empty cells, so that columns line up.
   * @param {Element} element
   */
  cell(element) {
    for (; (this.rowSpans[this.column] ?? 0) > 0; this.column++) this.out.add('cell');
    this.out.add('cell');
    const { colSpan = 1, rowSpan = 1 } = element instanceof HTMLTableCellElement ? element : {};
    this.rowSpans.length = Math.max(this.rowSpans.length, this.column + Math.min(colSpan, MAX_SPAN));
    this.rowSpans.fill(rowSpan, this.column, this.column + Math.min(colSpan, MAX_SPAN));
    this.column++;
  }

  /** @type {(text: string, keepsIndents: boolean) => void} */
  preformatted(text, keepsIndents) {
    for (const [index, line] of text.split('\n').entries()) {
      if (this.out.isFull) return;
      if (index > 0) this.out.breakLine();
      const indent = keepsIndents && this.out.isAtLineStart && /^[ \t]+/.exec(line)?.[0];
      if (indent) this.out.add({ verbatim: indent.slice(0, MAX_SPAN) });
      this.out.write(indent ? line.trimStart() : line);
    }
  }
}

/** @type {(row: Element) => boolean} */
const isDataRow = (row) =>
  !plain(row).querySelector('table, pre, h1, h2, h3') && squeeze(plain(row).textContent).length <= MAX_ROW_CHARS;
