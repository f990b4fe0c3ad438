//! Damaged and hostile words get a verdict.

use std::fmt::Write;

use spirl_spec::{Env, ErrorKind};
use spirl_validate::Validator;

use crate::Sample;

#[test]
fn no_change_of_one_word_panics() {
    for sample in Sample::all() {
        let (validator, original) = (Validator::new().env(sample.env), sample.words());
        for (position, &word) in original.iter().enumerate() {
            for damage in [0, word ^ 1, word.wrapping_add(1 << 16), u32::MAX] {
                let mut words = original.clone();
                words[position] = damage;
                let _ = validator.validate(&words);
            }
        }
        assert!(
            !validator.validate(&original[..original.len() - 1]).is_valid() || sample.text.contains("Clspv")
        );
    }
}

#[test]
fn a_huge_id_allocates_nothing_by_its_size() {
    let library = [
        0x0723_0203,
        0x1_0000,
        0,
        u32::MAX,
        0,
        0x2_0011,
        1,
        0x2_0011,
        5,
        0x3_000e,
        0,
        1,
        0x2_0013,
        u32::MAX - 1,
    ];
    assert!(Validator::new().validate(&library).errors()[0].message().contains("over the limit"));
    let mut limits = spirl_validate::UniversalLimits::default();
    limits.id_bound = u32::MAX;
    Validator::new().limits(limits).validate(&library).into_result().unwrap();
}

/// A sample with `count` types between `%t0` and the one that `%last` stands for in `users`.
fn nested(count: usize, declare: fn(usize) -> String, users: &str) -> Sample {
    let mut types = String::from("%t0 = OpTypeStruct\n");
    (0..count).for_each(|inner| writeln!(types, "%t{} = {}", inner + 1, declare(inner)).unwrap());
    types += &users.replace("%last", &format!("%t{count}"));
    Sample::named("fragment").with("%signature = ", &format!("{types}\n%signature = "))
}

#[test]
fn deep_types_are_refused_without_recursion() {
    let report = nested(50_000, |inner| format!("OpTypeArray %t{inner} %n1"), "").report();
    assert!(report.errors()[0].message().contains("nest more than"));
}

#[test]
fn a_type_of_exponential_size_ends_in_a_verdict() {
    let users = "%null = OpConstantNull %last\n%to_last = OpTypePointer Input %last\n%huge = OpVariable %to_last Input";
    let sample = nested(100, |inner| format!("OpTypeStruct %t{inner} %t{inner}"), users);
    assert!(Sample { env: Env::VULKAN_1_3, text: sample.text.clone() }.report().is_valid());
    let listed = sample
        .with("\"main\" ", "\"main\" %huge ")
        .with("OpDecorate %index Flat", "OpDecorate %index Flat\nOpDecorate %huge Location 9");
    assert_eq!(listed.report().errors()[0].kind(), ErrorKind::Limit);
}

#[test]
fn errors_stop_at_a_hundred() {
    let report =
        Sample::named("fragment").with("OpStore %depth %one\n", &"OpStore %depth %n0\n".repeat(500)).report();
    assert_eq!(report.errors().len(), 100);
    assert!(report.errors()[99].notes().contains(&"400 more errors are not shown".into()));
}
