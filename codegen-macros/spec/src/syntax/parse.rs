//! From the text of one entry to its syntax tree.

use std::cell::RefCell;
use std::iter::Peekable;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::{Pair, Pairs};

use super::ast::{self, BitField, Call, Clause, Direction, Entry, Expr, ExprKind, Name, Param, Statement, TextPart};
use crate::source::{Checked, Fault, Span, fault};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

/// How deep the tree of one entry may be, so that whatever walks it has stack enough.
const MAX_TREE_DEPTH: usize = 400;

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in", "is"],
    &[".."],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub fn entry(text: &str, span: Span, doc: String) -> Checked<Entry> {
    let mut pairs = Grammar::parse(Rule::entry, text).map_err(|error| syntax_fault(&error, text, span))?;
    let builder = Builder { origin: span, fault: RefCell::new(None) };
    let root = first(&mut pairs);
    if let Some(part) = too_deep(root.clone(), MAX_TREE_DEPTH) {
        return fault(builder.span(&part), "this expression is too long", "name a part with `fn`");
    }
    let entry = builder.entry(root, doc);
    builder.fault.take().map_or(Ok(entry), Err)
}

/// A part that lies deeper than `room` allows. Each link of a chain of operators or suffixes counts as a level.
fn too_deep(pair: Pair<Rule>, room: usize) -> Option<Pair<Rule>> {
    let mut parts = pair.clone().into_inner();
    let levels = if matches!(pair.as_rule(), Rule::expr | Rule::choice | Rule::postfix) { parts.len() } else { 1 };
    room.checked_sub(levels).map_or(Some(pair), |room| parts.find_map(|part| too_deep(part, room)))
}

fn syntax_fault(error: &pest::error::Error<Rule>, text: &str, origin: Span) -> Box<Fault> {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let mut expected: Vec<_> = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.iter().map(|rule| describe(*rule)).collect(),
        ErrorVariant::CustomError { .. } => Vec::new(),
    };
    expected.sort_unstable();
    expected.dedup();
    super::advice::explain(text, origin, offset, &expected)
}

fn describe(rule: Rule) -> &'static str {
    match rule {
        Rule::EOI => "the end of the entry",
        Rule::operator | Rule::range | Rule::slice => "an operator",
        Rule::byte | Rule::bit_group | Rule::encoding_if => "two hex digits in capitals, `[fields]` or a format",
        Rule::digits | Rule::sized_field | Rule::sliced_field | Rule::signed => "bits or `field:width`",
        Rule::name | Rule::param | Rule::direction | Rule::head | Rule::member | Rule::family_param => "a name",
        Rule::arguments | Rule::params | Rule::generics | Rule::family => "a closed `(list)` or `<list>`",
        Rule::guard => "`if` and a condition",
        Rule::characters | Rule::escape => "the rest of the text",
        Rule::bytes_clause | Rule::bits_clause | Rule::sequence_clause | Rule::list_clause => "a clause",
        Rule::operation | Rule::enumeration | Rule::rule_keyword | Rule::format | Rule::declaration => {
            "an entry that starts at the left margin"
        }
        _ => "an expression",
    }
}

fn first<'a>(pairs: &mut impl Iterator<Item = Pair<'a, Rule>>) -> Pair<'a, Rule> {
    pairs.next().expect("the grammar has this part")
}

struct Builder {
    origin: Span,
    fault: RefCell<Option<Box<Fault>>>,
}

impl Builder {
    fn span(&self, pair: &Pair<Rule>) -> Span {
        let span = pair.as_span();
        Span { start: self.origin.start + span.start(), end: self.origin.start + span.end(), ..self.origin }
    }

    fn name(&self, pair: Pair<Rule>) -> Name {
        Name { text: pair.as_str().trim_matches('"').to_owned(), span: self.span(&pair) }
    }

    fn number(&self, pair: &Pair<Rule>, radix: u32) -> i64 {
        let text = pair.as_str().replace('_', "");
        let parsed = match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
            (Some(digits), _) => u64::from_str_radix(digits, 16),
            (_, Some(digits)) => u64::from_str_radix(digits, 2),
            _ => u64::from_str_radix(&text, radix),
        };
        parsed.unwrap_or_else(|_| {
            self.fault.replace(Some(Fault::new(self.span(pair), "this is no 64-bit number", "write a smaller one")));
            0
        }) as i64
    }

    fn small_number(&self, pair: &Pair<Rule>) -> u32 {
        (self.number(pair, 10) as u64).min(1000) as u32
    }

    fn entry(&self, pair: Pair<Rule>, doc: String) -> Entry {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let mut parts = pair.into_inner();
        match rule {
            Rule::operation => Entry::Operation(self.operation(parts, doc)),
            Rule::enumeration => {
                let member = |mut member: Pairs<Rule>| {
                    (self.name(first(&mut member)), member.next().map(|number| self.number(&number, 10)))
                };
                Entry::Enumeration(parts.skip(1).map(|part| member(part.into_inner())).collect())
            }
            Rule::lowering => Entry::Rule(self.rule(parts)),
            Rule::format => Entry::Declaration(self.declaration(Name { text: "format".into(), span }, parts)),
            _ => Entry::Declaration(self.declaration(self.name(first(&mut parts)), parts)),
        }
    }

    fn operation(&self, mut parts: Pairs<Rule>, doc: String) -> ast::Operation {
        let name = self.name(first(&mut parts));
        let mut operation =
            ast::Operation { name, doc, params: Some(vec![]), results: None, variables: vec![], traits: vec![] };
        for part in parts {
            match part.as_rule() {
                Rule::ellipsis => operation.params = None,
                Rule::param => operation.params.get_or_insert_default().push(self.param(part)),
                Rule::expr => operation.results = Some(self.expr(part)),
                Rule::variables => {
                    let variable =
                        |mut names: Pairs<Rule>| (self.name(first(&mut names)), self.name(first(&mut names)));
                    operation.variables = part.into_inner().map(|part| variable(part.into_inner())).collect();
                }
                _ => operation.traits = part.into_inner().map(|name| self.name(name)).collect(),
            }
        }
        operation
    }

    fn rule(&self, mut parts: Pairs<Rule>) -> ast::Rule {
        let is_fallback = first(&mut parts).as_str() == "expand";
        let (mut family, mut exprs, mut guard, mut body) = (vec![], vec![], None, vec![]);
        for part in parts {
            match part.as_rule() {
                Rule::family => family = self.family(part),
                Rule::expr => exprs.push(self.expr(part)),
                Rule::guard => guard = Some(self.expr(part)),
                _ => body = self.statements(part),
            }
        }
        let pattern = exprs.pop().expect("the grammar has a pattern");
        ast::Rule { is_fallback, family, ty: exprs.pop(), pattern, guard, body }
    }

    fn declaration(&self, keyword: Name, parts: Pairs<Rule>) -> ast::Declaration {
        let mut parts = parts.flat_map(|part| match part.as_rule() {
            Rule::head => part.into_inner().collect(),
            _ => vec![part],
        });
        let mut entry = ast::Declaration {
            keyword,
            name: self.name(first(&mut parts)),
            aliases: vec![],
            family: vec![],
            params: vec![],
            definition: None,
            guard: None,
            clauses: vec![],
            encoding: vec![],
            sequence: vec![],
        };
        for part in parts {
            match part.as_rule() {
                Rule::name | Rule::text => entry.aliases.push(self.name(part)),
                Rule::family => entry.family = self.family(part),
                Rule::params => entry.params = part.into_inner().map(|param| self.param(param)).collect(),
                Rule::definition => entry.definition = Some(self.expr(part)),
                Rule::guard => entry.guard = Some(self.expr(part)),
                Rule::bytes_clause | Rule::encoding_lines => entry.encoding.extend(self.statements(part)),
                Rule::bits_clause => entry.encoding.push(self.statement(part)),
                Rule::sequence_clause => entry.sequence = self.statements(first(&mut part.into_inner())),
                _ => entry.clauses.push(self.clause(part)),
            }
        }
        entry
    }

    fn clause(&self, pair: Pair<Rule>) -> Clause {
        let mut parts = pair.into_inner();
        let keyword = self.name(first(&mut parts));
        let mut clause = Clause { keyword, items: self.exprs(first(&mut parts)), values: vec![], guard: None };
        for part in parts {
            match part.as_rule() {
                Rule::guard => clause.guard = Some(self.expr(part)),
                _ => clause.values = self.exprs(part),
            }
        }
        clause
    }

    fn family(&self, pair: Pair<Rule>) -> ast::Family {
        let param = |mut parts: Pairs<Rule>| (self.name(first(&mut parts)), self.expr(first(&mut parts)));
        pair.into_inner().map(|part| param(part.into_inner())).collect()
    }

    fn param(&self, pair: Pair<Rule>) -> Param {
        let mut parts = pair.into_inner().peekable();
        let direction = match parts.next_if(|part| part.as_rule() == Rule::direction).map(|part| part.as_str()) {
            None => Direction::In,
            Some("out") => Direction::Out,
            Some("inout") => Direction::InOut,
            Some("early") => Direction::Early,
            Some(_) => Direction::Temp,
        };
        Param { direction, name: self.name(first(&mut parts)), kind: parts.next().map(|kind| self.expr(kind)) }
    }

    fn statements(&self, pair: Pair<Rule>) -> Vec<Statement> {
        match pair.as_rule() {
            Rule::encoding_if | Rule::statement_if => vec![self.statement(pair)],
            _ => pair.into_inner().map(|part| self.statement(part)).collect(),
        }
    }

    fn statement(&self, pair: Pair<Rule>) -> Statement {
        let span = self.span(&pair);
        let mut parts = pair.clone().into_inner();
        match pair.as_rule() {
            Rule::byte => Statement::Bits(vec![self.literal_field(&pair, 16, 8)], span),
            Rule::bit_group | Rule::bits_clause => Statement::Bits(parts.map(|part| self.field(part)).collect(), span),
            Rule::binding => {
                let value = self.expr(parts.next_back().expect("the grammar has a value"));
                Statement::Let(parts.map(|name| self.name(name)).collect(), value)
            }
            Rule::encoding_if | Rule::statement_if => Statement::If(
                self.expr(first(&mut parts)),
                self.statements(first(&mut parts)),
                parts.next().map_or(vec![], |part| self.statements(part)),
            ),
            Rule::label => Statement::Label(self.name(first(&mut parts))),
            _ => Statement::Expr(self.expr(pair)),
        }
    }

    fn literal_field(&self, pair: &Pair<Rule>, radix: u32, width: usize) -> BitField {
        let value = Expr { kind: ExprKind::Number(self.number(pair, radix)), span: self.span(pair) };
        BitField { value, width: Some(width as u32), signed: false }
    }

    fn field(&self, pair: Pair<Rule>) -> BitField {
        if pair.as_rule() == Rule::digits {
            return self.literal_field(&pair, 2, pair.as_str().len());
        }
        let mut parts = pair.into_inner();
        let value = self.expr(first(&mut parts));
        let width = parts.next_back().map(|number| self.small_number(&number));
        BitField { value, width, signed: parts.next().is_some() }
    }

    fn exprs(&self, pair: Pair<Rule>) -> Vec<Expr> {
        pair.into_inner().map(|part| self.expr(part)).collect()
    }

    fn expr(&self, pair: Pair<Rule>) -> Expr {
        let span = self.span(&pair);
        let mut parts = pair.clone().into_inner();
        let boxed = |parts: &mut Pairs<Rule>| Box::new(self.expr(first(parts)));
        let kind = match pair.as_rule() {
            Rule::expr => return self.climb(&mut parts.peekable(), 0),
            Rule::choice => {
                let union =
                    |left: Expr, right| Expr { span, kind: ExprKind::Binary("|", left.into(), Box::new(right)) };
                return self.exprs(pair).into_iter().reduce(union).expect("the grammar has one choice");
            }
            Rule::postfix => return parts.clone().skip(1).fold(self.expr(first(&mut parts)), |a, b| self.suffix(a, b)),
            Rule::number => ExprKind::Number(self.number(&pair, 10)),
            Rule::text => ExprKind::Text(parts.map(|part| self.text_part(part)).collect()),
            Rule::unary => ExprKind::Unary(first(&mut parts).as_str().as_bytes()[0].into(), boxed(&mut parts)),
            Rule::conditional => ExprKind::If(boxed(&mut parts), boxed(&mut parts), boxed(&mut parts)),
            Rule::annotated => ExprKind::Annotated(self.name(first(&mut parts)), boxed(&mut parts)),
            Rule::bound => ExprKind::Bound(self.name(first(&mut parts)), boxed(&mut parts)),
            Rule::address => ExprKind::Address(boxed(&mut parts)),
            Rule::tuple if parts.len() > 1 => ExprKind::Tuple(self.exprs(pair)),
            Rule::call => {
                let mut call = Call { name: self.name(first(&mut parts)), generics: vec![], arguments: None };
                for part in parts {
                    match part.as_rule() {
                        Rule::generics => call.generics = self.exprs(part),
                        _ => call.arguments = Some(self.exprs(part)),
                    }
                }
                ExprKind::Call(call)
            }
            _ => return self.expr(first(&mut parts)),
        };
        Expr { kind, span }
    }

    fn suffix(&self, value: Expr, suffix: Pair<Rule>) -> Expr {
        let span = value.span.to(self.span(&suffix));
        if suffix.as_rule() == Rule::name {
            return Expr { kind: ExprKind::Field(value.into(), self.name(suffix)), span };
        }
        let bounds: Vec<_> = suffix.into_inner().map(|number| self.small_number(&number)).collect();
        Expr { kind: ExprKind::Slice(value.into(), bounds[0], bounds[bounds.len() - 1]), span }
    }

    fn text_part(&self, pair: Pair<Rule>) -> TextPart {
        match (pair.as_rule(), pair.as_str()) {
            (Rule::characters, text) => TextPart::Literal(text.into()),
            (Rule::escape, "\\n") => TextPart::Literal("\n".into()),
            (Rule::escape, "\\t") => TextPart::Literal("\t".into()),
            (Rule::escape, text) => TextPart::Literal(text[1..].into()),
            _ => TextPart::Value(self.expr(pair)),
        }
    }

    /// Reads operands and the operators between them that bind at least as tightly as `level`.
    fn climb(&self, parts: &mut Peekable<Pairs<Rule>>, level: usize) -> Expr {
        let Some(operators) = PRECEDENCE.get(level) else { return self.expr(first(parts)) };
        let mut left = self.climb(parts, level + 1);
        while let Some(operator) = parts.peek().and_then(|part| operators.iter().find(|&&known| known == part.as_str()))
        {
            parts.next();
            let right = self.climb(parts, level + 1);
            left = Expr { span: left.span.to(right.span), kind: ExprKind::Binary(operator, left.into(), right.into()) };
        }
        left
    }
}
