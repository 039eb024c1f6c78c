//! Draws the control-flow graph: the nodes in one column, in the order of the passes, with each loop as a band.
//!
//! An edge to the next node goes straight down. Other edges run in lanes, forward ones on the right and backward
//! ones on the left, the shorter ones further in. So no edge crosses a node, whatever the size of the graph.

use super::links::Links;
use crate::analyze::{Cfg, Edge};

const NODE_WIDTH: usize = 124;
const NODE_HEIGHT: usize = 28;
const ROW_HEIGHT: usize = 50;
const LANE_WIDTH: usize = 9;
/// The room between the nodes and the first lane, and around the drawing.
const MARGIN: usize = 16;

/// Each edge's lane, and how many lanes the backward and the forward side have. Edges into one node share a lane.
fn assign_lanes(edges: &[Edge]) -> (Vec<usize>, [usize; 2]) {
    let rows = |edge: &Edge| (edge.from.0.min(edge.to.0), edge.from.0.max(edge.to.0));
    let mut order: Vec<_> = (0..edges.len()).filter(|&index| edges[index].to.0 != edges[index].from.0 + 1).collect();
    order.sort_by_key(|&index| edges[index].from.0.abs_diff(edges[index].to.0));
    let (mut lanes, mut sides) = (vec![0; edges.len()], [const { Vec::<Vec<&Edge>>::new() }; 2]);
    for index in order {
        let edge = &edges[index];
        let (side, (top, bottom)) = (&mut sides[usize::from(edge.to > edge.from)], rows(edge));
        let leaves_room = |other: &&Edge| other.to == edge.to || rows(other).1 < top || bottom < rows(other).0;
        lanes[index] = side.iter().position(|lane| lane.iter().all(leaves_room)).unwrap_or(side.len());
        side.resize(side.len().max(lanes[index] + 1), vec![]);
        side[lanes[index]].push(edge);
    }
    (lanes, sides.map(|side| side.len()))
}

pub fn draw(cfg: &Cfg, links: &Links<'_>) -> String {
    let (lanes, [backward, forward]) = assign_lanes(&cfg.edges);
    let left = 2 * MARGIN + backward * LANE_WIDTH;
    let (right, middle) = (left + NODE_WIDTH, left + NODE_WIDTH / 2);
    let top = |row: u32| MARGIN + row as usize * ROW_HEIGHT;
    let (width, height) = (right + forward * LANE_WIDTH + 2 * MARGIN, top(cfg.nodes.len() as u32));
    let mut svg = format!(r#"<svg class="graph" width="{width}" height="{height}">"#);
    for inner in cfg.loops.iter() {
        let (y, end) = (top(inner.header.0) - 6, top(inner.last.0) + NODE_HEIGHT + 6);
        svg += &format!(r#"<rect class="loop" x="4" y="{y}" width="{}" height="{}" rx="8"/>"#, width - 8, end - y);
    }
    for (edge, lane) in cfg.edges.iter().zip(lanes) {
        let (from, to, out) = (top(edge.from.0), top(edge.to.0), MARGIN + lane * LANE_WIDTH);
        let (leave, enter) = (from + NODE_HEIGHT * 3 / 4, to + NODE_HEIGHT / 4);
        let path = match edge.to.0.checked_sub(edge.from.0) {
            Some(1) => format!("M{middle} {}V{to}", from + NODE_HEIGHT),
            Some(2..) => format!("M{right} {leave}H{}V{enter}H{right}", right + out),
            _ => format!("M{left} {leave}H{}V{enter}H{left}", left - out),
        };
        let ends = [edge.from, edge.to].map(|node| links.of_node(node).unwrap_or_default()).join(" ");
        let (thickness, frequency) = ((1.0 + edge.frequency.ln_1p() / 2.0).min(3.0), edge.frequency);
        svg += &format!(
            r#"<path class="edge" data-origin="{ends}" d="{path}" stroke-width="{thickness:.1}"><title>{} to {}, {frequency:.2} times a call</title></path>"#,
            edge.from, edge.to,
        );
    }
    for (node, data) in cfg.nodes.ids().zip(cfg.nodes.iter()) {
        let (y, block, frequency) = (top(node.0), data.block, data.frequency);
        let (class, digits) = (if data.is_cold { "node cold" } else { "node" }, if frequency < 10.0 { 2 } else { 0 });
        svg += &format!(
            r#"<g class="{class}" data-keys="{block}" transform="translate({left} {y})"><title>Runs about {frequency:.2} times a call</title><rect width="{NODE_WIDTH}" height="{NODE_HEIGHT}" rx="5"/><text x="7" y="18">{node} {block}</text><text class="frequency" x="{}" y="18">×{frequency:.digits$}</text></g>"#,
            NODE_WIDTH - 7,
        );
    }
    svg + "</svg>"
}
