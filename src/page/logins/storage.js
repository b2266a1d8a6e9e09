// Reads or writes one origin's localStorage and IndexedDB, in a world where none of the site's code runs.

/**
 * @typedef {{ name: string, keyPath?: string, keyPathArray?: string[] }} SavedKeyed
 * @typedef {{ key?: any, keyEncoded?: unknown, value?: unknown, valueEncoded?: unknown }} SavedRecord
 * @typedef {SavedKeyed & { autoIncrement: boolean, indexes: (SavedKeyed & IDBIndexParameters)[], records: SavedRecord[] }} SavedStore
 * @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase
 * @typedef {{ localStorage: { name: string, value: string }[], indexedDB: SavedDatabase[] }} SavedSite
 */

/** A store with more is a cache, not a login. */
const MAX_STORE_RECORDS = 5000;
/** A page can hold a database locked, which must not cost the rest of its storage. */
const DATABASE_MS = 3000;

/**
 * @param {string} origin
 * @param {'read' | 'write'} task
 * @param {any} argument How many characters to read at most, or the site to write.
 */
// oxlint-disable-next-line no-unused-vars
async function useStorage(origin, task, argument) {
  if (location.origin !== origin) throw new Error('The browser would not go to this origin.');
  return task === 'read' ? { origin, ...(await readSite(argument)) } : writeSite(argument).then(() => true);
}

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {number} room */
async function readSite(room) {
  /** Smallest first, since a login is never the largest thing. @type {<T>(parts: T[]) => T[]} */
  const fitting = (parts) =>
    parts
      .map((part) => ({ part, size: JSON.stringify(part).length }))
      .sort((one, other) => one.size - other.size)
      .filter(({ size }) => size <= room && (room -= size) >= 0)
      .map(({ part }) => part);

  // By index, since an item named like a method of Storage is hidden from Object.keys.
  const names = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? '');
  const items = names.map((name) => ({ name, value: localStorage.getItem(name) ?? '' }));
  // Half a surrogate pair would come back as another character.
  const kept = fitting(items.filter(({ name, value }) => name.isWellFormed() && value.isWellFormed()));
  const found = (await indexedDB.databases()).map(({ name = '' }) => name);
  /** @type {Promise<null>} */
  const late = new Promise((resolve) => setTimeout(resolve, DATABASE_MS, null));
  const read = await Promise.all(found.map((name) => Promise.race([readDatabase(name).catch(() => null), late])));
  const databases = fitting(read.filter((database) => database !== null));
  /** @type {(names: string[], parts: { name: string }[]) => string[]} */
  const missing = (names, parts) => [...new Set(names).difference(new Set(parts.map(({ name }) => name)))];
  // Named, so that their saved copies are not taken to have been deleted.
  const skipped = [...missing(names, kept), ...missing(found, databases)];
  return { localStorage: kept, indexedDB: databases, skipped };
}

/**
 * Gives null for one that cannot be saved whole: a site copes better with no database than with part of one.
 * @param {string} name
 */
async function readDatabase(name) {
  /** @param {IDBObjectStore | IDBIndex} keyed */
  const describe = ({ name, keyPath }) => ({
    name,
    ...(keyPath !== null && (typeof keyPath === 'string' ? { keyPath } : { keyPathArray: [...keyPath] })),
  });
  const database = await resultOf(indexedDB.open(name));
  const names = [...database.objectStoreNames];
  // One transaction, so that the stores agree with each other.
  const transaction = names.length > 0 ? database.transaction(names) : null;
  const reading = names.map(async (name) => {
    const store = /** @type {IDBTransaction} */ (transaction).objectStore(name);
    const indexes = [...store.indexNames].map((name) => store.index(name));
    const [keys, values] = await Promise.all([
      resultOf(store.getAllKeys(null, MAX_STORE_RECORDS + 1)),
      resultOf(store.getAll(null, MAX_STORE_RECORDS + 1)),
    ]);
    return { store, indexes, keys, values };
  });
  const read = await Promise.all(reading).finally(() => database.close());
  if (read.some(({ keys }) => keys.length > MAX_STORE_RECORDS)) return null;
  const stores = Array.fromAsync(read, async ({ store, indexes, keys, values }) => ({
    ...describe(store),
    autoIncrement: store.autoIncrement,
    indexes: indexes.map((index) => ({ ...describe(index), multiEntry: index.multiEntry, unique: index.unique })),
    records: await Array.fromAsync(values, async (value, index) => ({
      ...(store.keyPath === null && { keyEncoded: await encodeValue(keys[index]) }),
      valueEncoded: await encodeValue(value),
    })),
  }));
  return stores.then(
    (stores) => ({ name, version: database.version, stores }),
    () => null,
  );
}

/** @param {SavedSite} site */
async function writeSite(site) {
  for (const { name, value } of site.localStorage) localStorage.setItem(name, value);
  for (const database of site.indexedDB) await writeDatabase(database);
}

/** @param {SavedDatabase} database */
async function writeDatabase({ name, version, stores }) {
  /** @type {(plain: unknown, encoded: unknown) => Promise<any>} */
  const either = async (plain, encoded) => (encoded === undefined ? plain : decodeValue(encoded));
  // A transaction ends at the first await, so everything is decoded before it.
  const decoded = await Array.fromAsync(stores, async (store) => ({
    ...store,
    records: await Array.fromAsync(store.records, async (record) => ({
      key: await either(record.key, record.keyEncoded),
      value: await either(record.value, record.valueEncoded),
    })),
  }));
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => {
    for (const { name, keyPath, keyPathArray, autoIncrement, indexes, records } of decoded) {
      const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
      for (const { key, value } of records) store.put(value, store.keyPath === null ? key : undefined);
    }
  };
  (await resultOf(opening)).close();
}
