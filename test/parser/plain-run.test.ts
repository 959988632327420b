import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { DECISION_TABLE } from "../../src/parser/decision-table.js";
import { PtxParser } from "../../src/parser/ptx-parser.js";
import { corpusFiles } from "../../tools/corpus.js";
import { holds, mutations, SAMPLES, split, timeout, WORDS } from "../support/mutations.js";
import { describeWithCorpus } from "../support/tools.js";

const [quick, plain] = [true, false].map((takesShortCuts) =>
  Object.assign(new PtxParser(DECISION_TABLE), { takesShortCuts }),
);

function read(parser, text) {
  const [statements, faults] = [[], []];
  parser.read(
    text,
    { start: 0, end: text.length },
    (rule) => faults.push(rule.name),
    (statement) => statements.push(statement),
  );
  // After a fault the two may resume at different statements.
  return faults.length > 0 ? "faulty" : JSON.stringify(statements);
}

function expectSameTree(text) {
  expect(read(quick, text)).toBe(read(plain, text));
}

const PARTS = [
  ..."a %r1 %tid.x $L_1 _ WARP_SZ ld.const a::b a..b .x 0 7 010 0x1F 0xG 1U 0f3F800000 0d3FF0000000000000 0f1 1.5 1e3".split(
    " ",
  ),
  ..."@ ! - + | , , , ; ; ; : { } [ ] ( ) % // /* */".split(" "),
  ...[" ", " ", " ", "\n", "\r", ".loc 1 2 3"],
];

it("the short cut gives the grammar's tree for every fixture, across windows", () =>
  expectSameTree(SAMPLES.filter((text) => read(plain, text) !== "faulty").join("\n")));

it("and for mutated fixtures", { timeout }, () =>
  holds(0.1, mutations(split, fc.constantFrom(...WORDS)), expectSameTree),
);

it("and for any mix of the parts of an instruction", { timeout }, () => {
  const template = fc.constantFrom(
    "{ #; }",
    "{ op #; }",
    "{ op a, [#]; }",
    "{ op {#}, b; }",
    "{ @p op a#; }",
    "{ x; #op a; }",
    "{ .reg .b32 #; op a; }",
    "{ .reg .pred p#; .reg .f32 q; }",
  );
  const filling = fc.array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 4 });
  const texts = fc.array(
    fc.tuple(template, filling).map(([text, parts]) => text.replace("#", () => parts.join(""))),
    { minLength: 10, maxLength: 10 },
  );
  holds(0.2, texts, (all) => all.forEach(expectSameTree));
});

describeWithCorpus("the short cut on the corpus", (folder) => {
  it("gives the grammar's tree", () =>
    corpusFiles(folder).forEach(({ path }) => expectSameTree(readFileSync(path, "utf8"))));
});
