import type { Target } from "./targets.js";

/** compute_90 for sm_90 */
export function virtualName(arch: string): string {
  return arch.replace("sm_", "compute_");
}

export function gencodeFor(target: Target): string {
  return `-gencode arch=${virtualName(target.name)},code=${target.name}`;
}
