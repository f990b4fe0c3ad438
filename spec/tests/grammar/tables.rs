use rspirv::grammar as theirs;
use rspirv::spirv;
use spirl_spec::grammar::{self, Instruction, OperandKind, Quantifier, decode_string, encode_string};
use spirl_spec::spv::*;
use spirl_spec::{Api, Env, did_you_mean};

fn shape(ours: &Instruction) -> Vec<(String, Quantifier)> {
    ours.operands.iter().map(|operand| (operand.kind.name().to_owned(), operand.quantifier)).collect()
}

fn their_shape(operands: &[theirs::LogicalOperand]) -> Vec<(String, Quantifier)> {
    let convert = |operand: &theirs::LogicalOperand| {
        // rspirv wraps the kinds of an extended set: `Debuginfo(DebugInfoFlags)`.
        let kind = format!("{:?}", operand.kind);
        let quantifier = match operand.quantifier {
            theirs::OperandQuantifier::One => Quantifier::One,
            theirs::OperandQuantifier::ZeroOrOne => Quantifier::Optional,
            theirs::OperandQuantifier::ZeroOrMore => Quantifier::Any,
        };
        (kind.trim_end_matches(')').rsplit('(').next().unwrap().to_owned(), quantifier)
    };
    operands.iter().map(convert).collect()
}

#[test]
fn instructions_agree_with_rspirv() {
    let mut differing = Vec::new();
    for theirs in theirs::INSTRUCTION_TABLE.iter() {
        let ours = grammar::instruction_named(&format!("Op{}", theirs.opname)).expect(theirs.opname);
        assert_eq!(ours.number, theirs.opcode as u32);
        let results = [(ours.has_result_type, "IdResultType"), (ours.has_result, "IdResult")];
        let results =
            results.iter().filter(|(has, _)| *has).map(|&(_, kind)| (kind.to_owned(), Quantifier::One));
        let enables = |capability: &spirv::Capability| {
            ours.requires.capabilities.contains(&Capability(*capability as u32))
        };
        let agrees = results.chain(shape(ours)).eq(their_shape(theirs.operands))
            && theirs.capabilities.iter().all(enables)
            && theirs.capabilities.is_empty() == ours.requires.capabilities.is_empty()
            && theirs.extensions == ours.requires.extensions;
        if !agrees {
            differing.push(ours.name);
        }
    }
    assert_eq!(differing, crate::CORRECTED);
}

#[test]
fn extended_sets_agree_with_rspirv() {
    for (name, table) in [
        ("Arm.MotionEngine.100", &theirs::ARM_MOTION_ENGINE_100_INSTRUCTION_TABLE),
        ("DebugInfo", &theirs::DEBUGINFO_INSTRUCTION_TABLE),
        ("GLSL.std.450", &theirs::GLSL_STD_450_INSTRUCTION_TABLE),
        ("NonSemantic.ClspvReflection.5", &theirs::NONSEMANTIC_CLSPVREFLECTION_INSTRUCTION_TABLE),
        ("NonSemantic.DebugBreak", &theirs::NONSEMANTIC_DEBUGBREAK_INSTRUCTION_TABLE),
        ("NonSemantic.DebugPrintf", &theirs::NONSEMANTIC_DEBUGPRINTF_INSTRUCTION_TABLE),
        ("NonSemantic.Shader.DebugInfo.100", &theirs::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("NonSemantic.VkspReflection.4", &theirs::NONSEMANTIC_VKSPREFLECTION_INSTRUCTION_TABLE),
        ("OpenCL.DebugInfo.100", &theirs::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("OpenCL.std", &theirs::OPENCL_STD_100_INSTRUCTION_TABLE),
        ("SPV_AMD_gcn_shader", &theirs::SPV_AMD_GCN_SHADER_INSTRUCTION_TABLE),
        ("SPV_AMD_shader_ballot", &theirs::SPV_AMD_SHADER_BALLOT_INSTRUCTION_TABLE),
        (
            "SPV_AMD_shader_explicit_vertex_parameter",
            &theirs::SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER_INSTRUCTION_TABLE,
        ),
        ("SPV_AMD_shader_trinary_minmax", &theirs::SPV_AMD_SHADER_TRINARY_MINMAX_INSTRUCTION_TABLE),
        ("TOSA.001000.1", &theirs::TOSA_001000_1_INSTRUCTION_TABLE),
    ] {
        for theirs in table.iter() {
            let ours = grammar::ext_set(name).unwrap().instruction(theirs.opcode.into()).unwrap();
            assert_eq!(ours.name, theirs.opname);
            // A later version of a set may append optional operands.
            let shape = shape(ours);
            let (shared, added) = shape.split_at(theirs.operands.len());
            assert_eq!(shared, their_shape(theirs.operands), "{name} {}", ours.name);
            assert!(
                added.iter().all(|&(_, quantifier)| quantifier != Quantifier::One),
                "{name} {}",
                ours.name
            );
        }
    }
}

#[test]
fn enumerants_agree_with_rspirv() {
    let mut compared = 0;
    macro_rules! compare {
        ($($kind:ident)*) => {$(
            for theirs in (0..8192).filter_map(spirv::$kind::from_u32) {
                let (name, operand) = (format!("{theirs:?}"), rspirv::dr::Operand::from(theirs));
                let ours = $kind(theirs as u32).enumerant().expect(&name);
                assert_eq!($kind::from_name(&name), Some($kind(ours.value)));
                let kinds: Vec<_> = their_shape(&operand.additional_operands()).into_iter().map(|(kind, _)| kind).collect();
                assert_eq!(ours.parameters.iter().map(|it| it.kind.name()).collect::<Vec<_>>(), kinds, "{name}");
                for capability in operand.required_capabilities() {
                    assert!(ours.requires.capabilities.contains(&Capability(capability as u32)), "{name}");
                }
                compared += 1;
            }
        )*};
    }
    compare!(BuiltIn Capability Decoration ExecutionMode ExecutionModel GroupOperation ImageFormat Scope StorageClass);
    assert!(compared > 700);
}

#[test]
fn every_entry_is_found_by_its_number_and_by_each_name() {
    for entry in grammar::instructions() {
        assert_eq!(grammar::instruction(entry.opcode()), Some(entry));
        for name in entry.aliases.iter().chain([&entry.name]) {
            assert_eq!(grammar::instruction_named(name), Some(entry));
        }
    }
    let known = (0..=u16::MAX).filter_map(|opcode| grammar::instruction(Opcode(opcode)));
    assert_eq!(known.count(), grammar::instructions().len());
    let of_sets = grammar::ext_sets().iter().flat_map(|set| set.operand_kinds().iter().copied());
    for kind in OperandKind::all().chain(of_sets) {
        for entry in kind.enumerants() {
            assert_eq!(kind.enumerant(entry.value), Some(entry));
            for name in entry.aliases.iter().chain([&entry.name]) {
                assert_eq!(kind.enumerant_named(name), Some(entry));
            }
        }
    }
}

#[test]
fn requirements_have_versions() {
    let requires = |opcode| grammar::instruction(opcode).unwrap().requires;
    assert_eq!(requires(Opcode::CopyLogical).version, Some(Version::V1_4));
    assert_eq!(requires(Opcode::BitcastExtractEXT).version, None);
    assert_eq!(Decoration::BufferBlock.enumerant().unwrap().requires.last_version, Some(Version::V1_3));
}

#[test]
fn only_non_semantic_sets_take_a_version() {
    assert_eq!(grammar::ext_set("NonSemantic.Shader.DebugInfo.102").unwrap().name(), ShaderDebug::SET);
    for name in
        ["GLSL.std.450.1", "GLSL.std.45", "NonSemantic.Shader.DebugInfo.", "NonSemantic.Shader.DebugInfoX"]
    {
        assert_eq!(grammar::ext_set(name), None);
    }
}

#[test]
fn values_print_and_parse_by_name() {
    assert_eq!(
        format!("{} {:?} {} {}", Opcode::IAdd, Dim::Dim2D, StorageClass(999), Glsl::FAbs),
        "OpIAdd 2D 999 FAbs"
    );
    assert_eq!(MemoryAccess(0x8000_0003).to_string(), "Volatile|Aligned|0x80000000");
    assert_eq!(
        MemoryAccess::from_name("Aligned|Volatile"),
        Some(MemoryAccess::Volatile | MemoryAccess::Aligned)
    );
    assert_eq!(StorageClass::from_name("Input|Output"), None);
    assert_eq!(Opcode::from_name("SDotKHR"), Some(Opcode::SDot));
    assert_eq!((Version::V1_3.0, Version::V1_3.to_string()), (0x0001_0300, "1.3".into()));
}

#[test]
fn strings_end_in_a_zero_byte() {
    for (text, expected) in
        [("", &[0][..]), ("abc", &[0x63_6261]), ("abcd", &[0x6463_6261, 0]), ("é", &[0xa9c3])]
    {
        let mut words = Vec::new();
        encode_string(text, &mut words);
        assert_eq!(words, expected);
        words.push(7);
        assert_eq!(decode_string(&words), Some((text.to_owned(), expected.len())));
    }
    assert_eq!(decode_string(&[0x6463_6261]), None);
    assert_eq!(decode_string(&[0xff]), Some(("\u{fffd}".to_owned(), 1)));
}

#[test]
fn environments_have_the_names_of_spirv_tools() {
    let env: Env = "vulkan1.1spv1.4".parse().unwrap();
    assert_eq!((env.api(), env.api_version(), env.version()), (Api::Vulkan, (1, 1), Version::V1_4));
    assert_eq!("vulcan1.2".parse::<Env>().unwrap_err().help(), Some("did you mean `vulkan1.2`?"));
    assert_eq!(Env::universal(Version::V1_2), Some(Env::SPV_1_2));
}

#[test]
fn only_near_names_are_suggested() {
    let near = |word| did_you_mean(word, ["Function", "Private", "x"]);
    assert_eq!(
        [near("fucntion"), near("Privat"), near("Public"), near("y")],
        [Some("Function"), Some("Private"), None, None]
    );
}
