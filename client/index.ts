export { CLOUD_BROWSER_DESCRIPTIONS, cloudBrowserBounds, jsonSchemas } from '../dist/client/catalog.ts';
export type * from '../dist/client/types.ts';
export * from './browser.ts';
export * from './capability.ts';
export * from './failures.ts';
export * from './schemas.ts';
export * from './transport.ts';
