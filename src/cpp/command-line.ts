import { UsageError } from "../diagnostics/usage-error.js";

/** What follows `#define`, for the text after `-D`. */
export function definitionOf(option: string): string {
  const [, head, value = "1"] = /^([A-Za-z_$][\w$]*(?:\([\w$\s,.]*\))?)(?:=([^]*))?$/.exec(option) ?? [];
  if (head === undefined)
    throw new UsageError(`-D '${option}' does not define a macro`, "write -D NAME or -D NAME=value");
  return `${head} ${value.replace(/\r?\n/g, " ")}`;
}

/** The name after `-U`. */
export function undefinedName(option: string): string {
  if (/^[A-Za-z_$][\w$]*$/.test(option)) return option;
  throw new UsageError(`-U '${option}' is not the name of a macro`);
}
