// IndexedDB's values as JSON, spelled as in Playwright's storageState. Maps, sets, views and blobs are our own additions.

/** Keeps the JSON within what the Worker's parser takes. */
const MAX_VALUE_DEPTH = 30;

/** @type {Record<string, any>} */
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
  view: DataView,
};

/** @type {Record<string, unknown>} */
const CONSTANTS = { undefined, null: null, NaN, Infinity, '-Infinity': -Infinity, '-0': -0 };

/**
 * Throws on what cannot be written down, such as a key that may not be exported.
 * @param {any} value
 * @param {Map<object, number>} [seen]
 * @returns {Promise<unknown>}
 */
async function encodeValue(value, seen = new Map(), depth = 0) {
  const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
  if (constant) return { v: constant };
  if (typeof value === 'bigint') return { bi: String(value) };
  if (typeof value === 'string' && !value.isWellFormed()) return { units: JSON.stringify(value) };
  if (typeof value !== 'object') return value;

  /** @param {ArrayBufferLike} buffer @param {number} [offset] @param {number} [length] */
  const base64 = (buffer, offset, length) => new Uint8Array(buffer, offset, length).toBase64();
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof ArrayBuffer) return { ab: { b: base64(value) } };
  const k = Object.keys(TYPED_ARRAYS).find((name) => value instanceof TYPED_ARRAYS[name]);
  if (k) return { ta: { b: base64(value.buffer, value.byteOffset, value.byteLength), k } };
  if (value instanceof Blob) {
    const file = value instanceof File && { name: value.name, lastModified: value.lastModified };
    return { blob: { b: base64(await value.arrayBuffer()), type: value.type, ...file } };
  }
  if (value instanceof CryptoKey) {
    const { algorithm, usages } = value;
    return { jwk: await crypto.subtle.exportKey('jwk', value), algorithm: await encodeValue(algorithm), usages };
  }

  if (seen.has(value)) return { ref: seen.get(value) };
  if (depth >= MAX_VALUE_DEPTH) throw new RangeError('too deep');
  const id = seen.set(value, seen.size + 1).size;
  /** @param {Iterable<unknown>} items */
  const each = (items) => Array.fromAsync(items, (item) => encodeValue(item, seen, depth + 1));
  if (Array.isArray(value)) return { a: await each(value), id };
  if (value instanceof Set) return { set: await each(value), id };
  if (value instanceof Map) return { map: await each([...value].flat()), id };
  if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError('not plain data');
  const values = await each(Object.values(value));
  return { o: Object.keys(value).map((k, index) => ({ k, v: values[index] })), id };
}

/**
 * @param {any} json
 * @param {Map<number, unknown>} [seen]
 * @returns {Promise<any>}
 */
async function decodeValue(json, seen = new Map()) {
  if (typeof json !== 'object' || json === null) return json;
  if ('v' in json) return CONSTANTS[json.v];
  if ('bi' in json) return BigInt(json.bi);
  if ('units' in json) return JSON.parse(json.units);
  if ('d' in json) return new Date(json.d ?? NaN);
  if ('r' in json) return new RegExp(json.r.p, json.r.f);
  if ('ab' in json) return Uint8Array.fromBase64(json.ab.b).buffer;
  if ('ta' in json) return new TYPED_ARRAYS[json.ta.k](Uint8Array.fromBase64(json.ta.b).buffer);
  if ('blob' in json) {
    const parts = [Uint8Array.fromBase64(json.blob.b)];
    return 'name' in json.blob ? new File(parts, json.blob.name, json.blob) : new Blob(parts, json.blob);
  }
  if ('jwk' in json)
    return crypto.subtle.importKey('jwk', json.jwk, await decodeValue(json.algorithm), true, json.usages);
  if ('ref' in json) return seen.get(json.ref);

  /** @type {any} */
  const value = json.a ? [] : json.set ? new Set() : json.map ? new Map() : {};
  seen.set(json.id, value);
  for (const item of json.a ?? []) value.push(await decodeValue(item, seen));
  for (const item of json.set ?? []) value.add(await decodeValue(item, seen));
  for (let index = 0; index < json.map?.length; index += 2) {
    value.set(await decodeValue(json.map[index], seen), await decodeValue(json.map[index + 1], seen));
  }
  for (const { k, v } of json.o ?? []) {
    Object.defineProperty(value, k, { value: await decodeValue(v, seen), enumerable: true });
  }
  return value;
}
