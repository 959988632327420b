import { closeSync, openSync, readSync } from "node:fs";
import { decode } from "../document/encoding.js";
import { holdsInlinePtx } from "../inline-asm/holds-inline-ptx.js";
import { readInput } from "./read-input.js";

/** Nearly all sources fit, and a larger one mostly shows its PTX this early. */
const HEAD_BYTES = 128 * 2 ** 10;

let buffer: Buffer | undefined;

/** One buffer serves a whole folder: fresh memory for each file would cost more than reading it. */
function readHead(path: string): Buffer {
  buffer ??= Buffer.allocUnsafe(HEAD_BYTES);
  const descriptor = openSync(path, "r");
  try {
    let length = 0;
    for (let count = -1; count !== 0 && length < HEAD_BYTES; length += count)
      count = readSync(descriptor, buffer, length, HEAD_BYTES - length, length);
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

function showsPtx(bytes: Buffer): boolean {
  // Most sources lack the word, and need no decoding. Only UTF-16, which has zeros, could hide it.
  return (bytes.includes("asm") || bytes.includes(0)) && holdsInlinePtx(decode(bytes).text);
}

export function fileHoldsInlinePtx(path: string): boolean {
  const head = readHead(path);
  return showsPtx(head) || (head.length === HEAD_BYTES && showsPtx(readInput(path)));
}
