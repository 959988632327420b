import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Bench, once, ptxtool, type Row } from "./measure.js";

export async function inlineAsm(bench: Bench): Promise<Row[]> {
  const cutlass = process.env["CUTLASS"];
  if (cutlass === undefined) {
    console.error("The CUTLASS row is left out: CUTLASS does not name a checkout.");
    return [];
  }
  const empty = join(bench.scratch, "empty.cu");
  writeFileSync(empty, "__global__ void k() {}\n");
  const [ours = NaN, peer = NaN] = await bench.time(
    [
      // CUTLASS has two true errors of this rule, and a run that fails is not timed.
      once(ptxtool("check", join(cutlass, "include"), "--rule", "invalid-modifier=warning")),
      once([join(bench.cudaBin, "nvcc"), "-ptx", empty, "-o", join(bench.scratch, "empty.ptx")]),
    ],
    15,
  );
  return [{ input: "CUTLASS's include/", against: "nvcc -ptx on an empty kernel", ours, peer, goal: 5 }];
}
