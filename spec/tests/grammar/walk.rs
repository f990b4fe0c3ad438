use spirl_spec::grammar::{self, OperandKind, OperandWalk, Quantifier, UnknownEnumerant};
use spirl_spec::spv::{Glsl, ImageOperands, MemoryAccess, Opcode};

fn after(opcode: Opcode, words: &[u32]) -> OperandWalk {
    let mut walk = OperandWalk::new(grammar::instruction(opcode).unwrap().operands);
    words.iter().for_each(|&word| walk.advance(word).unwrap());
    walk
}

fn next(walk: &OperandWalk) -> Option<(OperandKind, Quantifier)> {
    walk.peek().map(|operand| (operand.kind, operand.quantifier))
}

#[test]
fn a_mask_brings_parameters_from_its_lowest_bit_before_what_follows() {
    let mask = (MemoryAccess::MakePointerAvailable | MemoryAccess::Aligned).0;
    let next = |words: &[u32]| next(&after(Opcode::CopyMemory, words));
    assert_eq!(next(&[1, 2, mask]), Some((OperandKind::LiteralInteger, Quantifier::One)));
    assert_eq!(next(&[1, 2, mask, 4]), Some((OperandKind::IdScope, Quantifier::One)));
    assert_eq!(next(&[1, 2, mask, 4, 3]), Some((OperandKind::MemoryAccess, Quantifier::Optional)));
    assert_eq!(next(&[1, 2, mask, 4, 3, 0]), None);
}

#[test]
fn an_instruction_cant_end_inside_a_pair() {
    let complete = |words: &[u32]| after(Opcode::Switch, words).is_complete();
    assert_eq!([&[1][..], &[1, 2], &[1, 2, 0], &[1, 2, 0, 3]].map(complete), [false, true, false, true]);
    assert_eq!(next(&after(Opcode::Switch, &[1, 2])), Some((OperandKind::LiteralInteger, Quantifier::Any)));
    assert_eq!(next(&after(Opcode::Switch, &[1, 2, 0])), Some((OperandKind::IdRef, Quantifier::One)));
}

#[test]
fn an_inner_instruction_brings_its_operands() {
    let walk = after(Opcode::SpecConstantOp, &[Opcode::CompositeExtract.0.into(), 1]);
    assert_eq!(next(&walk), Some((OperandKind::LiteralInteger, Quantifier::Any)));

    let mut walk = after(Opcode::ExtInst, &[1, Glsl::FAbs.0]);
    walk.replace_rest(Glsl::FAbs.instruction().unwrap().operands);
    assert!(!walk.is_complete());
    walk.advance(2).unwrap();
    assert_eq!(walk.peek(), None);
}

#[test]
fn an_unknown_bit_is_named_and_queues_nothing() {
    let mut walk = after(Opcode::ImageFetch, &[1, 2]);
    let unknown = UnknownEnumerant { kind: OperandKind::ImageOperands, value: 1 << 30 };
    assert_eq!(walk.advance(ImageOperands::Lod.0 | 1 << 30), Err(unknown));
    assert_eq!(unknown.to_string(), "0x40000000 is not a known bit of ImageOperands");
    assert_eq!(walk.peek(), None);
}
