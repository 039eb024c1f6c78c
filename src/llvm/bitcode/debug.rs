//! The records of debug metadata. An operand is a node's number plus one, or 0 for none.

use super::metadata::Nodes;
use crate::error::Result;
use crate::llvm::debug::{self, Location, Node, NodeId, SubprogramNode};

const LOCATION: u64 = 7;
const FILE: u64 = 16;
const COMPOSITE_TYPE: u64 = 18;
const COMPILE_UNIT: u64 = 20;
const SUBPROGRAM: u64 = 21;
const LEXICAL_BLOCK: u64 = 22;
const LEXICAL_BLOCK_FILE: u64 = 23;
const NAMESPACE: u64 = 24;

/// Among a subprogram's flags.
const LOCAL_TO_UNIT: u64 = 4;

fn id(operand: u64) -> NodeId {
    NodeId((operand as u32).wrapping_sub(1))
}

/// The location in the record that follows an instruction.
pub fn location(fields: &[u64]) -> Option<Location> {
    let &[line, column, scope, inlined_at] = fields.first_chunk()?;
    Some(Location { line: line as u32, column: column as u32, scope: id(scope), inlined_at: id(inlined_at) })
}

impl<'a> debug::Nodes<'a> for Nodes<'a, '_> {
    fn node(&mut self, node: NodeId) -> Result<Node<'a>> {
        let Some(code) = self.decode(node.0.into())? else { return Ok(Node::Other) };
        let text = |operand: u64| self.string(operand.wrapping_sub(1)).unwrap_or_default().into();
        Ok(match (code, self.record.fields()) {
            (LOCATION, &[_, line, column, scope, inlined_at, ..]) => {
                location(&[line, column, scope.wrapping_add(1), inlined_at]).map_or(Node::Other, Node::Location)
            }
            (SUBPROGRAM, &[_, scope, name, linkage_name, file, line, _, scope_line, _, flags, _, _, unit, ..]) => {
                Node::Subprogram(SubprogramNode {
                    name: text(name),
                    linkage_name: text(linkage_name),
                    scope: id(scope),
                    file: id(file),
                    line: line as u32,
                    scope_line: scope_line as u32,
                    is_local: flags & LOCAL_TO_UNIT != 0,
                    unit: id(unit),
                })
            }
            (LEXICAL_BLOCK | LEXICAL_BLOCK_FILE, &[_, scope, file, ..]) => {
                Node::Block { scope: id(scope), file: id(file) }
            }
            (NAMESPACE, &[_, scope, name]) | (COMPOSITE_TYPE, &[_, _, name, _, _, scope, ..]) => {
                Node::Namespace { name: text(name), scope: id(scope), is_type: code == COMPOSITE_TYPE }
            }
            (FILE, &[_, name, directory, ..]) => Node::File { name: text(name), directory: text(directory) },
            (COMPILE_UNIT, &[_, language, file, producer, _, _, _, _, emission, ..]) => Node::Unit {
                language: language.try_into().unwrap_or(0),
                file: id(file),
                producer: text(producer),
                wants_lines: emission != 0,
            },
            _ => Node::Other,
        })
    }

    fn identity(&self, node: NodeId) -> u64 {
        self.position(node.0.into()).unwrap_or(0)
    }
}
