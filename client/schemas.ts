import * as z from 'zod';
import { jsonSchemas } from '../dist/client/catalog.ts';
import type * as T from '../dist/client/types.ts';

/** A zod schema for any entry of `jsonSchemas`. */
export const zodSchema = <Value>(schema: object): z.ZodType<Value> =>
  z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema) as z.ZodType<Value>;

const { markdown, links, scrape, extract, open, navigate, snapshot } = jsonSchemas;

export const markdownInputSchema = zodSchema<Required<T.MarkdownInput>>(markdown.input);
export const markdownResultSchema = zodSchema<T.MarkdownResult>(markdown.result);
export const linksResultSchema = zodSchema<T.LinksResult>(links.result);
export const scrapeInputSchema = zodSchema<T.ScrapeInput>(scrape.input);
export const scrapeResultSchema = zodSchema<T.ScrapeResult>(scrape.result);
export const extractInputSchema = zodSchema<T.ExtractInput>(extract.input);
export const extractResultSchema = zodSchema<T.ExtractResult>(extract.result);
export const openResultSchema = zodSchema<T.OpenResult>(open.result);
export const navigateResultSchema = zodSchema<T.NavigateResult>(navigate.result);
export const snapshotResultSchema = zodSchema<T.SnapshotResult>(snapshot.result);
