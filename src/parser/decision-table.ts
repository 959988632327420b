// The build replaces this file by its value.
import { PtxParser } from "./ptx-parser.js";

export const DECISION_TABLE = new PtxParser().analyse();
