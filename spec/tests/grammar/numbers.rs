use half::{bf16, f16};
use spirl_spec::grammar::NumberType;
use spirl_spec::spv::FPEncoding;

const fn int(width: u32, signed: bool) -> NumberType {
    NumberType::Int { width, signed }
}

const fn float(width: u32, encoding: Option<FPEncoding>) -> NumberType {
    NumberType::Float { width, encoding }
}

const F16: NumberType = float(16, None);
const F32: NumberType = float(32, None);
const F64: NumberType = float(64, None);
const BF16: NumberType = float(16, Some(FPEncoding::BFloat16KHR));
const E4M3: NumberType = float(8, Some(FPEncoding::Float8E4M3EXT));
const E5M2: NumberType = float(8, Some(FPEncoding::Float8E5M2EXT));
const E8M0: NumberType = float(8, Some(FPEncoding::Float8UnsignedE8M0EXT));
const MXINT8: NumberType = float(8, Some(FPEncoding::MXInt8EXT));
const E2M3: NumberType = float(6, Some(FPEncoding::Float6E2M3EXT));
const E3M2: NumberType = float(6, Some(FPEncoding::Float6E3M2EXT));
const E2M1: NumberType = float(4, Some(FPEncoding::Float4E2M1EXT));

fn scattered() -> impl Iterator<Item = u64> {
    (0..20_000u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The bits are those that `spirv-as` gives.
#[test]
fn text_gives_the_literals_of_spirv_tools() {
    for (ty, text, bits) in [
        (int(16, true), "-1", 0xffff_ffff),
        (int(16, true), "0xffff", 0xffff_ffff),
        (int(32, true), "-0x10", 0xffff_fff0),
        (int(32, false), "010", 8),
        (int(32, false), "+3", 3),
        (int(48, true), "-1", u64::MAX),
        (int(64, true), "-9223372036854775808", 1 << 63),
        (int(64, false), "18446744073709551615", u64::MAX),
        (F16, "0.3", 0x34cc),
        (F16, "-0.0", 0x8000),
        (F16, "1e-7", 1),
        (F16, "0x1.ffep0", 0x3fff),
        (F16, "0x1.8p+16", 0x7e00),
        (F16, "0x1p17", 0x7c00),
        (F32, "0.1", 0x3dcc_cccd),
        (F32, "1e-40", 0x0001_16c2),
        (F32, "1e-50", 0),
        (F32, "0x1.ffffffp0", 0x3fff_ffff),
        (F32, "0x1.8p-150", 0),
        (F32, "0x1p+128", 0x7f80_0000),
        (F64, "-0x1.8p+1024", 0xfff8 << 48),
        (F64, "0x1.00000000000000000000001p0", 0x3ff << 52),
        (BF16, "0.3", 0x3e99),
        (E4M3, "448", 0x7e),
        (E4M3, "0x1.ep8", 0x7f),
        (E5M2, "0.3", 0x34),
        (E8M0, "4", 0x81),
        (MXINT8, "-0.5", 0xe0),
        (E2M3, "7.5", 0x1f),
        (E3M2, "28", 0x1f),
        (E2M1, "-0.5", 9),
    ] {
        assert_eq!(ty.parse(text), Ok(bits), "{text} as {ty}");
    }
}

#[test]
fn text_out_of_range_or_malformed_is_refused() {
    for (ty, texts) in [
        (int(16, true), &["32768", "-32769", "0x10000"][..]),
        (
            int(32, false),
            &["-1", "4294967296", "1.0", "", "0x", "08", "--1", "+-1", "99999999999999999999999"],
        ),
        (int(128, false), &["5"]),
        (int(0, false), &["0"]),
        (F16, &["70000"]),
        (F32, &["1e40", "inf", "nan", "0x10", "0xp0", "1.0f", "--1", "0x1p99999999999"]),
        (float(8, None), &["1"]),
        (E4M3, &["480", "0x1p9"]),
        (E8M0, &["0", "-1", "0x1p128"]),
        (MXINT8, &["2"]),
    ] {
        for text in texts {
            assert!(ty.parse(text).is_err(), "{text} as {ty}");
        }
    }
}

#[test]
fn every_literal_is_spelled_so_that_it_parses_back() {
    let narrow = [F16, BF16, E4M3, E5M2, MXINT8, E2M3, E3M2, E2M1, int(8, true), int(8, false)];
    let narrow = narrow.into_iter().flat_map(|ty| (0..1 << ty.width()).map(move |bits| (ty, bits)));
    let wide = scattered()
        .flat_map(|bits| [(F32, bits >> 32), (F64, bits), (F64, bits >> 20), (int(64, true), bits)]);
    for (ty, bits) in narrow.chain(wide).chain((0..255).map(|bits| (E8M0, bits))) {
        let literal = ty.encode_bits(bits).unwrap();
        assert_eq!(ty.parse(&ty.spell(literal).unwrap()), Ok(literal), "{bits:#x} as {ty}");
    }
}

#[test]
fn a_literal_with_stray_high_bits_has_no_spelling() {
    assert_eq!([int(8, true).spell(0xff), F16.spell(0x1_0000), E8M0.spell(255)], [None, None, None]);
}

#[test]
fn floats_round_to_the_nearest() {
    let ties =
        (0..0x7bff).map(|bits| (f16::from_bits(bits).to_f32() + f16::from_bits(bits + 1).to_f32()) / 2.0);
    for value in
        scattered().map(|bits| f32::from_bits((bits >> 32) as u32)).chain(ties).filter(|it| it.is_finite())
    {
        let (half, brain) = (f16::from_f32(value), bf16::from_f32(value));
        assert_eq!(F16.encode_float(value.into()).ok(), half.is_finite().then_some(half.to_bits().into()));
        assert_eq!(BF16.encode_float(value.into()).ok(), brain.is_finite().then_some(brain.to_bits().into()));
    }
    for value in scattered().map(f64::from_bits).filter(|it| it.is_finite()) {
        let single = value as f32;
        assert_eq!(F32.encode_float(value).ok(), single.is_finite().then_some(single.to_bits().into()));
        assert_eq!(F64.encode_float(value), Ok(value.to_bits()));
    }
    assert_eq!([F16.encode_float(f64::NEG_INFINITY), F16.encode_float(f64::NAN)], [Ok(0xfc00), Ok(0x7e00)]);
    assert!(E4M3.encode_float(f64::INFINITY).is_err() && E2M1.encode_float(f64::NAN).is_err());
}

#[test]
fn halves_convert_as_a_library_converts_them() {
    use spirl_spec::grammar::{from_half, to_half};
    for bits in 0..=u16::MAX {
        let (ours, theirs) = (from_half(bits), f16::from_bits(bits).to_f64());
        assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{bits:#x}");
        let tie = ((ours + from_half(bits.wrapping_add(1))) / 2.0) as f32;
        for value in [ours as f32, tie, tie.next_up(), tie.next_down(), 65520.0, 1e-30] {
            let (ours, theirs) = (f16::from_bits(to_half(value.into())), f16::from_f32(value));
            assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{value}");
        }
    }
    // Just above a tie, by less than 32 bits can tell.
    assert_eq!(to_half(1.0 + 0.5f64.powi(11) + 0.5f64.powi(40)), 0x3c01);
}
