import { type CheckedModule, checkProgram } from "../abi/check-program.js";
import type { Headers } from "../abi/header/headers.js";
import type { Finding } from "../diagnostics/finding.js";
import type { Settings } from "../document/settings.js";
import type { CheckedText } from "./check-text.js";

/** Reading C++ headers takes far longer than checking PTX, so texts with equal settings share them. */
export class HeaderCache {
  private readonly loaded = new Map<string, Promise<Headers>>();

  async headersFor(settings: Settings): Promise<Headers | undefined> {
    const { headers: paths = [], host, includeFolders, defines, undefines } = settings;
    if (paths.length === 0) return undefined;
    const key = JSON.stringify([paths, host, includeFolders, defines, undefines]);
    if (!this.loaded.has(key))
      this.loaded.set(
        key,
        import("./headers.js").then(({ loadHeaders }) => loadHeaders(paths, settings)),
      );
    return this.loaded.get(key);
  }
}

/** Each text's findings, with those of `--link` and `--header`. */
export async function checkTogether(
  inputs: readonly { checked: CheckedText; settings: Settings }[],
  cache = new HeaderCache(),
): Promise<(readonly Finding[])[]> {
  const modules = new Map<CheckedText, CheckedModule>();
  for (const { checked, settings } of inputs) {
    const [found] = checked.interfaces ?? [];
    if (found === undefined) continue;
    const headers = await cache.headersFor(settings);
    modules.set(checked, {
      interface: found,
      findings: checked.findings,
      link: settings.link === true,
      headers,
    });
  }
  const merged = checkProgram([...modules.values()]);
  return inputs.map(({ checked }) => (modules.has(checked) ? merged.shift() : undefined) ?? checked.findings);
}
