//! Entries that only name something: constants, functions, tables, conditions, features and CPUs.

use std::rc::Rc;

use super::eval::BUILTINS;
use super::value::{Scope, Val};
use super::{Checker, Global};
use crate::model::{Argument, Fact, Feature, FeatureTest, Immediate, OperandKind, Term, Type, Variable};
use crate::source::{Checked, Span, fault};
use crate::syntax::ast::{Declaration, Expr, Name};

/// Conditions that the core sets for each function. They take the first feature bits, in this order.
const CORE_FEATURES: [&str; 2] = ["pic", "optimize_size"];
const MAX_EXTERNS: usize = 10;

impl Checker {
    pub fn declare_builtins(&mut self) {
        let mut define = |name: &str, global| self.globals.insert(name.to_owned(), (global, None));
        for ty in Type::all() {
            define(ty.name(), Global::Value(Val::Type(ty)));
        }
        for name in BUILTINS {
            define(name, Global::Builtin(name));
        }
        define("true", Global::Value(Val::truth(true)));
        define("false", Global::Value(Val::truth(false)));
        define("taken", Global::Value(Val::Argument(Argument::Taken)));
        define("int", Global::Value(Val::Kind(OperandKind::Immediate(Immediate::between(i64::MIN, i64::MAX)))));
        for (bit, name) in CORE_FEATURES.into_iter().enumerate() {
            define(name, Global::Value(Val::Truth(Variable::Feature(bit).into())));
            self.spec.features.push(Feature { name: name.into(), spelling: String::new(), closure: 1 << bit });
        }
    }

    /// Defines `word`, on which the guards of other entries depend.
    pub fn declare_word(&mut self, target: &Declaration) -> Checked<()> {
        self.target_span = target.name.span;
        let word =
            target.clauses.iter().find(|clause| clause.keyword.text == "word").and_then(|word| word.items.first());
        let Some(word) = word else {
            return fault(target.name.span, "the target has no word", "add `word i32` or `word i64`");
        };
        let (span, word) = (word.span, self.eval_type(word, &Scope::default())?);
        if !matches!(word.name(), "i32" | "i64") {
            return fault(span, format!("a pointer cannot be `{word}`"), "write `i32` or `i64`");
        }
        self.spec.facts.insert("word", Fact::Type(word));
        self.globals.insert("word".into(), (Global::Value(Val::Type(word)), None));
        Ok(())
    }

    pub fn declare(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let global = match entry.keyword.text.as_str() {
            "const" | "fn" => definition(entry).map(|_| Global::Function(entry.clone()))?,
            "immediate" => definition(entry).map(|_| Global::Immediate(entry.clone()))?,
            "format" => Global::Format(entry.clone()),
            "extern" => self.external(entry)?,
            "table" => Global::Value(table(entry)?),
            "condition" => {
                self.spec.conditions.push(entry.aliases.iter().map(|member| member.text.clone()).collect());
                Global::Value(Val::Kind(OperandKind::Condition(self.spec.conditions.len() - 1)))
            }
            _ => self.feature(entry)?,
        };
        self.define(&entry.name, global)
    }

    fn external(&self, entry: &Rc<Declaration>) -> Checked<Global> {
        let is_core = self.is_common(entry.name.span);
        let own = self.globals.values().filter(|(global, _)| matches!(global, Global::Extern(_, false)));
        if !is_core && own.count() == MAX_EXTERNS {
            let message = format!("a target has at most {MAX_EXTERNS} `extern` functions");
            return fault(entry.name.span, message, "write this one with `fn`");
        }
        if syn::parse_str::<syn::Ident>(&entry.name.text).is_err() {
            return fault(entry.name.span, "no Rust function can have this name", "give it another");
        }
        Ok(Global::Extern(entry.clone(), is_core))
    }

    fn feature(&mut self, entry: &Declaration) -> Checked<Global> {
        let bit = self.spec.features.len();
        if bit == 64 {
            return fault(entry.name.span, "there are more than 62 features", "declare only those that a guard tests");
        }
        let closure = 1 << bit | entry.definition.as_ref().map_or(Ok(0), |implied| self.feature_set(implied))?;
        let spelling = entry.aliases.first().unwrap_or(&entry.name).text.clone();
        self.spec.features.push(Feature { name: entry.name.text.clone(), spelling, closure });
        Ok(Global::Value(Val::Truth(Variable::Feature(bit).into())))
    }

    /// `a && b`, with all that they imply.
    fn feature_set(&mut self, expr: &Expr) -> Checked<u64> {
        let features = self.eval_guard(Some(expr), &Scope::default())?.conjuncts();
        features.into_iter().try_fold(0, |set, term| match term {
            Term::Variable(Variable::Feature(bit)) => Ok(set | self.spec.features[bit].closure),
            _ => fault(expr.span, "this is not a list of features", "write `feature && feature`"),
        })
    }

    /// A guard of the form `a && !b`. Gives `None` if it never holds.
    pub fn feature_test(&mut self, guard: Option<&Expr>) -> Checked<Option<FeatureTest>> {
        let mut test = FeatureTest::default();
        for term in self.eval_guard(guard, &Scope::default())?.conjuncts() {
            match term {
                Term::Const(_) => return Ok(None),
                Term::Variable(Variable::Feature(bit)) => test.present |= 1 << bit,
                Term::Unary("!", inner) if let Term::Variable(Variable::Feature(bit)) = *inner => {
                    test.absent |= 1 << bit
                }
                _ => {
                    let span = guard.map_or(Span::default(), |guard| guard.span);
                    return fault(span, "this guard is too rich for its clause", "write `feature && !feature`");
                }
            }
        }
        Ok(Some(test))
    }

    pub fn cpu(&mut self, entry: &Rc<Declaration>) -> Checked<()> {
        let features = self.feature_set(definition(entry)?)?;
        let names = std::iter::once(&entry.name).chain(&entry.aliases);
        self.spec.cpus.extend(names.map(|name| (name.text.clone(), features)));
        Ok(())
    }
}

pub fn definition(entry: &Declaration) -> Checked<&Expr> {
    let missing = || fault(entry.name.span, format!("`{}` has no definition", entry.name.text), "add `= ...`");
    entry.definition.as_ref().map_or_else(missing, Ok)
}

fn table(entry: &Rc<Declaration>) -> Checked<Val> {
    if !entry.encoding.is_empty() || !entry.sequence.is_empty() {
        return fault(entry.name.span, "a row's key cannot be `bytes`, `bits` or `sequence`", "give that row another");
    }
    if let Some(row) = entry.clauses.iter().find(|row| row.items.len() != entry.params.len()) {
        let message = format!("this row has {} cells after its key", row.items.len());
        return fault(row.keyword.span, message, format!("give it {}, one for each column", entry.params.len()));
    }
    Ok(Val::Set(entry.clauses.iter().map(|row| Val::Row(entry.clone(), Rc::new(row.clone()))).collect()))
}

/// The help for a word that is none of `known`.
pub fn choices(written: &str, known: &[&str]) -> String {
    let near = super::missing::nearest(written, known.iter().copied());
    near.map_or_else(|| format!("use one of: {}", known.join(", ")), |near| format!("write `{near}`"))
}

/// The fault in a clause that matched none of its entry's forms.
pub fn unknown_clause<T>(keyword: &Name, known: &[&str]) -> Checked<T> {
    let written = keyword.text.as_str();
    if !known.contains(&written) {
        return fault(keyword.span, format!("this entry has no clause `{written}`"), choices(written, known));
    }
    let usage = match written {
        "reads" | "writes" => " flags",
        "zeroes" => " above BIT",
        "elf" | "addend_shift" => " NUMBER",
        "prefix" => " \"TEXT\"",
        _ => "",
    };
    fault(keyword.span, format!("`{written}` cannot take these values"), format!("write `{written}{usage}`"))
}

/// Refuses a number that the core's tables cannot hold.
pub fn at_most(value: i64, max: u32, span: Span) -> Checked<i64> {
    if (0..=max.into()).contains(&value) {
        return Ok(value);
    }
    fault(span, format!("{value} is out of range here"), format!("write a number from 0 to {max}"))
}
