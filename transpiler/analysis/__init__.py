"""Control-flow and data-flow analyses of a type-checked program. Each is computed on first use.

| module | result |
|---|---|
| `control_flow` | The control-flow graph of a function, with post-dominators and control dependence. |
| `usage` | Whether an lvalue is read or written, or has its address taken. |
| `reaching_definitions` | The definitions of a private variable that may reach each use. |
| `memory` | The memory accesses of a function, and the buffers and variables that they may touch. |
| `dependencies` | The backward and forward slices of a value. |
| `uniformity` | The values that vary within a work-group, and the steps under divergent control flow. |
| `value_ranges` | The interval that contains the values of an integer expression. |
| `alias_sets` | The image and sampler variables that may refer to the same object. |
"""
