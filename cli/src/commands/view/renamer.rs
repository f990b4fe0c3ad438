//! Keeps a symbol's spelling from one print of a module to the next.
//!
//! The printer numbers symbols afresh, so without this one dropped op would change every line below it. The
//! compiler says which value is which. That leaves the copies of one value, and types, labels and globals. Those
//! are matched by a diff: first by what they are made from and what uses them, then by less and less. A wrong
//! match among them only makes a change look larger. The text always means what the printer's does.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::listing::Listing;
use super::values::{Origin, Values};

/// Hashes that tell a symbol from others, the most telling first.
type Keys = [u64; 7];

#[derive(Default)]
pub struct Renamer {
    /// The symbols of the last text, in the order of their definitions.
    last: Vec<(Keys, String)>,
    /// The highest number that each stem has had, in any function.
    highest: HashMap<String, u64>,
    /// The first symbol of each family.
    firsts: HashMap<usize, String>,
}

impl Renamer {
    /// The text without its indentation, and with the symbols that the same things had in the last one.
    /// `origins` are those of the values that it defines, in order.
    pub fn rename(&mut self, printed: &str, origins: &[Origin], values: &mut Values) -> String {
        let listing = Listing::new(printed);
        let defined: Vec<_> = listing.lines.iter().flat_map(|line| line.defines.iter().copied()).collect();
        let mut origin_of = vec![None; listing.symbols.len()];
        let locals = defined.iter().filter(|&&symbol| listing.symbols[symbol].spelling.starts_with('%'));
        debug_assert_eq!(locals.clone().count(), origins.len());
        locals.zip(origins).for_each(|(&symbol, &origin)| origin_of[symbol] = Some(origin));

        let keys = keys(&listing, &origin_of);
        let old_keys: Vec<_> = self.last.iter().map(|(keys, _)| *keys).collect();
        let mut inherited = vec![None; listing.symbols.len()];
        for (old, new) in matches(&old_keys, &keys) {
            inherited[defined[new]] = Some(self.last[old].1.clone());
        }
        let spellings = self.spell(&listing, &inherited, &origin_of, values);

        self.last = keys.into_iter().zip(defined.iter().map(|&symbol| spellings[symbol].clone())).collect();
        let mut text = String::with_capacity(printed.len());
        for line in &listing.lines {
            line.respell(&mut text, |symbol| &spellings[symbol]);
            text.push('\n');
        }
        text
    }

    fn spell(
        &mut self,
        listing: &Listing,
        inherited: &[Option<String>],
        origins: &[Option<Origin>],
        values: &mut Values,
    ) -> Vec<String> {
        let functions = listing.lines.iter().filter(|line| line.text.starts_with("func "));
        let functions: Vec<_> = functions.filter_map(|line| line.defines.first().copied()).collect();
        // Functions get their symbols before their values do, and what is inherited is taken before what is new.
        let mut order: Vec<_> = (0..listing.symbols.len()).collect();
        order.sort_by_key(|&at| (listing.symbols[at].scope > 0, inherited[at].is_none()));
        let (mut spellings, mut taken) = (vec![String::new(); order.len()], HashSet::new());
        for at in order {
            let (symbol, family) = (&listing.symbols[at], origins[at].map(|origin| origin.family));
            let (stem, number) = split(symbol.spelling);
            let mut take = |spelling: &String| {
                let function = || &spellings[functions[symbol.scope - 1]];
                !taken.contains(&(symbol.scope, spelling.clone()))
                    && family.is_none_or(|family| values.claim(function(), spelling, family))
                    && taken.insert((symbol.scope, spelling.clone()))
            };
            // An inlined value keeps its symbol where that is free, and so does a name. A number would pass for
            // the thing that had it.
            let original =
                family.and_then(|family| self.firsts.get(&family)).filter(|it| split(it).0 == stem);
            let own = (self.last.is_empty() || number.is_none()).then(|| symbol.spelling.to_owned());
            let highest = self.highest.entry(stem.to_owned()).or_default();
            let fresh = ((*highest).max(1) + 1..)
                .map(|it| format!("{stem}{}{it}", if is_numbered(stem) { "" } else { "#" }));
            let mut choices = inherited[at].iter().chain(original).cloned().chain(own).chain(fresh);
            let spelling = choices.find(&mut take).expect("numbers don't end");
            *highest = split(&spelling).1.unwrap_or(1).max(*highest);
            family
                .into_iter()
                .for_each(|family| _ = self.firsts.entry(family).or_insert_with(|| spelling.clone()));
            spellings[at] = spelling;
        }
        spellings
    }
}

/// Whether the printer puts a number straight after this stem, as in `%7` and `^loop2`, and not as in `%x#2`.
fn is_numbered(stem: &str) -> bool {
    stem.len() == 1 || stem.starts_with('^')
}

/// What of a symbol comes from the module, and the number that the printer has added.
fn split(symbol: &str) -> (&str, Option<u64>) {
    let head = symbol.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match head.strip_suffix('#').or(Some(head).filter(|head| is_numbered(head))) {
        Some(stem) => (stem, symbol[head.len()..].parse().ok()),
        None => (symbol, None),
    }
}

fn hash(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

/// The keys of each symbol that is defined. None depends on the printer's numbers, and all on the stem and the origin.
fn keys(listing: &Listing, origins: &[Option<Origin>]) -> Vec<Keys> {
    let stem = |symbol: usize| split(listing.symbols[symbol].spelling).0;
    let (mut alone, mut ops, mut uses) = (Vec::new(), Vec::new(), vec![0; listing.symbols.len()]);
    for line in &listing.lines {
        let mut text = String::new();
        line.respell(&mut text, stem);
        let op = text.split_once(" = ").filter(|_| text.starts_with('%')).map_or(&*text, |(_, op)| op);
        let mentioned: Vec<_> = line.mentions.iter().map(|&(_, symbol)| origins[symbol]).collect();
        let (op, own) = (op.split(' ').next(), hash((&text, mentioned)));
        let own_line = Some(alone.len());
        // What a jump carries changes along with its target's values, so it can't tell those apart.
        if !matches!(op, Some("exit" | "continue" | "repeat")) {
            let used = line.mentions.iter().filter(|(_, it)| listing.symbols[*it].defining_line != own_line);
            used.for_each(|&(_, symbol)| uses[symbol] = hash((uses[symbol], own)));
        }
        ops.push(hash(op));
        alone.push(own);
    }
    // A line's key, with those of the lines that define its operands.
    let deepen = |keys: &[u64]| -> Vec<u64> {
        let add = |all, &(_, symbol): &(_, usize)| {
            hash((all, listing.symbols[symbol].defining_line.map(|line| keys[line])))
        };
        listing.lines.iter().zip(keys).map(|(line, &own)| line.mentions.iter().fold(own, add)).collect()
    };
    let near = deepen(&alone);
    let far = deepen(&near);

    let mut all = Vec::new();
    for (at, line) in listing.lines.iter().enumerate() {
        for (place, &symbol) in line.defines.iter().enumerate() {
            let [far, near, alone] = [far[at], near[at], alone[at]].map(|key| hash((key, place)));
            let (op, uses) = (ops[at], uses[symbol]);
            // A value is known by its origin alone, wherever it has moved to.
            let anywhere = if origins[symbol].is_some() { 0 } else { near };
            let keys = [hash((far, uses)), far, near, hash((op, uses)), alone, op, anywhere];
            all.push(keys.map(|key| hash((key, stem(symbol), origins[symbol]))));
        }
    }
    all
}

/// Pairs of an old and a new definition that are likely the same.
fn matches(old: &[Keys], new: &[Keys]) -> Vec<(usize, usize)> {
    let (mut pairs, mut gaps) = (Vec::new(), vec![(0..old.len(), 0..new.len())]);
    let anywhere = Keys::default().len() - 1;
    for level in 0..anywhere {
        for (before, after) in std::mem::take(&mut gaps) {
            let mut input = InternedInput::default();
            input.update_before(old[before.clone()].iter().map(|keys| keys[level]));
            input.update_after(new[after.clone()].iter().map(|keys| keys[level]));
            let diff = Diff::compute(Algorithm::Myers, &input);
            let kept = before.clone().filter(|at| !diff.is_removed((at - before.start) as u32));
            pairs.extend(kept.zip(after.clone().filter(|at| !diff.is_added((at - after.start) as u32))));
            let from = |start, range: Range<u32>| start + range.start as usize..start + range.end as usize;
            gaps.extend(diff.hunks().map(|it| (from(before.start, it.before), from(after.start, it.after))));
        }
    }
    // What has moved is in two gaps.
    let (before, after): (Vec<_>, Vec<_>) = gaps.into_iter().unzip();
    let mut gone = HashMap::<_, VecDeque<_>>::new();
    before.into_iter().flatten().for_each(|at| gone.entry(old[at][anywhere]).or_default().push_back(at));
    let moved = |at: usize| Some((gone.get_mut(&new[at][anywhere])?.pop_front()?, at));
    pairs.extend(after.into_iter().flatten().filter_map(moved));
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second of two bodies of a function, renamed. Each comes with the families of its values.
    fn second(first: (&str, &[usize]), second: (&str, &[usize])) -> String {
        let (mut renamer, mut values) = (Renamer::default(), Values::default());
        let [same, renamed] = [first, second].map(|(body, families)| {
            let origins: Vec<_> = families.iter().map(|&family| Origin { function: 0, family }).collect();
            renamer.rename(&format!("func @f()\n{body}"), &origins, &mut values).replace("func @f()\n", "")
        });
        assert_eq!(same, first.0);
        renamed
    }

    #[test]
    fn what_stays_keeps_its_number_and_what_is_new_gets_an_unused_one() {
        let first = "%0: u32 = load @a\n%1: u32 = load @b\n%2: u32 = imul %1, 2\nstore @a, %2\n";
        let printed = "%0: u32 = load @b\n%1: u32 = shl %0, 1\nstore @a, %1\n";
        let expected = "%1: u32 = load @b\n%3: u32 = shl %1, 1\nstore @a, %3\n";
        assert_eq!(second((first, &[0, 1, 2]), (printed, &[1, 3])), expected);
    }

    #[test]
    fn only_the_compiler_tells_lookalikes_apart() {
        let (first, printed) = ("%0: u32 = load @a\n%1: u32 = load @a\n", "%0: u32 = load @a\n");
        for (family, symbol) in [(0, "%0"), (1, "%1"), (2, "%2")] {
            assert_eq!(second((first, &[0, 1]), (printed, &[family])), printed.replace("%0", symbol));
        }
    }

    #[test]
    fn copies_of_one_value_are_told_apart_by_their_operands() {
        let first = "%0: P = at @s, 0\n%1: P = at @s, 1\n%2: u32 = load %0\n%3: u32 = load %1\n";
        let printed = "%0: P = at @s, 0\n%1: P = at @s, 1\n%2: u32 = load %1\n";
        let expected = first.replace("%2: u32 = load %0\n", "");
        assert_eq!(second((first, &[0, 0, 1, 1]), (printed, &[0, 0, 1])), expected);
    }

    #[test]
    fn what_moves_or_changes_its_op_keeps_its_symbol() {
        let first = "loop ^loop2 (%i: u32 = 0) {\n%0: u32 = iadd %i, 1\n%1: u32 = imul @n, 4\n}\n";
        let printed = "%0: u32 = shl @n, 2\nloop ^loop1 (%i: u32 = 0) {\n%1: u32 = iadd %i, 1\n}\n";
        let expected = "%1: u32 = shl @n, 2\nloop ^loop2 (%i: u32 = 0) {\n%0: u32 = iadd %i, 1\n}\n";
        assert_eq!(second((first, &[0, 1, 2]), (printed, &[2, 0, 1])), expected);
    }

    #[test]
    fn names_keep_their_suffixes_and_strings_are_left_alone() {
        let last = r##"%"a\"%0"#2: u32 = log "%0 \\", %x#2"##;
        let first = format!("%x: u32 = not 1\n%x#2: u32 = neg 2\n%\"a\\\"%0\": u32 = abs 3\n{last}\n");
        let printed = format!("%x: u32 = neg 2\n{}\n", last.replace("#2", ""));
        assert_eq!(
            second((&first, &[0, 1, 2, 3]), (&printed, &[1, 3])),
            format!("%x#2: u32 = neg 2\n{last}\n")
        );
    }
}
