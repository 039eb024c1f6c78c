//! Expressions: read with GNU's precedences, folded where they can be, and evaluated once symbols have their places.

use smallvec::SmallVec;

use super::Assembler;
use super::cursor::{Cursor, shown};
use super::sections::Position;
use super::symbols::{Meaning, SymbolId};
use crate::error::{Error, Result};
use crate::target::Operator;

/// How deep an expression may be, with those of the symbols in it.
const MAX_DEPTH: u32 = 200;
/// How many steps its evaluation may take.
const MAX_STEPS: u32 = 10_000;

/// Each spelling, before those that it starts with, and how tightly it binds.
const OPERATORS: [(&str, Operator, u8); 19] = [
    ("||", Operator::Either, 1),
    ("&&", Operator::Both, 2),
    ("<<", Operator::ShiftLeft, 6),
    (">>", Operator::ShiftRightLogical, 6),
    ("==", Operator::Equal, 3),
    ("!=", Operator::Unequal, 3),
    ("<>", Operator::Unequal, 3),
    ("<=", Operator::AtMost, 3),
    (">=", Operator::AtLeast, 3),
    ("<", Operator::Less, 3),
    (">", Operator::Greater, 3),
    ("+", Operator::Add, 4),
    ("-", Operator::Subtract, 4),
    ("|", Operator::Or, 5),
    ("&", Operator::And, 5),
    ("^", Operator::Xor, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expression {
    Constant(i64),
    Node(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Symbol(SymbolId),
    Apply(Operator, Expression, Expression),
}

/// An expression, and the relocation operator in it, by its first place in the target's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operated {
    pub expression: Expression,
    pub operator: Option<usize>,
}

/// `plus - minus + constant`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub constant: i64,
}

impl Value {
    pub fn as_constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.constant)
    }
}

/// A constant, and symbols that are each added, or subtracted if `true`.
#[derive(Default)]
struct Sum(i64, SmallVec<[(SymbolId, bool); 2]>);

struct Parser<'a, 'b, 'c> {
    assembler: &'a mut Assembler<'b>,
    cursor: Cursor<'c>,
    /// `None` if there may be no operator.
    operator: Option<Option<usize>>,
    /// Whether a number with a point stands for the bits of a double.
    takes_real: bool,
}

fn too_complex() -> Error {
    Error::invalid("this expression is too deep, or is defined by itself")
}

/// As [`Operator::apply`], but that a comparison which holds gives all ones.
fn compute(operator: Operator, a: i64, b: i64) -> Result<i64> {
    use Operator::*;
    match operator {
        Divide | Remainder if b == 0 => Err(Error::invalid("this divides by zero")),
        ShiftLeft | ShiftRightLogical if b as u64 >= 64 => Ok(0),
        Equal | Unequal | Less | AtMost | Greater | AtLeast => Ok(-operator.apply(a, b)),
        _ => Ok(operator.apply(a, b)),
    }
}

impl Parser<'_, '_, '_> {
    fn binary(&mut self, tighter_than: u8, depth: u32) -> Result<Expression> {
        let mut left = self.unary(depth)?;
        loop {
            let mut after = self.cursor;
            let next = OPERATORS.iter().find(|operator| after.eat(operator.0));
            let Some(&(_, operator, binding)) = next.filter(|operator| operator.2 > tighter_than) else {
                return Ok(left);
            };
            self.cursor = after;
            let right = self.binary(binding, depth + 1)?;
            left = self.assembler.apply(operator, left, right)?;
        }
    }

    fn unary(&mut self, depth: u32) -> Result<Expression> {
        if depth > MAX_DEPTH {
            return Err(too_complex());
        }
        let signs =
            [("-", Operator::Subtract, 0), ("+", Operator::Add, 0), ("~", Operator::Xor, -1), ("!", Operator::Not, 0)];
        if let Some((_, operator, left)) = signs.into_iter().find(|sign| self.cursor.eat(sign.0)) {
            let operand = self.unary(depth + 1)?;
            let left = if operator == Operator::Not { operand } else { Expression::Constant(left) };
            return self.assembler.apply(operator, left, operand);
        }
        let operators = if self.operator == Some(None) { self.assembler.machine.syntax.operators } else { &[] };
        if let Some(index) = operators.iter().position(|entry| !entry.0.is_empty() && self.cursor.eat(entry.0)) {
            self.operator = Some(Some(index));
            let inner = self.binary(0, depth + 1)?;
            return self.cursor.expect(operators[index].1).map(|()| inner);
        }
        let primary = self.primary(depth)?;
        if self.operator == Some(None) {
            self.operator =
                Some(operators.iter().position(|entry| entry.0.is_empty() && self.cursor.eat_word(entry.1)));
        }
        Ok(primary)
    }

    fn primary(&mut self, depth: u32) -> Result<Expression> {
        let cursor = &mut self.cursor;
        if cursor.eat("(") {
            let inner = self.binary(0, depth + 1)?;
            return self.cursor.expect(")").map(|()| inner);
        }
        if cursor.eat("'") {
            let character = cursor.character();
            cursor.eat("'");
            return Ok(Expression::Constant(character.into()));
        }
        if let Some(real) = self.takes_real.then(|| real(cursor)).flatten() {
            return Ok(Expression::Constant(real.to_bits() as i64));
        }
        let symbol = match cursor.peek() {
            Some(b'0'..=b'9') => match cursor.word() {
                [digits @ .., last @ (b'b' | b'f')] if digits.iter().all(u8::is_ascii_digit) => {
                    self.assembler.numbered_label(integer(digits)? as u64, *last == b'f')?
                }
                number => return integer(number).and_then(narrow).map(Expression::Constant),
            },
            // A word that starts so would be the mark of an immediate.
            Some(b'$') => return Err(cursor.expected("an expression")),
            _ => match cursor.name().ok_or_else(|| cursor.expected("an expression"))? {
                b"." => self.assembler.here(),
                name => self.assembler.symbol(name),
            },
        };
        Ok(match self.assembler.symbols.list[symbol].value {
            Meaning::Equal(known @ Expression::Constant(_)) => known,
            _ => self.assembler.node(Node::Symbol(symbol)),
        })
    }
}

/// A decimal number with a point, if one comes next.
fn real(cursor: &mut Cursor<'_>) -> Option<f64> {
    let text = cursor.rest();
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits != 0 && text.get(digits) == Some(&b'.')).then_some(())?;
    let is_part = |at: &usize| match text[*at] {
        b'+' | b'-' => text[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_digit() || b".eE".contains(&byte),
    };
    let length = (0..text.len()).take_while(is_part).count();
    str::from_utf8(&text[..length]).ok()?.parse().ok().inspect(|_| _ = cursor.take(length))
}

fn narrow(number: u128) -> Result<i64> {
    u64::try_from(number).map(|number| number as i64).map_err(|_| Error::invalid("this number has more than 64 bits"))
}

/// A number as C writes it.
pub(super) fn integer(word: &[u8]) -> Result<u128> {
    let digits = &word[..word.len() - word.iter().rev().take_while(|byte| b"uUlL".contains(byte)).count()];
    let (digits, radix) = match digits {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let number = str::from_utf8(digits).ok().and_then(|digits| u128::from_str_radix(digits, radix).ok());
    number.ok_or_else(|| Error::invalid(format_args!("`{}` is no number", shown(word))))
}

impl Assembler<'_> {
    pub(crate) fn node(&mut self, node: Node) -> Expression {
        self.nodes.push(node);
        Expression::Node(self.nodes.len() as u32 - 1)
    }

    pub(crate) fn apply(&mut self, operator: Operator, left: Expression, right: Expression) -> Result<Expression> {
        match (left, right) {
            (Expression::Constant(a), Expression::Constant(b)) => compute(operator, a, b).map(Expression::Constant),
            _ => Ok(self.node(Node::Apply(operator, left, right))),
        }
    }

    /// `plus - minus`.
    pub(crate) fn difference(&mut self, plus: SymbolId, minus: SymbolId) -> Expression {
        let [plus, minus] = [plus, minus].map(|symbol| self.node(Node::Symbol(symbol)));
        self.node(Node::Apply(Operator::Subtract, plus, minus))
    }

    /// Reads an expression, which may have one relocation operator if `takes_operator`.
    pub(crate) fn operated(&mut self, cursor: &mut Cursor<'_>, takes_operator: bool) -> Result<Operated> {
        self.parse(cursor, takes_operator, false)
    }

    /// The same for an operand of an instruction.
    pub(super) fn operand(&mut self, cursor: &mut Cursor<'_>, takes_operator: bool) -> Result<Operated> {
        self.parse(cursor, takes_operator, cursor.peek().is_some_and(|first| first.is_ascii_digit()))
    }

    fn parse(&mut self, cursor: &mut Cursor<'_>, takes_operator: bool, takes_real: bool) -> Result<Operated> {
        let operator = takes_operator.then_some(None);
        let mut parser = Parser { assembler: self, cursor: *cursor, operator, takes_real };
        let expression = parser.binary(0, 0)?;
        *cursor = parser.cursor;
        Ok(Operated { expression, operator: parser.operator.flatten() })
    }

    pub(crate) fn expression(&mut self, cursor: &mut Cursor<'_>) -> Result<Expression> {
        let expression = self.operated(cursor, false)?.expression;
        Ok(self.known(expression).map_or(expression, Expression::Constant))
    }

    /// The value of an expression, if it is a number by now.
    pub(crate) fn known(&self, expression: Expression) -> Option<i64> {
        self.evaluate(expression).ok()?.as_constant()
    }

    pub(crate) fn constant(&mut self, cursor: &mut Cursor<'_>) -> Result<i64> {
        let expression = self.operated(cursor, false)?.expression;
        self.number(expression)
    }

    pub(super) fn number(&self, expression: Expression) -> Result<i64> {
        self.evaluate(expression)?.as_constant().ok_or_else(|| Error::invalid("expected a number that is known here"))
    }

    /// A constant from zero to `most`.
    pub(crate) fn bounded(&mut self, cursor: &mut Cursor<'_>, most: u64) -> Result<u64> {
        match self.constant(cursor)? {
            number if number >= 0 && number as u64 <= most => Ok(number as u64),
            number => Err(Error::invalid(format_args!("expected a number from 0 to {most}, not {number}"))),
        }
    }

    /// Before the layout, only labels with no site between them are at a known distance.
    pub(super) fn evaluate(&self, expression: Expression) -> Result<Value> {
        let Sum(constant, symbols) = self.sum(expression, 0, &mut 0, true)?;
        let mut value = Value { constant, ..Value::default() };
        for (symbol, is_subtracted) in symbols {
            if (if is_subtracted { &mut value.minus } else { &mut value.plus }).replace(symbol).is_some() {
                return Err(Error::invalid("this expression has more addresses in it than a linker can take"));
            }
        }
        Ok(value)
    }

    /// If `keeps_names`, another name for a place stays as it is: it has a binding and a type of its own.
    fn sum(&self, expression: Expression, depth: u32, steps: &mut u32, keeps_names: bool) -> Result<Sum> {
        *steps += 1;
        let node = match expression {
            Expression::Constant(value) => return Ok(Sum(value, SmallVec::new())),
            _ if depth > MAX_DEPTH || *steps > MAX_STEPS => return Err(too_complex()),
            Expression::Node(node) => self.nodes[node as usize],
        };
        let (operator, left, right) = match node {
            Node::Apply(operator, left, right) => (operator, left, right),
            Node::Symbol(id) => {
                let (symbol, itself) = (&self.symbols.list[id], Sum(0, [(id, false)][..].into()));
                let Meaning::Equal(value) = symbol.value else { return Ok(itself) };
                let value = self.sum(value, depth + 1, steps, keeps_names)?;
                let is_label =
                    |symbol| matches!(self.symbols.list[symbol].value, Meaning::Label(_) | Meaning::Equal(_));
                let is_own =
                    matches!(value.1[..], [(target, false)] if is_label(target) || !symbol.attributes.is_local());
                return Ok(if keeps_names && is_own { itself } else { value });
            }
        };
        let mut left = self.sum(left, depth + 1, steps, keeps_names)?;
        let right = self.sum(right, depth + 1, steps, keeps_names)?;
        let has_address = !left.1.is_empty() || !right.1.is_empty();
        if has_address && !matches!(operator, Operator::Add | Operator::Subtract) {
            return Err(Error::invalid("an address can only be added and subtracted"));
        }
        left.0 = compute(operator, left.0, right.0)?;
        for (symbol, is_subtracted) in right.1 {
            let is_subtracted = is_subtracted != (operator == Operator::Subtract);
            let partner =
                left.1.iter().enumerate().filter(|(_, other)| other.1 != is_subtracted).find_map(|(at, other)| {
                    let (plus, minus) = if is_subtracted { (other.0, symbol) } else { (symbol, other.0) };
                    Some((at, self.distance(plus, minus)?))
                });
            match partner {
                Some((at, distance)) => (_, left.0) = (left.1.remove(at), left.0.wrapping_add(distance)),
                None if left.1.len() < 4 => left.1.push((symbol, is_subtracted)),
                None => return Err(too_complex()),
            }
        }
        Ok(left)
    }

    /// What a symbol is another name for: a label or an undefined symbol, and an offset from it.
    pub(super) fn resolve(&self, symbol: SymbolId) -> Option<(SymbolId, i64)> {
        let Meaning::Equal(value) = self.symbols.list[symbol].value else { return Some((symbol, 0)) };
        let Sum(offset, symbols) = self.sum(value, 0, &mut 0, false).ok()?;
        if let [(target, false)] = symbols[..] { Some((target, offset)) } else { None }
    }

    /// The place of a symbol, and an offset from it.
    pub(super) fn place_of(&self, symbol: SymbolId) -> Option<(Position, i64)> {
        let (label, offset) = self.resolve(symbol)?;
        if let Meaning::Label(position) = self.symbols.list[label].value { Some((position, offset)) } else { None }
    }

    fn distance(&self, to: SymbolId, from: SymbolId) -> Option<i64> {
        if to == from {
            return Some(0);
        }
        let ((to, ahead), (from, behind)) = (self.place_of(to)?, self.place_of(from)?);
        Some(self.sections.distance(to, from)?.wrapping_add(ahead).wrapping_sub(behind))
    }

    /// Whether the expression that comes next is no address, as far as can be told by now.
    pub(crate) fn is_number(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let Ok(Operated { expression, operator: None }) = self.operated(cursor, true) else { return false };
        self.evaluate(expression).map_or(true, |value| value.plus.is_some() == value.minus.is_some())
    }
}
