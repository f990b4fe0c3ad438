"""Proves the integer and boolean rules of the folding table with Z3: `prove_rules.py Z3 [TABLE]`.

A rule holds if, wherever its left side is defined and its tests pass, its right side is defined
and has the same bits. A term of constants that is undefined stops a rule from applying.
"""

import itertools
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

TABLE = Path("lower/src/sink/fold/rules/table.rs")
WIDTHS = (32, 64)
SECONDS = 30

# One for each way of asking the solver, to show that it can say no.
WRONG_RULES = (
    "shl(shl(x, #a), #b) => shl(x, iadd(#a, #b))",
    "udiv(udiv(x, #a), #b) => udiv(x, imul(#a, #b))",
    "uconvert(uconvert(x)) => x",
)

FLOAT_RULE = re.compile(r"f\w+\(|vector_times_scalar|dot|mix")
BOOLEAN_OPS = {
    "logical_and": "(and {0} {1})",
    "logical_or": "(or {0} {1})",
    "logical_not": "(not {0})",
    "logical_eq": "(= {0} {1})",
    "logical_ne": "(distinct {0} {1})",
}
COMPARISONS = {
    "ieq": "(= {0} {1})",
    "ine": "(distinct {0} {1})",
    **{sign + order: f"(bv{sign}{order} {{0}} {{1}})" for sign in "us" for order in ("lt", "le", "gt", "ge")},
}
INTEGER_OPS = {
    "iadd": "(bvadd {0} {1})",
    "isub": "(bvsub {0} {1})",
    "imul": "(bvmul {0} {1})",
    "snegate": "(bvneg {0})",
    "udiv": "(bvudiv {0} {1})",
    "umod": "(bvurem {0} {1})",
    "sdiv": "(bvsdiv {0} {1})",
    "srem": "(bvsrem {0} {1})",
    "smod": "(bvsmod {0} {1})",
    "sabs": "(ite (bvslt {0} ZERO) (bvneg {0}) {0})",
    "umin": "(ite (bvult {0} {1}) {0} {1})",
    "umax": "(ite (bvugt {0} {1}) {0} {1})",
    "smin": "(ite (bvslt {0} {1}) {0} {1})",
    "smax": "(ite (bvsgt {0} {1}) {0} {1})",
    "bitwise_and": "(bvand {0} {1})",
    "bitwise_or": "(bvor {0} {1})",
    "bitwise_xor": "(bvxor {0} {1})",
    "bitwise_not": "(bvnot {0})",
    "shl": "(bvshl {0} {1})",
    "ushr": "(bvlshr {0} {1})",
    "sshr": "(bvashr {0} {1})",
    "bit_count": "(count {0})",
    "bit_reverse": "(reverse {0})",
    "bitcast": "{0}",
}
# Reasoning on bits gets nowhere with two divisions, or a division and a product. Whole numbers then stand for words.
WHOLE_NUMBER_OPS = {
    "iadd": "(mod (+ {0} {1}) COUNT)",
    "isub": "(mod (- {0} {1}) COUNT)",
    "imul": "(mod (* {0} {1}) COUNT)",
    "udiv": "(div {0} {1})",
    "umod": "(mod {0} {1})",
    "ule": "(<= {0} {1})",
}
DOMAINS = {
    **dict.fromkeys(("udiv", "umod"), "(distinct {1} ZERO)"),
    **dict.fromkeys(
        ("sdiv", "srem", "smod"), "(and (distinct {1} ZERO) (not (and (= {0} LEAST) (= {1} (bvnot ZERO)))))"
    ),
    **dict.fromkeys(("shl", "ushr", "sshr"), "(bvult {1} WIDTH)"),
}


@dataclass
class Term:
    head: str
    operands: list["Term"]

    def is_constant(self) -> bool:
        return all(it.is_constant() for it in self.operands) if self.operands else not self.is_variable()

    def ops(self) -> list[str]:
        return (
            [self.head, *(op for operand in self.operands for op in operand.ops())] if self.operands else []
        )

    def is_variable(self) -> bool:
        return len(self.head) == 1 and self.head.isalpha()

    def is_boolean(self) -> bool:
        if self.head == "select":
            return any(it.is_boolean() for it in self.operands[1:])
        return self.head in (*BOOLEAN_OPS, *COMPARISONS, "true", "false", "c", "d")


def parse_terms(text: str) -> list[Term]:
    """The terms of a list such as `iadd(x, 1), y`."""
    open_terms = [Term("", [])]
    for word, opens, closes in re.findall(r"([#\w-]+)(\()?|(\))", text):
        if closes:
            open_terms.pop()
            continue
        open_terms[-1].operands.append(Term(word, []))
        if opens:
            open_terms.append(open_terms[-1].operands[-1])
    return open_terms[0].operands


@dataclass
class Query:
    """What the solver is told of one rule at one width."""

    width: int
    uses_bits: bool
    sorts: dict[str, str] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)
    claimed: list[str] = field(default_factory=list)

    def number(self, value: int) -> str:
        word = value % (1 << self.width)
        return f"(_ bv{word} {self.width})" if self.uses_bits else str(word)

    def spell(self, term: Term, domains: list[str]) -> str:
        """A term in SMT-LIB. Where its ops are defined is added to `domains`."""
        if not term.operands:
            return self.leaf(term)
        domains = self.given if term.is_constant() else domains
        operands = [self.spell(operand, domains) for operand in term.operands]
        if term.head in DOMAINS:
            domains.append(DOMAINS[term.head].format(*operands))
        forms = {"select": "(ite {0} {1} {2})", **BOOLEAN_OPS, **COMPARISONS, **INTEGER_OPS}
        return (forms if self.uses_bits else WHOLE_NUMBER_OPS)[term.head].format(*operands)

    def leaf(self, term: Term) -> str:
        if term.head in ("true", "false"):
            return term.head
        if term.head == "width":
            return "WIDTH"
        if re.fullmatch(r"-?\d+", term.head):
            return self.number(int(term.head))
        name = term.head.replace("#", "constant_")
        self.sorts[name] = "Bool" if term.is_boolean() else "Word"
        return name

    def definitions(self) -> list[str]:
        if not self.uses_bits:
            return ["(define-sort Word () Int)", f"(define-fun COUNT () Int {1 << self.width})"]
        bits = [f"((_ extract {bit} {bit}) v)" for bit in range(self.width)]
        widened = [f"((_ zero_extend {self.width - 1}) {bit})" for bit in bits]
        return [
            f"(define-sort Word () (_ BitVec {self.width}))",
            f"(define-fun count ((v Word)) Word (bvadd {' '.join(widened)}))",
            f"(define-fun reverse ((v Word)) Word (concat {' '.join(bits)}))",
        ]

    def text(self) -> str:
        numbers = {"ZERO": 0, "WIDTH": self.width, "LEAST": 1 << (self.width - 1)}
        ranges = [] if self.uses_bits else [f"(< (- 1) {name} COUNT)" for name in self.sorts]
        return "\n".join(
            [
                *self.definitions(),
                *(f"(define-fun {name} () Word {self.number(value)})" for name, value in numbers.items()),
                *(f"(declare-const {name} {sort})" for name, sort in self.sorts.items()),
                *(f"(assert {fact})" for fact in ranges + self.given),
                f"(assert (not (and true {' '.join(self.claimed)})))",
            ]
        )


def plain_queries(left: Term, right: Term, tests: list[Term], width: int) -> Iterator[str]:
    """One query, or one for each power of two where a rule asks for such a constant."""
    is_power = parse_terms("ieq(bit_count(#a), 1)")[0] in tests
    ops = [op for term in (left, right, *tests) for op in term.ops()]
    divides = len(ops) > 2 and {"udiv", "umod"} & set(ops) and WHOLE_NUMBER_OPS.keys() >= set(ops)
    for power in range(width if is_power else 1):
        query = Query(width, uses_bits=not divides)
        query.given += [query.spell(test, query.given) for test in tests]
        query.claimed.append(f"(= {query.spell(left, query.given)} {query.spell(right, query.claimed)})")
        if is_power:
            query.given.append(f"(= constant_a {query.number(2**power)})")
        yield query.text()


def conversion_queries(left: Term, right: Term, widens: bool) -> Iterator[str]:
    """One query for each three widths at which two conversions in a row, and the result, are well typed."""

    def convert(op: str, value: str, old: int, new: int) -> str:
        extend = "zero_extend" if op == "uconvert" else "sign_extend"
        return f"((_ {extend} {new - old}) {value})" if new > old else f"((_ extract {new - 1} 0) {value})"

    for first, middle, last in itertools.product((8, 16, 32, 64), repeat=3):
        if (
            middle not in (first, last)
            and (first < middle or not widens)
            and (first != last) == bool(right.operands)
        ):
            before = convert(left.head, convert(left.operands[0].head, "x", first, middle), middle, last)
            after = convert(right.head, "x", first, last) if right.operands else "x"
            yield f"(declare-const x (_ BitVec {first})) (assert (distinct {before} {after}))"


def queries(rule: str) -> list[str]:
    sides, _, conditions = rule.partition(" if ")
    (left, right), tests = parse_terms(sides.replace("=>", ",")), parse_terms(conditions)
    if left.head in ("uconvert", "sconvert"):
        return list(conversion_queries(left, right, parse_terms("widens(x)") == tests))
    return [query for width in WIDTHS for query in plain_queries(left, right, tests, width)]


def verdict(solver: str, rule: str) -> str:
    """`proved`, `WRONG` or `UNDECIDED`."""
    asked = queries(rule)
    script = "".join(f"(reset) {query} (check-sat)\n" for query in asked)
    command = [solver, "-in", f"-t:{SECONDS * 1000}"]
    answers = subprocess.run(
        command, input=script, capture_output=True, text=True, check=False
    ).stdout.split()
    if len(answers) != len(asked) or not asked:
        sys.exit(f"the solver does not understand `{rule}`: {' '.join(answers)[:200]}")
    return "WRONG" if "sat" in answers else "proved" if set(answers) == {"unsat"} else "UNDECIDED"


def main() -> None:
    solver, table = sys.argv[1], Path(sys.argv[2]) if len(sys.argv) > 2 else TABLE
    rules = [rule for rule in re.findall(r'"(.* => .*)"', table.read_text()) if not FLOAT_RULE.match(rule)]
    for rule in WRONG_RULES:
        if verdict(solver, rule) != "WRONG":
            sys.exit(f"the proof is broken: it does not refute `{rule}`")
    faults = [(found, rule) for rule in rules if (found := verdict(solver, rule)) != "proved"]
    for found, rule in faults:
        print(f"{found}: {rule}")
    print(f"{len(rules) - len(faults)} of {len(rules)} rules are proved")
    sys.exit(1 if faults or not rules else 0)


if __name__ == "__main__":
    main()
