import { describe, expect, it } from "vitest";
import { ENTRIES } from "../../src/isa-tables/catalog.js";
import { NEWEST_CONFIRMED_PTX } from "../../src/targets/toolkits.js";
import { disagrees, standingOf } from "../../tools/differential/compare.js";
import { ptxtool } from "../../tools/differential/judges.js";
import { KINDS } from "../../tools/differential/probe.js";
import { listDisagreements } from "../../tools/differential/report.js";
import { readSample } from "../../tools/differential/sample.js";
import { judgeAll } from "../../tools/differential/verdicts.js";

const recorded = readSample();
const probes = [...recorded.keys()];

describe("the recorded verdicts of ptxas 13.2", () => {
  it.each(KINDS)(
    "are ours for probes of the kind %s",
    async (kind) => {
      const ours = await judgeAll(
        ptxtool,
        probes.filter((probe) => probe.kind === kind),
      );
      const results = [...ours].map(([probe, verdict]) => ({
        probe,
        ours: verdict,
        theirs: recorded.get(probe),
      }));
      const agreed = results.filter((result) => standingOf(result) === "agreed");
      expect(listDisagreements(results, { examples: 3, groups: 5 }).join("\n")).toBe("");
      expect(new Set(agreed.map(({ theirs }) => theirs.answer))).toContain("accepts");
      expect(agreed.length).toBeGreaterThan(results.length / 2);
    },
    120_000,
  );

  it("hold a valid form of every instruction that ptxas 13.2 has", () => {
    const isNewer = (form) => form.gate?.anyOf.every(({ version }) => version > NEWEST_CONFIRMED_PTX);
    const valid = probes.filter((probe) => recorded.get(probe).answer === "accepts");
    const subjects = new Set(valid.map(({ subject }) => (subject === "calls" ? "call" : subject)));
    const entries = ENTRIES.filter((entry) => !entry.forms().every(isNewer));
    expect(entries.map(({ name }) => name).filter((name) => !subjects.has(name))).toEqual([]);
  });

  it("would show a checker that passes everything, or nothing", () => {
    const wrong = (answer, message) =>
      probes.filter((probe) => disagrees({ probe, theirs: recorded.get(probe), ours: { answer, message } }))
        .length;
    expect(wrong("accepts", "")).toBeGreaterThan(probes.length / 3);
    expect(wrong("refuses", "operand-type: no")).toBeGreaterThan(probes.length / 4);
  });
});
