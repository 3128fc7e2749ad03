import { unescape as unescapeUrl } from 'node:querystring';
import type { Allowance } from './pdf-objects.ts';
import { pdfText } from './pdf-text.ts';

const DATA_URL = /^data:([^,]{0,256}),/i;
const MEDIA = /^(?:image\/(?!svg)|audio\/|video\/)/i;

function fileText(file: Buffer, allowance: Allowance): string {
  if (file.subarray(0, 1024).includes('%PDF-')) return pdfText(file, allowance);
  // Windows tools save text as UTF-16, and always with this mark.
  return file.toString(file[0] === 0xff && file[1] === 0xfe ? 'utf16le' : 'utf8');
}

/**
 * The text of a field that holds an encoded file: empty for a picture or sound, undefined if the field holds no file.
 * `owner` is the object that has the field.
 */
export function attachedText(
  field: string,
  value: string,
  owner: Readonly<Record<string, unknown>>,
  allowance: Allowance,
): string | undefined {
  if (!/^(?:(?:image_|file_)?url|(?:file_)?data)$/.test(field)) return undefined;
  const [header = '', declared = owner.media_type ?? owner.mimeType ?? ''] = DATA_URL.exec(value) ?? [];
  const payload = value.slice(header.length);
  const isBase64 = header
    ? /;base64,$/i.test(header)
    : (field === 'file_data' || (field === 'data' && (owner.type === 'base64' || 'format' in owner))) &&
      !payload.includes(' ');
  if (!isBase64) return header ? unescapeUrl(payload) : undefined;
  if (typeof declared === 'string' && MEDIA.test(declared)) return '';
  if (typeof owner.format === 'string' && /^(?:wav|mp3|flac|opus|ogg|aac|m4a|pcm16)$/.test(owner.format)) return '';
  // The field itself is read too, in case it is plain text that only claims to be base64.
  return `${fileText(Buffer.from(payload, 'base64'), allowance)}\n${payload}`;
}
