//! What every kernel declares, and the inputs that it is run with.

use super::domains::int_edge;
use super::{Style, pick};
use fastrand::Rng;
use spirl::run::Launch;
use spirl::spv::StorageClass;
use spirl::{Module, Value, text};

/// The size of the one workgroup.
pub const INVOCATIONS: u32 = 16;
pub const TOTALS: u32 = 16;
/// The push constants that are numbers. An address may follow them.
pub const PLAIN_PUSH_MEMBERS: u32 = 3;

pub struct Interface {
    pub index: Value,
    /// Three types for one buffer, in which each invocation owns a row of 32 bytes.
    pub views: [Value; 3],
    pub trace: Value,
    /// Words that all invocations update with atomics.
    pub totals: Value,
    pub push: Value,
    pub uniforms: Value,
    /// A word for each invocation. There are none without barriers.
    pub shared: Vec<Value>,
    pub specs: [Value; 2],
    pub privates: Vec<super::Place>,
}

impl Interface {
    /// A module with these declarations and an empty entry point.
    pub fn new(rng: &mut Rng, style: &Style) -> (Module, Self) {
        // The IR lets buffers alias unasked, and a driver does not.
        let aliased = if style.is_portable { ", Aliased" } else { "" };
        let reconverges = style.has_subgroup_ops && (style.is_portable || rng.bool());
        let [model, address] = match style.has_addresses {
            true => [
                "model PhysicalStorageBuffer64, GLSL450",
                "far: ptr<PhysicalStorageBuffer, $Words> offset 16",
            ],
            false => [""; 2],
        };
        // Declared, whether or not anything needs them.
        let capabilities = if rng.u32(..8) == 0 { "capability Int64, Float64" } else { "" };
        let source = format!(
            "spirl 1
            target {env}
            {model}
            {capabilities}
            entry GLCompute @main
            struct $Words [Block] {{ array<array<u32, 8, stride 4>, stride 32> offset 0 }}
            struct $Quads [Block] {{ array<array<vec4<u32>, 2, stride 16>, stride 32> offset 0 }}
            struct $Record {{
              u32 offset 0
              i32 offset 4
              vec2<u32> offset 8
              array<u32, 4, stride 4> offset 16
            }}
            struct $Records [Block] {{ array<$Record, stride 32> offset 0 }}
            struct $List [Block] {{ array<u32, stride 4> offset 0 }}
            struct $Push [Block] {{
              u32 offset 0
              u32 offset 4
              vec2<u32> offset 8
              {address}
            }}
            struct $Uniforms [Block] {{ array<vec4<u32>, 2, stride 16> offset 0 }}
            var @index: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
            var @words: ptr<StorageBuffer, $Words> [DescriptorSet(0), Binding(0){aliased}]
            var @quads: ptr<StorageBuffer, $Quads> [DescriptorSet(0), Binding(0){aliased}]
            var @records: ptr<StorageBuffer, $Records> [DescriptorSet(0), Binding(0){aliased}]
            var @trace: ptr<StorageBuffer, $List> [DescriptorSet(0), Binding(1)]
            var @totals: ptr<StorageBuffer, $List> [DescriptorSet(0), Binding(2)]
            var @push: ptr<PushConstant, $Push>
            var @uniforms: ptr<Uniform, $Uniforms> [DescriptorSet(0), Binding(3)]
            spec @set: u32 [SpecId(0)] = 0
            spec @kept: u32 [SpecId(1)] = 2
            global @beyond_webgpu: u32 = OpSpecConstantOp iadd(@kept, 1)
            {shared}
            {of_features}
            func @main() mode LocalSize({INVOCATIONS}, 1, 1) {mode} {{ return }}",
            env = style.env,
            of_features = style.declarations(aliased),
            shared = ["left", "right"][..if style.has_barriers { pick(rng, &[1, 2]) } else { 0 }]
                .iter()
                .map(|name| format!("var @{name}: ptr<Workgroup, array<u32, {INVOCATIONS}>>"))
                .collect::<Vec<_>>()
                .join("\n"),
            mode = if reconverges { "mode MaximallyReconvergesKHR" } else { "" },
        );
        let mut module = text::parse(&source).unwrap_or_else(|error| panic!("{error}"));
        let main = module.entry_points[0].func;
        let placeholder = module[main].ops().next().expect("it returns");
        module[main].erase(placeholder);
        let declared: Vec<_> = module.cx.declared().collect();
        let [index, words, quads, records, trace, totals, push, uniforms, set, kept, ref rest @ ..] =
            declared[..]
        else {
            unreachable!("they are declared above")
        };
        let is_shared =
            |&it: &Value| module.cx.storage_class(module.cx.global(it).ty) == Some(StorageClass::Workgroup);
        let (views, specs, shared) =
            ([words, quads, records], [set, kept], rest.iter().copied().filter(is_shared).collect());
        (module, Self { index, views, trace, totals, push, uniforms, shared, specs, privates: Vec::new() })
    }

    pub fn launch(rng: &mut Rng) -> Launch {
        let mut words = |count: u32| -> Vec<u32> {
            (0..count)
                .map(|_| if rng.u32(..3) == 0 { int_edge(rng, 32) as u32 } else { rng.u32(..) })
                .collect()
        };
        Launch::new([1, 1, 1])
            .buffer(0, &words(8 * INVOCATIONS))
            .buffer(1, &words(INVOCATIONS))
            .buffer(2, &words(TOTALS))
            .buffer(3, &words(8))
            .buffer("far", &words(8 * INVOCATIONS))
            .push_constants(&words(4))
            .specialize(0, 1 + rng.u32(..7))
            .allow_unknown(true)
    }
}
