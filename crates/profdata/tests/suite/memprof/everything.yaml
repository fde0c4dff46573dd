---
HeapProfileRecords:
  - GUID: make.llvm.123
    AllocSites:
      - Callstack:
          - { Function: make, LineOffset: 1, Column: 2, IsInlineFrame: true }
          - { Function: 0x20, LineOffset: 3, Column: 4, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 2
          TotalSize: 400
          MaxSize: 300
          TotalLifetime: 400000
          TotalLifetimeAccessDensity: 9
      - Callstack:
          - { Function: make, LineOffset: 1, Column: 2, IsInlineFrame: false }
          - { Function: 0x20, LineOffset: 3, Column: 4, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 2, TotalSize: 0x1f4, TotalLifetime: 399999 }
      - Callstack:
          - { Function: 0xffffffffffffff10, LineOffset: 4294967295, Column: 4294967295, IsInlineFrame: no }
        MemInfoBlock: { AllocCount: 1, TotalSize: 7 }
      - Callstack: []
        MemInfoBlock: {}
  - GUID: 0x20
    CallSites:
      - Frames:
          - { Function: 0x20, LineOffset: 3, Column: 4, IsInlineFrame: false }
        CalleeGuids: [0x1, a, b, c, d, e]
      - Frames: []
  - GUID: 0x30
DataAccessProfiles:
  SampledRecords:
    - Symbol: table.llvm.123
      AccessCount: 100
      Locations:
        - { FileName: table.h, Line: 123 }
        - { FileName: "a b: c/d.c", Line: 1 }
    - Hash: 101010
      AccessCount: 200
  KnownColdSymbols: [plain, "true", "it's", "é", "1e3", inf, -x, "a\nb", s.__uniq.1.2]
  KnownColdStrHashes: [1001, 999]
...
