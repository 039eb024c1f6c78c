//! Generates the IR's `Op` type from `specs/common`.

use std::fmt::Write;

fn main() {
    println!("cargo::rerun-if-changed=specs/common/operations.spec");
    let text = std::fs::read_to_string("specs/common/operations.spec").unwrap();
    let (mut variants, mut infos, mut all, mut count) = (String::new(), String::new(), String::new(), 0);
    for line in text.lines() {
        if let Some(doc) = line.strip_prefix("## ") {
            writeln!(variants, "#[doc = {doc:?}]").unwrap();
        }
        let Some((name, rest)) = line.strip_prefix("op ").and_then(|rest| rest.split_once('(')) else { continue };
        let (params, rest) = rest.split_once(')').unwrap();
        let camel: String = name.split('_').map(|w| w[..1].to_uppercase() + &w[1..]).collect();
        let (rest, traits) = rest.split_once(" is ").unwrap_or((rest, ""));
        let (results, sets) = rest.split_once(" for ").unwrap_or((rest, ""));
        let slot = |t: &str| match t.trim() {
            "T" | "S" => format!("TypeSlot::{}", t.trim()),
            "word" => "TypeSlot::Word".into(),
            t => format!("TypeSlot::Fixed(Type::{})", t.to_uppercase()),
        };
        let typed: Vec<_> = params.split(", ").filter_map(|p| p.split_once(": ")).collect();
        let operands: Vec<_> = typed.iter().filter(|p| p.1 != "int").map(|p| slot(p.1)).collect();
        let attribute = typed.iter().find(|p| p.1 == "int").map(|p| p.0);
        let results: Vec<_> =
            results.split(['-', '>', '(', ')', ',', ' ']).filter(|t| !t.is_empty()).map(slot).collect();
        let set = |v: &str| {
            let name = sets.split(", ").find_map(|s| s.strip_prefix(v)).unwrap_or("any");
            name.split('_').map(|w| w[..1].to_uppercase() + &w[1..]).collect::<String>()
        };
        let traits: String =
            traits.split_whitespace().map(|t| format!(".with(Traits::{})", t.to_uppercase())).collect();
        let listed = if params == "..." { ".with(Traits::VARIADIC)" } else { "" };
        writeln!(variants, "{camel},").unwrap();
        writeln!(all, "Op::{camel},").unwrap();
        writeln!(infos, "OpInfo {{ name: {name:?}, operands: &[{}], results: &[{}], attribute: {attribute:?}, t: TypeSet::{}, s: TypeSet::{}, traits: Traits::NONE{traits}{listed} }},",
            operands.join(","), results.join(","), set("T: "), set("S: ")).unwrap();
        count += 1;
    }
    let code = format!(
        "/// An operation of the IR.\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)] #[repr(u8)] pub enum Op {{ {variants} }}
        impl Op {{ /// Every operation.\npub const ALL: [Op; {count}] = [{all}]; }}
        static INFO: [OpInfo; {count}] = [{infos}];"
    );
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/operations.rs", code).unwrap();
}
