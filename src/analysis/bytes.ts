/** Bytes of a variable, from `offset` on. */
export interface Bytes {
  readonly offset: number;
  readonly bytes: number;
}

export function bytesOverlap(a: Bytes, b: Bytes): boolean {
  return a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

/** How many of the wanted bytes the parts hold. */
export function bytesCovered(wanted: Bytes, parts: readonly Bytes[]): number {
  let count = 0;
  for (let offset = wanted.offset; offset < wanted.offset + wanted.bytes; offset++) {
    if (parts.some((part) => bytesOverlap(part, { offset, bytes: 1 }))) count++;
  }
  return count;
}

/** "bytes 8 to 11" */
export function describeBytes({ offset, bytes }: Bytes): string {
  return bytes === 1 ? `byte ${offset}` : `bytes ${offset} to ${offset + bytes - 1}`;
}
