//! Replaces results and parameters of structured ops by any number of others.

use spirl_builder::rewrite::Cursor;
use spirl_ir::{Context, Function, Op, Operands, Port, Value};

/// The ports of a structured op: the start of each body, and its end.
pub(super) fn ports_of(func: &Function, op: Op) -> impl Iterator<Item = Port> {
    let starts = func[op].bodies().iter().map(|&body| Port::Params(func[body].entry()));
    starts.chain(func[op].kind.is_structured().then_some(Port::Results(op)))
}

/// Puts the detached values that `parts` gives for a port's value in its place.
///
/// `split` is called before each op that sends to such a value, with the value and what is sent, and
/// gives what to send to its parts. The old values are left detached.
pub(super) fn reshape<'p>(
    func: &mut Function,
    cx: &mut Context,
    parts: impl Fn(Value) -> Option<&'p [Value]>,
    mut split: impl FnMut(&mut Cursor, Value, Value) -> Operands,
) {
    let controls: Vec<Op> = func.ops().filter(|&op| func[op].kind.is_control()).collect();
    for &op in &controls {
        let sends: Vec<_> = func.sends(op).collect();
        let Some((_, first)) = sends.first() else { continue };
        let mut operands = Operands::from_slice(&func[op].operands[..first.start]);
        for (port, range) in sends {
            for (position, index) in range.enumerate() {
                let (joined, sent) = (func.port_values(port)[position], func[op].operands[index]);
                match parts(joined) {
                    Some(_) => operands.extend(split(&mut Cursor::before(func, cx, op), joined, sent)),
                    None => operands.push(sent),
                }
            }
        }
        func[op].operands = operands;
    }
    let ports: Vec<Port> = controls.iter().flat_map(|&op| ports_of(func, op)).collect();
    for port in ports {
        for value in func.take_port_values(port) {
            parts(value).unwrap_or(&[value]).iter().for_each(|&part| func.attach_to_port(port, part));
        }
    }
}
