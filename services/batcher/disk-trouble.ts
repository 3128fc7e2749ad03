import type { Reason } from '../../libs/batch/types.ts';

const FULL = ['ENOSPC', 'EDQUOT', 'EFBIG'];

/** What a client is told of a failed write. The paths in the error are the operator's business. */
export function diskTrouble(error: unknown): Reason {
  const { code = 'an unexpected error' } = error as NodeJS.ErrnoException;
  return FULL.includes(code)
    ? { code: 'disk_full', message: `The data folder's disk is full (${code}). The batch goes on once there is room.` }
    : { code: 'disk_error', message: `The data folder cannot be used (${code}). The batch goes on once it can.` };
}
