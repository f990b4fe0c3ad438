//! No kernel reaches a driver that can't run it.

use crate::*;
use spirl_ir::spv::Capability;

fn hiding(names: &[&str]) -> Option<Device> {
    let (first, rest) = names.split_first()?;
    Some(rest.iter().fold(vulkan()?.without(first).unwrap(), |device, name| device.without(name).unwrap()))
}

#[track_caller]
fn assert_names(outcome: Result<Output, spirl_ir::Error>, what: &str) {
    let error = outcome.err().unwrap_or_else(|| panic!("it ran without {what}"));
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(what), "{error}");
}

/// Checks that a kernel leaves `expected` even without `needless`, and is refused without `feature`.
#[track_caller]
fn needs(feature: &str, needless: &str, items: &str, body: &str, expected: u32) {
    let (Some(lacking), Some(enough)) = (hiding(&[feature]), hiding(&[needless])) else { return };
    let (kernel, launch) = (kernel(1, items, body), zeros(1, 1).zeros("cells", 1).allow_unknown(true));
    assert_names(lacking.run(&kernel, &launch), &format!("lacks `{feature}`"));
    match enough.run(&kernel, &launch) {
        Err(error) if error.message().contains(feature) => spirl_testkit::skip(error.message()),
        output => assert_eq!(output.unwrap().read::<u32>("data").unwrap(), [expected]),
    }
}

fn cells(members: &str) -> String {
    format!(
        "struct $Cells [Block] {{ {members} }}
        var @cells: ptr<StorageBuffer, $Cells> [DescriptorSet(0), Binding(1)]"
    )
}

#[test]
fn a_float_atomic_on_a_buffer_needs_its_own_feature() {
    let body = |op| {
        format!(
            "%cell = access_chain @cells, 0; %old = {op} %cell, Device, None, 2.0
            %new = load %cell; %bits: u32 = bitcast %new; store %own, %bits"
        )
    };
    let (items, two) = (cells("f32 offset 0"), 2f32.to_bits());
    needs("shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd", &items, &body("atomic_fadd"), two);
    needs("shaderBufferFloat32Atomics", "shaderSharedFloat32Atomics", &items, &body("atomic_exchange"), two);
}

#[test]
fn a_wide_atomic_on_shared_memory_needs_its_own_feature() {
    let body = "store @cell, 5u64; %old = atomic_iadd @cell, Workgroup, None, 2u64
        %new = load @cell; %low: u32 = uconvert %new; store %own, %low";
    needs("shaderSharedInt64Atomics", "shaderBufferInt64Atomics", "var @cell: ptr<Workgroup, u64>", body, 7);
}

#[test]
fn a_scalar_layout_needs_its_feature() {
    let body = "%p = access_chain @cells, 0, 0, 1; %x = load %p; %y = iadd %x, 3; store %own, %y";
    let items = cells("array<vec3<u32>, stride 12> offset 0");
    needs("scalarBlockLayout", "uniformBufferStandardLayout", &items, body, 3);
}

#[test]
fn a_narrow_member_needs_its_feature() {
    let body = "%p = access_chain @cells, 0; %x = load %p; %y = iadd %x, 3u16; %z: u32 = uconvert %y; store %own, %z";
    needs("storageBuffer16BitAccess", "storagePushConstant16", &cells("u16 offset 0"), body, 3);
}

#[test]
fn a_promoted_feature_is_found_by_its_version_or_by_its_extension() {
    let dot = kernel(
        1,
        "",
        "%four = iadd %i, 514; %x: u32 = udot %four, %four, PackedVectorFormat4x8Bit; store %own, %x",
    );
    let rotation = kernel(8, "", "%x = subgroup_rotate Subgroup, 8, 1; store %own, %x");
    for (kernel, version, extension, feature) in [
        (dot, "VK_VERSION_1_3", "VK_KHR_shader_integer_dot_product", "shaderIntegerDotProduct"),
        (rotation, "VK_VERSION_1_4", "VK_KHR_shader_subgroup_rotate", "shaderSubgroupRotate"),
    ] {
        let Some(neither) = hiding(&[version, extension]) else { return };
        let error = neither.run(&kernel, &zeros(1, 8)).unwrap_err();
        assert!(error.to_string().contains(feature), "{error}");
        if vulkan().unwrap().target().env != spirl_ir::Env::VULKAN_1_4 {
            return spirl_testkit::skip("what needs a device of Vulkan 1.4");
        }
        for hidden in [version, extension] {
            let output = hiding(&[hidden]).unwrap().run(&kernel, &zeros(1, 8)).unwrap();
            assert_eq!(output.read::<u32>("data").unwrap()[0], 8, "without {hidden}");
        }
    }
}

#[test]
fn a_target_has_what_the_device_has_not_hidden() {
    let Some(device) = hiding(&["shaderFloat64", "VK_SUBGROUP_FEATURE_VOTE_BIT", "VK_VERSION_1_3"]) else {
        return;
    };
    let target = device.target();
    assert_eq!(target.env, spirl_ir::Env::VULKAN_1_2);
    let asked = [Capability::Float64, Capability::GroupNonUniformVote, Capability::GroupNonUniform];
    assert_eq!(asked.map(|it| target.allows(it)), [false, false, true]);
    assert!(device.without("shaderFloat46").unwrap_err().to_string().contains("shaderFloat16"));
}

#[test]
fn what_no_device_has_is_named() {
    let Some(device) = vulkan() else { return };
    // No device is of both these vendors.
    let kernel = kernel(1, "capability CoreBuiltinsARM, ShaderSMBuiltinsNV", "return");
    assert_names(device.run(&kernel, &zeros(1, 1)), &format!("{device} lacks `").replace(" (Vulkan)", ""));
}

/// The product of 8x8 matrices that are full of the bytes 255 and 2.
fn product(modifiers: &str) -> Kernel {
    let items = "model Logical, Vulkan
        type $A = CooperativeMatrixKHR<u8, 3, 8, 8, 0>
        type $B = CooperativeMatrixKHR<u8, 3, 8, 8, 1>
        type $C = CooperativeMatrixKHR<u32, 3, 8, 8, 2>";
    let body = format!(
        "%a: $A = construct 255u8; %b: $B = construct 2u8; %c: $C = construct 0
        %sum: $C = coop_mul_add %a, %b, %c, {modifiers}
        %out = access_chain @data, 0, 0
        coop_store %out, %sum, 0, 8"
    );
    kernel(8, items, &body)
}

#[test]
fn a_product_is_held_against_the_device_as_a_whole() {
    let Some(device) = vulkan() else { return };
    let signed = "MatrixASignedComponentsKHR | MatrixCSignedComponentsKHR | MatrixResultSignedComponentsKHR";
    let run = |modifiers: &str| device.run(&product(modifiers), &zeros(1, 64));
    match run(&format!("{signed} | MatrixBSignedComponentsKHR")) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return spirl_testkit::skip(error.message()),
        output => assert_eq!(output.unwrap().read::<u32>("data").unwrap(), [-16i32 as u32; 64]),
    }
    // Lavapipe has each of these types in some product, and not together.
    match run(signed) {
        Ok(output) => assert_eq!(output.read::<u32>("data").unwrap(), [-16i32 as u32; 64]),
        refusal => assert_names(refusal, "lacks the product 8x8x8 i8 * u8 + i32 -> i32 in a Subgroup"),
    }
    assert_names(
        hiding(&["cooperativeMatrix"]).unwrap().run(&product(signed), &zeros(1, 64)),
        "`cooperativeMatrix`",
    );
}

#[test]
fn a_block_of_workgroup_memory_is_measured_with_its_gaps() {
    let Some(device) = vulkan() else { return };
    let with_last_at = |offset: u32| {
        let items = format!(
            "target vulkan1.2
            struct $Shared [Block] {{ u32 offset 0, u32 offset {offset} }}
            var @shared: ptr<Workgroup, $Shared>"
        );
        let body = "%p = access_chain @shared, 1; store %p, 7; %x = load %p; store %own, %x";
        device.run(&kernel(1, &items, body), &zeros(1, 1))
    };
    let limit = device.target().limits.workgroup_bytes.unwrap();
    match with_last_at(limit - 4) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return spirl_testkit::skip(error.message()),
        output => assert_eq!(output.unwrap().read::<u32>("data").unwrap(), [7]),
    }
    let error = with_last_at(limit).unwrap_err();
    assert!(error.message().contains(&format!("workgroup memory is {}", limit + 4)), "{error}");
}
