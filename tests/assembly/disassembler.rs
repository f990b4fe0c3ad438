use spirl::spv::MAGIC;
use spirl::{Assembler, Disassembler, ErrorKind, Place, assemble, disassemble};

use crate::SAMPLE;

fn module(body: &[u32]) -> Vec<u32> {
    [&[MAGIC, 0x0001_0000, 0, 100, 0], body].concat()
}

#[test]
fn the_sample_comes_back_letter_for_letter() {
    assert_eq!(disassemble(&assemble(SAMPLE).unwrap()).unwrap(), SAMPLE.replace("\r\n", "\n"));
}

#[test]
fn no_two_ids_share_a_name() {
    let text = r#"OpName %1 "x" OpName %2 "x_0" OpName %3 "x" OpName %4 "6" OpName %5 "" OpName %1 "late"
                  %7 = OpTypeFunction %1 %2 %3 %4 %5 %6"#;
    let text = disassemble(&Assembler::new().preserve_numeric_ids(true).assemble(text).unwrap()).unwrap();
    assert!(text.ends_with("%7 = OpTypeFunction %x %x_0 %x_1 %_6 %_ %6\n"), "{text}");
}

#[test]
fn names_of_nested_types_stay_short() {
    let text: String = (1..3000).map(|n| format!("%t{n} = OpTypePointer Function %t{}\n", n - 1)).collect();
    let words = assemble(&text).unwrap();
    let text = disassemble(&words).unwrap();
    assert!(text.lines().all(|line| line.len() < 2200));
    assert_eq!(assemble(&text).unwrap(), words);
}

#[test]
fn words_without_a_spelling_are_printed_raw() {
    for line in [
        "OpName %9 !0xff",
        "OpName %9 !0x1000061",
        "OpDecorate %9 LinkageAttributes !0xff !0x1",
        "OpEntryPoint Vertex %9 !0xff %9",
        "%9 = OpConstant %1 !0xff",
        "%9 = OpConstant %2 !0x1 !0x2 !0x3 !0x4",
        "%9 = OpSpecConstantOp %1 !0x3e %9 %9",
    ] {
        let text = format!("%1 = OpTypeInt 8 1\n%2 = OpTypeInt 128 0\n{line}");
        let words = Assembler::new().preserve_numeric_ids(true).assemble(&text).unwrap();
        assert_eq!(crate::lines(&words)[2], line);
    }
}

#[test]
fn an_error_has_the_offset_and_the_instruction() {
    #[rustfmt::skip]
    let cases: [(&[u32], _, _); 10] = [
        (&[0], Some("OpNop"), "a word count of 0"),
        (&[9 << 16 | 61, 1], Some("OpLoad"), "a word count of 9, but the module ends after 2"),
        (&[1 << 16 | 9999], None, "9999 is not a known opcode"),
        (&[3 << 16 | 61, 1, 2], Some("OpLoad"), "OpLoad expects an id for `Pointer`, found the end"),
        (&[2 << 16 | 253, 1], Some("OpReturn"), "OpReturn has 2 words, but its operands end after 1"),
        (&[2 << 16 | 249, 0], Some("OpBranch"), "`Target Label` of OpBranch: an id can't be 0"),
        (&[3 << 16 | 14, 0, 99_999], Some("OpMemoryModel"), "99999 is not a known MemoryModel"),
        (&[2 << 16 | 10, 0x6161_6161], Some("OpExtension"), "the string has no closing zero"),
        (&[4 << 16 | 43, 1, 2, 0], Some("OpConstant"), "ends inside an unsigned integer of 4294967295 bits"),
        (&[4 << 16 | 43, 7, 2, 0], Some("OpConstant"), "the result type is not an integer or float type"),
    ];
    for (words, instruction, expected) in cases {
        let error = disassemble(&module(&[&[4 << 16 | 21, 1, u32::MAX, 0], words].concat())).unwrap_err();
        assert_eq!(
            (error.kind(), error.place()),
            (ErrorKind::Binary, Some(&Place::Word { offset: 9, instruction }))
        );
        assert!(error.message().contains(expected), "{error}");
    }
    for header in [
        &[][..],
        &[1, 2, 3, 4, 5],
        &[MAGIC, 0x0001_0000],
        &[MAGIC, 7, 0, 1, 0],
        &[MAGIC, 0x0001_0000, 0, 1, 1],
    ] {
        assert_eq!(disassemble(header).unwrap_err().kind(), ErrorKind::Binary);
    }
}

#[test]
fn unknown_instructions_can_be_kept() {
    let words = module(&[2 << 16 | 19, 99, 3 << 16 | 9999, 99, 5]);
    let text = Disassembler::new().keep_unknown(true).word_offsets(true).disassemble(&words).unwrap();
    assert!(
        text.ends_with("%99 = OpTypeVoid ; word 5\n               OpUnknown(9999, 3) 99 5 ; word 7\n"),
        "{text}"
    );
    assert_eq!(Assembler::new().preserve_numeric_ids(true).assemble(&text).unwrap(), words);
}

#[test]
fn an_unknown_capability_or_decoration_is_printed_as_raw_words() {
    let text = "OpCapability !0x1e61
OpDecorate %void !0x1b59 !0x5 !0x6
OpDecorateId %void !0x1b5a %bool
%void = OpTypeVoid
%bool = OpTypeBool\n";
    let printed = Disassembler::new().header(false).indent(false).disassemble(&assemble(text).unwrap());
    assert_eq!(printed.unwrap(), text);
}

#[test]
fn colour_only_adds_escapes() {
    let words = assemble(SAMPLE).unwrap();
    let colored = Disassembler::new().color(true).disassemble(&words).unwrap();
    assert!(colored.contains("\x1b[34m%void\x1b[0m = OpTypeVoid"));
    let plain: String = colored.split('\x1b').skip(1).map(|part| part.split_once('m').unwrap().1).collect();
    assert_eq!(plain, disassemble(&words).unwrap());
}

#[test]
fn spirv_dis_prints_the_same_text() {
    let Some(mut tool) = spirl_testkit::recent_tool("spirv-dis") else { return };
    let words = assemble(SAMPLE).unwrap();
    tool.arg("-");
    let theirs = spirl_testkit::output_with_input(tool, &crate::bytes(&words)).stdout;
    assert_eq!(disassemble(&words).unwrap(), String::from_utf8(theirs).unwrap().replace("\r\n", "\n"));
}
