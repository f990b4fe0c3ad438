//! What texts mean, as the printer shows it.

use super::{EVERYTHING, module, printed};
use proptest::prelude::*;
use spirl_ir::spv::{MemoryModel, StorageClass, Version};
use spirl_ir::{Env, GlobalKind, Module, Type};
use spirl_text::{parse, parse_for, print};

#[test]
fn every_construct_prints_as_it_was_written() {
    let text = print(&parse(EVERYTHING).unwrap());
    let written = EVERYTHING.replacen("capability ", "provenance read\ncapability ", 1);
    text.lines().zip(written.lines()).for_each(|(printed, written)| assert_eq!(printed, written));
    assert_eq!(text.lines().count(), written.lines().count());
}

#[test]
fn provenance_is_decided_once_and_then_stated() {
    use spirl_ir::Provenance::{Built, Read};
    let listed = parse("spirl 1; capability Shader; func @f() {}").unwrap();
    assert_eq!(listed.provenance(), Read);
    assert_eq!(parse(&print(&listed).replace("capability Shader\n", "")).unwrap().provenance(), Read);
    let mut built = parse("spirl 1; capability ImageQuery; func @f() {}").unwrap();
    assert!(built.provenance() == Built && !print(&built).contains("provenance"));
    built.require_capability(spirl_ir::spv::Capability::Shader);
    assert_eq!(parse(&print(&built)).unwrap().provenance(), Built);
    assert!(parse("spirl 1; provenance found").unwrap_err().message().contains("`built` or `read`"));
}

#[test]
fn a_long_name_is_spelled_out_once() {
    let [a, b] = ["a", "b"].map(|last| format!("{}{last}", "n".repeat(300)));
    let text = print(
        &parse(&format!(
            "spirl 1; struct ${a} {{ u32 }}; var @{a}: ptr<Private, ${a}>
            func @{b}(%{a}: ${a}) {{ %{b} = copy %{a}; store @{a}, %{b}; store @{a}, %{a}; call @{b}(%{b}) }}"
        ))
        .unwrap(),
    );
    assert_eq!([&a, &b].map(|name| text.matches(name).count()), [3, 2], "{text}");
    assert_eq!(print(&parse(&text).unwrap()), text);
}

#[test]
fn line_ends_blanks_and_comments_mean_nothing() {
    let clean = print(&parse(EVERYTHING).unwrap());
    let unix = EVERYTHING.replace("\r\n", "\n");
    for text in [
        unix.replace('\n', "\r\n"),
        unix.replace('\n', "\r"),
        unix.replace('\n', " \t// a \"comment {\n\n"),
        unix.replace("\n  ", "\n\u{a0}\u{a0}"),
        unix.replace("(%", "(\n%").replace(", %", ",\n%"),
        format!("\u{feff}// first\n\n{}", unix.trim_end()),
    ] {
        assert_eq!(print(&parse(&text).unwrap()), clean);
    }
}

#[test]
fn types_terminators_and_idle_bodies_may_be_left_out() {
    let text = "func @f(%c: bool, %n: u32) {
        %a, %b = if %c { exit 1.0, %n } else { exit 2.0, 0 }
        loop ^all (%i = 0) { %j = iadd %i, %b; if %c { exit ^all }; continue %j }
        switch %n { case 1 { iadd %n, %n } }
        loop { }
    }";
    let expected = "\
func @f(%c: bool, %n: u32) {
  %a: f32, %b: u32 = if %c { exit 1.0, %n } else { exit 2.0, 0 }
  loop ^loop1 (%i: u32 = 0) {
    %j: u32 = iadd %i, %b
    if %c { exit ^loop1 }
    continue %j
  } continuing (%0: u32) {
    repeat %0
  }
  switch %n {
    case 1 {
      %1: u32 = iadd %n, %n
      exit
    }
    default {
      exit
    }
  }
  loop {
    continue
  } continuing {
    repeat
  }
  return
}
";
    assert_eq!(printed(text), expected);
}

#[test]
fn a_name_is_free_again_after_its_body() {
    let text = "func @f(%c: bool) -> u32 {
        %v = if %c { %v = iadd 1, 2; exit %v } else { %v = iadd 3, 4; exit %v }
        return %v
    }";
    assert!(printed(text).ends_with("%v#3: u32 = iadd 3, 4\n    exit %v#3\n  }\n  return %v\n}\n"));
}

#[test]
fn numbers_are_not_names() {
    let module = module(r#"func @7(%1: u32, %"1": u32, %1a: u32, %"x": u32, %x#2: u32) {}"#);
    let func = &module[module.funcs()[0]];
    let names: Vec<_> =
        func.params().iter().map(|&param| func[param].name.map(|name| module.cx.name(name))).collect();
    assert_eq!((func.name, names), (None, vec![None, Some("1"), Some("1a"), Some("x"), Some("x")]));
}

#[test]
fn a_stated_type_reaches_the_numbers_beside_it() {
    let text = "const @one: f16 = 1
        var @v: ptr<Private, array<vec2<f16>, 3>> = ((@one, 2), null, undef)
        spec @s: i8 = -128
        spec @big = 1_000_000u64";
    let expected = "\
var @v: ptr<Private, array<vec2<f16>, 3>> = array<vec2<f16>, 3>(vec2<f16>(1.0, 2.0), null<vec2<f16>>, undef<vec2<f16>>)
spec @s: i8 = -128
spec @big: u64 = 1000000
";
    assert_eq!(printed(text), expected);
}

#[test]
fn the_bits_of_a_mask_come_in_any_order() {
    let text = "func @f(%p: ptr<Workgroup, u32>) { store %p, 1, MakePointerAvailable(Device)|Aligned(4) }";
    assert!(printed(text).contains("store %p, 1, Aligned(4)|MakePointerAvailable(Device)\n"));
}

#[test]
fn the_header_has_defaults() {
    let header =
        |text, target| parse_for(text, target).map(|it| (it.env, it.version(), it.memory_model())).unwrap();
    assert_eq!(header("spirl 1", None), (Env::VULKAN_1_2, Version::V1_5, MemoryModel::GLSL450));
    assert_eq!(
        header("spirl 1; target opencl2.2", None),
        (Env::OPENCL_2_2, Version::V1_2, MemoryModel::OpenCL)
    );
    assert_eq!(header("spirl 1", Some(Env::VULKAN_1_0)).1, Version::V1_0);
    let retargeted = header("spirl 1; target vulkan1.1", Some(Env::VULKAN_1_3));
    assert_eq!(retargeted, (Env::VULKAN_1_3, Version::V1_6, MemoryModel::GLSL450));
}

#[test]
fn a_record_of_a_value_that_is_gone_is_left_out() {
    let mut module = parse(EVERYTHING).unwrap();
    let main = module.funcs()[1];
    let variable = module[main].ops().next().unwrap();
    module[main].erase(variable);
    let text = print(&module);
    assert!(!text.contains("record") && text.contains("load %?"), "{text}");
}

#[test]
fn messages_cut_long_types_short() {
    let mut module = Module::new(Env::VULKAN_1_2);
    let vector = module.cx.vector_type(Type::F32, 4);
    let mut ty = module.cx.pointer_type(StorageClass::Function, vector);
    assert_eq!(module.cx.type_name(ty), "ptr<Function, vec4<f32>>");
    (0..100_000).for_each(|_| ty = module.cx.array_type(ty, 2));
    assert!(module.cx.type_name(ty).ends_with('…'));
}

/// Declares a constant for each pattern of bits, and reads them back from the printed text.
fn bits_by_way_of_text(ty: Type, all: &[u64]) -> Vec<u64> {
    let mut module = Module::new(Env::VULKAN_1_2);
    all.iter().for_each(|&bits| _ = module.cx.declare(ty, GlobalKind::Scalar(bits)));
    let cx = parse(&print(&module)).unwrap().cx;
    cx.declared().filter(|&value| cx.global(value).ty == ty).filter_map(|value| cx.as_bits(value)).collect()
}

#[test]
fn every_half_float_keeps_its_bits() {
    let all: Vec<u64> = (0..1 << 16).collect();
    assert!(bits_by_way_of_text(Type::F16, &all) == all);
}

proptest! {
    #[test]
    fn numbers_keep_their_bits(random: u64, ones in 0..64u32) {
        for (ty, width) in [(Type::F32, 32), (Type::F64, 64), (Type::I8, 8), (Type::I32, 32), (Type::U16, 16), (Type::I64, 64), (Type::U64, 64)] {
            let all = [random, random | u64::MAX << ones, random >> ones].map(|bits| bits >> (64 - width));
            prop_assert_eq!(bits_by_way_of_text(ty, &all), all);
        }
    }

    #[test]
    fn any_names_survive(names in prop::collection::vec(r##"[a1#."\\ \n\x01é\u{2028}]{0,3}|\PC{0,4}"##, 0..8)) {
        let mut module = Module::new(Env::VULKAN_1_2);
        for name in &names {
            let value = module.cx.declare(Type::U32, GlobalKind::Spec(0));
            module.cx.declared_mut(value).name = Some(module.cx.add_name(name));
        }
        let cx = parse(&print(&module)).unwrap().cx;
        let again: Vec<_> = cx.declared().filter_map(|value| cx.global(value).name).map(|name| cx.name(name)).collect();
        prop_assert_eq!(again, names);
    }
}
