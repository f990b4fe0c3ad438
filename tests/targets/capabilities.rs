//! A module that was read has the capabilities that it can't do without, and loses those that it no longer needs.

use crate::{assembly, shader};
use spirl::spv::Capability;
use spirl::{Env, Level, Options, Target};

/// Beside `Shader`, at `-O`. With `allowed`, at `-O0` for a target that has only those.
fn declared(items: &str, code: &str, allowed: Option<&[Capability]>) -> Vec<Capability> {
    let mut target = Target::new(Env::VULKAN_1_2);
    target.capabilities = allowed.map(<[_]>::to_vec);
    let options =
        Options::new().target(target).level(if allowed.is_some() { Level::None } else { Level::Speed });
    let words = spirl::compile(&mut shader(&format!("capability Shader\n{items}"), code), &options).unwrap();
    spirl_testkit::validate(&words, "vulkan1.2");
    let module = spirl::read(&words).unwrap();
    assert_eq!(module.extensions(), [""; 0]);
    module.capabilities().iter().copied().filter(|&it| it != Capability::Shader).collect()
}

const SHORTS: &str = "struct $Short [Block] { u16 offset 0 }
    var @short: ptr<StorageBuffer, $Short> [DescriptorSet(0), Binding(1)]";

#[test]
fn narrow_numbers_keep_only_what_they_use() {
    let all = "capability Int8, Int16, Float16, UniformAndStorageBuffer16BitAccess, StoragePushConstant8
        extension \"SPV_KHR_8bit_storage\"";
    let stored = "%to = access_chain @short, 0; %s: u16 = uconvert %n; store %to, %s";
    let computed = "%to = access_chain @short, 0; %s: u16 = uconvert %n; %t = imul %s, %s; store %to, %t";
    let items = format!("{all}\n{SHORTS}");
    assert_eq!(declared(all, "", None), []);
    assert_eq!(declared(&items, stored, None), [Capability::StorageBuffer16BitAccess]);
    assert_eq!(
        declared(&items, stored, Some(&[Capability::StorageBuffer16BitAccess])),
        [Capability::StorageBuffer16BitAccess]
    );
    assert_eq!(declared(&items, computed, None), [Capability::Int16, Capability::StorageBuffer16BitAccess]);
    assert_eq!(declared(&format!("capability Int16\n{SHORTS}"), stored, None), [Capability::Int16]);
    assert_eq!(declared(SHORTS, stored, None), [Capability::StorageBuffer16BitAccess]);
}

#[test]
fn what_the_target_lacks_goes_if_nothing_needs_it() {
    let items = "capability VariablePointers, GroupNonUniformArithmetic, MinLod, Int64Atomics
        capability StorageBufferArrayNonUniformIndexing, StorageImageWriteWithoutFormat
        extension \"SPV_KHR_variable_pointers\"";
    let choice =
        "%second = access_chain @out, 0, 1; %c = ieq %n, 0; %p = select %c, %first, %second; store %p, 1";
    assert_eq!(declared(items, choice, Some(&[])), []);
}

#[test]
fn a_list_gains_what_the_module_is_invalid_without() {
    let scoped = declared("model Logical, Vulkan", "atomic_iadd %first, Device, None, 1", None);
    assert!(scoped.contains(&Capability::VulkanMemoryModelDeviceScope));
    let code = "store %first, 1, MakePointerAvailable(Device)|NonPrivatePointer";
    assert!(
        declared("model Logical, Vulkan", code, None).contains(&Capability::VulkanMemoryModelDeviceScope)
    );
    let items = "var @all: ptr<StorageBuffer, array<$Words>> [DescriptorSet(0), Binding(1)]";
    assert_eq!(
        declared(items, "%p = access_chain @all, 1, 0, 0; store %p, %n", None),
        [Capability::RuntimeDescriptorArray]
    );
}

#[test]
fn a_choice_between_descriptors_that_becomes_an_index_is_declared() {
    let items =
        "capability Shader; var @two: ptr<StorageBuffer, array<$Words, 2>> [DescriptorSet(0), Binding(1)]";
    let code = "%a = access_chain @two, 0, 0, 0; %b = access_chain @two, 1, 0, 0
        %c = ieq %n, 0; %p = select %c, %a, %b; store %p, 1";
    assert!(assembly(&shader(items, code), Env::VULKAN_1_2).contains("StorageBufferArrayDynamicIndexing"));
}
