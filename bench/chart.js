// A bar chart as SVG: a panel for each figure, each on a scale of its own.
import { show } from './figures.js';

const PANEL = { width: 420, label: 120, bar: 240 };
const ROW = 20;
const COLUMNS = 2;

/**
 * @param {[title: string, bars: [name: string, value: number][]][]} panels
 * @param {string} highlighted The name whose bars stand out.
 */
export function barChart(panels, highlighted) {
  const height = ROW * (2 + Math.max(...panels.map(([, bars]) => bars.length)));
  const groups = panels.map(([title, bars], index) => {
    const longest = Math.max(...bars.map(([, value]) => value));
    const rows = bars.map(([name, value], row) => {
      const [y, width] = [ROW * (row + 1), Math.max(1, Math.round((PANEL.bar * value) / longest))];
      return `<text y="${y}">${name}</text>
<rect x="${PANEL.label}" y="${y - 11}" width="${width}" height="14" fill="${name === highlighted ? '#0f766e' : '#b6bec8'}"/>
<text x="${PANEL.label + width + 6}" y="${y}">${show(value)}</text>`;
    });
    const [x, y] = [ROW + PANEL.width * (index % COLUMNS), 1.5 * ROW + height * Math.floor(index / COLUMNS)];
    return `<g transform="translate(${x} ${y})"><text font-weight="bold">${title}</text>\n${rows.join('\n')}</g>`;
  });
  const size = `width="${ROW + PANEL.width * COLUMNS}" height="${ROW / 2 + height * Math.ceil(panels.length / COLUMNS)}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#1f2933">
<rect ${size} fill="#fff"/>
${groups.join('\n')}
</svg>\n`;
}
