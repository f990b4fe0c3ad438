# Generated from the command's flags by bindings/tests/test_stubs.py.

from collections.abc import Collection, Mapping
from typing import Any, Literal, TypedDict

class PrepareOptions(TypedDict, total=False):
    level: Literal["none", "speed", "size"] | None
    """Optimise for speed (-O) or for size (-Os), or only make the module legal for its target (-O0)."""
    target_env: str | None
    """The environment to compile for, such as vulkan1.2 or opencl1.2 [default: the input's own]."""
    allow_capabilities: Collection[str] | str | None
    """Allow only these optional capabilities; with = and nothing after it, none."""
    allow_extensions: Collection[str] | str | None
    """Allow only these SPIR-V extensions."""
    allow_layouts: Collection[str] | str | None
    """Allow only these optional block layouts: relaxed, uniform-standard, scalar, workgroup-scalar."""
    max_push_constant_bytes: int | None
    """Refuse more push constants than this."""
    max_workgroup_bytes: int | None
    """Refuse more workgroup memory than this."""
    max_workgroup_size: Collection[int] | None
    """Refuse a workgroup that is longer than this along some axis."""
    max_workgroup_invocations: int | None
    """Refuse a larger workgroup than this."""
    workaround: Collection[str] | str | None
    """Avoid a fault of some driver: single-entry-point, unnamed-interface, null-for-undef, no-unreachable-in-
    loops."""
    passes: Collection[str] | str | None
    """Run these passes, before any that -O brings."""
    strict_float: bool | None
    """Allow no change to the result of a float operation."""
    strip_debug: bool | None
    """Drop names, source text and debug information."""
    verify_each: bool | None
    """Verify the module after each pass."""
    harden: Collection[Literal["all", "clamp", "skip", "arithmetic", "float-functions", "zero-locals", "zero-workgroup", "loops"]] | Literal["all", "clamp", "skip", "arithmetic", "float-functions", "zero-locals", "zero-workgroup", "loops"] | None
    """Give a meaning to undefined behaviour."""
    loop_limit: int | None
    """End each run of a loop after N iterations."""
    infer_non_uniform: bool | None
    """Mark descriptors that may differ between invocations NonUniform, in SPIR-V input too."""
    non_uniform_indices: bool | None
    """Put NonUniform on a descriptor's index as well as on the descriptor."""
    host: Collection[Literal["split-descriptors", "flatten-descriptor-arrays", "split-samplers", "resolve-bindings", "relax-floats", "relaxed-to-half", "strip-reflection", "strip-non-semantic", "upgrade-memory-model"]] | Literal["split-descriptors", "flatten-descriptor-arrays", "split-samplers", "resolve-bindings", "relax-floats", "relaxed-to-half", "strip-reflection", "strip-non-semantic", "upgrade-memory-model"] | None
    """Change what the host sees, in this order, after any --move."""
    move: Mapping[Any, float | str] | Collection[str] | None
    """Move a set (0=2) or one binding (0.1=2.0); all moves are made at once."""
    entry: str | None
    """Keep only this entry point, and what it uses; NAME:MODEL where stages share a name."""
    spec: Mapping[Any, float | str] | Collection[str] | None
    """Make a specialisation constant plain and fold it; ID is its number or its name."""
    set_spec_const_default_value: Collection[str] | str | None
    """Change the defaults of specialisation constants, as spirv-opt does."""
    freeze_spec_const: bool | None
    """Make all specialisation constants plain, with their defaults, and fold them."""

class CompileOptions(TypedDict, total=False):
    level: Literal["none", "speed", "size"] | None
    """Optimise for speed (-O) or for size (-Os), or only make the module legal for its target (-O0)."""
    target_env: str | None
    """The environment to compile for, such as vulkan1.2 or opencl1.2 [default: the input's own]."""
    allow_capabilities: Collection[str] | str | None
    """Allow only these optional capabilities; with = and nothing after it, none."""
    allow_extensions: Collection[str] | str | None
    """Allow only these SPIR-V extensions."""
    allow_layouts: Collection[str] | str | None
    """Allow only these optional block layouts: relaxed, uniform-standard, scalar, workgroup-scalar."""
    max_push_constant_bytes: int | None
    """Refuse more push constants than this."""
    max_workgroup_bytes: int | None
    """Refuse more workgroup memory than this."""
    max_workgroup_size: Collection[int] | None
    """Refuse a workgroup that is longer than this along some axis."""
    max_workgroup_invocations: int | None
    """Refuse a larger workgroup than this."""
    workaround: Collection[str] | str | None
    """Avoid a fault of some driver: single-entry-point, unnamed-interface, null-for-undef, no-unreachable-in-
    loops."""
    passes: Collection[str] | str | None
    """Run these passes, before any that -O brings."""
    strict_float: bool | None
    """Allow no change to the result of a float operation."""
    strip_debug: bool | None
    """Drop names, source text and debug information."""
    verify_each: bool | None
    """Verify the module after each pass."""
    harden: Collection[Literal["all", "clamp", "skip", "arithmetic", "float-functions", "zero-locals", "zero-workgroup", "loops"]] | Literal["all", "clamp", "skip", "arithmetic", "float-functions", "zero-locals", "zero-workgroup", "loops"] | None
    """Give a meaning to undefined behaviour."""
    loop_limit: int | None
    """End each run of a loop after N iterations."""
    infer_non_uniform: bool | None
    """Mark descriptors that may differ between invocations NonUniform, in SPIR-V input too."""
    non_uniform_indices: bool | None
    """Put NonUniform on a descriptor's index as well as on the descriptor."""
    host: Collection[Literal["split-descriptors", "flatten-descriptor-arrays", "split-samplers", "resolve-bindings", "relax-floats", "relaxed-to-half", "strip-reflection", "strip-non-semantic", "upgrade-memory-model"]] | Literal["split-descriptors", "flatten-descriptor-arrays", "split-samplers", "resolve-bindings", "relax-floats", "relaxed-to-half", "strip-reflection", "strip-non-semantic", "upgrade-memory-model"] | None
    """Change what the host sees, in this order, after any --move."""
    move: Mapping[Any, float | str] | Collection[str] | None
    """Move a set (0=2) or one binding (0.1=2.0); all moves are made at once."""
    skip_pass: Collection[str] | str | None
    """Leave a pass out of what -O or -Os runs."""
    drop_unused: bool | None
    """Drop the bindings, inputs and specialisation constants that are not used."""
    legalize_hlsl: bool | None
    """Take images and buffers out of variables, structs and calls, and drop the bindings left unused."""
    preserve_bindings: bool | None
    """Keep unused bindings, even with --drop-unused or --legalize-hlsl."""
    preserve_interface: bool | None
    """Keep unused inputs, even with --drop-unused."""
    preserve_spec_constants: bool | None
    """Keep unused specialisation constants, even with --drop-unused."""
    entry: str | None
    """Keep only this entry point, and what it uses; NAME:MODEL where stages share a name."""
    spec: Mapping[Any, float | str] | Collection[str] | None
    """Make a specialisation constant plain and fold it; ID is its number or its name."""
    set_spec_const_default_value: Collection[str] | str | None
    """Change the defaults of specialisation constants, as spirv-opt does."""
    freeze_spec_const: bool | None
    """Make all specialisation constants plain, with their defaults, and fold them."""

class ValidateOptions(TypedDict, total=False):
    target_env: str | None
    """Add the rules of an environment, such as vulkan1.2 or opencl1.2."""
    relax_block_layout: bool | None
    """As with VK_KHR_relaxed_block_layout, which Vulkan has from 1.1."""
    uniform_buffer_standard_layout: bool | None
    """Lay uniform buffers out as storage buffers."""
    scalar_block_layout: bool | None
    """Align the members of buffers only to their scalars."""
    workgroup_scalar_block_layout: bool | None
    """The same for blocks in Workgroup."""
    skip_block_layout: bool | None
    """Take any offsets and strides."""
    relax_logical_pointer: bool | None
    """Let variables hold, and functions return, logical pointers."""
    relax_struct_store: bool | None
    """Let a struct be stored as another of the same layout."""
    allow_localsizeid: bool | None
    """Allow LocalSizeId before Vulkan 1.3."""
    allow_offset_texture_operand: bool | None
    """Allow the image operand Offset outside gathers."""
    allow_vulkan_32_bit_bitwise: bool | None
    """Allow bit operations on any width in Vulkan."""
    before_hlsl_legalization: bool | None
    """Allow what HLSL front ends write before legalisation."""
    max_struct_members: int | None
    """Members of a struct."""
    max_struct_depth: int | None
    """Structs within each other."""
    max_local_variables: int | None
    """Variables of a function."""
    max_global_variables: int | None
    """Variables outside functions."""
    max_switch_branches: int | None
    """Cases of a switch."""
    max_function_args: int | None
    """Parameters of a function."""
    max_control_flow_nesting_depth: int | None
    """Constructs within each other."""
    max_access_chain_indexes: int | None
    """Indices of an access chain."""
    max_id_bound: int | None
    """The bound of ids."""

class ReflectOptions(TypedDict, total=False):
    entry: str | None
    """Keep only this entry point, and what it uses; NAME:MODEL where stages share a name."""
    spec: Mapping[Any, float | str] | Collection[str] | None
    """Make a specialisation constant plain and fold it; ID is its number or its name."""
    set_spec_const_default_value: Collection[str] | str | None
    """Change the defaults of specialisation constants, as spirv-opt does."""
    freeze_spec_const: bool | None
    """Make all specialisation constants plain, with their defaults, and fold them."""

class LinkOptions(TypedDict, total=False):
    target_env: str | None
    """The environment to link for, such as vulkan1.2 [default: the inputs' own]."""
    create_library: bool | None
    """Keep the exports, so that the result can be linked again."""
    allow_partial_linkage: bool | None
    """Keep an import that nothing exports, instead of failing."""

class AssembleOptions(TypedDict, total=False):
    target_env: str | None
    """Write the SPIR-V version of this environment, such as vulkan1.2 or spv1.3 [default: that of a leading
    "; Version:" comment, or 1.6]."""
    preserve_numeric_ids: bool | None
    """Make %7 the id 7, and number named ids in the gaps."""

class DisassembleOptions(TypedDict, total=False):
    raw_id: bool | None
    """Print ids as numbers, without friendly names."""
    no_header: bool | None
    """Leave out the comments that show the header."""
    no_indent: bool | None
    """Don't line up the opcodes."""
    word_offsets: bool | None
    """Show where each instruction is, in words, as errors do."""
    handle_unknown_opcodes: bool | None
    """Print what the grammar can't explain as OpUnknown, and go on; implies --raw-id."""

class RunOptions(TypedDict, total=False):
    entry: str | None
    """The entry point, if there are several."""
    device: str | None
    """`interpreter`, `vulkan`, `opencl`, or a part of a Vulkan device's name [default: a GPU, else any Vulkan
    driver, else the interpreter]."""
    without: Collection[str] | str | None
    """Run as if the Vulkan device lacked these features, extensions or versions."""
    sanitize: bool | None
    """Run on the interpreter, and report races, stray accesses and undefined values."""
    subgroup_size: int | None
    """The size of subgroups; without --device, it selects the interpreter [default: the device's own]."""
    step_budget: int | None
    """How many ops the interpreter lets a workgroup run [default: 1000000000]."""
    level: Literal["none", "speed", "size"] | None
    """Optimise for speed (-O) or for size (-Os), or only make the module legal for its target (-O0)."""
    target_env: str | None
    """The environment to compile for, such as vulkan1.2 or opencl1.2 [default: the input's own]."""
    allow_capabilities: Collection[str] | str | None
    """Allow only these optional capabilities; with = and nothing after it, none."""
    allow_extensions: Collection[str] | str | None
    """Allow only these SPIR-V extensions."""
    allow_layouts: Collection[str] | str | None
    """Allow only these optional block layouts: relaxed, uniform-standard, scalar, workgroup-scalar."""
    max_push_constant_bytes: int | None
    """Refuse more push constants than this."""
    max_workgroup_bytes: int | None
    """Refuse more workgroup memory than this."""
    max_workgroup_size: Collection[int] | None
    """Refuse a workgroup that is longer than this along some axis."""
    max_workgroup_invocations: int | None
    """Refuse a larger workgroup than this."""
    workaround: Collection[str] | str | None
    """Avoid a fault of some driver: single-entry-point, unnamed-interface, null-for-undef, no-unreachable-in-
    loops."""
    passes: Collection[str] | str | None
    """Run these passes, before any that -O brings."""
    strict_float: bool | None
    """Allow no change to the result of a float operation."""
    strip_debug: bool | None
    """Drop names, source text and debug information."""
    verify_each: bool | None
    """Verify the module after each pass."""
    harden: Collection[Literal["all", "clamp", "skip", "arithmetic", "float-functions", "zero-locals", "zero-workgroup", "loops"]] | Literal["all", "clamp", "skip", "arithmetic", "float-functions", "zero-locals", "zero-workgroup", "loops"] | None
    """Give a meaning to undefined behaviour."""
    loop_limit: int | None
    """End each run of a loop after N iterations."""
    infer_non_uniform: bool | None
    """Mark descriptors that may differ between invocations NonUniform, in SPIR-V input too."""
    non_uniform_indices: bool | None
    """Put NonUniform on a descriptor's index as well as on the descriptor."""
    host: Collection[Literal["split-descriptors", "flatten-descriptor-arrays", "split-samplers", "resolve-bindings", "relax-floats", "relaxed-to-half", "strip-reflection", "strip-non-semantic", "upgrade-memory-model"]] | Literal["split-descriptors", "flatten-descriptor-arrays", "split-samplers", "resolve-bindings", "relax-floats", "relaxed-to-half", "strip-reflection", "strip-non-semantic", "upgrade-memory-model"] | None
    """Change what the host sees, in this order, after any --move."""
    move: Mapping[Any, float | str] | Collection[str] | None
    """Move a set (0=2) or one binding (0.1=2.0); all moves are made at once."""
