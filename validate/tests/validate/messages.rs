//! What a report says.

use spirl_spec::{ErrorKind, Place};
use spirl_validate::Validator;

use crate::Sample;

#[test]
fn an_error_has_names_its_instruction_its_rule_and_a_mend() {
    let report = Sample::named("fragment").with("1 Offset 16", "1 Offset 17").report();
    let [error] = report.errors() else { panic!("{report:?}") };
    assert_eq!(
        error.message(),
        "member 1 (`tint`) of `%Settings` in StorageBuffer breaks the relaxed std430 layout: its offset 17 is not a multiple of 16"
    );
    assert!(matches!(error.place(), Some(Place::Word { instruction: Some("OpVariable"), .. })));
    assert!(error.notes()[0].contains(" = OpVariable ") && error.notes()[0].ends_with(" StorageBuffer`"));
    assert_eq!(error.notes()[1], "rule: Vulkan, Offset and Stride Assignment");
    assert!(error.help().unwrap().starts_with("move it to 32"));
}

#[test]
fn every_fault_is_reported_in_order_with_its_source_line() {
    let sample = Sample::named("fragment")
        .with("OpStore %depth %one", "OpStore %depth %n0")
        .with("OpDecorate %index Flat\n", "");
    let report = sample.report();
    let [flat, store] = report.errors() else { panic!("{report:?}") };
    assert!(flat.notes().contains(&"rule: VUID-StandaloneSpirv-Flat-04744".into()), "{flat}");
    assert!(store.notes().contains(&"from tint.frag:7:3".into()), "{store}");
}

#[test]
fn an_unknown_capability_or_decoration_cannot_be_judged() {
    let capability =
        Sample::named("fragment").with("OpCapability Shader", "OpCapability Shader\nOpCapability !7777");
    let decoration = Sample::named("fragment")
        .with("OpDecorate %index Flat", "OpDecorate %index Flat\nOpDecorate %index !7777 1");
    for (sample, is_complete) in [(capability, false), (decoration, true)] {
        let report = sample.report();
        assert!(report.is_valid() && report.is_complete() == is_complete, "{report:?}");
        assert_eq!(report.warnings()[0].kind(), ErrorKind::Unsupported);
        assert!(report.warnings()[0].message().contains("7777, and cannot judge it"));
    }
}

#[test]
fn an_unknown_opcode_is_an_error_unless_the_module_declares_something_unknown() {
    for (declared, is_valid) in
        [("OpCapability Float16", false), ("OpCapability Float16\nOpCapability !7777", true)]
    {
        let mut words = Sample::named("fragment").with("OpCapability Float16", declared).words();
        words.push(1 << 16 | 7777);
        assert_eq!(Validator::new().validate(&words).is_valid(), is_valid);
    }
}
