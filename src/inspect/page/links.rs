//! Finds the values, registers and blocks in a line of text, and gives each its keys.
//!
//! Two things are forms of one if they share a key. The keys are the legalized function's values and blocks, and for
//! what has none of those, its own name.

use std::collections::BTreeSet;

use super::escape;
use crate::analyze::Node;
use crate::ir::{Symbol, Value};
use crate::layout::write_symbol;
use crate::mir::{MachineInst, VReg};
use crate::options::Pass;
use crate::pipeline::Recording;

pub struct Links<'a> {
    recording: &'a Recording<'a>,
    /// The keys of each virtual register.
    registers: Vec<String>,
    /// What the function's labels start with in assembly text.
    label_prefix: String,
}

impl<'a> Links<'a> {
    pub fn new(recording: &'a Recording<'a>) -> Self {
        let listing = recording.listing;
        let mut registers: Vec<_> = listing.mir.registers.ids().map(|vreg| vreg.to_string()).collect();
        for value in listing.function.insts.ids() {
            if let Some(keys) =
                recording.selector.register_of(value).and_then(|vreg| registers.get_mut(vreg.0 as usize))
            {
                *keys += &format!(" {value}");
            }
        }
        let mut label = Vec::new();
        write_symbol(&mut label, listing.module, listing.function.id, Symbol::Label(0));
        Self { recording, registers, label_prefix: String::from_utf8_lossy(&label[..label.len() - 1]).into() }
    }

    pub fn of_register(&self, vreg: VReg) -> &str {
        self.registers.get(vreg.0 as usize).map_or("", String::as_str)
    }

    pub fn of_node(&self, node: Node) -> Option<String> {
        Some(self.recording.listing.cfg.nodes.get(node.0 as usize)?.block.to_string())
    }

    /// A line of a pass's text as HTML. In assembly text, the registers of `inst` are linked.
    pub fn mark(&self, mut text: &str, pass: Pass, inst: Option<MachineInst>) -> String {
        let mut html = String::new();
        while let Some(first) = text.chars().next() {
            let (word, rest) = text.split_at(word_length(text).max(first.len_utf8()));
            html += &match self.keys(word, pass, inst) {
                Some(keys) => format!(r#"<a data-keys="{keys}">{}</a>"#, escape(word)),
                None => escape(word),
            };
            text = rest;
        }
        html
    }

    fn keys(&self, word: &str, pass: Pass, inst: Option<MachineInst>) -> Option<String> {
        let number = |prefix: &str| word.strip_prefix(prefix)?.split(['.', ':']).next()?.parse::<u32>().ok();
        let block = || number("b").map(|block| format!("b{block}"));
        match pass {
            Pass::Read => number("v").map(|value| self.of_read_value(Value(value))).or_else(block),
            Pass::Legalize | Pass::Analyze | Pass::Address => {
                number("v").map(|value| Value(value).to_string()).or_else(block)
            }
            Pass::Emit => number(&self.label_prefix)
                .and_then(|label| self.of_node(Node(label)))
                .or_else(|| self.of_named_register(word, inst?)),
            _ => {
                number("%").map(|vreg| self.of_register(VReg(vreg)).into()).or_else(|| self.of_node(Node(number("n")?)))
            }
        }
    }

    fn of_read_value(&self, value: Value) -> String {
        let parts = self.recording.lineage.iter().fold(vec![value], |values, rebuild| {
            values.iter().filter_map(|value| rebuild.get(value.0 as usize)).flatten().copied().collect()
        });
        parts.iter().fold(format!("read-{value}"), |keys, part| format!("{keys} {part}"))
    }

    /// The keys of all that `inst` reads from a register or writes to it.
    fn of_named_register(&self, name: &str, inst: MachineInst) -> Option<String> {
        let listing = self.recording.listing;
        let (_, units) = listing.machine.register_named(name.trim_start_matches(|c: char| !c.is_alphanumeric()))?;
        let operands = listing.mir.operands_of(inst).iter().filter(|operand| operand.role.is_virtual());
        let held = operands.filter(|operand| operand.reg.is_some() && operand.reg.bit() & units != 0);
        let keys: BTreeSet<_> = held.map(|operand| self.of_register(operand.vreg())).collect();
        keys.into_iter().map(str::to_owned).reduce(|all, keys| format!("{all} {keys}"))
    }
}

/// The length of the name at the start of `text`, with its quoted parts. A colon joins only what touches it.
fn word_length(text: &str) -> usize {
    let (bytes, mut length, mut is_quoted) = (text.as_bytes(), 0, false);
    while let Some(&byte) = bytes.get(length) {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => length += 1,
            b':' if bytes.get(length + 1).is_some_and(|&next| next != b' ') => {}
            _ if is_quoted || byte.is_ascii_alphanumeric() || b"_.$@%".contains(&byte) => {}
            _ => break,
        }
        length += 1;
    }
    length.min(bytes.len())
}
