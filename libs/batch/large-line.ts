import { offThread } from '../common/off-thread.ts';
import { asBuffer } from '../common/thread.ts';
import { isLarge } from '../large/requests.ts';
import { fromOutline, type Outline, outlineOf } from '../protocol/outline.ts';
import { checkLine, type Line, type LineTerms } from './line.ts';

/** What the other thread does. */
export function outlineLine(
  bytes: Uint8Array,
  terms: LineTerms,
): { customId: string; outline: Outline; start: number; end: number } {
  const { customId, request } = checkLine(asBuffer(bytes), terms);
  const start = request.body.byteOffset - bytes.byteOffset;
  return { customId, outline: outlineOf(request), start, end: start + request.body.length };
}

/** As `checkLine`, in another thread. */
export async function checkLargeLine(bytes: Buffer, { endpoint, headers }: LineTerms): Promise<Line> {
  const found = await offThread(bytes.length, 'libs/batch/large-line', outlineLine, bytes, { endpoint, headers });
  return { customId: found.customId, request: fromOutline(found.outline, bytes.subarray(found.start, found.end)) };
}

export function checkAnyLine(bytes: Buffer, terms: LineTerms): Line | Promise<Line> {
  return (isLarge(bytes) ? checkLargeLine : checkLine)(bytes, terms);
}
