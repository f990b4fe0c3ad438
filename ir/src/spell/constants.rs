//! Spells constants so that they read back with the very same bits.

use super::Speller;
use crate::grammar::NumberType;
use crate::{GlobalKind, Type, TypeKind, Value};

impl Speller<'_> {
    /// What a constant, string, set or type is. Other values are known only by their names.
    pub fn constant(&mut self, value: Value) -> &mut Self {
        let global = self.cx.global(value);
        match &global.kind {
            &GlobalKind::Scalar(bits) => self.scalar(global.ty, bits),
            GlobalKind::Composite(parts) => self.composite(global.ty, parts),
            GlobalKind::Null => self.text("null<").ty(global.ty).text(">"),
            GlobalKind::Undef => self.text("undef<").ty(global.ty).text(">"),
            &GlobalKind::Type(ty) => self.ty(ty),
            GlobalKind::String(text) => self.quoted(text),
            GlobalKind::ExtSet(name) => self.text("set(").quoted(name).text(")"),
            _ => self.text("@?"),
        }
    }

    fn composite(&mut self, ty: Type, parts: &[Value]) -> &mut Self {
        let cx = self.cx;
        self.ty(ty).text("(").list(parts.iter().zip(0..), |this, (&part, index)| {
            match cx.as_bits(part).map(|bits| (bits, cx.global(part))) {
                Some((bits, global))
                    if !global.is_declared() && cx.part_type(ty, index) == Some(global.ty) =>
                {
                    this.digits(global.ty, bits)
                }
                _ => this.value(part),
            };
        });
        self.text(")")
    }

    /// A scalar where nothing else gives its type.
    pub fn scalar(&mut self, ty: Type, bits: u64) -> &mut Self {
        let is_plain = match *self.cx.type_kind(ty) {
            TypeKind::Bool | TypeKind::Int { .. } => true,
            TypeKind::Float { width } => float_value(width, bits).is_finite(),
            _ => false,
        };
        if !is_plain {
            return self.ty(ty).text("(").digits(ty, bits).text(")");
        }
        self.digits(ty, bits);
        let is_default =
            matches!(ty, Type::BOOL | Type::U32 | Type::F32) || ty == Type::I32 && (bits as i32) < 0;
        if is_default { self } else { self.ty(ty) }
    }

    /// A scalar whose type the reader knows.
    pub fn digits(&mut self, ty: Type, bits: u64) -> &mut Self {
        match *self.cx.type_kind(ty) {
            TypeKind::Bool => self.show(bits != 0),
            TypeKind::Int { width: width @ 1..=64, signed: true } => {
                self.show(((bits << (64 - width)) as i64) >> (64 - width))
            }
            // Large numbers that aren't round are mostly masks.
            TypeKind::Int { .. } if bits <= 1 << 16 || bits.is_multiple_of(1000) => self.show(bits),
            TypeKind::Float { width } => self.float(width, bits),
            _ => self.show(format_args!("{bits:#x}")),
        }
    }

    fn float(&mut self, width: u32, bits: u64) -> &mut Self {
        let value = float_value(width, bits);
        let encode = |value| NumberType::Float { width, encoding: None }.encode_float(value).ok();
        if value.is_nan() {
            let is_plain = encode(f64::NAN) == Some(bits);
            return if is_plain { self.text("nan") } else { self.show(format_args!("{bits:#x}")) };
        }
        match width {
            16 => {
                let rounded = (0..5).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
                let shortest = rounded.into_iter().find(|&short| encode(short) == Some(bits));
                self.show(format_args!("{:?}", shortest.filter(|_| value.fract() != 0.0).unwrap_or(value)))
            }
            32 => self.show(format_args!("{:?}", value as f32)),
            _ => self.show(format_args!("{value:?}")),
        }
    }
}

fn float_value(width: u32, bits: u64) -> f64 {
    match width {
        16 => crate::grammar::from_half(bits as u16),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
