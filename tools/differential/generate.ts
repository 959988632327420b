import { UsageError } from "../../src/diagnostics/usage-error.js";
import { ENTRIES } from "../../src/isa-tables/catalog.js";
import type { Form } from "../../src/isa-tables/form.js";
import { Random } from "../random.js";
import { formProbes, type Plan } from "./instruction-probes.js";
import { targetProbes, templateProbes, TEMPLATES } from "./module-probes.js";
import { describeSetting, type Probe } from "./probe.js";
import { REGISTER_SUBJECT, registerProbes } from "./register-probes.js";

interface Selection extends Plan {
  readonly seed: string;
  /** About how many whole modules to draw from all templates. Each costs a run of ptxas. */
  readonly modules: number;
  /** Names of entries, or their beginnings up to a dot, or with `*` any beginning. Empty for all. */
  readonly only: readonly string[];
}

function names(pattern: string, name: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : `${name}.`.startsWith(`${pattern}.`);
}

/** A form with more words and operands has more ways to go wrong. */
function weightOf(form: Form): number {
  const wordCount = form.slots.reduce((sum, slot) => sum + Math.min(slot.words.length, 12), 0);
  return 2 + wordCount + 2 * Object.keys(form.operands ?? {}).length;
}

function* drawn(selection: Selection): Generator<Probe> {
  const { only, kinds, seed } = selection;
  const chosen = (name: string): boolean => only.length === 0 || only.some((pattern) => names(pattern, name));
  const subjects = [
    ...ENTRIES.map((entry) => entry.name),
    REGISTER_SUBJECT,
    ...TEMPLATES.map(({ subject }) => subject),
  ];
  const unknown = only.find((pattern) => !subjects.some((name) => names(pattern, name)));
  if (unknown !== undefined) throw new UsageError(`the tables have no entry named ${unknown}`);

  // The operands of `call` depend on its callee, so whole modules probe it.
  const forms = ENTRIES.filter(({ name }) => chosen(name) && name !== "call").flatMap((entry) =>
    entry.forms().map((form, index) => ({ entry, form, index })),
  );
  const total = forms.reduce((sum, { form }) => sum + weightOf(form), 0);
  for (const { entry, form, index } of forms) {
    const plan = { ...selection, count: (selection.count * weightOf(form)) / total };
    yield* formProbes(entry, form, plan, new Random(`${seed} ${entry.name} ${entry.section} ${index}`));
  }
  if (kinds.includes("register") && chosen(REGISTER_SUBJECT)) yield* registerProbes(selection);
  if (!kinds.includes("module")) return;
  if (chosen("header")) yield* targetProbes();
  for (const template of TEMPLATES.filter(({ subject }) => chosen(subject))) {
    yield* templateProbes(template, Math.ceil(selection.modules / TEMPLATES.length), seed);
  }
}

/** No two probes are the same. */
export function generate(selection: Selection): Probe[] {
  const probes = new Map<string, Probe>();
  for (const probe of drawn(selection)) {
    const key = `${describeSetting(probe.setting)} ${probe.text}`;
    if (!probes.has(key)) probes.set(key, probe);
  }
  return [...probes.values()];
}
