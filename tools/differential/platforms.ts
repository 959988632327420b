import type { Platform } from "../../src/isa-tables/example.js";
import { type Gate, isOpen } from "../../src/targets/gates.js";
import { findTarget, type Target, TARGETS } from "../../src/targets/targets.js";
import { NEWEST_CONFIRMED_PTX, PTX_VERSIONS } from "../../src/targets/toolkits.js";
import { version } from "../../src/targets/versions.js";

/** Without 5.1, which no manual describes and ptxas takes for a part of 6.0. */
export const VERSIONS = PTX_VERSIONS.filter((ptx) => ptx <= NEWEST_CONFIRMED_PTX && ptx !== version("5.1"));
export const KNOWN_TARGETS = TARGETS.filter(
  (target) => target.firstPtx <= NEWEST_CONFIRMED_PTX && !target.gpu.undocumented,
);

export function newest(name: string): Platform {
  return { version: NEWEST_CONFIRMED_PTX, target: findTarget(name) as Target };
}

/** Between them they have every feature that is not removed. Most probes go to these few, for large batches. */
const RICHEST = ["sm_100a", "sm_120a", "sm_90a", "sm_103a", "sm_110a"].map(newest);

function allOpen(gates: readonly Gate[], { version, target }: Platform): boolean {
  return gates.every((gate) => isOpen(gate, version, target));
}

/** Platforms on which all the gates are open; none for what came after the reference assembler. */
export function homesOf(gates: readonly Gate[]): Platform[] {
  const rich = RICHEST.filter((platform) => allOpen(gates, platform));
  if (rich.length > 0) return rich;
  const all = KNOWN_TARGETS.flatMap((target) => boundaryOn(gates, target));
  return all.filter((platform) => allOpen(gates, platform)).slice(-1);
}

/** The versions on both sides of each change of a verdict on a target; its newest, if none passes. */
export function edgesOn(target: Target, passes: (platform: Platform) => boolean): Platform[] {
  const platforms = VERSIONS.filter((version) => version >= target.firstPtx).map((version) => ({
    version,
    target,
  }));
  const open = platforms.map(passes);
  if (!open.includes(true)) return platforms.slice(-1);
  return platforms.filter(
    (_, at) => open[at] !== (open[at - 1] ?? false) || open[at] !== (open[at + 1] ?? open[at]),
  );
}

/** The boundary on the lowest target that has the gates open, and on the target below it. */
export function lowestBoundary(gates: readonly Gate[]): Platform[] {
  let below: Platform[] = [];
  for (const target of KNOWN_TARGETS) {
    const boundary = boundaryOn(gates, target);
    if (boundary.some((platform) => allOpen(gates, platform))) return [...below, ...boundary];
    below = boundary;
  }
  return RICHEST;
}

export function boundaryOn(gates: readonly Gate[], target: Target): Platform[] {
  return edgesOn(target, (platform) => allOpen(gates, platform));
}
