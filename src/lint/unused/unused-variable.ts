import type { PassFactory } from "../../analysis/model.js";
import type { Variable } from "../../analysis/symbols.js";
import type { Rule } from "../../diagnostics/rule.js";
import type { Lint } from "../lint.js";

const rule: Rule = {
  name: "unused-variable",
  severity: "warning",
  optIn: true,
  summary: "No instruction or initialiser names a variable.",
  explanation:
    "Parameters pass, and so do variables with `.visible`, `.weak` or `.common`, which another module may use. " +
    "The rule cannot see a host program that looks a variable up by its name.",
  example: { bad: ".shared .u32 spare;", good: ".shared .u32 flag;\nst.shared.u32 [flag], 1;" },
};

function placeOf({ declared }: Pick<Variable, "declared">): number {
  return declared.start;
}

const pass: PassFactory = (module) => {
  /** By where each is declared, which the members of `a<4>` share. */
  const unused = new Map<number, Variable>();
  let allSound = true;
  const report = ({ space, name, declared }: Variable): void =>
    module.report(rule, declared, `the .${space} variable ${name} is never used`, {
      help: "remove the declaration",
    });
  const noteReferences = ({ initial }: Variable): void =>
    initial?.references.forEach((symbol) => unused.delete(placeOf(symbol)));
  return {
    variable(variable) {
      noteReferences(variable);
      if (variable.linkage === undefined || variable.linkage === "extern")
        unused.set(placeOf(variable), variable);
    },
    function({ sound, uses, variables }) {
      allSound &&= sound;
      for (const symbol of uses.keys())
        if (symbol.kind === "variable" && symbol.home === "module") unused.delete(placeOf(symbol));
      variables.forEach(noteReferences);
      const referenced = variables.flatMap(({ initial }) => initial?.references ?? []);
      const used = new Set([...uses.keys(), ...referenced].map(placeOf));
      for (const variable of variables) if (sound && !used.has(placeOf(variable))) report(variable);
    },
    end() {
      if (allSound) unused.forEach(report);
    },
  };
};

export const unusedVariable: Lint = { rule, pass };
