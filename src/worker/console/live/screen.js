// The picture of the page, and where on the page a point of it lies.

import { h } from '../dom.js';

/** @typedef {{tab: string, width: number, height: number, jpeg: string}} Picture */
/** @typedef {ReturnType<typeof pageScreen>} Screen */

/** @param {string} base64 */
function decode(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return createImageBitmap(new Blob([bytes], { type: 'image/jpeg' }));
}

export function pageScreen() {
  const canvas = h('canvas', { className: 'screen', role: 'img', ariaLabel: 'The page, live', hidden: true });
  const context = canvas.getContext('bitmaprenderer');
  let page = { width: 1, height: 1 };
  let [received, painted] = [0, 0];

  return {
    canvas,

    /**
     * Ends once the picture is on show, which in a hidden tab it is not.
     * @param {Picture} picture
     */
    async paint({ width, height, jpeg }) {
      const number = ++received;
      const bitmap = await decode(jpeg);
      if (number <= painted) return bitmap.close();
      painted = number;
      if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
      if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
      context?.transferFromImageBitmap(bitmap);
      page = { width, height };
      canvas.parentElement?.style.setProperty('--ratio', `${width / height}`);
      canvas.hidden = false;
      await new Promise(requestAnimationFrame);
    },

    /** Takes the picture away, and any that are still being decoded. */
    clear() {
      painted = received;
      canvas.hidden = true;
    },

    /** In the page's CSS pixels. @param {{clientX: number, clientY: number}} event */
    pointOf({ clientX, clientY }) {
      const box = canvas.getBoundingClientRect();
      const scale = page.width / (box.width || 1);
      return { x: (clientX - box.left) * scale, y: (clientY - box.top) * scale };
    },
  };
}
