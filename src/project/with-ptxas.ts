import { type Finding, severityOf } from "../diagnostics/finding.js";
import { SourceText } from "../diagnostics/source-text.js";
import { isNotPtx, shifted } from "../document/check-document.js";
import { modulesInDump } from "../document/dump.js";
import { checkerOptions } from "../document/settings.js";
import type { CheckedText } from "./check-text.js";
import type { Job } from "./job.js";

/** ptxas's finding is left out where one of ours, as severe, stands on its line and says it more clearly. */
export async function withPtxas(checked: CheckedText, { settings, cudaHome }: Job): Promise<CheckedText> {
  const { source, findings, inlineAsm } = checked;
  if (settings.ptxas !== true || inlineAsm || isNotPtx(findings)) return checked;
  const { askPtxas } = await import("../driver/ask-ptxas.js");
  const { archs } = checkerOptions(settings);
  const theirs: Finding[] = [];
  for (const range of modulesInDump(source.text) ?? [{ start: 0, end: source.text.length }]) {
    const module = new SourceText(source.path, source.slice(range));
    theirs.push(...shifted(await askPtxas(module, archs, cudaHome), range.start));
  }
  const keyOf = (finding: Finding): string => `${source.lineOf(finding.span)} ${severityOf(finding)}`;
  const ours = new Set(findings.map(keyOf));
  return { ...checked, findings: [...findings, ...theirs.filter((finding) => !ours.has(keyOf(finding)))] };
}
