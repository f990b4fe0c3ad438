//! `printf` becomes Vulkan's debug printf, which takes only numbers of 32 and 64 bits.

use super::formula::Term;
use crate::support::{Expansion, Synth};
use spirl_ir::spv::Opcode;
use spirl_ir::{Context, Function, GlobalKind, OpData, OpKind, Type, Value};

const DEBUG_PRINTF: u32 = 1;

pub fn lower(s: &Synth, op: &OpData) -> Expansion {
    let text = |pointer: Option<&Value>| {
        let found = pointer.and_then(|&it| s.look(|func, cx| literal(func, cx, it)));
        found.map_or_else(|| s.refuse("its format, and each string that it prints, must be a literal"), Ok)
    };
    let mut given = op.operands.iter();
    let (old, mut new, mut numbers) = (text(given.next())?, String::new(), Vec::new());
    let mut rest = &old[..];
    while let Some((before, after)) = rest.split_once('%') {
        let Some(end) = after.find(|letter| !"-+ #.0123456789vhl".contains(letter)) else { break };
        let (style, letter) =
            (after[..end].split(['v', 'h', 'l']).next().unwrap_or(""), after[end..].chars().next());
        let letter = letter.expect("it was found");
        rest = &after[end + letter.len_utf8()..];
        new += before;
        match letter {
            '%' => new += "%%",
            's' if style.is_empty() => new += &text(given.next())?.replace('%', "%%"),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                let Some(value) = given.next().map(|&it| Term::new(s, it)).filter(|it| it.width() > 0) else {
                    return s.refuse("its format asks for a number that it is not given");
                };
                let lanes: Vec<_> = value.lanes().into_iter().map(|lane| printable(lane, letter)).collect();
                let long = if lanes[0].width() == 64 { "l" } else { "" };
                new += &vec![format!("%{style}{long}{letter}"); lanes.len()].join(",");
                numbers.extend(lanes.iter().map(|lane| lane.value));
            }
            _ => return s.refuse(&format!("Vulkan can't print `%{}{letter}`", &after[..end])),
        }
    }
    let head = s.cx(|cx| [cx.ext_set("NonSemantic.DebugPrintf"), cx.string(&(new + rest))]);
    s.op_with(OpKind::core(Opcode::ExtInst), Type::VOID, &[&head[..], &numbers].concat(), &[DEBUG_PRINTF]);
    Ok(Some(s.int(s.result_type(), 0)))
}

fn printable<'a, 's>(number: Term<'a, 's>, letter: char) -> Term<'a, 's> {
    // C passes a float as a double.
    let widened =
        number.s.maker(number.value).filter(|maker| maker.kind == OpKind::FConvert && number.width() == 64);
    match widened.map_or(number, |maker| number.with(maker.operands[0])) {
        number if number.width() >= 32 => number,
        number if number.is_float() => number.convert(OpKind::FConvert, Type::F32),
        number => {
            number.convert(if "di".contains(letter) { OpKind::SConvert } else { OpKind::UConvert }, Type::U32)
        }
    }
}

/// The string of the constant variable that `pointer` is the start of.
fn literal(func: &Function, cx: &Context, mut pointer: Value) -> Option<String> {
    while let Some(op) = func.def_op(func.resolve(pointer)).map(|op| &func[op]) {
        let stays = op.kind == OpKind::Bitcast || op.as_chain().is_some();
        (stays && op.operands[1..].iter().all(|&index| cx.as_bits(index) == Some(0))).then_some(())?;
        pointer = op.operands[0];
    }
    let &GlobalKind::Variable { initializer: Some(string) } = cx.global_kind(func.resolve(pointer))? else {
        return None;
    };
    let bytes = cx.global(string).kind.operands().iter().map(|&byte| cx.as_bits(byte).map(|bits| bits as u8));
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != Some(0)).collect::<Option<_>>()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
