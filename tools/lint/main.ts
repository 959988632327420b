// Deletes one kind of instruction at a time from real kernels, and prints the share that the rules find.
// Usage: npm run deletions -- [FILE...]. Without files it takes the Triton kernels in $PTX_CORPUS.
import { basename } from "node:path";
import { DELETIONS, tritonKernels, tryDeletion } from "./deletions.js";

const corpus = process.env["PTX_CORPUS"];
const files = process.argv.slice(2);
if (files.length === 0 && corpus === undefined) {
  console.error("Name PTX files, or set PTX_CORPUS to the corpus folder.");
  process.exit(2);
}
const paths = files.length > 0 ? files : tritonKernels(corpus ?? "");

console.log("| Deleted | Rule | Found | Missed in |\n|---|---|---|---|");
for (const deletion of DELETIONS) {
  const { found, missed } = tryDeletion(deletion, paths);
  const share = `${found.length} of ${found.length + missed.length}`;
  const names = missed.map((path) => basename(path, ".ptx")).join(", ");
  console.log(`| ${deletion.name} | \`${deletion.rule}\` | ${share} | ${names} |`);
}
