//! The order of blocks, loops and dominators on random graphs, against their definitions.

use frazil::analyze::{Analyzer, Cfg, Node};
use frazil::error::ErrorKind;
use frazil::ir::{Block, Function, GlobalId, Op, Type, Value};

use crate::{Random, frazil};

/// Each block's successors.
#[derive(Debug)]
struct Graph(Vec<Vec<usize>>);

impl Graph {
    /// Most edges go forward, so that reducible graphs are common too.
    fn random(random: &mut Random) -> Self {
        let size = 2 + random.below(13);
        let successors = |from: usize| {
            let count = random.pick(&[0, 1, 1, 2, 2, 2, 2, 2, 3]).max(usize::from(from == 0));
            let target = |_| match random.below(4) {
                0 => 1 + random.below(size - 1),
                _ => (from + 1 + random.below(3)).min(size - 1),
            };
            (0..count).map(target).collect()
        };
        Self((0..size).map(successors).collect())
    }

    /// Whether a path leads from one block to another along edges that are allowed.
    fn reaches(&self, from: usize, to: usize, allows: impl Fn(usize, usize) -> bool) -> bool {
        let (mut found, mut next) = (vec![from], 0);
        while let Some(&block) = found.get(next) {
            for &successor in &self.0[block] {
                if allows(block, successor) && !found.contains(&successor) {
                    found.push(successor);
                }
            }
            next += 1;
        }
        found.contains(&to)
    }

    fn reachable(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&block| self.reaches(0, block, |_, _| true)).collect()
    }

    fn dominates(&self, above: usize, below: usize) -> bool {
        above == below || !self.reaches(0, below, |from, _| from != above)
    }

    /// Whether every cycle has an edge to a block that dominates the edge's source.
    fn is_reducible(&self) -> bool {
        let is_forward = |from, to| !self.dominates(to, from);
        let closes_cycle = |from: usize, to| is_forward(from, to) && self.reaches(to, from, is_forward);
        !self.reachable().iter().any(|&from| self.0[from].iter().any(|&to| closes_cycle(from, to)))
    }

    /// A function in which each block loads a value and then stores one. Gives the loads too.
    fn function(&self) -> (Function, Vec<Value>) {
        let (mut function, mut loads) = (Function::default(), Vec::new());
        function.reset(GlobalId(0), Type::I64);
        let blocks: Vec<_> = self.0.iter().map(|_| function.new_block()).collect();
        let (address, condition) = (function.undef(Type::I64), function.undef(Type::I1));
        for (&block, successors) in blocks.iter().zip(&self.0) {
            function.begin_block(block);
            loads.push(function.load(Type::I64, address, 0));
            function.store(address, address, 0);
            let (op, operands) = match successors.len() {
                0 => (Op::Return, &[][..]),
                1 => (Op::Jump, &[][..]),
                2 => (Op::Branch, &[condition][..]),
                _ => (Op::JumpTable, &[address][..]),
            };
            function.end_block(block, op, operands, successors.iter().map(|&next| blocks[next].into()));
        }
        (function, loads)
    }
}

fn check_order(graph: &Graph, cfg: &Cfg) {
    let (node, reachable) = (|block: usize| cfg.node_of[Block(block as u32)], graph.reachable());
    assert_eq!((cfg.nodes.len(), node(0)), (reachable.len(), Node(0)), "{graph:?}");
    for &block in &reachable {
        assert_eq!(cfg.nodes[node(block)].block, Block(block as u32), "{graph:?}");
        let mut expected = Vec::new();
        for next in graph.0[block].iter().map(|&next| node(next)) {
            expected.extend((!expected.contains(&next)).then_some(next));
        }
        assert!(cfg.successors(node(block)).map(|edge| cfg.edges[edge].to).eq(expected), "{graph:?}");
        let arriving = cfg.edges.ids().filter(|&edge| cfg.edges[edge].to == node(block));
        assert!(arriving.eq(cfg.predecessors(node(block)).iter().copied()), "{graph:?}");
        let mut dominators = reachable.iter().filter(|&&other| graph.dominates(other, block));
        assert!(dominators.all(|&other| node(other) <= node(block)), "{graph:?}");
        assert!(cfg.nodes[node(block)].frequency.is_finite(), "{graph:?}");
    }
}

fn check_loops(graph: &Graph, cfg: &Cfg) {
    assert_eq!(cfg.is_reducible, graph.is_reducible(), "{graph:?}");
    for edge in cfg.edges.iter().filter(|edge| edge.to <= edge.from) {
        assert!(cfg.is_header(edge.to) && edge.from <= cfg.loop_of(edge.to).unwrap().last, "{graph:?}");
    }
    for node in cfg.nodes.ids() {
        let holding = cfg.loops.ids().filter(|&id| (cfg.loops[id].header..=cfg.loops[id].last).contains(&node));
        let innermost = cfg.loop_of(node).map(|_| cfg.nodes[node].in_loop);
        let around =
            std::iter::successors(innermost, |&id| cfg.loops.ids().find(|&outer| outer == cfg.loops[id].parent));
        assert_eq!(cfg.loop_of(node).map_or(0, |inner| inner.depth as usize), around.clone().count(), "{graph:?}");
        assert!(holding.eq(around), "{graph:?}");
    }
    let block = |node: Node| cfg.nodes[node].block.0 as usize;
    for inner in cfg.loops.iter().filter(|_| cfg.is_reducible) {
        let header = block(inner.header);
        for node in cfg.nodes.ids() {
            let returns = graph.reaches(block(node), header, |from, _| graph.dominates(header, from));
            let is_member = graph.dominates(header, block(node)) && returns;
            assert_eq!((inner.header..=inner.last).contains(&node), is_member, "{node} of {graph:?}");
        }
    }
}

#[test]
fn order_and_loops_follow_their_definitions() {
    let (mut random, mut analyzer, mut cfg) = (Random::new(), Analyzer::default(), Cfg::default());
    let (mut irreducible, mut nested) = (0, 0);
    for _ in 0..1500 {
        let graph = Graph::random(&mut random);
        analyzer.run(&graph.function().0, &mut cfg).unwrap();
        check_order(&graph, &cfg);
        check_loops(&graph, &cfg);
        irreducible += usize::from(!cfg.is_reducible);
        nested += usize::from(cfg.is_reducible && cfg.loops.iter().any(|inner| inner.depth > 1));
    }
    assert!(irreducible > 100 && nested > 50, "{irreducible} irreducible and {nested} nested");
}

#[test]
fn a_use_is_accepted_just_if_its_definition_dominates_it() {
    let (mut random, mut analyzer, mut cfg) = (Random::new(), Analyzer::default(), Cfg::default());
    for _ in 0..500 {
        let graph = Graph::random(&mut random);
        let (function, loads) = graph.function();
        for user in graph.reachable() {
            for (definer, &load) in loads.iter().enumerate() {
                let mut function = function.clone();
                function.operands_mut(Value(loads[user].0 + 1))[1] = load;
                let expected = if graph.dominates(definer, user) { Ok(()) } else { Err(ErrorKind::Invalid) };
                let outcome = analyzer.run(&function, &mut cfg).map_err(|error| error.kind());
                assert_eq!(outcome, expected, "{definer} over {user} in {graph:?}");
            }
        }
    }
}

#[test]
fn broken_ssa_form_is_explained() {
    let diamond = |end: &str| {
        let text = format!(
            "define i32 @f(i1 %c, i32 %a) {{ entry: br i1 %c, label %then, label %join
             then: %b = add i32 %a, 1  br label %join  join: {end} }}"
        );
        frazil("x86_64-linux-gnu", &text, &[]).stderr
    };
    let endings = [
        "ret i32 %b",
        "%x = phi i32 [%b, %entry], [%b, %then] ret i32 %x",
        "%x = add i32 %x, 1 ret i32 %x",
        "%x = phi i32 [%b, %then] ret i32 %x",
    ];
    insta::assert_snapshot!(endings.map(diamond).concat());
}

#[test]
fn a_landing_pad_sees_nothing_from_after_the_call() {
    let invoking = |rest: &str| {
        let text = format!(
            "define i32 @f(i1 %c) personality ptr @f {{ entry: br i1 %c, label %call, label %other
             call: %r = invoke i32 @f(i1 %c) to label %next unwind label %pad  {rest} }}"
        );
        let text = text.replace("PAD", "landingpad { ptr, i32 } cleanup");
        frazil("x86_64-linux-gnu", &text, &[]).stderr
    };
    let endings = [
        "other: ret i32 0  next: ret i32 0  pad: %e = PAD ret i32 %r",
        "other: ret i32 0  next: ret i32 0  pad: %x = phi i32 [%r, %call] %e = PAD ret i32 %x",
        "other: ret i32 0  next: ret i32 %r  pad: %e = PAD br label %next",
        "other: br label %pad  next: ret i32 0  pad: %e = PAD ret i32 0",
        "other: ret i32 0  next: ret i32 0  pad: ret i32 0",
    ];
    insta::assert_snapshot!(endings.map(invoking).concat());
}
