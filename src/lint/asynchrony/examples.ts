export const TENSOR_MEMORY_EXAMPLE = {
  header: { version: "8.6", target: "sm_100a" },
  start: ".shared .b32 granted;\n.reg .b32 %base;",
  allocate:
    "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [granted], 64;\nld.shared.b32 %base, [granted];",
  free: "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 64;",
} as const;

export const WGMMA_EXAMPLE = {
  target: "sm_90a",
  start:
    ".reg .f32 %d<4>;\n.reg .b64 %rd0;\nld.param.u64 %rd0, [data];\nld.global.v4.f32 {%d0, %d1, %d2, %d3}, [%rd0];",
  product:
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%d0, %d1, %d2, %d3}, %rd0, %rd0, 1, 1, 1, 0, 0;\nwgmma.commit_group.sync.aligned;",
} as const;

export const MBARRIER_EXAMPLE = {
  start:
    ".shared .b64 gate;\n.reg .pred %first;\n.reg .b32 %t;\nmov.u32 %t, %tid.x;\nsetp.eq.u32 %first, %t, 0;",
  init: "@%first mbarrier.init.shared.b64 [gate], 64;",
  use: "mbarrier.arrive.shared.b64 _, [gate];",
} as const;
