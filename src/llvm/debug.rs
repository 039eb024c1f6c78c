//! Debug metadata, as far as lines and frames need it.
//!
//! While a body is read, each instruction's `!dbg` is only noted. If the function then turns out to have a
//! subprogram, the nodes that those lead to are decoded, and no others: types and variables are never looked at. A
//! location whose nodes are missing, of the wrong kind or in a cycle is unknown.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::limits::MAX_NESTING;
use crate::error::Result;
use crate::ir::{
    CompileUnit, FileId, Frame, FrameId, Function, NO_LOCATION, Namespace, SourceFile, SourceLocation, SourceMap,
    Subprogram, Value,
};

/// Calls that are inlined deeper than this count as part of their caller.
const MAX_INLINED_DEPTH: u32 = 1000;

/// A node, as its reader finds it again within one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const NONE: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: NodeId,
    pub inlined_at: NodeId,
}

pub type Text<'a> = Cow<'a, [u8]>;

pub struct SubprogramNode<'a> {
    pub name: Text<'a>,
    pub linkage_name: Text<'a>,
    pub scope: NodeId,
    pub file: NodeId,
    pub line: u32,
    /// Where the body opens.
    pub scope_line: u32,
    pub is_local: bool,
    pub unit: NodeId,
}

pub enum Node<'a> {
    Location(Location),
    Subprogram(SubprogramNode<'a>),
    Block { scope: NodeId, file: NodeId },
    Namespace { name: Text<'a>, scope: NodeId, is_type: bool },
    File { name: Text<'a>, directory: Text<'a> },
    Unit { language: u16, file: NodeId, producer: Text<'a>, wants_lines: bool },
    Other,
}

/// The metadata that one function sees.
pub trait Nodes<'a> {
    fn node(&mut self, id: NodeId) -> Result<Node<'a>>;
    /// Tells a node from all others of the module.
    fn identity(&self, id: NodeId) -> u64;
}

/// One thread's translation of locations.
#[derive(Default)]
pub struct Locations {
    /// What the function's runs of instructions refer to until [`Self::resolve`].
    noted: Vec<Location>,
    /// What has been decoded of the module, by identity.
    files: FxHashMap<u64, Arc<SourceFile>>,
    units: FxHashMap<u64, Option<Arc<CompileUnit>>>,
    namespaces: FxHashMap<u64, Option<Arc<Namespace>>>,
    subprograms: FxHashMap<u64, Option<Arc<Subprogram>>>,
}

/// What is known of one function's nodes.
struct Resolver<'r, N> {
    shared: &'r mut Locations,
    nodes: &'r mut N,
    map: &'r mut SourceMap,
    files: FxHashMap<NodeId, FileId>,
    /// The subprogram and the file of each scope.
    scopes: FxHashMap<NodeId, Option<(NodeId, FileId)>>,
    /// By the place of a call, and the subprogram that it calls.
    frames: FxHashMap<(NodeId, NodeId), Option<FrameId>>,
}

impl Locations {
    pub fn clear(&mut self) {
        self.noted.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.noted.is_empty()
    }

    /// Gives a location, or else the last one, to the instructions from `first` on.
    pub fn note(&mut self, function: &mut Function, first: Value, location: Option<Location>) {
        self.noted.extend(location.filter(|location| self.noted.last() != Some(location)));
        if !self.noted.is_empty() && first < function.insts.next_id() {
            if function.locations.is_empty() {
                function.locations.push((Value(0), NO_LOCATION));
            }
            function.locate_from(first, self.noted.len() as u32 - 1);
        }
    }

    /// Fills the source map of a function whose `!dbg` is `subprogram`.
    pub fn resolve<'a>(
        &mut self,
        function: &mut Function,
        subprogram: NodeId,
        nodes: &mut impl Nodes<'a>,
    ) -> Result<()> {
        let noted = std::mem::take(&mut self.noted);
        let (files, scopes, frames) = Default::default();
        let mut resolver = Resolver { shared: self, nodes, map: &mut function.source, files, scopes, frames };
        if resolver.begin(subprogram)? {
            for run in function.locations.iter_mut().filter(|run| run.1 != NO_LOCATION) {
                let location = resolver.location(noted[run.1 as usize])?;
                run.1 = location.map_or(NO_LOCATION, |_| resolver.map.locations.len() as u32);
                resolver.map.locations.extend(location);
            }
        } else {
            function.locations.clear();
        }
        self.noted = noted;
        Ok(())
    }
}

impl<'a, N: Nodes<'a>> Resolver<'_, N> {
    /// Makes the function's own frame, and tells whether its lines are wanted.
    fn begin(&mut self, id: NodeId) -> Result<bool> {
        let (Node::Subprogram(node), Some(subprogram)) = (self.nodes.node(id)?, self.subprogram(id)?) else {
            return Ok(false);
        };
        let line = if node.scope_line == 0 { node.line } else { node.scope_line };
        let call = SourceLocation { frame: FrameId(0), file: self.file_id(node.file)?, line, column: 0 };
        self.map.frames.add(Frame { subprogram, call, depth: 0 });
        Ok(true)
    }

    fn location(&mut self, location: Location) -> Result<Option<SourceLocation>> {
        // The locations whose frames are yet to be made, the innermost first.
        let mut pending = Vec::new();
        let mut next = Some(location);
        let mut known = loop {
            let Some(Location { line, column, scope, inlined_at }) = next else { return Ok(None) };
            let Some((subprogram, file)) = self.scope(scope)? else { return Ok(None) };
            let place = SourceLocation { frame: FrameId(0), file, line, column };
            match self.frames.get(&(inlined_at, subprogram)) {
                _ if inlined_at == NodeId::NONE => break place,
                Some(&Some(frame)) => break SourceLocation { frame, ..place },
                Some(None) => return Ok(None),
                None => self.frames.insert((inlined_at, subprogram), None),
            };
            pending.push((inlined_at, subprogram, place));
            next = if let Node::Location(call) = self.nodes.node(inlined_at)? { Some(call) } else { None };
        };
        for (inlined_at, id, place) in pending.into_iter().rev() {
            let depth = self.map.frames[known.frame].depth + 1;
            let frame = match self.subprogram(id)?.filter(|_| depth <= MAX_INLINED_DEPTH) {
                Some(subprogram) => self.map.frames.add(Frame { subprogram, call: known, depth }),
                None => known.frame,
            };
            self.frames.insert((inlined_at, id), Some(frame));
            known = SourceLocation { frame, ..place };
        }
        Ok(Some(known))
    }

    /// Blocks nest once for each `else if` and each `let`, so this takes no stack.
    fn scope(&mut self, id: NodeId) -> Result<Option<(NodeId, FileId)>> {
        let (mut pending, mut current) = (Vec::new(), id);
        let subprogram = loop {
            match self.scopes.get(&current) {
                Some(&known) if pending.is_empty() => return Ok(known),
                Some(&Some((subprogram, _))) => break subprogram,
                Some(None) => return Ok(None),
                None => self.scopes.insert(current, None),
            };
            match self.nodes.node(current)? {
                Node::Block { scope, file } => pending.push((std::mem::replace(&mut current, scope), file)),
                Node::Subprogram(node) => {
                    pending.push((current, node.file));
                    break current;
                }
                _ => return Ok(None),
            }
        };
        for (scope, file) in pending {
            let file = self.file_id(file)?;
            self.scopes.insert(scope, Some((subprogram, file)));
        }
        Ok(self.scopes[&id])
    }

    fn file_id(&mut self, id: NodeId) -> Result<FileId> {
        if let Some(&known) = self.files.get(&id) {
            return Ok(known);
        }
        let file = self.file(id)?;
        Ok(*self.files.entry(id).or_insert(self.map.files.add(file)))
    }

    /// What `table` holds for a node. If it has nothing yet, `make` makes it.
    fn cached<T: Clone>(
        &mut self,
        id: NodeId,
        table: fn(&mut Locations) -> &mut FxHashMap<u64, T>,
        make: impl FnOnce(&mut Self, Node<'a>, u64) -> Result<T>,
    ) -> Result<T> {
        let identity = self.nodes.identity(id);
        if let Some(known) = table(self.shared).get(&identity) {
            return Ok(known.clone());
        }
        let node = self.nodes.node(id)?;
        let made = make(self, node, identity)?;
        table(self.shared).insert(identity, made.clone());
        Ok(made)
    }

    fn file(&mut self, id: NodeId) -> Result<Arc<SourceFile>> {
        self.cached(
            id,
            |shared| &mut shared.files,
            |_, node, _| match node {
                Node::File { name, directory } => {
                    Ok(SourceFile { directory: own(&directory), name: own(&name) }.into())
                }
                _ => Ok(Arc::default()),
            },
        )
    }

    fn unit(&mut self, id: NodeId) -> Result<Option<Arc<CompileUnit>>> {
        self.cached(
            id,
            |shared| &mut shared.units,
            |this, node, _| {
                let Node::Unit { language, file, producer, wants_lines: true } = node else { return Ok(None) };
                Ok(Some(CompileUnit { language, producer: own(&producer), file: this.file(file)? }.into()))
            },
        )
    }

    fn subprogram(&mut self, id: NodeId) -> Result<Option<Arc<Subprogram>>> {
        self.cached(
            id,
            |shared| &mut shared.subprograms,
            |this, node, identity| {
                let Node::Subprogram(node) = node else { return Ok(None) };
                let Some(unit) = this.unit(node.unit)? else { return Ok(None) };
                Ok(Some(Arc::new(Subprogram {
                    identity,
                    name: own(&node.name),
                    linkage_name: own(&node.linkage_name),
                    namespace: if this.is_shallow(node.scope)? { this.namespace(node.scope)? } else { None },
                    file: this.file(node.file)?,
                    line: node.line,
                    is_external: !node.is_local,
                    unit,
                })))
            },
        )
    }

    /// Whether the namespaces around `id` end within the limit of nesting, whichever of them are known by now.
    fn is_shallow(&mut self, mut id: NodeId) -> Result<bool> {
        for depth in 0..MAX_NESTING {
            if let Some(known) = self.shared.namespaces.get(&self.nodes.identity(id)) {
                let outer = std::iter::successors(known.as_ref(), |namespace| namespace.parent.as_ref());
                return Ok(depth + outer.count() < MAX_NESTING);
            }
            let Node::Namespace { scope, .. } = self.nodes.node(id)? else { return Ok(true) };
            id = scope;
        }
        Ok(false)
    }

    fn namespace(&mut self, id: NodeId) -> Result<Option<Arc<Namespace>>> {
        self.cached(
            id,
            |shared| &mut shared.namespaces,
            |this, node, identity| {
                let Node::Namespace { name, scope, is_type } = node else { return Ok(None) };
                Ok(Some(Namespace { identity, name: own(&name), is_type, parent: this.namespace(scope)? }.into()))
            },
        )
    }
}

/// DWARF's strings end at a zero byte.
fn own(text: &[u8]) -> Box<[u8]> {
    text.split(|&byte| byte == 0).next().unwrap_or_default().into()
}
