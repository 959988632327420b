// What the bundles do otherwise than the source, all for the sake of start-up.
import { readFileSync } from "node:fs";
import { buildSync } from "esbuild";

/** Replaces a module by the values that it exports, which must be plain data. */
export function precomputed(path) {
  const options = { entryPoints: [path], bundle: true, platform: "node", format: "cjs", write: false };
  const module = { exports: {} };
  new Function("module", buildSync(options).outputFiles[0].text)(module);
  // V8 reads JSON quicker than it builds a large literal.
  const contents = Object.entries(module.exports)
    .map(([name, value]) => `export const ${name} = JSON.parse(${JSON.stringify(JSON.stringify(value))});`)
    .join("\n");
  return {
    name: `precomputed ${path}`,
    setup: (bundler) => bundler.onLoad({ filter: endingIn(path) }, () => ({ contents })),
  };
}

function endingIn(path) {
  return new RegExp(`${path.replaceAll("/", String.raw`[\\/]`)}$`);
}

/** Changes a library's file as it is bundled. The build fails if the library no longer has the text. */
function patched(path, ...replacements) {
  const load = (file) => {
    let contents = readFileSync(file.path, "utf8");
    for (const [old, replacement] of replacements) {
      if (!contents.includes(old)) throw new Error(`${path} no longer has: ${old}`);
      contents = contents.replace(old, replacement);
    }
    return { contents };
  };
  return { name: `patched ${path}`, setup: (bundler) => bundler.onLoad({ filter: endingIn(path) }, load) };
}

/** commander loads node:child_process, and with it the network modules, for a feature that ptxtool does not use. */
export const lazyChildProcess = patched("commander/lib/command.js", [
  "require('node:child_process')",
  "{ spawn: (...args) => require('node:child_process').spawn(...args) }",
]);

/** Chevrotain fills a table for all 65,536 characters. PTX is ASCII, so only a fault would ever read it. */
export const lazyCharacterTable = patched(
  "chevrotain/lib/src/scan/lexer.js",
  ["initCharCodeToOptimizedIndexMap();", ""],
  [": charCodeToOptimizedIdxMap[charCode]", ": 255 + Math.trunc(charCode / 255)"],
);

/** Chevrotain adds 200 methods to its parser's prototype, which V8 copies for each. A plain object takes them freely. */
export const quickMixins = patched(
  "chevrotain/lib/src/parse/parser/parser.js",
  ["applyMixins(Parser, [", "Object.setPrototypeOf(Parser.prototype, merged(["],
  [
    "    PerformanceTracer,\n]);",
    `PerformanceTracer]));
function merged(traits) {
  const methods = Object.create(null);
  for (const { prototype } of traits) Object.defineProperties(methods, Object.getOwnPropertyDescriptors(prototype));
  return Object.setPrototypeOf(methods, Object.prototype);
}`,
  ],
);
