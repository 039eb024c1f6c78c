//! One random function: any graph of blocks, irreducible ones too, with phis that feed each other.
//!
//! Each block has a predecessor with a lower number, so it is written after its dominators. A block that may go
//! backward first spends one of the function's few turns, and returns if none is left.

use fastrand::Rng;

use super::body::{Body, Signature, Value};
use super::types::{self, Type, pick};
use crate::toolchain::Target;

const TURNS: u32 = 5;
const COUNTER: Type = Type::Integer(32);

#[derive(Default)]
struct Block {
    /// With repeats. A block without any returns.
    successors: Vec<usize>,
    /// One bit for each dominator, itself included.
    dominators: u64,
    /// The hash, the turns, and then any others.
    phis: Vec<Value>,
    lines: String,
    /// As they are at its end: what is available, the hash and the turns, and the label of its last part.
    available: Vec<Value>,
    state: Vec<Value>,
    last_label: String,
}

/// Gives the function's signature and its text.
pub fn generate(
    mut rng: Rng,
    name: String,
    first_name: usize,
    target: &Target,
    callees: Vec<Signature>,
) -> (Signature, String) {
    let mut palette = Vec::from_iter((0..rng.u8(1..5)).map(|_| Type::any(&mut rng, target, 2)));
    palette.extend(palette.clone().iter().flat_map(Type::members).take(2));
    palette.extend((rng.u8(..3) == 0).then_some(Type::Pointer));
    let count = if rng.u8(..6) == 0 { rng.u8(8..24) } else { rng.u8(..6) };
    let passed = Vec::from_iter(palette.iter().map(|ty| if ty.crosses_calls() { ty.clone() } else { COUNTER }));
    let params = (0..count).map(|_| match pick(&mut rng, &passed) {
        ty @ Type::Integer(..32) => (ty, pick(&mut rng, &["", "zeroext ", "signext "])),
        ty => (ty, ""),
    });
    let params: Vec<_> = params.collect();
    let results = passed.iter().chain(callees.iter().map(|callee| &callee.result)).cloned();
    let (result, convention) = (pick(&mut rng, &Vec::from_iter(results)), pick(&mut rng, &["", "", "fastcc "]));
    let signature = Signature { name, convention, params, result };

    let mut blocks = graph(&mut rng);
    let mut body = Body::new(rng, palette, callees);
    body.names = first_name;
    let params = signature.params.iter().map(|(ty, attribute)| {
        let param = body.name(ty);
        body.offer(param.clone());
        format!("{ty} {attribute}{}", param.text)
    });
    let params = Vec::from_iter(params).join(", ");
    (0..blocks.len()).for_each(|index| fill(&mut body, &signature, &mut blocks, index));
    let mut texts: Vec<_> = (0..blocks.len()).map(|index| text(&mut body, &blocks, index)).collect();
    body.rng.shuffle(&mut texts[1..]);
    let attributes = body.pick(&["", "", "", "optsize ", "\"frame-pointer\"=\"all\" ", "noredzone "]);
    let Signature { name, result, .. } = &signature;
    let text = format!("define {convention}{result} @{name}({params}) {attributes}{{\n{}}}\n", texts.concat());
    (signature, text)
}

fn graph(rng: &mut Rng) -> Vec<Block> {
    let count = pick(rng, &[1, 1, 2, 3, 4, 5, 7, 10, 16]);
    let mut blocks = Vec::from_iter((0..count).map(|_| Block { dominators: u64::MAX, ..Block::default() }));
    for index in 1..count {
        let parent = if rng.bool() { index - 1 } else { rng.usize(..index) };
        blocks[parent].successors.push(index);
    }
    for block in &mut blocks[..count - 1] {
        let more = pick(rng, &[0, 1, 1, 1, 2, 5]).max(usize::from(block.successors.is_empty()));
        block.successors.extend((0..more).map(|_| rng.usize(1..count)));
        rng.shuffle(&mut block.successors);
    }
    blocks[0].dominators = 1;
    for from in (0..count).cycle().take(count * count) {
        for to in blocks[from].successors.clone() {
            blocks[to].dominators &= blocks[from].dominators | 1 << to;
        }
    }
    blocks
}

fn fill(body: &mut Body, signature: &Signature, blocks: &mut [Block], index: usize) {
    let mut turns = Value { ty: COUNTER, text: TURNS.to_string() };
    if index > 0 {
        let nearest = (blocks[index].dominators & !(1 << index)).ilog2() as usize;
        body.available = blocks[nearest].available.clone();
        (body.hash, turns) = (body.name(&body.hash.ty.clone()), body.name(&COUNTER));
        blocks[index].phis = vec![body.hash.clone(), turns.clone()];
        for _ in 0..body.pick(&[0, 1, 2, 3, 4, 12]) {
            let ty = pick(&mut body.rng, &body.palette);
            let phi = body.name(&ty);
            blocks[index].phis.push(phi.clone());
            body.offer(phi);
        }
    }
    let most = if blocks.len() < 3 { 30 } else { 8 };
    (0..body.rng.u8(..most)).for_each(|_| body.statement());
    let block = &mut blocks[index];
    let selector = selector(body, block.successors.len());
    body.mix_unused();
    block.last_label = format!("b{index}");
    if block.successors.iter().any(|&to| to <= index) {
        turns = body.binary("sub", &turns, "1");
        let is_spent = body.binary("icmp slt", &turns, "0");
        body.line(format!("br {is_spent}, label %stop{index}, label %go{index}\nstop{index}:"));
        let (hash, available) = (body.hash.clone(), body.available.clone());
        leave(body, signature);
        (body.hash, body.available, block.last_label) = (hash, available, format!("go{index}"));
        body.lines += &format!("go{index}:\n");
    }
    match selector {
        Some(selector) => branch(body, &signature.name, &selector, &block.successors),
        None if block.successors.is_empty() => leave(body, signature),
        None => body.line(format!("br label %b{}", block.successors[0])),
    }
    (block.available, block.state) = (body.available.clone(), vec![body.hash.clone(), turns]);
    block.lines = std::mem::take(&mut body.lines);
}

/// What picks one of `count` successors.
fn selector(body: &mut Body, count: usize) -> Option<Value> {
    match count {
        0 | 1 => None,
        2 if body.rng.u8(..8) != 0 => Some(body.operand(&Type::Integer(1))),
        _ => {
            let any = body.find(|ty| matches!(ty, Type::Integer(5..))).unwrap_or_else(|| body.hash.clone());
            Some(if body.rng.u8(..4) == 0 { any } else { body.binary("and", &any, "7") })
        }
    }
}

fn branch(body: &mut Body, function: &str, selector: &Value, successors: &[usize]) {
    let labels = Vec::from_iter(successors.iter().map(|to| format!("label %b{to}")));
    if selector.ty == Type::Integer(1) {
        return body.line(format!("br {selector}, {}", labels.join(", ")));
    }
    if body.rng.u8(..5) == 0 {
        let address = |to| Value { ty: Type::Pointer, text: format!("blockaddress(@{function}, %b{to})") };
        let chosen = successors[1..].iter().zip(0..).fold(address(&successors[0]), |otherwise, (to, key)| {
            let is_key = body.binary("icmp eq", selector, &(key % 8).to_string());
            body.select(&is_key, &address(to), &otherwise.text)
        });
        return body.line(format!("indirectbr {chosen}, [{}]", labels.join(", ")));
    }
    let (mut keys, is_dense) = (Vec::new(), body.rng.bool());
    while keys.len() + 1 < labels.len() {
        let key = if is_dense || body.rng.bool() {
            body.rng.i128(-2..15)
        } else {
            types::any_integer(&mut body.rng, selector.ty.bits())
        };
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    let cases = keys.iter().zip(&labels[1..]).map(|(key, label)| format!("{} {key}, {label}", selector.ty));
    body.line(format!("switch {selector}, {} [{}]", labels[0], Vec::from_iter(cases).join(" ")));
}

/// Returns, after using a few values that have therefore lived long.
fn leave(body: &mut Body, signature: &Signature) {
    for _ in 0..body.pick(&[0, 1, 2, 6]) {
        body.find(|_| true).into_iter().for_each(|value| body.mix(value));
    }
    body.publish_hash();
    let callee = body.callees.iter().find(|callee| callee.result == signature.result).cloned();
    let result = match callee.filter(|_| body.rng.bool()) {
        Some(callee) => body.call(&callee, "tail "),
        None => body.operand(&signature.result),
    };
    body.line(format!("ret {result}"));
}

/// A block's text, now that all that its phis may take is known.
fn text(body: &mut Body, blocks: &[Block], index: usize) -> String {
    let (block, mut text) = (&blocks[index], format!("b{index}:\n"));
    for (column, phi) in block.phis.iter().enumerate() {
        let mut inputs = Vec::new();
        for from in blocks {
            let edges = from.successors.iter().filter(|&&to| to == index).count();
            if edges == 0 {
                continue;
            }
            // The block's own phis make cycles, and the latest values make recurrences.
            let alike = Vec::from_iter(from.available.iter().filter(|value| value.ty == phi.ty));
            let is_own = |value: &&&Value| block.phis.iter().any(|own| own.text == value.text);
            let own = body.rng.choice(Vec::from_iter(alike.iter().filter(is_own))).copied();
            let any = body.rng.choice(&alike).copied();
            let chosen =
                from.state.get(column).or(body.pick(&[own, own.or(any), any, any, alike.last().copied(), None]));
            let input = chosen.cloned().unwrap_or_else(|| body.constant(&phi.ty));
            inputs.extend(vec![format!("[{}, %{}]", input.text, from.last_label); edges]);
        }
        text += &format!("  {} = phi {} {}\n", phi.text, phi.ty, inputs.join(", "));
    }
    text + if index == 0 { &body.allocas } else { "" } + &block.lines
}
