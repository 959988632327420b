import type { Target } from "./targets.js";
import type { Toolkit } from "./toolkits.js";
import { formatVersion } from "./versions.js";

/** Whether PTX with this `.target` can be built for, or compiled at run time on, `arch`. */
export function buildsFor(target: Target, arch: Target): boolean {
  switch (target.suffix) {
    case "":
      return arch.sm >= target.sm || arch.chip === target.chip;
    case "f":
      return arch.gpu.family === target.gpu.family && arch.chip >= target.chip;
    case "a":
      return arch.suffix === "a" && arch.chip === target.chip;
  }
}

/** `buildsFor` in words. */
export function describeReach(target: Target): string {
  switch (target.suffix) {
    case "":
      return `sm_${target.sm} and higher`;
    case "f":
      return `sm_${target.sm} and the later members of its family`;
    case "a":
      return `${target.name} alone`;
  }
}

/** Why a toolkit cannot build for `arch`, if it cannot. */
export function whyToolkitLacks(toolkit: Toolkit, arch: Target): string | undefined {
  if (toolkit.version < arch.firstToolkit) {
    return `${arch.name} came with CUDA ${formatVersion(arch.firstToolkit)}`;
  }
  if (arch.lastToolkit === undefined || toolkit.version <= arch.lastToolkit) return undefined;
  const fate = arch.chip === arch.sm ? "" : `; it is now called sm_${arch.chip}${arch.suffix}`;
  return `CUDA ${formatVersion(arch.lastToolkit)} was the last to build for ${arch.name}${fate}`;
}

export function cannotBuildFor({ version }: Toolkit, what: string): string {
  return `CUDA ${formatVersion(version)} cannot build for ${what}`;
}
