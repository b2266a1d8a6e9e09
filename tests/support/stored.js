import { globSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';

/**
 * The bytes of all the large values that the objects of one class have stored.
 * @param {{settings: {OYSTER_STATE_DIR: string}}} stack
 * @param {'Lease' | 'Team'} className
 */
export function blobBytes({ settings }, className) {
  let bytes = 0;
  for (const file of globSync(`${settings.OYSTER_STATE_DIR}/storage/**/*-${className}/*.sqlite`)) {
    using database = new DatabaseSync(file, { readOnly: true });
    if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'blobs'").get()) continue;
    bytes += Number(database.prepare('SELECT total(length(bytes)) AS bytes FROM blobs').get()?.bytes);
  }
  return bytes;
}
