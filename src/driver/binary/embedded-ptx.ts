import { SourceText } from "../../diagnostics/source-text.js";
import { partName } from "../part-names.js";
import { withSession } from "../session.js";
import { readDeviceCode } from "./device-code.js";
import { cString } from "./region.js";

/**
 * Hands over each PTX module in a binary, one at a time, named as "lib.so(3.sm_90.ptx)" for its third module.
 * Returns how many there were. Needs no toolkit.
 */
export function forEachEmbeddedPtx(
  path: string,
  visit: (source: SourceText) => void | Promise<void>,
): Promise<number> {
  return withSession({}, async (session) => {
    let count = 0;
    await readDeviceCode(path, session, async (modules) => {
      for (const { container, number, images } of modules) {
        for (const image of images.filter(({ kind }) => kind === "ptx")) {
          await visit(
            new SourceText(partName(container, `${number}.${image.arch}.ptx`), cString(image.read())),
          );
          // Lets a Ctrl-C through between modules.
          await new Promise(setImmediate);
          count++;
        }
      }
    });
    return count;
  });
}
