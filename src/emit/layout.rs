//! The order of blocks in the code: that of the analysis, with cold blocks last and empty ones left out.

use crate::analyze::{Cfg, EdgeId, Node};
use crate::index::IdVec;
use crate::ir::Function;
use crate::mir::{Exit, MachineFunction};

#[derive(Default)]
pub(super) struct Layout {
    pub order: Vec<Node>,
    /// How many of `order` are hot.
    pub hot: usize,
    /// Where control that reaches a node first meets an instruction.
    landings: IdVec<Node, Node>,
}

impl Layout {
    pub fn plan(&mut self, function: &Function, cfg: &Cfg, mir: &MachineFunction) {
        self.landings.reset(cfg.nodes.len(), Node(0));
        for node in cfg.nodes.ids().rev() {
            self.landings[node] = node;
            let (block, edge) = (&mir.blocks[node], EdgeId(cfg.nodes[node].successors.start));
            if node != Node(0)
                && block.exit == Exit::Jump
                && block.insts.is_empty()
                && mir.edges[edge].insts.is_empty()
                && !cfg.is_header(node)
                && !function.blocks[cfg.nodes[node].block].is_distinct
            {
                let to = cfg.edges[edge].to;
                // The target of a backward edge is a header, which always stays.
                self.landings[node] = if to > node { self.landings[to] } else { to };
            }
        }
        let kept = || cfg.nodes.ids().filter(|&node| self.landings[node] == node);
        self.order.clear();
        self.order.extend(kept().filter(|&node| !cfg.nodes[node].is_cold));
        self.hot = self.order.len();
        self.order.extend(kept().filter(|&node| cfg.nodes[node].is_cold));
    }

    #[inline]
    pub fn landing(&self, node: Node) -> Node {
        self.landings[node]
    }
}
