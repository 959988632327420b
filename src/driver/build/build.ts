import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { summarize } from "../../diagnostics/diagnostic.js";
import { Cache, cacheFolder, digest, keyOf, stampOf } from "../cache.js";
import { type Session, withSession } from "../session.js";
import { installationWith, toolOf } from "../toolkit/discover.js";
import { recordsNames } from "../tools/ptxas.js";
import { parseBaseline } from "./budgets.js";
import {
  areUnchanged,
  type Dependencies,
  type Environment,
  identifyTools,
  nvccSurroundings,
} from "./environment.js";
import type { BuildHost } from "./host.js";
import { type Job, jobsOf } from "./inputs.js";
import type { Making } from "./make.js";
import { resolveNative } from "./native.js";
import type { BuildOptions } from "./options.js";
import type { BuildOutcome, JobFacts } from "./outcome.js";
import { refuseOverwriting, requireWritable, type Result, writeResults } from "./outputs.js";

// A build that the cache answers assembles nothing, and loads neither the plan nor the check.

interface Stored {
  readonly facts: JobFacts;
  readonly dependencies: Dependencies;
}

function cacheKey(
  job: Job,
  options: BuildOptions,
  { host, toolsIdentity }: Environment,
  baseline: string | undefined,
): string {
  const { archs, code, link, compileOnly, check, measure, limits } = options;
  const inputs = job.inputs.map(({ path, bytes }) => [path, digest(bytes)]);
  const libraries = code.libraryFolders.flatMap((folder) =>
    code.libraries.map((name) => resolve(folder, `lib${name}.a`)),
  );
  const usesNvcc = job.kind === "object" || job.inputs.some(({ kind }) => kind === "cuda");
  return keyOf(
    [
      host.checkerIdentity,
      toolsIdentity,
      usesNvcc && nvccSurroundings(),
      libraries.map((path) => [path, stampOf(path)]),
    ],
    [job.kind, inputs, archs, code, link, compileOnly, check, measure, limits, baseline],
    // An object's name is part of its symbols, and a debug cubin records its own.
    (job.kind === "object" || recordsNames(code)) && resolve(job.output),
  );
}

async function makeAll(
  jobs: readonly Job[],
  options: BuildOptions,
  environment: Environment,
): Promise<Result[]> {
  const { cache, session, installation } = environment;
  const { baseline: baselinePath } = options.limits;
  const saved = baselinePath === undefined ? undefined : environment.host.read(baselinePath).toString();
  const baseline = saved === undefined ? undefined : parseBaseline(baselinePath ?? "", saved);
  let making: Promise<Making> | undefined;
  const prepare = async (): Promise<Making> => {
    const { probeToolkit } = await import("../toolkit/probe.js");
    const [toolkit, checker] = await Promise.all([
      probeToolkit(toolOf(installation, "ptxas"), session),
      environment.host.loadChecker(),
    ]);
    return { options, environment, baseline, toolkit, checker };
  };

  return Promise.all(
    jobs.map(async (job, index): Promise<Result> => {
      const key = cacheKey(job, options, environment, saved);
      const known = options.keepFolder === undefined ? cache?.get<Stored>(key) : undefined;
      if (known && areUnchanged(known.facts.dependencies))
        return { job, cached: true, ...known.facts, bytes: known.bytes };

      const { make } = await import("./make.js");
      const folder = join(
        options.dryrun ? join(tmpdir(), "ptxtool-XXXXXX") : session.folder,
        String(index + 1),
      );
      const made = await make(job, folder, await (making ??= prepare()));
      const { facts, bytes, dependencies } = made;
      if (bytes && dependencies) cache?.put<Stored>(key, { facts: { facts, dependencies }, bytes });
      cache?.trim();
      return { job, cached: false, ...made };
    }),
  );
}

async function buildIn(
  session: Session,
  jobs: readonly Job[],
  given: BuildOptions,
  host: BuildHost,
): Promise<BuildOutcome> {
  const installation = installationWith("ptxas", given.cudaHome);
  const options = await resolveNative(given, installation, session);
  const results = await makeAll(jobs, options, {
    host,
    session,
    installation,
    toolsIdentity: await identifyTools(installation, session),
    cache: options.cache && !options.dryrun ? new Cache(cacheFolder()) : undefined,
    progress: { done: 0, total: 0 },
  });

  const { errors, warnings } = summarize(results.flatMap(({ facts }) => facts.files));
  const { maxWarnings = Infinity } = options.limits;
  const failed = errors > 0 || warnings > maxWarnings;
  if (!options.dryrun) writeResults(results, options, failed);
  const notes = [...options.notes, ...results.flatMap(({ facts }) => facts.notes)];
  if (warnings > maxWarnings) notes.push(`there are more warnings than the ${maxWarnings} of --max-warnings`);
  return {
    failed,
    notes: [...new Set(notes)],
    jobs: results.map(({ job: { output, kind }, facts, cached, plan }) => ({
      ...facts,
      output,
      kind,
      cached,
      plan,
    })),
  };
}

export function build(options: BuildOptions, host: BuildHost): Promise<BuildOutcome> {
  const jobs = jobsOf(options, host.read);
  const { saveBaseline, limits } = options;
  const outputs = jobs.map(({ output }) => output);
  refuseOverwriting(outputs, [...options.files, ...(limits.baseline === undefined ? [] : [limits.baseline])]);
  if (saveBaseline !== undefined) outputs.push(saveBaseline);
  refuseOverwriting(outputs, options.files);
  if (!options.dryrun) outputs.forEach(requireWritable);
  return withSession(options, (session) => buildIn(session, jobs, options, host));
}
