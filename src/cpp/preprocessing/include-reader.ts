import type { SourceText } from "../../diagnostics/source-text.js";

/** Finds the header of an `#include` in `from`. It gives the same object for the same file each time. */
export type IncludeReader = (name: string, isQuoted: boolean, from: SourceText) => SourceText | undefined;
