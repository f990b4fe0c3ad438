//! From any input to words, through the `spirl` crate alone.

use spirl::pass::Pipeline;
use spirl::{Env, ErrorKind, Input, Level, Module, Options, Place, compile, load, spv, text};
use spirl_testkit::validate;

/// The examples of the text form's reference. The first is a whole kernel.
fn examples() -> impl Iterator<Item = &'static str> {
    include_str!("../../docs/text-form.md")
        .split("```spirl")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
}

fn kernel() -> Module {
    text::parse(examples().next().unwrap()).unwrap()
}

fn words(options: &Options) -> Vec<u32> {
    compile(&mut kernel(), options).unwrap()
}

fn assembly(options: &Options) -> String {
    spirl::disassemble(&words(options)).unwrap()
}

#[test]
fn the_examples_of_the_reference_compile() {
    assert!(examples().count() >= 5);
    for (example, level) in
        examples().flat_map(|example| [Level::None, Level::Speed, Level::Size].map(|level| (example, level)))
    {
        let mut module = text::parse(example).unwrap();
        if module.entry_points.is_empty() {
            module.require_capability(spv::Capability::Linkage);
            module.env = Env::SPV_1_5;
        }
        validate(&compile(&mut module, &Options::new().level(level)).unwrap(), module.env.name());
    }
}

#[test]
fn every_form_of_a_module_gives_the_same_words() {
    let first = words(&Options::new());
    let bytes = |order: fn(u32) -> [u8; 4]| first.iter().flat_map(|&word| order(word)).collect::<Vec<_>>();
    let printed = text::print(&spirl::read(&first).unwrap());
    let forms = [
        bytes(u32::to_le_bytes),
        bytes(u32::to_be_bytes),
        spirl::disassemble(&first).unwrap().into_bytes(),
        format!("\u{feff}{printed}")
            .replace('\n', "\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        spirl::disassemble(&first).unwrap().replace('\n', "\r").into_bytes(),
        printed.into_bytes(),
    ];
    let compiled = forms.map(|form| compile(&mut load(&form).unwrap(), &Options::new()).unwrap());
    assert!(compiled.iter().all(|words| *words == compiled[0]));
    validate(&compiled[0], "vulkan1.2");
}

#[test]
fn a_module_gets_the_version_of_its_target() {
    let newer = Options::new().target_env(Env::VULKAN_1_3);
    assert_eq!(words(&newer)[1], spv::Version::V1_6.0);
    assert_eq!(words(&newer.clone().target_env(None)), words(&newer));
    let inputs =
        [Input::Binary(words(&newer)), Input::Assembly(assembly(&newer)), Input::Ir(text::print(&kernel()))];
    for input in inputs {
        for env in [Env::VULKAN_1_3, Env::VULKAN_1_1] {
            let mut module = input.to_module(Some(env)).unwrap();
            assert_eq!((module.env, module.version()), (env, env.version()));
            validate(&compile(&mut module, &Options::new()).unwrap(), env.name());
        }
    }
}

#[test]
fn options_reach_the_words() {
    assert!(assembly(&Options::new()).contains("OpName"));
    assert!(!assembly(&Options::new().strip_debug(true)).contains("OpName"));
    let source = "spirl 1; capability Linkage; target spv1.3
        func @f(%x: f32) -> f32 [LinkageAttributes(\"f\", Export)] { %y = fmul %x, %x [fast]; return %y }";
    for strict in [false, true] {
        let words = compile(&mut text::parse(source).unwrap(), &Options::new().strict_float(strict)).unwrap();
        assert_eq!(spirl::disassemble(&words).unwrap().contains("NoContraction"), strict);
    }
    assert!(!assembly(&Options::new().passes(Pipeline::parse("strip-debug").unwrap())).contains("OpName"));
}

#[test]
fn a_module_that_was_broken_by_hand_is_refused() {
    let mut module = kernel();
    let func = module.funcs()[0];
    let first = module[func].ops().next().unwrap();
    module[func].erase(first);
    let error = compile(&mut module, &Options::new()).unwrap_err();
    assert_eq!(error.message(), "`extract` uses `%ids`, which nothing defines");
}

#[test]
fn an_invalid_instruction_of_assembly_is_blamed_at_its_line() {
    let source = assembly(&Options::new()).replace("OpUGreaterThanEqual", "OpFOrdEqual");
    let wrong = source.lines().position(|line| line.contains("OpFOrdEqual")).unwrap() as u32 + 1;
    let error = load(source.as_bytes()).err().unwrap();
    assert!(matches!(error.place(), Some(&Place::Text { line, .. }) if line == wrong), "{error}");
}

#[test]
fn sizes_that_are_too_large_or_only_claimed_cost_nothing() {
    let kind = |bytes: &[u8]| load(bytes).err().map(|error| error.kind());
    assert_eq!(kind(&vec![0; Input::MAX_BYTES + 1]), Some(ErrorKind::Limit));
    let mut claimed = words(&Options::new());
    claimed[3] = u32::MAX;
    assert_eq!(spirl::read(&claimed).err().map(|error| error.kind()), Some(ErrorKind::Limit));

    let source = "spirl 1; entry GLCompute @main
        type $Huge = array<array<f32, 0x7fffffff>, 0x7fffffff>
        var @out: ptr<Workgroup, f32>
        func @main() mode LocalSize(1, 1, 1) {
          %local: ptr<Function, $Huge> = variable null<$Huge>
          %whole = load %local
          %changed = insert 1.0, %whole, 7, 7
          %x = extract %changed, 7, 8
          store @out, %x
        }";
    assert!(
        compile(&mut text::parse(source).unwrap(), &Options::new().level(Level::Speed)).unwrap().len() < 200
    );
}

#[test]
fn modules_and_options_cross_threads() {
    let (mut module, options) = (kernel(), Options::new().level(Level::Speed));
    let elsewhere = std::thread::scope(|scope| scope.spawn(|| compile(&mut module, &options)).join());
    assert_eq!(elsewhere.unwrap().unwrap(), words(&options));
}

#[cfg(feature = "rspirv")]
#[test]
fn modules_convert_from_and_to_rspirv() {
    use rspirv::binary::Assemble;
    let mut theirs = spirl::rspirv::compile(&mut kernel(), &Options::new()).unwrap();
    assert_eq!(theirs.assemble()[5..], words(&Options::new())[5..]);
    let printed = text::print(&spirl::read(&words(&Options::new())).unwrap());
    assert_eq!(text::print(&spirl::rspirv::read(&theirs).unwrap()), printed);
    theirs.header = None;
    assert_eq!(spirl::rspirv::read(&theirs).unwrap().entry_points[0].name, "saxpy");
    theirs.types_global_values.clear();
    assert!(spirl::rspirv::read(&theirs).is_err());
}

#[test]
fn a_module_compiles_to_the_same_words_on_another_thread() {
    let (mut module, options) = (kernel(), Options::new().level(Level::Speed));
    let elsewhere = std::thread::scope(|scope| {
        let options = &options;
        scope.spawn(move || compile(&mut module, options)).join().unwrap()
    });
    assert_eq!(elsewhere, Ok(words(&options)));
}
