// Loads the bundles of tools/build/split.js with V8's code cache, which spares `check` most of its start-up.
// It is CommonJS because Node's ES module loader costs more than checking a small file.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const DIST = join(__dirname, "..", "dist");
const bundles = new Map();

function readIfThere(path, encoding) {
  try {
    return readFileSync(path, encoding);
  } catch {
    return undefined;
  }
}

function loadBundle(name) {
  const [filename, cachePath] = [join(DIST, `${name}.cjs`), join(DIST, `${name}.cache`)];
  const source = readIfThere(filename, "latin1");
  if (source === undefined) {
    process.stderr.write("ptxtool: not built yet; run `npm ci` in its folder\n");
    process.exit(2);
  }
  // V8 ignores a cache that another version of it made.
  const script = new Script(source, { filename, cachedData: readIfThere(cachePath) });
  const module = { exports: {} };
  script.runInThisContext()(module, requireAny, DIST);
  bundles.set(name, { modules: module.exports.modules, script, cachePath });
}

function requireAny(id) {
  const [scheme, name, path] = id.split(":");
  if (scheme !== "bundle") return require(id);
  if (!bundles.has(name)) loadBundle(name);
  return bundles.get(name).modules[path]();
}

requireAny.resolve = require.resolve;

module.exports = { main: requireAny("bundle:core:src/cli/main.ts"), bundles };
