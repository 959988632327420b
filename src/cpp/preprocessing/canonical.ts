const SLOTS = 1 << 13;
const LONGEST_POOLED = 48;
const pool = new Array<string>(SLOTS).fill("");

/**
 * The text from `start` to `end`, as the string that V8 itself keeps for those characters. Later steps compare each
 * token with many words, and look it up in many tables; for such a string neither reads its characters.
 */
export function canonical(text: string, start: number, end: number): string {
  const length = end - start;
  if (length > LONGEST_POOLED) return text.slice(start, end);
  if (length === 1) return text.charAt(start);
  let hash = length;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  const slot = Math.imul(hash, 0x9e3779b1) >>> 19;
  const known = pool[slot] as string;
  let same = known.length === length ? 0 : length + 1;
  while (same < length && known.charCodeAt(same) === text.charCodeAt(start + same)) same++;
  if (same === length) return known;
  const holder: Record<string, true> = Object.create(null);
  holder[text.slice(start, end)] = true;
  return (pool[slot] = Object.keys(holder)[0] as string);
}
