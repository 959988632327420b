import { counted } from "../../diagnostics/wording.js";
import { type Installation, programIn, toolOf } from "../toolkit/discover.js";
import type { InstalledToolkit } from "../toolkit/probe.js";
import { runtimeLibraryFolders } from "../tools/nvlink.js";
import { type Baseline, notInBaseline } from "./budgets.js";
import type { Dependencies, Environment } from "./environment.js";
import { Execution } from "./execute.js";
import { Findings } from "./findings.js";
import type { Checker } from "./host.js";
import type { Job } from "./inputs.js";
import type { BuildOptions } from "./options.js";
import { commandsOf, type JobFacts } from "./outcome.js";
import { type Plan, planBuild } from "./plan.js";
import { imageName, select, type Selection } from "./selection.js";

export interface Made {
  readonly facts: JobFacts;
  /** Absent after errors, and in a dry run. */
  readonly bytes?: Buffer | undefined;
  /** Absent if the result may not be cached. */
  readonly dependencies?: Dependencies | undefined;
  readonly intermediates?: ReadonlyMap<string, Buffer> | undefined;
  /** Of a dry run. */
  readonly plan?: Plan;
}

export interface Making {
  readonly options: BuildOptions;
  readonly environment: Environment;
  readonly toolkit: InstalledToolkit;
  readonly checker: Checker;
  readonly baseline: Baseline | undefined;
}

function runtimeFolders(installation: Installation, { links }: Selection): string[] {
  const nvlink = links ? programIn(installation.bin, "nvlink") : undefined;
  return nvlink ? runtimeLibraryFolders(nvlink) : [];
}

/** Plans one output and makes it, in `folder`. */
export async function make(
  job: Job,
  folder: string,
  { options, environment, toolkit, checker, baseline }: Making,
): Promise<Made> {
  const { installation, session, progress } = environment;
  const selection = select(job, options, toolkit);
  const findings = new Findings(checker, options.code.noWarnings);
  const facts = (more: Partial<JobFacts> = {}): JobFacts => ({
    files: findings.reports(),
    images: selection.images.map(imageName),
    toolkit: toolkit.release,
    resources: [],
    notes: selection.notes,
    ...more,
  });
  for (const [source, finding] of selection.mismatches) findings.add(source, [finding]);
  if (findings.hasErrors) return { facts: facts() };

  const plan = planBuild(job, selection, options, {
    folder,
    userFolder: process.cwd(),
    runtimeFolders: runtimeFolders(installation, selection),
    threads: session.jobs,
    toolkit: toolkit.known?.version,
  });
  if (options.dryrun) return { facts: facts(), plan };
  // A missing tool is reported before the work, not after it.
  for (const { tool } of commandsOf(plan)) toolOf(installation, tool);
  progress.total += commandsOf(plan).length;

  const execution = new Execution(job, plan, options, environment, findings);
  const bytes = await execution.run(checker, toolkit.known, baseline);
  const { resources, dependencies } = execution;
  const unknown = baseline ? notInBaseline(resources, baseline) : [];
  const notes = [...selection.notes, ...execution.notes];
  if (unknown[0]) {
    notes.push(
      `the baseline lacks ${counted(unknown.length, "entry", "entries")}, such as ${unknown[0].name} on ${unknown[0].target}`,
    );
  }
  const intermediates = options.keepFolder === undefined ? undefined : execution.intermediates();
  return { facts: facts({ resources, notes }), bytes, dependencies, intermediates };
}
