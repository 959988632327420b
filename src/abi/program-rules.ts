import { exampleText, type Rule, type RuleExample } from "../diagnostics/rule.js";

// The rules of --link and --header.

const CALL = `.visible .entry k()
{
  call.uni work, ();
  ret;
}`;

/** An example that is linked with a second module. */
function linkedWith(other: string, bad: string, good: string): RuleExample {
  const text = exampleText({ bad: `${other}\n.entry other() { ret; }`, good: "" }, "bad");
  return { bad, good, options: ["--link", "other.ptx"], otherFiles: { "other.ptx": text } };
}

function withKernel(declaration: string): string {
  return `${declaration}\n.visible .entry k() { ret; }`;
}

export const UNDEFINED_SYMBOL: Rule = {
  name: "undefined-symbol",
  severity: "error",
  needs: "link",
  summary: "An .extern name is defined in none of the linked modules.",
  explanation:
    "With --link, every .extern variable needs a definition, and so does every .extern function that a kernel " +
    "can reach or whose address is taken. A call that no kernel reaches is a warning, because nvlink drops it. " +
    "What the driver or the device runtime supplies counts as defined.",
  example: {
    bad: `.extern .func work();\n${CALL}`,
    good: `.func work() { ret; }\n${CALL}`,
    options: ["--link"],
  },
};

export const DUPLICATE_SYMBOL: Rule = {
  name: "duplicate-symbol",
  severity: "error",
  needs: "link",
  summary: "Two linked modules define the same name.",
  explanation:
    "A program holds one .visible definition of a name. Any number of .weak copies may stand beside it, and " +
    ".common ones before it.",
  example: linkedWith(
    ".visible .global .u32 count;",
    withKernel(".visible .global .u32 count;"),
    withKernel(".extern .global .u32 count;"),
  ),
};

export const LINK_MISMATCH: Rule = {
  name: "link-mismatch",
  severity: "error",
  needs: "link",
  summary: "Two linked modules describe one name differently.",
  explanation:
    "Functions must agree in the number, size and shape of their results and parameters, and in being kernels. " +
    "Variables must agree in size, state space and .managed. It is a warning where nvlink cannot see the " +
    "difference and the code may work: a declaration that nothing uses, .noreturn on the caller's side only, " +
    "or a float variable that is an integer elsewhere.",
  example: linkedWith(
    ".visible .global .align 4 .b8 table[16];",
    withKernel(".extern .global .align 4 .b8 table[32];"),
    withKernel(".extern .global .align 4 .b8 table[16];"),
  ),
};

export const LINK_ALIGNMENT: Rule = {
  name: "link-alignment",
  severity: "error",
  needs: "link",
  summary: "Two linked modules give a parameter or a variable different alignments.",
  explanation:
    "nvlink ignores alignment. But an aggregate's alignment selects the registers that carry it, so caller and " +
    "callee would use different ones; and code that counts on more alignment than a variable has can fault. A " +
    "declaration that asks less of a variable than its definition gives is a warning.",
  example: linkedWith(
    ".visible .global .align 4 .b8 table[16];",
    withKernel(".extern .global .align 16 .b8 table[16];"),
    withKernel(".extern .global .align 4 .b8 table[16];"),
  ),
};

export const LINK_LIMIT: Rule = {
  name: "link-limit",
  severity: "error",
  needs: "link",
  summary: "The linked modules together use too much constant or static shared memory.",
  explanation:
    "The limit on .const data holds for the whole program, and the limit on static shared memory for a kernel " +
    "with all that it calls, in whichever module.",
  example: linkedWith(
    ".const .b8 first[40000];",
    withKernel(".const .b8 second[40000];"),
    withKernel(".global .b8 second[40000];"),
  ),
};

export const HEADER_MISMATCH: Rule = {
  name: "header-mismatch",
  severity: "error",
  needs: "headers",
  summary: "A function or variable differs from its declaration in a C++ header.",
  explanation:
    "With --header, each __global__ and __device__ declaration is turned into the PTX that nvcc would write " +
    "for it, and compared with the symbol of that name. No other tool sees such a difference: the host or the " +
    "caller puts the arguments where the code does not look for them.",
  example: {
    bad: ".visible .entry shade(.param .align 4 .b8 p[12]) { ret; }",
    good: ".visible .entry shade(.param .align 8 .b8 p[16]) { ret; }",
    options: ["--header", "api.cuh"],
    otherFiles: {
      "api.cuh": 'struct Point { float w; float2 xy; };\nextern "C" __global__ void shade(Point p);\n',
    },
  },
};

function readingSample(offset: number): string {
  return `.visible .entry scale(.param .align 8 .b8 s[16])\n{\n  .reg .b32 %n;\n  ld.param.b32 %n, [s+${offset}];\n  ret;\n}`;
}

export const HEADER_MEMBER: Rule = {
  name: "header-member",
  severity: "warning",
  needs: "headers",
  summary: "A load from a struct parameter fits no member that the header gives the struct.",
  explanation:
    "PTX declares only a struct's size and alignment. Where those agree with the header, a load that gets only " +
    "padding, or a float from where no member of its size lies, shows that the members are not where the code expects.",
  example: {
    bad: readingSample(12),
    good: readingSample(8),
    options: ["--header", "api.cuh"],
    otherFiles: {
      "api.cuh": 'struct Sample { double value; int count; };\nextern "C" __global__ void scale(Sample s);\n',
    },
  },
};

export const HEADER_UNRESOLVED: Rule = {
  name: "header-unresolved",
  severity: "warning",
  needs: "headers",
  summary: "A declaration in a header could not be compared with the PTX.",
  explanation:
    "A type, a constant or an include was not found, the declaration uses C++ that is not followed, or the " +
    "headers declare nothing that the modules hold. Nothing is guessed: the finding names what is missing.",
  example: {
    bad: ".visible .entry shade(.param .align 8 .b8 p[16]) { ret; }",
    good: ".visible .entry clear(.param .u64 p) { ret; }",
    options: ["--header", "api.cuh"],
    otherFiles: {
      "api.cuh": 'extern "C" __global__ void shade(Point p);\nextern "C" __global__ void clear(float *p);\n',
    },
  },
};
