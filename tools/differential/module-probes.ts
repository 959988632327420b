import { readFileSync } from "node:fs";
import type { Platform } from "../../src/isa-tables/example.js";
import { findTarget, type Target } from "../../src/targets/targets.js";
import { NEWEST_CONFIRMED_PTX } from "../../src/targets/toolkits.js";
import { Random } from "../random.js";
import { ourOutcome } from "./judges.js";
import { edgesOn, KNOWN_TARGETS, newest, VERSIONS } from "./platforms.js";
import { headerOf, type Probe } from "./probe.js";

interface Template {
  readonly subject: string;
  readonly text: string;
}

const CHOICES = new Map<string, string>();
export const TEMPLATES: Template[] = [];
let heading = "";
for (const line of readFileSync(new URL("module-templates.txt", import.meta.url), "utf8").split("\n")) {
  const [, name, ways = ""] = /^\$(\w+) = (.*)/.exec(line) ?? [];
  if (name !== undefined) CHOICES.set(name, ways);
  else if (line.startsWith("== ")) heading = line.slice(3);
  else if (/^[^#]/.test(line)) TEMPLATES.push({ subject: heading, text: line });
}

/** Splits at the `|` that stand outside any «». */
function waysOf(choice: string): string[] {
  const ways = [""];
  let depth = 0;
  for (const character of choice) {
    depth += character === "«" ? 1 : character === "»" ? -1 : 0;
    if (character === "|" && depth === 0) ways.push("");
    else ways[ways.length - 1] += character;
  }
  return ways;
}

const CHOICE = /\$\{(\w+)(=?)\}|«((?:[^«»]|«[^«»]*»)*)»/g;

function expand(template: string, random: Random): string {
  const settled = new Map<string, string>();
  // About two choices of a probe leave their usual way.
  const unusual = Math.min(0.8, 2 / (template.match(CHOICE)?.length ?? 1));
  const fill = (text: string, chance: number): string =>
    text.replace(
      CHOICE,
      (_, name: string | undefined, once: string | undefined, inline: string | undefined) => {
        const ways = waysOf(inline ?? CHOICES.get(name ?? "") ?? "");
        if (!once || name === undefined)
          return fill(random.chance(chance) ? random.pick(ways) : (ways[0] ?? ""), 0.8);
        if (!settled.has(name)) settled.set(name, fill(random.pick(ways), 0.5));
        return settled.get(name) ?? "";
      },
    );
  return fill(template, unusual).replace(/ *¶ */g, "\n").replace(/ +/g, " ");
}

/** One token dropped, doubled, or exchanged with the next. */
function garbled(text: string, random: Random): string {
  const tokens = text.match(/"[^"]*"|[.%$]?\w+|\n|\S/g) ?? [];
  const at = random.below(tokens.length);
  const [token = "", next = ""] = tokens.slice(at, at + 2);
  const changed = tokens.toSpliced(at, 2, ...random.pick([[next], [token, token, next], [next, token]]));
  return changed.join(" ");
}

/** Where ptxtool changes its mind about a text: by version on the lowest target that takes it, and below that. */
function ourBoundary(body: string): Platform[] {
  const passes = (platform: Platform): boolean =>
    ourOutcome(headerOf(platform) + body).complaints.length === 0;
  const latest = (target: Target): Platform => ({ version: NEWEST_CONFIRMED_PTX, target });
  const at = KNOWN_TARGETS.findIndex((target) => passes(latest(target)));
  const target = KNOWN_TARGETS[Math.max(at, 0)] as Target;
  return [
    ...(at === -1 ? [] : edgesOn(target, passes)),
    ...KNOWN_TARGETS.slice(Math.max(at - 1, 0), Math.max(at, 0)).map(latest),
  ];
}

const USUAL = newest("sm_90");

function moduleProbe(subject: string, setting: Platform, body: string): Probe {
  const text = body.startsWith(".version") ? `${body}\n` : `${headerOf(setting)}${body}\n`;
  return { kind: "module", subject, setting, text };
}

/** Each target at its first version and the one before. */
export function* targetProbes(): Generator<Probe> {
  for (const target of KNOWN_TARGETS) {
    const first = VERSIONS.indexOf(target.firstPtx);
    for (const version of VERSIONS.slice(Math.max(first - 1, 0), first + 1)) {
      yield moduleProbe("header", { version, target }, ".entry k { exit; }");
    }
  }
}

export function* templateProbes({ subject, text }: Template, count: number, seed: string): Generator<Probe> {
  const random = new Random(`${seed} ${text}`);
  for (let drawn = 0; drawn < count; drawn++) {
    const body = expand(text, random);
    const usual = /tcgen05|setmaxnreg/.test(body) ? newest("sm_100a") : USUAL;
    const [gated, broken] = [random.chance(0.12), random.chance(0.08)];
    const garbling = new Random(body);
    if (body.startsWith(".version")) {
      const named = findTarget(/\.target (\w+)/.exec(body)?.[1] ?? "");
      yield moduleProbe(subject, named?.suffix ? { ...USUAL, target: named } : USUAL, body);
      continue;
    }
    yield moduleProbe(subject, usual, broken ? garbled(body, garbling) : body);
    if (gated) for (const platform of ourBoundary(body)) yield moduleProbe(subject, platform, body);
  }
}
